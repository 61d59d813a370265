// Goes through a track's samples. One entry of the sample columns may stand for several samples at
// even steps, as a long wait does, and a span may cut it.

/** @import { Profile, Track } from "./profile.js" */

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
 * The first and the last time that count as within a selected span.
 * @param {Profile} profile
 * @param {number[] | null} span
 */
export function limitsOf(profile, span) {
    if (!span || !profile.header.time?.coarse) return span;
    const [from, to] = profile.snap(span);
    return [from, to - 1];
}

/**
 * The track's entries that may have samples within the limits, as a first and an end.
 * @param {Profile} profile
 * @param {Track} track
 * @param {number[] | null} limits
 */
export function entriesWithin({ sampleTime }, { first, end, longest }, limits) {
    if (!limits) return [first, end];
    const times = [limits[0] - 1 - longest, limits[1]];
    return times.map((time) => firstAbove(sampleTime, time, first, end));
}

/**
 * How many of an entry's samples came before a time.
 * @param {Profile} profile
 * @param {number} entry
 * @param {number} time
 */
export function countBefore({ sampleTime, sampleRepeats, sampleLasted }, entry, time) {
    const since = time - sampleTime[entry];
    if (since <= 0) return 0;
    const repeats = sampleRepeats[entry];
    if (since > sampleLasted[entry]) return repeats + 1;
    return Math.ceil((since * repeats) / sampleLasted[entry]);
}

/**
 * How many of an entry's samples lie within the limits.
 * @param {Profile} profile
 * @param {number} entry
 * @param {number[] | null} limits
 */
export function countWithin(profile, entry, limits) {
    if (!limits) return profile.sampleRepeats[entry] + 1;
    return countBefore(profile, entry, limits[1] + 1) - countBefore(profile, entry, limits[0]);
}
