// Costs by function. A sample counts once for a function, however often that recurses in it.

/** @import { Measure } from "./measure.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Cost } from "./statistics.js" */

/**
 * @typedef {object} FunctionRow
 * @property {number} fn
 * @property {Cost} self
 * @property {Cost} total
 */

/** @typedef {{id: number, cost: Cost}[]} Breakdown by function or by place, the largest first */

/** @param {Cost} cost */
function hasSamples(cost) {
    return cost.some(({ samples }) => samples > 0);
}

/**
 * One running sum, shared out by function: its self cost, then its total.
 * @param {Profile} profile
 * @param {Float64Array} sums
 */
function sumByFunction({ names, nodeFunction, nodeCount, end, firstLeaf, leafNode }, sums) {
    const [self, total] = [0, 0].map(() => new Float64Array(names.length));
    for (let leaf = 0; leaf < leafNode.length; leaf++)
        self[nodeFunction[leafNode[leaf]]] += sums[leaf + 1] - sums[leaf];
    const countedUntil = new Uint32Array(names.length);
    for (let node = 1; node < nodeCount; node++) {
        const fn = nodeFunction[node];
        if (node < countedUntil[fn]) continue;
        countedUntil[fn] = end[node];
        total[fn] += sums[firstLeaf[end[node]]] - sums[firstLeaf[node]];
    }
    return [self, total];
}

/**
 * Every function that has samples.
 * @param {Measure} measure
 * @returns {FunctionRow[]}
 */
export function functionRows({ profile, sides }) {
    const byFunction = sides.map(({ samples, weight, squares }) =>
        [samples, weight, squares].map((sums) => sumByFunction(profile, sums)),
    );
    /** @type {(fn: number, part: number) => Cost} */
    const costOf = (fn, part) =>
        byFunction.map(([samples, weight, squares]) => ({
            samples: samples[part][fn],
            weight: weight[part][fn],
            squares: squares[part][fn],
        }));
    return profile.names
        .map((_, fn) => ({ fn, self: costOf(fn, 0), total: costOf(fn, 1) }))
        .filter(({ total }) => hasSamples(total));
}

/** Adds up ranges of leaves by some number. One inside a range that it has is not added again. */
class Ledger {
    /** @param {Measure} measure */
    constructor(measure) {
        this.measure = measure;
        /** @type {Map<number, {id: number, cost: Cost, countedUntil: number}>} */
        this.entries = new Map();
    }

    /**
     * Ranges must come in order of `first`.
     * @param {number} id
     * @param {number} first
     * @param {number} end
     */
    add(id, first, end) {
        let entry = this.entries.get(id);
        if (!entry)
            this.entries.set(id, (entry = { id, cost: this.measure.noCost(), countedUntil: 0 }));
        if (first < entry.countedUntil) return;
        this.measure.addLeaves(entry.cost, first, end);
        entry.countedUntil = end;
    }

    /** @returns {Breakdown} */
    breakdown() {
        return [...this.entries.values()]
            .filter(({ cost }) => hasSamples(cost))
            .map(({ id, cost }) => ({ id, cost, rank: this.measure.rankOf(cost) }))
            .sort((a, b) => b.rank - a.rank);
    }
}

/**
 * Who calls a function, what it calls, and on which of its own lines it runs.
 * @param {Measure} measure
 * @param {number} fn
 */
export function surroundingsOf(measure, fn) {
    const { nodeFunction, parent, end, firstLeaf, leafPlace } = measure.profile;
    const [callers, callees, lines] = [0, 0, 0].map(() => new Ledger(measure));
    const self = measure.noCost();
    const total = measure.noCost();
    for (let node = nodeFunction.indexOf(fn); node > 0; node = nodeFunction.indexOf(fn, node)) {
        // This is an outermost call; any recursive ones lie between here and its end.
        measure.costOfNode(node, total);
        for (const stop = end[node]; node < stop; node++) {
            const caller = nodeFunction[parent[node]];
            if (caller === fn)
                callees.add(nodeFunction[node], firstLeaf[node], firstLeaf[end[node]]);
            if (nodeFunction[node] !== fn) continue;
            if (caller) callers.add(caller, firstLeaf[node], firstLeaf[end[node]]);
            measure.addLeaves(self, firstLeaf[node], firstLeaf[node + 1]);
            for (let leaf = firstLeaf[node]; leaf < firstLeaf[node + 1]; leaf++)
                if (leafPlace[leaf]) lines.add(leafPlace[leaf], leaf, leaf + 1);
        }
    }
    return {
        self,
        total,
        callers: callers.breakdown(),
        callees: callees.breakdown(),
        lines: lines.breakdown(),
    };
}
