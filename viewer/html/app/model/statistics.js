// Sampling error for whatever the reader selects. viewer/statistics/sampling_error.c has the same
// arithmetic and the reasons for it.

/**
 * @typedef {object} Tally
 * @property {number} samples
 * @property {number} weight
 * @property {number} squares of each sample's weight
 * @property {number} [runnable] the part of the weight in that state, in a wall-clock profile
 * @property {number} [waiting] likewise
 */

/** @typedef {Tally[]} Cost one tally; in a difference, before and after */

const SCORE_95_PERCENT = 1.959964;

/**
 * @param {Tally} part
 * @param {Tally} whole
 */
export function shareOf(part, whole) {
    return whole.weight ? part.weight / whole.weight : 0;
}

/** @param {Tally} tally */
function effectiveSamples({ weight, squares }) {
    return weight ** 2 / squares;
}

/**
 * @param {Tally} part
 * @param {Tally} whole
 */
function shareVariance(part, whole) {
    const share = shareOf(part, whole);
    const outside = Math.max(whole.squares - part.squares, 0);
    return ((1 - share) ** 2 * part.squares + share ** 2 * outside) / whole.weight ** 2;
}

/**
 * The true share is within this of the measured one 19 times in 20.
 * @param {Tally} part
 * @param {Tally} whole
 */
export function shareMargin(part, whole) {
    if (!whole.weight) return 1;
    const share = shareOf(part, whole);
    const spread = share * (1 - share);
    const samples = spread / shareVariance(part, whole) || effectiveSamples(whole);
    const pull = SCORE_95_PERCENT ** 2 / samples;
    const centre = (share + pull / 2) / (1 + pull);
    return Math.sqrt(pull * spread + pull ** 2 / 4) / (1 + pull) + Math.abs(centre - share);
}

/**
 * By how many standard errors the part's events grew.
 * @param {Cost} part
 * @param {Cost} whole
 */
export function costScore([before, after], whole) {
    const [periodBefore, periodAfter] = whole.map((side) => side.squares / side.weight);
    const expected = before.weight * periodAfter + after.weight * periodBefore || 0;
    const variance = Math.max(before.squares + after.squares, expected);
    return (after.weight - before.weight) / Math.sqrt(variance) || 0;
}

/**
 * By how many standard errors the part's share grew.
 * @param {Cost} part
 * @param {Cost} whole
 */
export function shareScore(part, whole) {
    const [before, after] = part.map((side, i) => shareOf(side, whole[i]));
    const [countBefore, countAfter] = whole.map(effectiveSamples);
    const pooled = (before * countBefore + after * countAfter) / (countBefore + countAfter);
    const seen = shareVariance(part[0], whole[0]) + shareVariance(part[1], whole[1]);
    const expected = pooled * (1 - pooled) * (1 / countBefore + 1 / countAfter);
    return (after - before) / Math.sqrt(Math.max(seen, expected)) || 0;
}

// The score that a change must keep once the unsampled events are given to the lower side.
const SCORE_PAST_UNSAMPLED = 2;

/**
 * The score of a change beyond the common slowdown, or 0 if the unsampled events or a run's end
 * could explain it. It repeats noise_score() of viewer/diff/noise.c.
 * @param {Cost} part
 * @param {Cost} whole
 * @param {import("./payload.js").Comparison} comparison
 */
export function noiseScore(part, whole, { normalize, slowdown, unsampled, gainsAreFalse }) {
    const plainScore = normalize ? shareScore : costScore;
    const factor = normalize ? 1 : slowdown;
    /** @type {(cost: Cost) => Cost} */
    const slowed = ([before, after]) => [
        { ...before, weight: before.weight * factor, squares: before.squares * factor ** 2 },
        after,
    ];
    /** @type {(cost: Cost, sides: boolean[]) => Cost} */
    const filled = (cost, sides) =>
        cost.map((side, i) => ({ ...side, weight: side.weight + (sides[i] ? unsampled[i] : 0) }));

    const score = plainScore(slowed(part), slowed(whole));
    if (score * plainScore(part, whole) <= 0 || (score < 0 && gainsAreFalse)) return 0;
    const scoreLeft = plainScore(
        filled(slowed(part), [score > 0, score < 0]),
        filled(slowed(whole), [normalize, normalize]),
    );
    return Math.sign(score) * scoreLeft < SCORE_PAST_UNSAMPLED ? 0 : score;
}
