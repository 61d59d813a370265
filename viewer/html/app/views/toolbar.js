// The buttons, the filters and the search box.

import { matchedCost } from "../model/search.js";
import { remembering } from "../model/session.js";
import { shareOf } from "../model/statistics.js";
import { STATE_NAMES } from "../model/waiting.js";
import { byId } from "./dom.js";
import { percentText, plural, threadText } from "./format.js";

/** @import { Session } from "../model/session.js" */

/** @param {string} id */
function selectById(id) {
    return /** @type {HTMLSelectElement} */ (byId(id));
}

/**
 * A list with nothing to choose from is hidden, unless an old address has chosen anyway.
 * @param {string} id
 * @param {string} all the label for no choice, or empty if one must be made
 * @param {Map<string, string>} choices labels by key
 * @param {string} current
 */
function fillChoices(id, all, choices, current) {
    const select = selectById(id);
    select.hidden = choices.size < 2 && (!current || choices.has(current));
    select.replaceChildren(...(all ? [new Option(all, "")] : []));
    for (const [key, label] of choices) select.add(new Option(label, key));
    if (current && !choices.has(current)) select.add(new Option(`${current} (absent)`, current));
    select.value = current;
}

/**
 * @param {Session} session
 * @param {string} view
 */
export function showView(session, view) {
    // A path through one tree means nothing in the other.
    const sameTree = (view === "inverted") === (session.state.view === "inverted");
    session.step({ view, zoom: sameTree ? session.state.zoom : "" });
}

/** @param {Session} session */
export function togglePanel(session) {
    session.adjust({ panel: session.state.panel === "on" ? "off" : "on" });
}

export class Toolbar {
    /** @param {Session} session */
    constructor(session) {
        this.session = session;
        this.search = /** @type {HTMLInputElement} */ (byId("search"));
        this.viewButtons = [...byId("views").querySelectorAll("button")];
        this.fillIfChanged = remembering(this.fillFilters.bind(this));
        this.matchedCostFor = remembering(matchedCost);

        byId("width").hidden = !session.profile.header.comparison;
        for (const choice of this.viewButtons)
            choice.addEventListener("click", () => showView(session, choice.value));
        for (const id of ["order", "width", "event", "process", "thread", "state"])
            byId(id).addEventListener("change", () => {
                session.step({
                    ...(id === "process" && { thread: "" }),
                    [id]: selectById(id).value,
                });
            });
        this.search.addEventListener("input", () => session.adjust({ search: this.search.value }));
        byId("toggle-panel").addEventListener("click", () => togglePanel(session));
        byId("hide-idle").addEventListener("click", () =>
            session.step({ idle: session.state.idle === "on" ? "off" : "on" }),
        );
    }

    /**
     * @param {string} event
     * @param {string} process
     * @param {string} thread
     * @param {string} state
     */
    fillFilters(event, process, thread, state) {
        const { tracks, header, hasStates } = this.session.profile;
        const processes = new Map();
        const threads = new Map();
        // The IDs of one run mean nothing in the other.
        for (const track of header.comparison ? [] : tracks) {
            const { process: name, pid } = track.thread;
            processes.set(track.processKey, `${name ?? "process"} ${pid}`);
            if (!process || track.processKey === process)
                threads.set(track.threadKey, threadText(track.thread));
        }
        fillChoices("event", "", new Map(header.layers.map((l) => [l.event, l.event])), event);
        fillChoices("process", "All processes", processes, process);
        fillChoices("thread", "All threads", threads, thread);
        const states = new Map((hasStates ? STATE_NAMES : []).map((name) => [name, name]));
        fillChoices("state", "All states", states, state);
        const idle = tracks.filter((track) => track.isIdle && track.layer === this.session.layer);
        byId("hide-idle").hidden = !idle.length || header.layers[this.session.layer].isFolded;
        byId("hide-idle").textContent = `Hide ${plural(idle.length, "idle thread")}`;
    }

    matchedText() {
        const { measure, matches } = this.session;
        if (!matches) return "";
        const cost = this.matchedCostFor(measure, matches);
        const shares = cost.map((tally, side) => percentText(shareOf(tally, measure.whole[side])));
        return `Matched: ${shares.join(" → ")}`;
    }

    render() {
        const { state, measure } = this.session;
        this.fillIfChanged(measure.layer.event, state.process, state.thread, state.state);
        byId("hide-idle").ariaPressed = String(state.idle === "off");
        for (const choice of this.viewButtons)
            choice.ariaPressed = String(choice.value === state.view);
        selectById("order").value = state.order;
        selectById("width").value = state.width;
        if (this.search.value !== state.search) this.search.value = state.search;
        byId("matched").textContent = this.matchedText();
        byId("toggle-panel").ariaPressed = String(state.panel === "on");
        byId("panel").hidden = state.panel !== "on";
    }
}
