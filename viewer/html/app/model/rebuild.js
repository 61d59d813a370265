// Makes a shape from another, in which some nodes have gone. What they leave untouched is copied in
// one piece, since a tree may have millions of nodes.

/** @import { Shape } from "./shape.js" */

const DROPPED = -1;

/** @type {(stack: number[], top: number, a: number, b: number, c: number) => number} */
const pushThree = (stack, top, a, b, c) => {
    stack[top] = a;
    stack[top + 1] = b;
    stack[top + 2] = c;
    return top + 3;
};

/**
 * @param {Uint32Array} to
 * @param {Uint32Array} from
 * @param {number} first in `from`, like `stop`
 * @param {number} stop
 * @param {number} shift of the places
 * @param {number} more for each value
 */
function copyAdding(to, from, first, stop, shift, more) {
    for (let i = first; i < stop; i++) to[i + shift] = from[i] + more;
}

export class Rebuilder {
    /** @param {Shape} shape */
    constructor(shape) {
        const { length } = shape.parent;
        this.shape = shape;
        /** Of a node that goes: the one that takes its place, plus 1; or DROPPED. */
        this.heir = new Int32Array(length);
        /** From a node that stays, through all whose place it takes. */
        this.next = new Uint32Array(length);
        /** Something under it goes. */
        this.isTouched = new Uint8Array(length);
        this.isTouched[0] = 1;
    }

    /**
     * The node's caller, as things stand.
     * @param {number} node
     */
    callerOf(node) {
        const parent = this.shape.parent[node];
        return this.heir[parent] ? this.heir[parent] - 1 : parent;
    }

    /**
     * Removes a node with all that lies under it.
     * @param {number} node
     */
    drop(node) {
        const { parent } = this.shape;
        this.heir[node] = DROPPED;
        for (let at = parent[node]; !this.isTouched[at]; at = parent[at]) this.isTouched[at] = 1;
    }

    /**
     * Gives a node's leaves and children to one of its callers. Call it for nodes in their order.
     * @param {number} node
     * @param {number} caller
     */
    absorb(node, caller) {
        this.drop(node);
        this.heir[node] = caller + 1;
        this.next[node] = this.next[caller];
        this.next[caller] = node;
    }

    /**
     * @param {number[] | null} roots the only nodes that are to lie under the root, if not its own
     * @returns {Shape}
     */
    finish(roots = null) {
        const { heir, next, isTouched, shape } = this;
        const { end, nodeFunction, firstLeaf, functions } = shape;
        const made = new ShapeWriter(shape);
        // In threes: a new parent, and the first and the end of some old siblings, which are all
        // untouched or else only one. With no siblings, the parent is complete.
        const pending = roots
            ? [made.addNode(0, 0), 0, 0].concat(roots.flatMap((node) => [0, node, end[node]]))
            : [0, 0, end[0]];
        for (let top = pending.length; top > 0;) {
            const stop = pending[--top];
            const old = pending[--top];
            const parent = pending[--top];
            if (!stop) {
                made.end[parent] = made.nodeCount;
                continue;
            }
            if (!isTouched[old]) {
                made.addBranches(old, stop, parent);
                continue;
            }
            const node = made.addNode(old, parent);
            const fn = nodeFunction[old];
            top = pushThree(pending, top, node, 0, 0);
            // What a marker inherits goes to a frame of its own.
            let holder = functions.canBeHidden(fn) ? node : -1;
            let member = old;
            do {
                if (member !== old && holder < 0 && firstLeaf[member] < firstLeaf[member + 1])
                    holder = made.addMarker(functions.hidden, node);
                made.addLeaves(member, member === old ? node : holder, nodeFunction[member] === fn);
                for (let child = member + 1; child < end[member]; child = end[child]) {
                    if (heir[child]) continue;
                    const goesOn = pending[top - 1] === child && !isTouched[pending[top - 2]];
                    if (goesOn && !isTouched[child] && shape.parent[pending[top - 2]] === member)
                        pending[top - 1] = end[child];
                    else top = pushThree(pending, top, node, child, end[child]);
                }
            } while ((member = next[member]));
        }
        return made.finish();
    }
}

/** Takes nodes in preorder, each followed by its leaves. No more may come than the old shape has. */
class ShapeWriter {
    /** @param {Shape} old */
    constructor(old) {
        const [nodes, leaves] = [old.parent.length, old.leafNode.length];
        this.old = old;
        this.nodeCount = 0;
        this.leafCount = 0;
        this.nodeFunction = old.functions.newColumn(nodes);
        this.nodeInlined = new Uint8Array(nodes);
        this.nodePlace = new Uint32Array(nodes);
        this.parent = new Uint32Array(nodes);
        this.end = new Uint32Array(nodes);
        this.firstLeaf = new Uint32Array(nodes + 1);
        this.leafNode = new Uint32Array(leaves);
        this.leafPlace = new Uint32Array(leaves);
        this.leafOrigin = new Uint32Array(leaves);
    }

    /**
     * @param {number} fn
     * @param {number} parent
     */
    addMarker(fn, parent) {
        const node = this.nodeCount++;
        this.nodeFunction[node] = fn;
        this.parent[node] = parent;
        this.end[node] = node + 1;
        this.firstLeaf[node] = this.leafCount;
        return node;
    }

    /**
     * @param {number} from in the old shape
     * @param {number} parent
     */
    addNode(from, parent) {
        const node = this.addMarker(this.old.nodeFunction[from], parent);
        if (!this.old.hasLines) return node;
        this.nodeInlined[node] = this.old.nodeInlined[from];
        this.nodePlace[node] = this.old.nodePlace[from];
        return node;
    }

    /**
     * @param {number} from
     * @param {number} node
     * @param {boolean} keepsLines
     */
    addLeaves(from, node, keepsLines) {
        const { firstLeaf, leafPlace, leafOrigin } = this.old;
        for (let leaf = firstLeaf[from]; leaf < firstLeaf[from + 1]; leaf++) {
            this.leafNode[this.leafCount] = node;
            this.leafPlace[this.leafCount] = keepsLines ? leafPlace[leaf] : 0;
            this.leafOrigin[this.leafCount++] = leafOrigin[leaf];
        }
    }

    /**
     * Siblings, with all that lies under them.
     * @param {number} first
     * @param {number} stop
     * @param {number} caller
     */
    addBranches(first, stop, caller) {
        const { old, nodeCount, leafCount } = this;
        const shift = nodeCount - first;
        const [firstLeaf, leafStop] = [old.firstLeaf[first], old.firstLeaf[stop]];
        const leafShift = leafCount - firstLeaf;
        this.nodeFunction.set(old.nodeFunction.subarray(first, stop), nodeCount);
        if (old.hasLines) {
            this.nodeInlined.set(old.nodeInlined.subarray(first, stop), nodeCount);
            this.nodePlace.set(old.nodePlace.subarray(first, stop), nodeCount);
        }
        copyAdding(this.parent, old.parent, first, stop, shift, shift);
        copyAdding(this.end, old.end, first, stop, shift, shift);
        copyAdding(this.firstLeaf, old.firstLeaf, first, stop, shift, leafShift);
        for (let node = first; node < stop; node = old.end[node])
            this.parent[node + shift] = caller;
        copyAdding(this.leafNode, old.leafNode, firstLeaf, leafStop, leafShift, shift);
        copyAdding(this.leafPlace, old.leafPlace, firstLeaf, leafStop, leafShift, 0);
        copyAdding(this.leafOrigin, old.leafOrigin, firstLeaf, leafStop, leafShift, 0);
        this.nodeCount = stop + shift;
        this.leafCount = old.firstLeaf[stop] + leafShift;
    }

    /** @returns {Shape} */
    finish() {
        const { nodeCount, leafCount } = this;
        this.firstLeaf[nodeCount] = leafCount;
        return {
            functions: this.old.functions,
            nodeFunction: this.nodeFunction.subarray(0, nodeCount),
            nodeInlined: this.nodeInlined.subarray(0, nodeCount),
            nodePlace: this.nodePlace.subarray(0, nodeCount),
            parent: this.parent.subarray(0, nodeCount),
            end: this.end.subarray(0, nodeCount),
            firstLeaf: this.firstLeaf.subarray(0, nodeCount + 1),
            leafNode: this.leafNode.subarray(0, leafCount),
            leafPlace: this.leafPlace.subarray(0, leafCount),
            leafOrigin: this.leafOrigin.subarray(0, leafCount),
            hasLines: this.old.hasLines,
            isTidy: false,
        };
    }
}
