// A tree of frames as flat arrays, which never change.
//
// Nodes are in preorder. A leaf is a node and a line at which samples ended, and leaves are in the
// order of their nodes. So all that runs under a node is one range of leaves.

/** @import { Functions } from "./names.js" */
/** @import { Payload } from "./payload.js" */

/**
 * @typedef {object} Shape
 * @property {Functions} functions
 * @property {Uint16Array | Uint32Array} nodeFunction
 * @property {Uint8Array} nodeInlined
 * @property {Uint32Array} nodePlace the line on which most of its cost lies, if that is known
 * @property {Uint32Array} parent
 * @property {Uint32Array} end the first node after its descendants
 * @property {Uint32Array} firstLeaf for each node and one more: how many belong to earlier ones
 * @property {Uint32Array} leafNode
 * @property {Uint32Array} leafPlace
 * @property {Uint32Array} leafOrigin the leaf of the recorded shape, which samples refer to
 * @property {boolean} hasLines else no node is inlined or has a place
 * @property {boolean} isTidy siblings differ in function, and are in the order of their names
 */

/**
 * @param {Uint32Array} leafNode in order
 * @param {number} nodeCount
 */
function firstLeavesOf(leafNode, nodeCount) {
    const firstLeaf = new Uint32Array(nodeCount + 1);
    let node = 0;
    for (let leaf = 0; leaf < leafNode.length; leaf++)
        for (const last = leafNode[leaf]; node <= last; node++) firstLeaf[node] = leaf;
    return firstLeaf.fill(leafNode.length, node);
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
    const nodeFunction = payload.readInto("nodeFunction", (count) => functions.newColumn(count));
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
        hasLines: !payload.isZero("nodePlace") || !payload.isZero("nodeInlined"),
        isTidy: true,
    };
}

/**
 * The nodes of some functions that lie under no other of them.
 * @param {Shape} shape
 * @param {Uint8Array} isMeant for each function
 */
export function outermostNodes({ nodeFunction, end }, isMeant) {
    const nodes = [];
    for (let node = 1; node < nodeFunction.length; node++) {
        if (!isMeant[nodeFunction[node]]) continue;
        nodes.push(node);
        node = end[node] - 1;
    }
    return nodes;
}

/**
 * The same, of one function.
 * @param {Shape} shape
 * @param {number} fn
 */
export function outermostNodesOf({ nodeFunction, end }, fn) {
    const nodes = [];
    for (let node = nodeFunction.indexOf(fn); node > 0; node = nodeFunction.indexOf(fn, end[node]))
        nodes.push(node);
    return nodes;
}
