// How busy threads were over time, and in what kind of code.

import { samplesInSpan } from "./measure.js";

/** @import { Profile, Track } from "./profile.js" */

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
 * Spreads each entry evenly over its interval.
 * @param {Profile} profile
 * @param {Track} track
 * @param {Binning} binning
 * @returns {Activity}
 */
function coarseActivityOf(profile, track, { span, bins, classes, classOfLeaf }) {
    const { sampleTime, sampleWeight, sampleRepeats, sampleLeaf, header } = profile;
    const { period } = header.layers[track.layer];
    const { interval, phase } = header.time?.coarse ?? { interval: 1, phase: 0 };
    const [first, end] = samplesInSpan(profile, track, [span[0] - interval, span[1] + interval]);
    if (first === end) return { firstBin: 0, weights: new Float64Array() };
    const binsPerNs = bins / (span[1] - span[0]);
    const width = interval * binsPerNs;
    /** @param {number} i */
    const leftOf = (i) =>
        (sampleTime[i] - ((sampleTime[i] + phase) % interval) - span[0]) * binsPerNs;

    const firstBin = Math.min(Math.max(Math.floor(leftOf(first)), 0), bins);
    const endBin = Math.min(Math.max(Math.ceil(leftOf(end - 1) + width), firstBin), bins);
    const weights = new Float64Array((endBin - firstBin) * classes);
    for (let i = first; i < end; i++) {
        const left = leftOf(i);
        const right = Math.min(left + width, endBin);
        const weight = (period * (1 + sampleRepeats[i]) || sampleWeight[i]) / width;
        for (let bin = Math.max(Math.floor(left), firstBin); bin < right; bin++)
            weights[(bin - firstBin) * classes + classOfLeaf[sampleLeaf[i]]] +=
                weight * (Math.min(bin + 1, right) - Math.max(bin, left));
    }
    return { firstBin, weights };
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
    const { sampleTime, sampleWeight, sampleRepeats, sampleLeaf } = profile;
    const { period } = profile.header.layers[track.layer];
    const [first, end] = samplesInSpan(profile, track, span);
    if (first === end) return { firstBin: 0, weights: new Float64Array() };
    const [start] = span;
    const binsPerNs = bins / (span[1] - start);
    /** @param {number} time */
    const binAt = (time) => Math.min(Math.max((time - start) * binsPerNs - 0.5, 0), bins - 1);

    const firstBin = Math.floor(binAt(sampleTime[first]));
    const weights = new Float64Array(
        (Math.ceil(binAt(sampleTime[end - 1])) + 1 - firstBin) * classes,
    );
    for (let i = first; i < end; i++) {
        // Shared between the two nearest bins, or a steady rate would beat against them.
        const at = binAt(sampleTime[i]) - firstBin;
        const bin = at | 0;
        const slot = bin * classes + classOfLeaf[sampleLeaf[i]];
        const weight = period * (1 + sampleRepeats[i]) || sampleWeight[i];
        weights[slot] += weight * (bin + 1 - at);
        if (at > bin) weights[slot + classes] += weight * (at - bin);
    }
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
