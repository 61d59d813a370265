// How busy threads were over time, and in what kind of code.

import { samplesInSpan } from "./measure.js";

/** @import { Profile, Track } from "./profile.js" */

/**
 * @typedef {object} Activity
 * @property {Float64Array} weights for each bin, then for each class
 * @property {number} peak the fullest bin
 */

/**
 * @param {Profile} profile
 * @param {Track[]} tracks
 * @param {{span: number[], bins: number, classes: number, classOfLeaf: Uint8Array}} shape
 * @returns {Activity}
 */
export function activityOf(profile, tracks, { span, bins, classes, classOfLeaf }) {
    const { sampleTime, sampleWeight, sampleLeaf } = profile;
    const weights = new Float64Array(bins * classes);
    const [start] = span;
    const binsPerNs = bins / (span[1] - start);
    for (const track of tracks) {
        const [first, end] = samplesInSpan(profile, track, span);
        for (let i = first; i < end; i++) {
            // Shared between the two nearest bins, or a steady rate would beat against them.
            const at = Math.min(Math.max((sampleTime[i] - start) * binsPerNs - 0.5, 0), bins - 1);
            const bin = Math.floor(at);
            const slot = bin * classes + classOfLeaf[sampleLeaf[i]];
            weights[slot] += sampleWeight[i] * (bin + 1 - at);
            if (at > bin) weights[slot + classes] += sampleWeight[i] * (at - bin);
        }
    }
    let peak = 0;
    for (let slot = 0; slot < weights.length; slot += classes) {
        let sum = 0;
        for (let i = 0; i < classes; i++) sum += weights[slot + i];
        peak = Math.max(peak, sum);
    }
    return { weights, peak };
}
