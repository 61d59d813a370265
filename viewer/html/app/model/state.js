// All that the reader has chosen, and its form in the address. Things go by name, so that a link
// still works after the program is recorded again.

/** @import { Header } from "./payload.js" */

/** @typedef {ReturnType<typeof defaultState>} State */

const NS_PER_SECOND = 1e9;

/** @type {Partial<Record<keyof State, string[]>>} */
const CHOICES = {
    order: ["name", "cost"],
    width: ["both", "before", "after"],
    sort: ["self", "total", "name", "-self", "-total", "-name"],
    theme: ["light", "dark"],
    panel: ["on", "off"],
    state: ["running", "runnable", "waiting"],
    idle: ["on", "off"],
    names: ["short", "full"],
    case: ["heed", "ignore"],
    lanes: ["small", "large"],
};

/**
 * Those that the profile has something for.
 * @param {Header} header
 */
export function viewsOf({ code, tracks, layers, comparison, endings }) {
    return [
        ...["flame", "icicle", "inverted", "callers"],
        ...(code ? ["source"] : []),
        ...(!comparison && tracks.length && !layers[0].isFolded ? ["threads"] : []),
        ...(endings.some((ending) => ending) ? ["post-mortem"] : []),
    ];
}

/** @param {Header} header */
function defaultState(header) {
    return {
        view: !header.tracks.length && header.endings[0] ? "post-mortem" : header.view,
        order: "name",
        width: "both",
        zoom: "",
        search: "",
        chosen: "", // a function's key
        shape: "", // the steps that reshape the tree
        names: header.namesAreFull ? "full" : "short",
        case: "heed",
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
        lanes: "small",
    };
}

/**
 * The part that the browser's Back leaves alone.
 * @param {State} state
 */
export function preferencesOf(state) {
    const { search, sort, theme, panel, lanes } = state;
    return { search, case: state.case, sort, theme, panel, lanes };
}

/**
 * What is missing or makes no sense is left at its default.
 * @param {Header} header
 * @param {string} hash
 */
export function stateFromHash(header, hash) {
    const state = defaultState(header);
    const choices = { ...CHOICES, view: viewsOf(header) };
    const given = new URLSearchParams(hash.slice(1));
    if (given.get("crash")) given.set("view", "post-mortem"); // as earlier pages wrote it
    for (const [name, value] of given) {
        const key = /** @type {keyof State} */ (name);
        if (Object.hasOwn(state, key) && (choices[key]?.includes(value) ?? true))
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
