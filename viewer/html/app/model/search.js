// Which functions and which samples a search matches.

import { findNames } from "./pattern.js";
import { outermostNodes } from "./shape.js";

/** @import { Measure } from "./measure.js" */
/** @import { Functions } from "./names.js" */
/** @import { Found } from "./pattern.js" */
/** @import { Shape } from "./shape.js" */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} functions 1 for each that matches
 * @property {Uint8Array} leaves 1 for each recorded one whose stack holds such a function
 */

/**
 * @param {Functions} functions
 * @param {string} text
 * @param {boolean} ignoresCase
 * @returns {Found | null} null for no search
 */
export function findFunctions({ names }, text, ignoresCase) {
    if (!text) return null;
    const found = findNames(text, ["", ...names.slice(1)], ignoresCase);
    found.names[0] = 0; // the root
    return found;
}

/**
 * @param {Shape} shape
 * @param {Found | null} found
 * @param {number} leafCount of the recorded shape
 * @returns {Matches | null}
 */
export function findMatches(shape, found, leafCount) {
    if (!found || found.isRefused) return null;
    const { firstLeaf, end, leafOrigin } = shape;
    const leaves = new Uint8Array(leafCount);
    for (const node of outermostNodes(shape, found.names))
        for (let leaf = firstLeaf[node]; leaf < firstLeaf[end[node]]; leaf++)
            leaves[leafOrigin[leaf]] = 1;
    return { functions: found.names, leaves };
}

/**
 * @param {Measure} measure
 * @param {Matches} matches
 */
export function matchedCost(measure, { leaves }) {
    const cost = measure.noCost();
    const { leafOrigin } = measure.shape;
    for (let leaf = 0; leaf < leafOrigin.length; leaf++)
        if (leaves[leafOrigin[leaf]]) measure.addLeaves(cost, leaf, leaf + 1);
    return cost;
}
