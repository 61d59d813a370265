// The profile as flat arrays, which never change.
//
// Nodes are in preorder. A leaf is a node and a line at which samples ended, and leaves are in the
// order of their nodes. So all that runs under a node is one range of leaves.

import { neverRan } from "./waiting.js";

/** @import { Payload, Thread } from "./payload.js" */

/**
 * @typedef {object} Track the samples of one thread in one layer, in order of time
 * @property {number} layer
 * @property {Thread} thread
 * @property {string} processKey
 * @property {string} threadKey
 * @property {number} first
 * @property {number} end
 * @property {number} samples how many its entries stand for
 * @property {number} longest the time that its longest entry lasted
 * @property {boolean} isIdle it never ran
 */

/** @param {Thread} thread */
export function processKeyOf({ pid, process }) {
    return `${pid}:${process ?? ""}`;
}

/** @param {Thread} thread */
export function threadKeyOf({ tid, name, process }) {
    return `${tid}:${process ?? ""}${tid ? "" : (name ?? "")}`;
}

export class Profile {
    /** @param {Payload} payload */
    constructor(payload) {
        this.header = payload.header;
        this.names = payload.header.names;
        this.functionModule = payload.column("functionModule");
        this.functionKind = payload.column("functionKind");
        this.functionUnnamed = payload.column("functionUnnamed");
        this.placeFile = payload.column("placeFile");
        this.placeLine = payload.column("placeLine");

        this.nodeFunction = payload.column("nodeFunction");
        this.nodeInlined = payload.column("nodeInlined");
        this.nodePlace = payload.column("nodePlace");
        this.nodeCount = this.nodeFunction.length;
        this.parent = new Uint32Array(this.nodeCount);
        this.end = new Uint32Array(this.nodeCount).fill(this.nodeCount);
        const climbs = payload.column("nodeClimb");
        this.linkNodes(climbs);

        this.leafNode = payload.column("leafNodeStep");
        this.leafPlace = payload.column("leafPlace");
        this.leafCount = this.leafNode.length;
        /** For each node, and one past the last, how many leaves belong to earlier ones. */
        this.firstLeaf = new Uint32Array(this.nodeCount + 1);
        this.leafDepth = new Uint32Array(this.leafCount);
        this.linkLeaves(climbs);
        this.functionState = payload.column("functionState");
        this.hasStates = this.functionState.some((state) => state > 0);
        this.leafState = Uint8Array.from(
            this.hasStates ? this.leafNode : [],
            (node) => this.functionState[this.nodeFunction[node]],
        );

        this.sampleLeaf = payload.column("sampleLeaf");
        this.sampleWeight = payload.wideColumn("sampleWeight");
        /** An entry stands for one sample and so many more. */
        this.sampleRepeats = payload.column("sampleRepeats");
        /** If not 0, the root of the sum of their squared weights. */
        this.sampleRoot = payload.wideColumn("sampleRoot");
        this.sampleTime = payload.wideColumn("sampleTimeStep");
        /** From the first to the last sample of a wait; otherwise 0. */
        this.sampleLasted = payload.wideColumn("sampleLasted");
        this.tracks = this.readTracks();
        for (const track of this.hasStates ? this.tracks : []) track.isIdle = neverRan(this, track);

        /** @type {Map<string, number>} */
        this.functionOfKey = new Map();
        /** What the address calls each function: its name, and its module if that is taken. */
        this.keys = this.names.map((name, fn) => {
            const key = this.functionOfKey.has(name) ? `${name}\t${this.moduleOf(fn)}` : name;
            if (fn) this.functionOfKey.set(key, fn);
            return key;
        });
    }

    /** @param {Uint32Array} climbs how far above the node before it each node's parent is */
    linkNodes(climbs) {
        const { parent, end } = this;
        for (let node = 1; node < climbs.length; node++) {
            let at = node - 1;
            for (let climb = climbs[node]; climb > 0; climb--, at = parent[at]) end[at] = node;
            parent[node] = at;
        }
    }

    /** @param {Uint32Array} climbs */
    linkLeaves(climbs) {
        const { leafNode, firstLeaf, leafDepth, nodeCount, leafCount } = this;
        for (let leaf = 1; leaf < leafCount; leaf++) leafNode[leaf] += leafNode[leaf - 1];
        for (let node = 0, leaf = 0, depth = -1; node < nodeCount; node++) {
            depth += 1 - climbs[node];
            firstLeaf[node] = leaf;
            while (leaf < leafCount && leafNode[leaf] === node) leafDepth[leaf++] = depth;
        }
        firstLeaf[nodeCount] = leafCount;
    }

    /**
     * Also turns the steps between samples into times.
     * @returns {Track[]}
     */
    readTracks() {
        const { start, tick } = this.header.time ?? { start: 0, tick: 0 };
        const times = this.sampleTime;
        let end = 0;
        return this.header.tracks.map(({ layer, thread, count }) => {
            const first = end;
            end += count;
            let [samples, longest] = [count, 0];
            for (let i = first, time = start; i < end; i++) {
                times[i] = time += times[i] * tick;
                samples += this.sampleRepeats[i];
                longest = Math.max(longest, this.sampleLasted[i]);
            }
            const keys = { processKey: processKeyOf(thread), threadKey: threadKeyOf(thread) };
            return { layer, thread, first, end, samples, longest, isIdle: false, ...keys };
        });
    }

    /**
     * In a coarse timeline, the nearest span of whole intervals.
     * @param {number[]} span
     */
    snap(span) {
        if (!this.header.time?.coarse) return span;
        const { interval, phase } = this.header.time.coarse;
        const [from, to] = span.map((time) => Math.round((time + phase) / interval));
        const first = from < to ? from : Math.floor(((span[0] + span[1]) / 2 + phase) / interval);
        return [first, Math.max(to, first + 1)].map((number) =>
            Math.max(number * interval - phase, 0),
        );
    }

    /** @param {number} fn */
    moduleOf(fn) {
        return this.header.paths[this.functionModule[fn]];
    }

    /**
     * @param {number} place
     * @returns {string} FILE:LINE, or nothing if it is unknown
     */
    placeText(place) {
        const line = this.placeLine[place];
        return this.header.paths[this.placeFile[place]] + (line ? `:${line}` : "");
    }
}
