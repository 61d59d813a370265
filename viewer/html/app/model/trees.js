// The trees that can be drawn. Each makes a box's children only when they are first needed, so the
// work follows what is on the screen and not the size of the profile.

import { firstAbove } from "./entries.js";
import { outermostNodesOf } from "./shape.js";

/** @import { Measure } from "./measure.js" */

/**
 * @typedef {object} Box
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} fn
 * @property {number} node one of the shape's that it stands for
 * @property {number} size
 * @property {Box[] | null} children until they are made
 * @property {number[]} parts all that it stands for, as its tree lists them
 */

/**
 * @typedef {object} Sliver the one stack that is drawn for a narrow box
 * @property {number} leaf
 * @property {number[]} nodes from the box's row on
 */

/** @typedef {InwardTree | OutwardTree} Tree */

/**
 * @param {Measure} measure
 * @param {Box | null} parent
 * @param {number} node
 * @returns {Box} which is empty
 */
function newBox({ shape }, parent, node) {
    const depth = parent ? parent.depth + 1 : 0;
    return {
        parent,
        depth,
        fn: shape.nodeFunction[node],
        node,
        size: 0,
        children: null,
        parts: [],
    };
}

/**
 * @param {Tree} tree
 * @param {Box[]} boxes
 */
function sortBoxes({ measure, byCost }, boxes) {
    const { names } = measure.shape.functions;
    if (byCost) return boxes.sort((a, b) => b.size - a.size);
    return boxes.sort((a, b) =>
        names[a.fn] === names[b.fn] ? a.fn - b.fn : names[a.fn] < names[b.fn] ? -1 : 1,
    );
}

/**
 * The one with the largest sum, or 0.
 * @param {number[][]} pairs of a place and a size
 */
function hottestPlace(pairs) {
    const sizeAt = new Map([[0, 0]]);
    let hottest = 0;
    for (const [place, size] of pairs) {
        const sum = (sizeAt.get(place) ?? 0) + size;
        sizeAt.set(place, sum);
        if (sum > (sizeAt.get(hottest) ?? 0)) hottest = place;
    }
    return hottest;
}

/** From the callers to what they call. A box's parts are nodes. */
export class InwardTree {
    /**
     * @param {Measure} measure
     * @param {boolean} byCost
     * @param {number} fn at which it begins, wherever that is called; 0 for the root
     */
    constructor(measure, byCost, fn) {
        this.measure = measure;
        this.byCost = byCost;
        const parts = fn ? outermostNodesOf(measure.shape, fn) : [0];
        const size = parts.reduce((sum, node) => sum + measure.sizeOfNode(node), 0);
        /** @type {Box} */
        this.root = { ...newBox(measure, null, parts[0] ?? 0), fn, size, parts };
    }

    /** @param {Box} box */
    childrenOf(box) {
        if (box.children) return box.children;
        const { measure } = this;
        const { end, nodeFunction, isTidy } = measure.shape;
        /** @type {Map<number, Box> | null} */
        const byFunction = isTidy && box.parts.length === 1 ? null : new Map();
        const children = [];
        for (const part of box.parts) {
            for (let node = part + 1; node < end[part]; node = end[node]) {
                const size = measure.sizeOfNode(node);
                if (size <= 0) continue;
                let child = byFunction?.get(nodeFunction[node]);
                if (!child) children.push((child = newBox(measure, box, node)));
                byFunction?.set(child.fn, child);
                child.size += size;
                child.parts.push(node);
            }
        }
        const isInOrder = !byFunction && !this.byCost;
        return (box.children = isInOrder ? children : sortBoxes(this, children));
    }

    /** @param {Box} box */
    totalOf({ parts }) {
        const cost = this.measure.noCost();
        for (const node of parts) this.measure.costOfNode(node, cost);
        return cost;
    }

    /** @param {Box} box */
    selfOf({ parts }) {
        const { firstLeaf } = this.measure.shape;
        const cost = this.measure.noCost();
        for (const node of parts)
            this.measure.addLeaves(cost, firstLeaf[node], firstLeaf[node + 1]);
        return cost;
    }

    /**
     * The line on which most of the box's cost lies.
     * @param {Box} box
     */
    placeOf({ parts }) {
        const { measure } = this;
        return hottestPlace(
            parts.map((node) => [measure.shape.nodePlace[node], measure.sizeOfNode(node)]),
        );
    }

    /**
     * The stack in the middle of the box.
     * @param {Box} box
     * @returns {Sliver}
     */
    sliverOf({ parts }) {
        const { sizes, shape } = this.measure;
        const node = parts[parts.length >> 1];
        const [first, end] = [shape.firstLeaf[node], shape.firstLeaf[shape.end[node]]];
        const leaf = firstAbove(sizes, (sizes[first] + sizes[end]) / 2, first, end) - 1;
        const nodes = [];
        for (let at = shape.leafNode[leaf]; at > node; at = shape.parent[at]) nodes.push(at);
        nodes.push(node);
        return { leaf, nodes: nodes.reverse() };
    }

    /**
     * The frames of the box's stack that the tree shows, from the innermost.
     * @param {Box} box
     */
    stackOf(box) {
        return lineageOf(box).reverse();
    }
}

/** From what ran to its callers. A box's parts come in threes: a first leaf, an end, and a node. */
export class OutwardTree {
    /**
     * @param {Measure} measure
     * @param {boolean} byCost
     * @param {number} fn at which it begins, with all its cost; 0 for every function's own cost
     */
    constructor(measure, byCost, fn) {
        this.measure = measure;
        this.byCost = byCost;
        const { sizes, shape } = measure;
        const { firstLeaf, end, leafNode } = shape;
        const nodes = fn ? outermostNodesOf(shape, fn) : [];
        /** @type {Box} */
        this.root = { ...newBox(measure, null, nodes[0] ?? 0), fn };
        /** @type {(first: number, stop: number, node: number) => void} */
        const add = (first, stop, node) => {
            if (sizes[stop] <= sizes[first]) return;
            this.root.size += sizes[stop] - sizes[first];
            this.root.parts.push(first, stop, node);
        };
        for (const node of nodes) add(firstLeaf[node], firstLeaf[end[node]], node);
        for (let leaf = 0; !fn && leaf < leafNode.length; leaf++) add(leaf, leaf + 1, 0);
    }

    /** @param {Box} box */
    childrenOf(box) {
        if (box.children) return box.children;
        const { sizes, shape } = this.measure;
        const { leafNode, parent, nodeFunction } = shape;
        const { parts } = box;
        /** @type {Map<number, Box>} */
        const byFunction = new Map();
        for (let i = 0; i < parts.length; i += 3) {
            const node = box.fn ? parent[parts[i + 2]] : leafNode[parts[i]];
            if (!node) continue;
            let child = byFunction.get(nodeFunction[node]);
            if (!child)
                byFunction.set(nodeFunction[node], (child = newBox(this.measure, box, node)));
            child.size += sizes[parts[i + 1]] - sizes[parts[i]];
            child.parts.push(parts[i], parts[i + 1], node);
        }
        return (box.children = sortBoxes(this, [...byFunction.values()]));
    }

    /** @param {Box} box */
    totalOf({ parts }) {
        const cost = this.measure.noCost();
        for (let i = 0; i < parts.length; i += 3)
            this.measure.addLeaves(cost, parts[i], parts[i + 1]);
        return cost;
    }

    /** Here a box's width is the cost of the function at its base. */
    selfOf() {
        return null;
    }

    /** @param {Box} box */
    placeOf({ parts, parent, fn }) {
        const { sizes, shape } = this.measure;
        const pairs = [];
        for (let i = 0; fn && i < parts.length; i += 3) {
            const ran = parent?.fn === 0;
            const place = ran ? shape.leafPlace[parts[i]] : shape.nodePlace[parts[i + 2]];
            pairs.push([place, sizes[parts[i + 1]] - sizes[parts[i]]]);
        }
        return hottestPlace(pairs);
    }

    /**
     * @param {Box} box
     * @returns {Sliver}
     */
    sliverOf({ parts, size }) {
        const { sizes, shape } = this.measure;
        let i = 0;
        for (let rest = size / 2; i + 3 < parts.length; i += 3)
            if ((rest -= sizes[parts[i + 1]] - sizes[parts[i]]) < 0) break;
        const nodes = [];
        for (let at = parts[i + 2]; at; at = shape.parent[at]) nodes.push(at);
        return { leaf: parts[i], nodes };
    }

    /** @param {Box} box */
    stackOf(box) {
        return lineageOf(box);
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
export function pathOf({ measure }, box) {
    return lineageOf(box)
        .slice(1)
        .map(({ fn }) => measure.shape.functions.keys[fn])
        .join(";");
}

/**
 * The box at a path, or as far along it as the filters have left any.
 * @param {Tree} tree
 * @param {string} path
 * @param {boolean} skipsMissing go on past a frame that is not there
 */
export function boxAtPath(tree, path, skipsMissing = false) {
    let box = tree.root;
    for (const key of path ? path.split(";") : []) {
        const meant = tree.measure.shape.functions.find(key);
        const children = tree.childrenOf(box).filter(({ fn }) => meant.has(fn));
        if (children.length) box = children.sort((a, b) => b.size - a.size)[0];
        else if (!skipsMissing) break;
    }
    return box;
}

/**
 * The node of a function that has the most samples; 0 if none has any.
 * @param {Measure} measure
 * @param {number} fn
 */
export function widestNodeOf(measure, fn) {
    let [widest, most] = [0, 0];
    for (const node of outermostNodesOf(measure.shape, fn))
        if (measure.sizeOfNode(node) > most) [widest, most] = [node, measure.sizeOfNode(node)];
    return widest;
}

/**
 * A wide box of the function, in a tree of the whole profile.
 * @param {Tree} tree
 * @param {number} fn
 * @returns {Box | undefined}
 */
export function boxOfFunction(tree, fn) {
    const { measure, root } = tree;
    const { parent, nodeFunction } = measure.shape;
    const node = widestNodeOf(measure, fn);
    const own = tree.childrenOf(root).find((box) => box.fn === fn);
    if (!node || (own && tree instanceof OutwardTree)) return own;
    const nodes = [];
    if (tree instanceof OutwardTree)
        nodes.push(...new InwardTree(measure, false, 0).sliverOf({ ...root, parts: [node] }).nodes);
    else for (let at = node; at; at = parent[at]) nodes.push(at);
    /** @type {Box | undefined} */
    let box = root;
    for (const at of nodes.reverse())
        box &&= tree.childrenOf(box).find((child) => child.fn === nodeFunction[at]);
    return box;
}
