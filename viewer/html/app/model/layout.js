// Where the boxes under the zoomed one lie.

import { lineageOf } from "./trees.js";

/** @import { Box, Sliver, Tree } from "./trees.js" */

/**
 * @typedef {object} Layout in pixels
 * @property {{box: Box, x: number, width: number}[]} frames with the callers of the zoomed box
 * @property {(Sliver & {box: Box, x: number, width: number})[]} slivers
 * @property {number} rows
 * @property {number} trunkRows those in which one frame has nearly all of the width
 */

/** Narrower boxes are drawn as slivers: for each strip this wide, the stack in its middle. */
const MIN_FRAME_PX = 2;
const TRUNK_WIDTH = 0.9;

/**
 * @param {Tree} tree
 * @param {Box} zoomed
 * @param {number} fullWidth
 * @returns {Layout}
 */
export function layOut(tree, zoomed, fullWidth) {
    const frames = lineageOf(zoomed).map((box) => ({ box, x: 0, width: fullWidth }));
    /** @type {Layout["slivers"]} */
    const slivers = [];
    const scale = fullWidth / zoomed.size;
    let deepest = zoomed.depth;
    for (let next = frames.length - 1; next < frames.length; next++) {
        let { x } = frames[next];
        for (const box of tree.childrenOf(frames[next].box)) {
            const width = box.size * scale;
            const strip = Math.ceil(x / MIN_FRAME_PX - 0.5);
            if (width >= MIN_FRAME_PX) {
                frames.push({ box, x, width });
                deepest = Math.max(deepest, box.depth);
            } else if ((strip + 0.5) * MIN_FRAME_PX < x + width) {
                const { leaf, nodes } = tree.sliverOf(box);
                slivers.push({ box, leaf, nodes, x: strip * MIN_FRAME_PX, width: MIN_FRAME_PX });
                deepest = Math.max(deepest, box.depth + nodes.length - 1);
            }
            x += width;
        }
    }
    const trunkRows = frames.filter(({ width }) => width >= TRUNK_WIDTH * fullWidth).length;
    return { frames, slivers, rows: deepest + 1, trunkRows };
}

/**
 * The box at a depth that covers a point, however narrow it is.
 * @param {Tree} tree
 * @param {Box} zoomed
 * @param {number} part of the way across, from 0 to 1
 * @param {number} depth
 * @returns {Box | undefined}
 */
export function boxAtPoint(tree, zoomed, part, depth) {
    if (depth <= zoomed.depth) return lineageOf(zoomed)[depth];
    let rest = part * zoomed.size;
    /** @type {Box | undefined} */
    let box = zoomed;
    while (box && box.depth < depth) {
        box = tree.childrenOf(box).find(({ size }) => (rest -= size) < 0);
        rest += box?.size ?? 0;
    }
    return box;
}
