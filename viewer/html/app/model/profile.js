// The profile as it was recorded, which never changes: its samples, and the tree that they are in.

import { Functions } from "./names.js";
import { recordedShape } from "./shape.js";
import { neverRan } from "./waiting.js";

/** @import { Payload, Thread } from "./payload.js" */

/**
 * @typedef {object} Track the samples of one thread under one name in one layer, in order of time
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

/**
 * @typedef {object} Moment a mark or a crash
 * @property {number} time
 * @property {Thread | null} thread
 * @property {string} text
 * @property {string[]} [stack] of a crash, innermost first
 */

/** @param {Thread} thread */
export function processKeyOf({ pid, process }) {
    return `${pid}:${process ?? ""}`;
}

/** @param {Thread} thread */
export function threadKeyOf({ tid, name, process }) {
    return `${tid}:${process ?? ""}${tid ? ";" : ""}${name ?? ""}`;
}

export class Profile {
    /** @param {Payload} payload */
    constructor(payload) {
        const { header } = payload;
        this.payload = payload;
        this.header = header;
        this.placeFile = payload.column("placeFile");
        this.placeLine = payload.column("placeLine");
        this.recorded = recordedShape(payload, new Functions(payload, header.namesAreFull));
        this.hasOtherNames = header.otherNames.some((name) => name);

        const { functions, leafNode, nodeFunction } = this.recorded;
        this.leafCount = leafNode.length;
        this.hasStates = functions.state.some((state) => state > 0);
        this.leafState = Uint8Array.from(
            this.hasStates ? leafNode : [],
            (node) => functions.state[nodeFunction[node]],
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
        /** Whether every entry is one sample. */
        this.hasOnlySingles = payload.isZero("sampleRepeats");
        this.tracks = this.readTracks();
        for (const track of this.hasStates ? this.tracks : []) track.isIdle = neverRan(this, track);

        const crashes = (header.endings.at(-1)?.crashes ?? []).map(
            ({ time, thread, cause, facts }) => ({ time, thread, text: cause, stack: facts.stack }),
        );
        /** @type {Moment[]} in order of time */
        this.moments = [...header.marks, ...crashes].sort((a, b) => a.time - b.time);
    }

    /**
     * Also turns the steps between samples into times.
     * @returns {Track[]}
     */
    readTracks() {
        const { start, tick } = this.header.time ?? { start: 0, tick: 0 };
        const { sampleTime, sampleRepeats, sampleLasted } = this;
        let end = 0;
        return this.header.tracks.map(({ layer, thread, count }) => {
            const first = end;
            end += count;
            for (let i = first, time = start; i < end; i++)
                sampleTime[i] = time += sampleTime[i] * tick;
            let [samples, longest] = [count, 0];
            for (let i = first; i < end && !this.hasOnlySingles; i++) {
                samples += sampleRepeats[i];
                longest = Math.max(longest, sampleLasted[i]);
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

    /** @param {number} place */
    fileOf(place) {
        return this.header.paths[this.placeFile[place]];
    }

    /**
     * @param {number} place
     * @returns {string} FILE:LINE, or nothing if it is unknown
     */
    placeText(place) {
        const line = this.placeLine[place];
        return this.fileOf(place) + (line ? `:${line}` : "");
    }
}
