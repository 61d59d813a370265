// How busy threads were over time, and in what kind of code.

import { countBefore, entriesWithin } from "./entries.js";

/** @import { Profile, Track } from "./profile.js" */

const PIECES_PER_BIN = 4;
/** Of the leaves that are not counted. */
export const DROPPED_CLASS = 255;

/**
 * @typedef {object} Binning
 * @property {number[]} span
 * @property {number} bins
 * @property {number} classes
 * @property {Uint8Array} classOfLeaf
 */

/**
 * @typedef {object} Activity only of the bins in which a thread lived, since there may be thousands
 * @property {number} firstBin
 * @property {Float64Array} weights for each bin, then for each class
 */

/**
 * Calls `add` for the samples of a range of entries. A wait comes in pieces well within a bin.
 * @param {Profile} profile
 * @param {Track} track
 * @param {{limits: number[], binNs: number}} sight
 * @param {(leaf: number, time: number, weight: number) => void} add
 */
function forEachPiece(profile, track, { limits, binNs }, add) {
    const { sampleTime, sampleWeight, sampleLeaf, sampleRepeats, sampleLasted } = profile;
    const { period } = profile.header.layers[track.layer];
    const [first, end] = entriesWithin(profile, track, limits);
    for (let i = first; i < end; i++) {
        const all = 1 + sampleRepeats[i];
        const weight = period * all || sampleWeight[i];
        if (!sampleLasted[i]) {
            if (sampleTime[i] >= limits[0]) add(sampleLeaf[i], sampleTime[i], weight);
            continue;
        }
        const step = sampleLasted[i] / sampleRepeats[i];
        const last = countBefore(profile, i, limits[1] + 1);
        const piece = Math.max(Math.floor(binNs / PIECES_PER_BIN / step), 1);
        for (let done = countBefore(profile, i, limits[0]); done < last; done += piece) {
            const count = Math.min(piece, last - done);
            const time = sampleTime[i] + (done + (count - 1) / 2) * step;
            add(sampleLeaf[i], time, (weight * count) / all);
        }
    }
}

/**
 * Spreads each entry evenly over its interval.
 * @param {Profile} profile
 * @param {Track} track
 * @param {Binning} binning
 * @returns {Activity}
 */
function coarseActivityOf(profile, track, { span, bins, classes, classOfLeaf }) {
    const { sampleTime, header } = profile;
    const { interval, phase } = header.time?.coarse ?? { interval: 1, phase: 0 };
    const limits = [span[0] - interval, span[1] + interval];
    const [first, end] = entriesWithin(profile, track, limits);
    if (first === end) return { firstBin: 0, weights: new Float64Array() };
    const binsPerNs = bins / (span[1] - span[0]);
    const width = interval * binsPerNs;
    /** @param {number} time */
    const leftOf = (time) => (time - ((time + phase) % interval) - span[0]) * binsPerNs;

    const firstBin = Math.min(Math.max(Math.floor(leftOf(sampleTime[first])), 0), bins);
    const lastLeft = leftOf(sampleTime[end - 1] + track.longest);
    const endBin = Math.min(Math.max(Math.ceil(lastLeft + width), firstBin), bins);
    const weights = new Float64Array((endBin - firstBin) * classes);
    const binNs = Math.min(1 / binsPerNs, interval / PIECES_PER_BIN);
    forEachPiece(profile, track, { limits, binNs }, (leaf, time, weight) => {
        if (classOfLeaf[leaf] === DROPPED_CLASS) return;
        const left = leftOf(time);
        const right = Math.min(left + width, endBin);
        for (let bin = Math.max(Math.floor(left), firstBin); bin < right; bin++)
            weights[(bin - firstBin) * classes + classOfLeaf[leaf]] +=
                (weight / width) * (Math.min(bin + 1, right) - Math.max(bin, left));
    });
    return { firstBin, weights };
}

/**
 * @param {number} ns since the first bin began
 * @param {number} binsPerNs
 * @param {number} bins
 */
function binAt(ns, binsPerNs, bins) {
    const at = ns * binsPerNs - 0.5;
    return at < 0 ? 0 : at > bins - 1 ? bins - 1 : at;
}

/**
 * Shares a weight between the two nearest bins, or a steady rate would beat against them.
 * @param {Float64Array} weights
 * @param {number} at
 * @param {number} classes
 * @param {number} own class
 * @param {number} weight
 */
function addToBins(weights, at, classes, own, weight) {
    if (own === DROPPED_CLASS) return;
    const bin = at | 0;
    weights[bin * classes + own] += weight * (bin + 1 - at);
    if (at > bin) weights[(bin + 1) * classes + own] += weight * (at - bin);
}

/**
 * @param {Profile} profile
 * @param {Track} track
 * @param {Binning} binning
 * @returns {Activity}
 */
export function activityOf(profile, track, binning) {
    if (profile.header.time?.coarse) return coarseActivityOf(profile, track, binning);
    const { span, bins, classes, classOfLeaf } = binning;
    const { sampleTime, sampleLeaf, sampleWeight } = profile;
    const [first, end] = entriesWithin(profile, track, span);
    if (first === end) return { firstBin: 0, weights: new Float64Array() };
    const [start] = span;
    const binsPerNs = bins / (span[1] - start);
    const firstBin = Math.floor(binAt(sampleTime[first] - start, binsPerNs, bins));
    const lastBin = Math.ceil(binAt(sampleTime[end - 1] + track.longest - start, binsPerNs, bins));
    const weights = new Float64Array((lastBin + 1 - firstBin) * classes);
    /** @type {(leaf: number, time: number, weight: number) => void} */
    const add = (leaf, time, weight) =>
        addToBins(
            weights,
            binAt(time - start, binsPerNs, bins) - firstBin,
            classes,
            classOfLeaf[leaf],
            weight,
        );
    const { period } = profile.header.layers[track.layer];
    // The usual case, which is much faster without the calls between.
    for (let i = first; profile.hasOnlySingles && i < end; i++) {
        const at = binAt(sampleTime[i] - start, binsPerNs, bins) - firstBin;
        addToBins(weights, at, classes, classOfLeaf[sampleLeaf[i]], period || sampleWeight[i]);
    }
    if (!profile.hasOnlySingles)
        forEachPiece(profile, track, { limits: span, binNs: 1 / binsPerNs }, add);
    return { firstBin, weights };
}

/**
 * @param {Activity[]} activities
 * @param {Binning} binning
 * @returns {Activity}
 */
export function sumOfActivities(activities, { bins, classes }) {
    const sum = new Float64Array(bins * classes);
    for (const { firstBin, weights } of activities)
        for (let i = 0; i < weights.length; i++) sum[firstBin * classes + i] += weights[i];
    return { firstBin: 0, weights: sum };
}

/**
 * The fullest bin of any.
 * @param {Activity[]} activities
 * @param {Binning} binning
 */
export function peakOfActivities(activities, { classes }) {
    let peak = 0;
    for (const { weights } of activities) {
        for (let slot = 0; slot < weights.length; slot += classes) {
            let sum = 0;
            for (let i = 0; i < classes; i++) sum += weights[slot + i];
            peak = Math.max(peak, sum);
        }
    }
    return peak;
}
