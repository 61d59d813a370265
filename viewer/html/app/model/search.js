// Which functions and which samples a search matches.

import { compilePattern } from "./pattern.js";

/** @import { Measure } from "./measure.js" */
/** @import { Profile } from "./profile.js" */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} functions 1 for each that matches
 * @property {Uint8Array} leaves 1 for each whose stack holds such a function
 */

/**
 * @param {Profile} profile
 * @param {string} text
 * @returns {Matches | null} null for no search
 */
export function findMatches({ names, nodeFunction, nodeCount, end, firstLeaf, leafCount }, text) {
    const pattern = compilePattern(text);
    if (!pattern) return null;
    const functions = Uint8Array.from(names, (name, fn) => Number(fn > 0 && pattern.test(name)));
    const leaves = new Uint8Array(leafCount);
    for (let node = 1; node < nodeCount; node++) {
        if (!functions[nodeFunction[node]]) continue;
        leaves.fill(1, firstLeaf[node], firstLeaf[end[node]]);
        node = end[node] - 1;
    }
    return { functions, leaves };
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
