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
 * @property {Uint8Array} leaves 1 for each of the shape's whose stack holds such a function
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
 * @returns {Matches | null}
 */
export function findMatches(shape, found) {
    if (!found || found.isRefused) return null;
    const { firstLeaf, end, leafNode } = shape;
    const leaves = new Uint8Array(leafNode.length);
    for (const node of outermostNodes(shape, (fn) => found.names[fn]))
        leaves.fill(1, firstLeaf[node], firstLeaf[end[node]]);
    return { functions: found.names, leaves };
}

/**
 * @param {Measure} measure
 * @param {Matches} matches
 */
export function matchedCost(measure, { leaves }) {
    const cost = measure.noCost();
    for (let leaf = 0; leaf < leaves.length; leaf++)
        if (leaves[leaf]) measure.addLeaves(cost, leaf, leaf + 1);
    return cost;
}
