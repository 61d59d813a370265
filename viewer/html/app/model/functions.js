// Costs by function. A sample counts once for a function, however often that recurses in it.

/** @import { Measure } from "./measure.js" */
/** @import { Shape } from "./shape.js" */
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
 * Running sums, shared out by function: for each, three numbers of its own and three of its total.
 * @param {Shape} shape
 * @param {Measure["sides"][0]} side
 */
function sumByFunction({ functions, nodeFunction, end, firstLeaf, leafNode }, side) {
    const { samples, weight, squares } = side;
    const sums = new Float64Array(6 * functions.names.length);
    /** @type {(at: number, first: number, stop: number) => void} */
    const add = (at, first, stop) => {
        sums[at] += samples[stop] - samples[first];
        sums[at + 1] += weight[stop] - weight[first];
        sums[at + 2] += squares[stop] - squares[first];
    };
    for (let leaf = 0; leaf < leafNode.length; leaf++)
        add(6 * nodeFunction[leafNode[leaf]], leaf, leaf + 1);
    const countedUntil = new Uint32Array(functions.names.length);
    for (let node = 1; node < nodeFunction.length; node++) {
        const fn = nodeFunction[node];
        if (node < countedUntil[fn]) continue;
        countedUntil[fn] = end[node];
        add(6 * fn + 3, firstLeaf[node], firstLeaf[end[node]]);
    }
    return sums;
}

/**
 * Every function that has samples.
 * @param {Measure} measure
 * @returns {FunctionRow[]}
 */
export function functionRows({ shape, sides }) {
    const byFunction = sides.map((side) => sumByFunction(shape, side));
    /** @type {(at: number) => Cost} */
    const costAt = (at) =>
        byFunction.map((sums) => ({
            samples: sums[at],
            weight: sums[at + 1],
            squares: sums[at + 2],
        }));
    return shape.functions.names
        .map((_, fn) => ({ fn, self: costAt(6 * fn), total: costAt(6 * fn + 3) }))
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
 * Who calls a function, what it calls, and on which of its own lines it runs. Place 0 has what
 * is on no known line.
 * @param {Measure} measure
 * @param {number} fn
 */
export function surroundingsOf(measure, fn) {
    const { nodeFunction, parent, end, firstLeaf, leafPlace } = measure.shape;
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
                lines.add(leafPlace[leaf], leaf, leaf + 1);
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
