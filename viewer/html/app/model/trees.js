// The two trees that can be drawn. Both make a box's children only when they are first needed, so
// the work follows what is on the screen and not the size of the profile.

import { firstAbove } from "./entries.js";

/** @import { Measure } from "./measure.js" */

/**
 * @typedef {object} Box
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} node one of the profile's that it stands for
 * @property {number} size
 * @property {Box[] | null} children until they are made
 * @property {number[] | null} paths in an inverted tree, pairs: a leaf, and its node at this depth
 */

/** @typedef {CallTree | InvertedTree} Tree */

/**
 * @param {Box | null} parent
 * @param {number} node
 * @param {number} size
 * @param {number[] | null} paths
 * @returns {Box}
 */
function newBox(parent, node, size, paths) {
    return { parent, depth: parent ? parent.depth + 1 : 0, node, size, children: null, paths };
}

/**
 * @param {Box} a
 * @param {Box} b
 */
function widestFirst(a, b) {
    return b.size - a.size;
}

/** From the callers to what they call. */
export class CallTree {
    /**
     * @param {Measure} measure
     * @param {boolean} byCost
     */
    constructor(measure, byCost) {
        this.measure = measure;
        this.byCost = byCost;
        this.root = newBox(null, 0, measure.sizes[measure.profile.leafCount], null);
    }

    /** @param {Box} box */
    childrenOf(box) {
        if (box.children) return box.children;
        const { sizes, profile } = this.measure;
        const { end, firstLeaf } = profile;
        box.children = [];
        for (let node = box.node + 1; node < end[box.node]; node = end[node]) {
            const size = sizes[firstLeaf[end[node]]] - sizes[firstLeaf[node]];
            if (size > 0) box.children.push(newBox(box, node, size, null));
        }
        return this.byCost ? box.children.sort(widestFirst) : box.children;
    }

    /** @param {Box} box */
    totalOf(box) {
        return this.measure.costOfNode(box.node);
    }

    /** @param {Box} box */
    selfOf({ node }) {
        const { firstLeaf } = this.measure.profile;
        return this.measure.addLeaves(this.measure.noCost(), firstLeaf[node], firstLeaf[node + 1]);
    }

    /**
     * The line on which most of the box's cost lies.
     * @param {Box} box
     */
    placeOf({ node }) {
        return this.measure.profile.nodePlace[node];
    }

    /**
     * The leaf in the middle of the box.
     * @param {Box} box
     */
    middleLeafOf({ node, size }) {
        const { sizes, profile } = this.measure;
        const first = profile.firstLeaf[node];
        const end = profile.firstLeaf[profile.end[node]];
        return firstAbove(sizes, sizes[first] + size / 2, first, end) - 1;
    }
}

/** From what ran to its callers. */
export class InvertedTree {
    /**
     * @param {Measure} measure
     * @param {boolean} byCost
     */
    constructor(measure, byCost) {
        this.measure = measure;
        this.byCost = byCost;
        const { sizes, profile } = measure;
        const paths = [];
        for (let leaf = 0; leaf < profile.leafCount; leaf++) paths.push(leaf, 0);
        this.root = newBox(null, 0, sizes[profile.leafCount], paths);
    }

    /** @param {Box} box */
    childrenOf(box) {
        if (box.children) return box.children;
        const { sizes, profile } = this.measure;
        const { leafNode, parent, nodeFunction, names } = profile;
        const paths = box.paths ?? [];
        /** @type {Map<number, Box>} */
        const byFunction = new Map();
        for (let i = 0; i < paths.length; i += 2) {
            const leaf = paths[i];
            const node = box.parent ? parent[paths[i + 1]] : leafNode[leaf];
            if (!node) continue;
            let child = byFunction.get(nodeFunction[node]);
            if (!child) byFunction.set(nodeFunction[node], (child = newBox(box, node, 0, [])));
            child.size += sizes[leaf + 1] - sizes[leaf];
            child.paths?.push(leaf, node);
        }
        /** @type {(a: Box, b: Box) => number} */
        const byName = (a, b) =>
            names[nodeFunction[a.node]] < names[nodeFunction[b.node]] ? -1 : 1;
        box.children = [...byFunction.values()].filter((child) => child.size > 0);
        return box.children.sort(this.byCost ? widestFirst : byName);
    }

    /** @param {Box} box */
    totalOf(box) {
        const cost = this.measure.noCost();
        const paths = box.paths ?? [];
        for (let i = 0; i < paths.length; i += 2)
            this.measure.addLeaves(cost, paths[i], paths[i] + 1);
        return cost;
    }

    /** Here a box's width is already the self cost of the function at its base. */
    selfOf() {
        return null;
    }

    /** @param {Box} box */
    placeOf(box) {
        const { sizes, profile } = this.measure;
        const paths = box.paths ?? [];
        const sizeAt = new Map([[0, 0]]);
        let hottest = 0;
        for (let i = 0; i < paths.length; i += 2) {
            const leaf = paths[i];
            const place = box.depth > 1 ? profile.nodePlace[paths[i + 1]] : profile.leafPlace[leaf];
            const size = (sizeAt.get(place) ?? 0) + sizes[leaf + 1] - sizes[leaf];
            sizeAt.set(place, size);
            if (size > (sizeAt.get(hottest) ?? 0)) hottest = place;
        }
        return box.depth ? hottest : 0;
    }

    /** @param {Box} box */
    middleLeafOf(box) {
        const { sizes } = this.measure;
        const paths = box.paths ?? [];
        let i = 0;
        for (let rest = box.size / 2; i + 2 < paths.length; i += 2)
            if ((rest -= sizes[paths[i] + 1] - sizes[paths[i]]) < 0) break;
        return paths[i];
    }
}

/**
 * The boxes from the root to this one.
 * @param {Box} box
 */
export function lineageOf(box) {
    const lineage = [box];
    for (let at = box.parent; at; at = at.parent) lineage.push(at);
    return lineage.reverse();
}

/**
 * What the address calls a box.
 * @param {Tree} tree
 * @param {Box} box
 */
export function pathOf({ measure: { profile } }, box) {
    return lineageOf(box)
        .slice(1)
        .map(({ node }) => profile.keys[profile.nodeFunction[node]])
        .join(";");
}

/**
 * The box at a path, or as far along it as the filters have left any.
 * @param {Tree} tree
 * @param {string} path
 */
export function boxAtPath(tree, path) {
    const { keys, nodeFunction } = tree.measure.profile;
    let box = tree.root;
    for (const key of path ? path.split(";") : []) {
        const child = tree.childrenOf(box).find(({ node }) => keys[nodeFunction[node]] === key);
        if (!child) break;
        box = child;
    }
    return box;
}
