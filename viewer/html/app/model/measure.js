// The samples that pass the filters, added up so that any range of leaves costs one subtraction.

import { countWithin, entriesWithin, limitsOf } from "./entries.js";
import { noiseScore, shareOf } from "./statistics.js";
import { WallState, STATE_NAMES } from "./waiting.js";

/** @import { Profile, Track } from "./profile.js" */
/** @import { Cost } from "./statistics.js" */

/**
 * @typedef {object} Filter
 * @property {number} layer
 * @property {string} process a track's key, or empty for all
 * @property {string} thread likewise
 * @property {string} state the name of one, or empty for all
 * @property {boolean} hidesIdle
 * @property {number[] | null} span from and to, in nanoseconds
 * @property {string} width in a difference: "before", "after" or "both"
 */

/**
 * @typedef {object} Change
 * @property {number} before events, or a share if those are compared
 * @property {number} after
 * @property {boolean} beyondNoise
 */

/** @param {Float64Array} values */
function accumulate(values) {
    for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
    return values;
}

/**
 * For each leaf, the sum of its samples' weights to a power. Leaf N's is entry N + 1.
 * @param {Profile} profile
 * @param {Track[]} tracks
 * @param {Filter} filter
 * @param {0 | 1 | 2} power
 */
function sumPowers(profile, tracks, { span, state }, power) {
    const { sampleLeaf, sampleWeight, sampleRepeats, sampleRoot, leafState, leafCount } = profile;
    const sums = new Float64Array(leafCount + 1);
    const limits = limitsOf(profile, span);
    for (const track of tracks) {
        const [first, end] = entriesWithin(profile, track, limits);
        for (let i = first; i < end; i++) {
            const all = 1 + sampleRepeats[i];
            const count = track.longest ? countWithin(profile, i, limits) : all;
            const weight = power ? sampleWeight[i] : all;
            const sum = power === 2 ? sampleRoot[i] ** 2 || (weight * weight) / all : weight;
            sums[sampleLeaf[i] + 1] += count === all ? sum : (sum * count) / all;
        }
    }
    const wanted = STATE_NAMES.indexOf(state);
    return state ? sums.map((sum, at) => ((leafState[at - 1] ?? 0) === wanted ? sum : 0)) : sums;
}

/**
 * Those of a layer that pass the filters.
 * @param {Profile} profile
 * @param {number} layer
 * @param {Pick<Filter, "process" | "thread" | "hidesIdle">} filter
 */
export function tracksOf(profile, layer, { process, thread, hidesIdle }) {
    return profile.tracks
        .filter((track) => track.layer === layer && !(hidesIdle && track.isIdle))
        .filter((track) => !process || track.processKey === process)
        .filter((track) => !thread || track.threadKey === thread);
}

/**
 * Running sums over the leaves: entry N holds all before N.
 * @param {Profile} profile
 * @param {number} layer
 * @param {Filter} filter
 */
function sumLeaves(profile, layer, filter) {
    const tracks = tracksOf(profile, layer, filter);
    const { isFolded, unit, period } = profile.header.layers[layer];
    const samples = isFolded
        ? sumPowers(profile, tracks, filter, 1).map((sum) => sum / unit)
        : sumPowers(profile, tracks, filter, 0);
    /** @param {1 | 2} power */
    const sumOf = (power) => {
        const each = isFolded ? 1 : period ** power;
        return each
            ? samples.map((count) => count * each)
            : sumPowers(profile, tracks, filter, power);
    };
    const [weight, squares] = [sumOf(1), sumOf(2)];
    const states = (profile.hasStates ? [WallState.runnable, WallState.waiting] : []).map((state) =>
        accumulate(weight.map((sum, at) => (profile.leafState[at - 1] === state ? sum : 0))),
    );
    return {
        samples: accumulate(samples),
        weight: accumulate(weight),
        squares: accumulate(squares),
        states,
    };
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
            const { samples, weight, squares, states } = this.sides[side];
            cost[side].samples += samples[end] - samples[first];
            cost[side].weight += weight[end] - weight[first];
            cost[side].squares += squares[end] - squares[first];
            if (!states.length) continue;
            const [runnable, waiting] = states.map((sums) => sums[end] - sums[first]);
            cost[side].runnable = (cost[side].runnable ?? 0) + runnable;
            cost[side].waiting = (cost[side].waiting ?? 0) + waiting;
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
