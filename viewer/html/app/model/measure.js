// The samples that pass the filters, added up so that any range of leaves costs one subtraction.

import { countWithin, entriesWithin, limitsOf } from "./entries.js";
import { noiseScore, shareOf } from "./statistics.js";
import { WallState, STATE_NAMES } from "./waiting.js";

/** @import { Profile, Track } from "./profile.js" */
/** @import { Shape } from "./shape.js" */
/** @import { Cost } from "./statistics.js" */

/**
 * @typedef {object} Filter
 * @property {string} state the name of one, or empty for all
 * @property {number[] | null} span from and to, in nanoseconds
 */

/** @typedef {Record<"samples" | "weight" | "squares", Float64Array>} LeafSums by recorded leaf */

/**
 * @typedef {object} Change
 * @property {number} before events, or a share if those are compared
 * @property {number} after
 * @property {boolean} beyondNoise
 */

/**
 * For each leaf, the sum of its samples' weights to a power.
 * @param {Profile} profile
 * @param {Track[]} tracks
 * @param {Filter} filter
 * @param {0 | 1 | 2} power
 */
function sumPowers(profile, tracks, { span, state }, power) {
    const { sampleLeaf, sampleWeight, sampleRepeats, sampleRoot, leafState, leafCount } = profile;
    const sums = new Float64Array(leafCount);
    const limits = limitsOf(profile, span);
    for (const track of tracks) {
        const [first, end] = entriesWithin(profile, track, limits);
        if (!power && profile.hasOnlySingles) {
            for (let i = first; i < end; i++) sums[sampleLeaf[i]]++;
            continue;
        }
        for (let i = first; i < end; i++) {
            const all = 1 + sampleRepeats[i];
            const count = track.longest ? countWithin(profile, i, limits) : all;
            const weight = power ? sampleWeight[i] : all;
            const sum = power === 2 ? sampleRoot[i] ** 2 || (weight * weight) / all : weight;
            sums[sampleLeaf[i]] += count === all ? sum : (sum * count) / all;
        }
    }
    const wanted = STATE_NAMES.indexOf(state);
    return state ? sums.map((sum, leaf) => ((leafState[leaf] ?? 0) === wanted ? sum : 0)) : sums;
}

/**
 * @param {Float64Array} values
 * @param {number} factor
 */
function timesFactor(values, factor) {
    const result = new Float64Array(values.length);
    for (let i = 0; i < values.length; i++) result[i] = values[i] * factor;
    return result;
}

/**
 * @param {Profile} profile
 * @param {number} layer
 * @param {Track[]} tracks
 * @param {Filter} filter
 * @returns {LeafSums}
 */
export function sumLeaves(profile, layer, tracks, filter) {
    const { isFolded, unit, period } = profile.header.layers[layer];
    const samples = isFolded
        ? sumPowers(profile, tracks, filter, 1).map((sum) => sum / unit)
        : sumPowers(profile, tracks, filter, 0);
    /** @param {1 | 2} power */
    const sumOf = (power) => {
        const each = isFolded ? 1 : period ** power;
        return each ? timesFactor(samples, each) : sumPowers(profile, tracks, filter, power);
    };
    return { samples, weight: sumOf(1), squares: sumOf(2) };
}

/**
 * Running sums over a shape's leaves: entry N holds all before N.
 * @param {Shape} shape
 * @param {Float64Array} values by recorded leaf
 */
function accumulate({ leafOrigin }, values) {
    const sums = new Float64Array(leafOrigin.length + 1);
    for (let leaf = 0; leaf < leafOrigin.length; leaf++)
        sums[leaf + 1] = sums[leaf] + values[leafOrigin[leaf]];
    return sums;
}

export class Measure {
    /**
     * @param {Profile} profile
     * @param {Shape} shape
     * @param {number} layer
     * @param {LeafSums[]} sides one; in a difference, before and after
     * @param {string} width in a difference: "before", "after" or "both"
     */
    constructor(profile, shape, layer, sides, width) {
        this.profile = profile;
        this.shape = shape;
        this.comparison = profile.header.comparison;
        this.layer = profile.header.layers[layer];
        this.sides = sides.map(({ samples, weight, squares }) => ({
            samples: accumulate(shape, samples),
            weight: accumulate(shape, weight),
            squares: accumulate(shape, squares),
            states: (profile.hasStates ? [WallState.runnable, WallState.waiting] : []).map(
                (state) =>
                    accumulate(
                        shape,
                        weight.map((sum, leaf) => (profile.leafState[leaf] === state ? sum : 0)),
                    ),
            ),
        }));
        this.whole = this.costOfNode(0);
        /** The running sums that give frames their width. */
        this.sizes = this.sides[width === "after" ? sides.length - 1 : 0].weight;
        if (this.comparison && width === "both") {
            const scale = this.comparison.normalize ? shareOf(this.whole[0], this.whole[1]) : 1;
            const after = this.sides[1].weight;
            this.sizes = this.sizes.map((before, i) => before + after[i] * (scale || 1));
        }
    }

    /** @param {number} node */
    sizeOfNode(node) {
        const { firstLeaf, end } = this.shape;
        return this.sizes[firstLeaf[end[node]]] - this.sizes[firstLeaf[node]];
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
        const { firstLeaf, end } = this.shape;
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
