// The states of a wall-clock profile: which threads never ran, and which frames mostly waited.

/** @import { Profile, Track } from "./profile.js" */
/** @import { Tally } from "./statistics.js" */

/** In the order of enum wall_state in formats/profile/wall_clock.h. */
export const STATE_NAMES = ["running", "runnable", "waiting"];
export const WallState = { running: 0, runnable: 1, waiting: 2 };

const NEARLY_ALL = 0.9;

/**
 * The state in which nearly all of a cost was, or else running. As in viewer/graph/waiting.c.
 * @param {Tally} tally
 */
export function stateOfTally({ weight, runnable = 0, waiting = 0 }) {
    if (runnable + waiting <= NEARLY_ALL * weight) return WallState.running;
    return runnable > waiting ? WallState.runnable : WallState.waiting;
}

/**
 * Whether no sample found the thread running, and it waited in one place only. One that goes from
 * wait to wait has run, however briefly.
 * @param {Profile} profile
 * @param {Track} track
 */
export function neverRan({ sampleLeaf, leafState, recorded: { leafNode } }, { first, end }) {
    let place = -1;
    for (let i = first; i < end; i++) {
        const leaf = sampleLeaf[i];
        if (leafState[leaf] === WallState.running) return false;
        if (leafState[leaf] === WallState.runnable) continue;
        if (place >= 0 && place !== leafNode[leaf]) return false;
        place = leafNode[leaf];
    }
    return place >= 0;
}
