// Which threads an address means, and what each costs.

import { countWithin, entriesWithin, limitsOf } from "./entries.js";
import { addToList } from "./names.js";
import { STATE_NAMES, WallState } from "./waiting.js";

/** @import { Profile, Track } from "./profile.js" */

/**
 * @typedef {object} Ranked a thread, or a process
 * @property {Track} track of a process, its busiest
 * @property {number} weight
 * @property {number} busy the part of that in which it did not wait
 * @property {number} share
 */

/** As many as `info` looks at. */
const SAMPLES_BEFORE_CRASH = 200;

/** @param {string} key */
export function keyWithoutId(key) {
    return key.replace(/^\d+/, "");
}

/**
 * A program that is recorded again has other IDs, and then all that have the name are meant.
 * @param {Track[]} tracks
 * @param {"processKey" | "threadKey"} kind
 * @param {string} key empty for all; a thread's may end before its name
 */
export function tracksWithKey(tracks, kind, key) {
    if (!key) return tracks;
    const exact = tracks.filter((track) => `${track[kind]};`.startsWith(`${key};`));
    const name = `${keyWithoutId(key)};`;
    return exact.length
        ? exact
        : tracks.filter((track) => `${keyWithoutId(track[kind])};`.startsWith(name));
}

/**
 * An idle thread has as much wall-clock time as any, so what counts first is the rest.
 * @template {Omit<Ranked, "share">} Item
 * @param {Item[]} items
 */
function rankByCost(items) {
    const whole = items.reduce((sum, { weight }) => sum + weight, 0);
    return items
        .map((item) => ({ ...item, share: whole && item.weight / whole }))
        .sort(
            (a, b) =>
                b.busy - a.busy ||
                Number(a.track.isIdle) - Number(b.track.isIdle) ||
                b.weight - a.weight,
        );
}

/**
 * @param {Uint8Array} marks
 * @param {Uint32Array} leaves
 * @param {number} first
 * @param {number} end
 */
function countMarked(marks, leaves, first, end) {
    let count = 0;
    for (let i = first; i < end; i++) count += marks[leaves[i]];
    return count;
}

/**
 * @param {Profile} profile
 * @param {Uint8Array} kept 1 for each leaf whose samples were not dropped
 * @param {Track[]} tracks of one layer
 * @param {{span: number[] | null, state: string}} filter
 * @returns {Ranked[]}
 */
export function rankThreads(profile, kept, tracks, { span, state }) {
    const { sampleLeaf, sampleWeight, sampleRepeats, leafState, header } = profile;
    const wanted = STATE_NAMES.indexOf(state);
    const counts = state
        ? kept.map((is, leaf) => Number(is && (leafState[leaf] ?? 0) === wanted))
        : kept;
    const limits = limitsOf(profile, span);
    return rankByCost(
        tracks.map((track) => {
            const { period, unit } = header.layers[track.layer];
            const [first, end] = entriesWithin(profile, track, limits);
            if (period && profile.hasOnlySingles && !profile.hasStates) {
                const weight = period * countMarked(counts, sampleLeaf, first, end);
                return { track, weight, busy: weight };
            }
            let [weight, busy] = [0, 0];
            for (let i = first; i < end; i++) {
                if (!counts[sampleLeaf[i]]) continue;
                const all = 1 + sampleRepeats[i];
                const count = track.longest ? countWithin(profile, i, limits) : all;
                const part = (count * (period || sampleWeight[i] / all)) / unit;
                weight += part;
                if (leafState[sampleLeaf[i]] !== WallState.waiting) busy += part;
            }
            return { track, weight, busy };
        }),
    );
}

/** @param {Ranked[]} ranked threads */
export function rankProcesses(ranked) {
    /** @type {Map<string, Ranked[]>} */
    const byProcess = new Map();
    for (const thread of ranked) addToList(byProcess, thread.track.processKey, thread);
    return rankByCost(
        [...byProcess.values()].map((threads) => ({
            threads,
            track: threads[0].track,
            weight: threads.reduce((sum, { weight }) => sum + weight, 0),
            busy: threads.reduce((sum, { busy }) => sum + busy, 0),
        })),
    );
}

/**
 * The span of the last samples up to a time.
 * @param {Profile} profile
 * @param {Track[]} tracks
 * @param {number} time
 * @returns {number[] | null} null if there are none
 */
export function spanBefore(profile, tracks, time) {
    const times = tracks.flatMap((track) => {
        const [, end] = entriesWithin(profile, track, [0, time]);
        const first = Math.max(track.first, end - SAMPLES_BEFORE_CRASH);
        return [...profile.sampleTime.subarray(first, end)];
    });
    const from = times
        .sort((a, b) => b - a)
        .slice(0, SAMPLES_BEFORE_CRASH)
        .at(-1);
    return from === undefined ? null : profile.snap([from, Math.max(time, from + 1)]);
}
