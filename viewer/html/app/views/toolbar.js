// The buttons, the filters and the search box.

import { matchedCost } from "../model/search.js";
import { remembering } from "../model/session.js";
import { viewsOf } from "../model/state.js";
import { shareOf } from "../model/statistics.js";
import { keyWithoutId, rankProcesses, tracksWithKey } from "../model/threads.js";
import { STATE_NAMES } from "../model/waiting.js";
import { showView, toggleNames, togglePanel } from "./actions.js";
import { byId } from "./dom.js";
import { percentText, plural, processText, shortCommandText, threadText } from "./format.js";

/** @import { Track } from "../model/profile.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Ranked } from "../model/threads.js" */

const MAX_COMMAND_IN_LIST = 80;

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
    select.hidden = choices.size < 2 && (!current || !all);
    const options = document.createDocumentFragment();
    if (all) options.append(new Option(all, ""));
    for (const [key, label] of choices) options.append(new Option(label, key));
    select.replaceChildren(options);
    select.value = current;
}

/**
 * Gives the choice of an address that was made for another recording an entry of its own.
 * @param {Map<string, string>} choices
 * @param {Track[]} tracks
 * @param {"processKey" | "threadKey"} kind
 * @param {string} key
 */
function withChoice(choices, tracks, kind, key) {
    if (!key || choices.has(key)) return choices;
    const found = new Set(tracksWithKey(tracks, kind, key).map((track) => track[kind]));
    const name = keyWithoutId(key).slice(1).split(";").at(-1);
    const label =
        found.size === 1
            ? choices.get([...found][0])
            : `${name} (${found.size ? `all ${found.size} of that name` : "absent"})`;
    return new Map([[key, label ?? `${name} (absent)`], ...choices]);
}

export class Toolbar {
    /** @param {Session} session */
    constructor(session) {
        this.session = session;
        this.search = /** @type {HTMLInputElement} */ (byId("search"));
        this.viewButtons = [...byId("views").querySelectorAll("button")];
        this.fillIfChanged = remembering(this.fillThreads.bind(this));
        this.matchedCostFor = remembering(matchedCost);

        const { header, hasStates, hasOtherNames } = session.profile;
        byId("width").hidden = !header.comparison;
        byId("names").hidden = !hasOtherNames;
        fillChoices("event", "", new Map(header.layers.map(({ event }) => [event, event])), "");
        const states = new Map((hasStates ? STATE_NAMES : []).map((name) => [name, name]));
        fillChoices("state", "All states", states, "");
        for (const choice of this.viewButtons) {
            if (!viewsOf(header).includes(choice.value)) choice.hidden = true;
            choice.addEventListener("click", () => showView(session, choice.value));
        }
        for (const id of ["order", "width", "event", "process", "thread", "state"])
            byId(id).addEventListener("change", () => {
                session.step({
                    ...(id === "process" && { thread: "" }),
                    [id]: selectById(id).value,
                });
            });
        this.search.addEventListener("input", () => session.adjust({ search: this.search.value }));
        byId("case").addEventListener("click", () =>
            session.adjust({ case: session.state.case === "heed" ? "ignore" : "heed" }),
        );
        byId("names").addEventListener("click", () => toggleNames(session));
        byId("toggle-panel").addEventListener("click", () => togglePanel(session));
        byId("hide-idle").addEventListener("click", () =>
            session.step({ idle: session.state.idle === "on" ? "off" : "on" }),
        );
    }

    /**
     * @param {Ranked[]} ranked
     * @param {string} process
     * @param {string} thread
     */
    fillThreads(ranked, process, thread) {
        const { tracks, layer, profile } = this.session;
        const processes = new Map(
            rankProcesses(ranked).map(({ track, share }) => {
                const command = shortCommandText(track.thread).slice(0, MAX_COMMAND_IN_LIST);
                const text = `${percentText(share)} ${processText(track.thread)}`;
                return [track.processKey, command ? `${text}: ${command}` : text];
            }),
        );
        const inProcess = new Set(tracksWithKey(tracks, "processKey", process));
        const threads = new Map(
            ranked
                .filter(({ track }) => inProcess.has(track))
                .map(({ track, share }) => [
                    track.threadKey,
                    `${percentText(share)} ${threadText(track.thread)}`,
                ]),
        );
        fillChoices(
            "process",
            "All processes",
            withChoice(processes, tracks, "processKey", process),
            process,
        );
        fillChoices(
            "thread",
            "All threads",
            withChoice(threads, tracks, "threadKey", thread),
            thread,
        );
        const idle = profile.tracks.filter((track) => track.isIdle && track.layer === layer);
        byId("hide-idle").hidden = !idle.length || profile.header.layers[layer].isFolded;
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
        const { state, measure, found } = this.session;
        // The IDs of one run mean nothing in the other.
        if (!measure.comparison)
            this.fillIfChanged(this.session.threads, state.process, state.thread);
        byId("hide-idle").ariaPressed = String(state.idle === "off");
        for (const choice of this.viewButtons)
            choice.ariaPressed = String(choice.value === state.view);
        selectById("order").value = state.order;
        selectById("width").value = state.width;
        selectById("event").value = measure.layer.event;
        selectById("state").value = state.state;
        if (this.search.value !== state.search) this.search.value = state.search;
        byId("matched").textContent = this.matchedText();
        byId("reading").textContent = found?.reading ?? "";
        byId("case").ariaPressed = String(state.case === "heed");
        byId("names").ariaPressed = String(state.names === "full");
        byId("toggle-panel").ariaPressed = String(state.panel === "on");
        byId("panel").hidden = state.panel !== "on";
    }
}
