// All that the reader has chosen, and its form in the address. Things go by name, so that a link
// still works after the program is recorded again.

/** @import { Header } from "./payload.js" */

/** @typedef {ReturnType<typeof defaultState>} State */

const NS_PER_SECOND = 1e9;

/** @type {Partial<Record<keyof State, string[]>>} */
const CHOICES = {
    view: ["flame", "icicle", "inverted"],
    order: ["name", "cost"],
    width: ["both", "before", "after"],
    sort: ["self", "total", "name", "-self", "-total", "-name"],
    theme: ["light", "dark"],
    panel: ["on", "off"],
    state: ["running", "runnable", "waiting"],
    idle: ["on", "off"],
};

/** @param {Header} header */
function defaultState(header) {
    return {
        view: header.view,
        order: "name",
        width: "both",
        zoom: "",
        search: "",
        chosen: "", // a function's key
        crash: "", // or the number of the moment whose stack is shown in its place
        event: header.layers[header.firstLayer].event,
        process: "",
        thread: "",
        state: "",
        idle: "on", // threads that never ran
        span: "", // FROM-TO in seconds
        window: "", // likewise, the part of the time that the timeline shows
        sort: "self",
        theme: "",
        panel: "on",
    };
}

/**
 * What is missing or makes no sense is left at its default.
 * @param {Header} header
 * @param {string} hash
 */
export function stateFromHash(header, hash) {
    const state = defaultState(header);
    for (const [name, value] of new URLSearchParams(hash.slice(1))) {
        const key = /** @type {keyof State} */ (name);
        if (Object.hasOwn(state, key) && (CHOICES[key]?.includes(value) ?? true))
            state[key] = value;
    }
    return state;
}

/**
 * @param {Header} header
 * @param {State} state
 */
export function hashFromState(header, state) {
    /** @type {Record<string, string>} */
    const defaults = defaultState(header);
    const changed = Object.entries(state).filter(([key, value]) => value !== defaults[key]);
    return `#${new URLSearchParams(changed).toString().replaceAll("%3B", ";")}`;
}

/**
 * @param {string} text
 * @returns {number[] | null} from and to, in nanoseconds
 */
export function parseSpan(text) {
    const span = text.split("-").map((seconds) => Math.round(Number(seconds) * NS_PER_SECOND));
    return span.length === 2 && span[0] < span[1] && Number.isFinite(span[1]) ? span : null;
}

/** @param {number[]} span */
export function spanText(span) {
    return span.map((ns) => (ns / NS_PER_SECOND).toFixed(9).replace(/\.?0+$/, "")).join("-");
}
