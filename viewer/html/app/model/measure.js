// The samples that pass the filters, added up so that any range of leaves costs one subtraction.

import { noiseScore, shareOf } from "./statistics.js";

/** @import { Profile, Track } from "./profile.js" */
/** @import { Cost } from "./statistics.js" */

/**
 * @typedef {object} Filter
 * @property {number} layer
 * @property {string} process a track's key, or empty for all
 * @property {string} thread likewise
 * @property {number[] | null} span from and to, in nanoseconds
 * @property {string} width in a difference: "before", "after" or "both"
 */

/**
 * @typedef {object} Change
 * @property {number} before events, or a share if those are compared
 * @property {number} after
 * @property {boolean} beyondNoise
 */

/**
 * The first index from `first` to `end` whose value is above `limit`.
 * @param {Float64Array} sorted
 * @param {number} limit
 * @param {number} first
 * @param {number} end
 */
export function firstAbove(sorted, limit, first, end) {
    while (first < end) {
        const middle = (first + end) >>> 1;
        if (sorted[middle] > limit) end = middle;
        else first = middle + 1;
    }
    return first;
}

/**
 * The track's samples that lie in the span, as a first and an end.
 * @param {Profile} profile
 * @param {Track} track
 * @param {number[] | null} span
 */
export function samplesInSpan(profile, { first, end }, span) {
    if (!span) return [first, end];
    const [from, to] = profile.snap(span);
    const last = profile.header.time?.coarse ? to - 1 : to;
    return [from - 1, last].map((time) => firstAbove(profile.sampleTime, time, first, end));
}

/** @param {Float64Array} values */
function accumulate(values) {
    for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
    return values;
}

/**
 * Running sums over the leaves of each sample's weight to a power: entry N holds all before N.
 * @param {Profile} profile
 * @param {number[][]} ranges of samples
 * @param {0 | 1 | 2} power
 */
function sumPowers(profile, ranges, power) {
    const { sampleLeaf, sampleWeight, sampleRepeats, sampleRoot, leafCount } = profile;
    const sums = new Float64Array(leafCount + 1);
    for (const [first, end] of ranges) {
        for (let i = first; i < end; i++) {
            const count = 1 + sampleRepeats[i];
            const weight = power ? sampleWeight[i] : count;
            sums[sampleLeaf[i] + 1] +=
                power === 2 ? sampleRoot[i] ** 2 || (weight * weight) / count : weight;
        }
    }
    return accumulate(sums);
}

/**
 * @param {Profile} profile
 * @param {number} layer
 * @param {Filter} filter
 */
function sumLeaves(profile, layer, { process, thread, span }) {
    const ranges = profile.tracks
        .filter((track) => track.layer === layer)
        .filter((track) => !process || track.processKey === process)
        .filter((track) => !thread || track.threadKey === thread)
        .map((track) => samplesInSpan(profile, track, span));
    const { isFolded, unit, period } = profile.header.layers[layer];
    if (isFolded) {
        const counts = sumPowers(profile, ranges, 1).map((sum) => sum / unit);
        return { samples: counts, weight: counts, squares: counts };
    }
    const samples = sumPowers(profile, ranges, 0);
    /** @param {1 | 2} power */
    const sumOf = (power) => {
        const each = period ** power;
        return period ? samples.map((count) => count * each) : sumPowers(profile, ranges, power);
    };
    return { samples, weight: sumOf(1), squares: sumOf(2) };
}

export class Measure {
    /**
     * @param {Profile} profile
     * @param {Filter} filter
     */
    constructor(profile, filter) {
        this.profile = profile;
        this.comparison = profile.header.comparison;
        this.layer = profile.header.layers[filter.layer];
        const layers = this.comparison ? [0, 1] : [filter.layer];
        this.sides = layers.map((layer) => sumLeaves(profile, layer, filter));
        this.whole = this.costOfNode(0);
        /** The running sums that give frames their width. */
        this.sizes = this.sides[filter.width === "after" ? layers.length - 1 : 0].weight;
        if (this.comparison && filter.width === "both") {
            const scale = this.comparison.normalize ? shareOf(this.whole[0], this.whole[1]) : 1;
            const after = this.sides[1].weight;
            this.sizes = this.sizes.map((before, i) => before + after[i] * scale);
        }
    }

    /** @returns {Cost} */
    noCost() {
        return this.sides.map(() => ({ samples: 0, weight: 0, squares: 0 }));
    }

    /**
     * Adds the leaves from `first` to `end`.
     * @param {Cost} cost
     * @param {number} first
     * @param {number} end
     */
    addLeaves(cost, first, end) {
        for (let side = 0; side < cost.length; side++) {
            const { samples, weight, squares } = this.sides[side];
            cost[side].samples += samples[end] - samples[first];
            cost[side].weight += weight[end] - weight[first];
            cost[side].squares += squares[end] - squares[first];
        }
        return cost;
    }

    /**
     * The cost of all that runs in or under a node.
     * @param {number} node
     * @param {Cost} cost to add it to
     */
    costOfNode(node, cost = this.noCost()) {
        const { firstLeaf, end } = this.profile;
        return this.addLeaves(cost, firstLeaf[node], firstLeaf[end[node]]);
    }

    /**
     * Only in a difference.
     * @param {Cost} cost
     * @returns {Change}
     */
    changeOf(cost) {
        const { whole, comparison } = this;
        const shares = comparison?.normalize;
        const [before, after] = cost.map((t, i) => (shares ? shareOf(t, whole[i]) : t.weight));
        const score = comparison ? Math.abs(noiseScore(cost, whole, comparison)) : 0;
        // The command tests the whole by itself, and so more keenly than any one part.
        const isWhole = !shares && before === whole[0].weight && after === whole[1].weight;
        const beyondNoise =
            isWhole && comparison?.wholeBeyondNoise
                ? true
                : score > (comparison?.criticalScore ?? 0);
        return { before, after, beyondNoise };
    }

    /**
     * What lists are ordered by: the cost, or the size of its change.
     * @param {Cost} cost
     */
    rankOf(cost) {
        if (!this.comparison) return cost[0].weight;
        const { before, after } = this.changeOf(cost);
        return Math.abs(after - before);
    }
}
