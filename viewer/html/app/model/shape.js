// A tree of frames as flat arrays, which never change.
//
// Nodes are in preorder. A leaf is a node and a line at which samples ended, and leaves are in the
// order of their nodes. So all that runs under a node is one range of leaves.

/** @import { Functions } from "./names.js" */
/** @import { Payload } from "./payload.js" */

/**
 * @typedef {object} Shape
 * @property {Functions} functions
 * @property {Uint32Array} nodeFunction
 * @property {Uint8Array} nodeInlined
 * @property {Uint32Array} nodePlace the line on which most of its cost lies, if that is known
 * @property {Uint32Array} parent
 * @property {Uint32Array} end the first node after its descendants
 * @property {Uint32Array} firstLeaf for each node and one more: how many belong to earlier ones
 * @property {Uint32Array} leafNode
 * @property {Uint32Array} leafPlace
 * @property {Uint32Array} leafOrigin the leaf of the recorded shape, which samples refer to
 * @property {boolean} isSorted siblings are in the order of their names
 */

/**
 * @typedef {object} Plan what becomes of each node
 * @property {Int32Array} holder the node that gets its leaves: itself if it stays; -1 drops them
 * @property {Int32Array} under of a node that stays: the one that becomes its parent
 * @property {Uint32Array} nodeFunction
 * @property {boolean} keepsLines of the leaves that move to another function
 */

/**
 * @param {Uint32Array} leafNode in order
 * @param {number} nodeCount
 */
function firstLeavesOf(leafNode, nodeCount) {
    const firstLeaf = new Uint32Array(nodeCount + 1);
    for (let node = 0, leaf = 0; node <= nodeCount; node++) {
        firstLeaf[node] = leaf;
        while (leaf < leafNode.length && leafNode[leaf] === node) leaf++;
    }
    return firstLeaf;
}

/** @param {Uint8Array | Uint32Array} climbs how far above the node before it each one's parent is */
function linkNodes(climbs) {
    const parent = new Uint32Array(climbs.length);
    const end = new Uint32Array(climbs.length);
    for (let node = 1; node < climbs.length; node++) {
        let at = node - 1;
        for (let climb = climbs[node]; climb > 0; climb--, at = parent[at]) end[at] = node;
        parent[node] = at;
    }
    for (let at = climbs.length - 1; !end[at]; at = parent[at]) end[at] = climbs.length;
    return { parent, end };
}

/**
 * @param {Payload} payload
 * @param {Functions} functions
 * @returns {Shape}
 */
export function recordedShape(payload, functions) {
    const nodeFunction = payload.column("nodeFunction");
    const leafNode = payload.column("leafNodeStep");
    const leafOrigin = new Uint32Array(leafNode.length);
    for (let leaf = 1; leaf < leafNode.length; leaf++) {
        leafNode[leaf] += leafNode[leaf - 1];
        leafOrigin[leaf] = leaf;
    }
    return {
        functions,
        nodeFunction,
        nodeInlined: /** @type {Uint8Array} */ (payload.narrowColumn("nodeInlined")),
        nodePlace: payload.column("nodePlace"),
        ...linkNodes(payload.narrowColumn("nodeClimb")),
        firstLeaf: firstLeavesOf(leafNode, nodeFunction.length),
        leafNode,
        leafPlace: payload.column("leafPlace"),
        leafOrigin,
        isSorted: true,
    };
}

/**
 * The nodes of some functions that lie under no other of them.
 * @param {Shape} shape
 * @param {(fn: number) => unknown} isWanted
 */
export function outermostNodes({ nodeFunction, end }, isWanted) {
    const nodes = [];
    for (let node = 1; node < nodeFunction.length;) {
        if (isWanted(nodeFunction[node])) {
            nodes.push(node);
            node = end[node];
        } else {
            node++;
        }
    }
    return nodes;
}

/**
 * The same tree without the leaves under some nodes.
 * @param {Shape} shape
 * @param {number[]} nodes
 * @returns {Shape}
 */
export function withoutLeavesUnder(shape, nodes) {
    const isDropped = new Uint8Array(shape.leafNode.length);
    for (const node of nodes)
        isDropped.fill(1, shape.firstLeaf[node], shape.firstLeaf[shape.end[node]]);
    const [leafNode, leafPlace, leafOrigin] = [
        shape.leafNode,
        shape.leafPlace,
        shape.leafOrigin,
    ].map((values) => values.filter((_, leaf) => !isDropped[leaf]));
    const firstLeaf = firstLeavesOf(leafNode, shape.parent.length);
    return { ...shape, firstLeaf, leafNode, leafPlace, leafOrigin };
}

/**
 * Lists the children of each node that stays, the last first.
 * @param {Plan} plan
 */
function listChildren({ holder, under }) {
    const firstChild = new Uint32Array(holder.length);
    const next = under; // which is needed no longer
    let count = 1;
    for (let node = 1; node < holder.length; node++) {
        if (holder[node] !== node) continue;
        const parent = under[node];
        next[node] = firstChild[parent];
        firstChild[parent] = node;
        count++;
    }
    return { firstChild, next, count };
}

/**
 * Makes the nodes that stay into a tree, in which siblings of one function are one node.
 * @param {Shape} shape
 * @param {Plan} plan
 */
function mergeNodes(shape, plan) {
    const { firstChild, next, count } = listChildren(plan);
    const [nodeFunction, nodePlace, parent] = [0, 0, 0].map(() => new Uint32Array(count));
    const nodeInlined = new Uint8Array(count);
    const [metUnder, firstAlike] = [0, 0].map(() => new Int32Array(shape.functions.names.length));
    const { nodePlace: oldPlace, nodeInlined: oldInlined } = shape;
    const { nodeFunction: oldFunction } = plan;
    // Once a node has its turn, `next` lists those that merge with it and `firstChild` says what
    // it became.
    const becomes = firstChild;
    next[0] = 0;
    const pending = [0, 0];
    let made = 0;
    for (let top = 2; top > 0; made++) {
        let old = pending[--top];
        parent[made] = pending[--top];
        nodeFunction[made] = oldFunction[old];
        if (oldInlined[old]) nodeInlined[made] = 1;
        let place = oldPlace[old];
        do {
            if (oldPlace[old] !== place) place = 0;
            for (let child = firstChild[old], sibling; child; child = sibling) {
                const fn = oldFunction[child];
                sibling = next[child];
                if (metUnder[fn] === made + 1) {
                    next[child] = next[firstAlike[fn]];
                    next[firstAlike[fn]] = child;
                } else {
                    metUnder[fn] = made + 1;
                    firstAlike[fn] = child;
                    next[child] = 0;
                    pending[top++] = made;
                    pending[top++] = child;
                }
            }
            becomes[old] = made;
        } while ((old = next[old]));
        if (place) nodePlace[made] = place;
    }
    return {
        becomes,
        nodeFunction: nodeFunction.subarray(0, made),
        nodeInlined: nodeInlined.subarray(0, made),
        nodePlace: nodePlace.subarray(0, made),
        parent: parent.subarray(0, made),
    };
}

/** @param {Uint32Array} parent */
function endsOf(parent) {
    const end = new Uint32Array(parent.length);
    for (let node = parent.length - 1; node >= 0; node--) {
        end[node] ||= node + 1;
        end[parent[node]] ||= end[node];
    }
    return end;
}

/**
 * Uses up the plan.
 * @param {Shape} shape
 * @param {Plan} plan
 * @returns {Shape}
 */
export function carryOut(shape, plan) {
    const { becomes, ...nodes } = mergeNodes(shape, plan);
    const { holder } = plan;
    const nodeCount = nodes.parent.length;
    // Each entry first counts its node's leaves, then says where they end, and last where they begin.
    const firstLeaf = new Uint32Array(nodeCount + 1);
    for (const old of shape.leafNode) if (holder[old] >= 0) firstLeaf[becomes[holder[old]]]++;
    for (let node = 1; node <= nodeCount; node++) firstLeaf[node] += firstLeaf[node - 1];
    const [leafNode, leafPlace, leafOrigin] = [0, 0, 0].map(
        () => new Uint32Array(firstLeaf[nodeCount]),
    );
    for (let from = shape.leafNode.length - 1; from >= 0; from--) {
        const old = shape.leafNode[from];
        if (holder[old] < 0) continue;
        const node = becomes[holder[old]];
        const leaf = --firstLeaf[node];
        leafNode[leaf] = node;
        leafOrigin[leaf] = shape.leafOrigin[from];
        if (plan.keepsLines || nodes.nodeFunction[node] === shape.nodeFunction[old])
            leafPlace[leaf] = shape.leafPlace[from];
    }
    const { functions } = shape;
    const leaves = { firstLeaf, leafNode, leafPlace, leafOrigin };
    return { functions, ...nodes, end: endsOf(nodes.parent), ...leaves, isSorted: false };
}
