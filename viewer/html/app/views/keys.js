// The keys that work anywhere on the page.

import { byId, targetIn } from "./dom.js";
import { showView, togglePanel } from "./toolbar.js";

/** @import { Session } from "../model/session.js" */
/** @import { GraphView } from "./graph-view.js" */

/**
 * Undoes one thing, the most fleeting first.
 * @param {Session} session
 * @param {GraphView} graph
 */
function retreat(session, graph) {
    const { search, zoom, span, window, chosen, crash } = session.state;
    if (search) session.adjust({ search: "" });
    else if (zoom) graph.zoomTo(session.tree.root);
    else if (span || window) session.step({ span: "", window: "" });
    else if (chosen || crash) session.adjust({ chosen: "", crash: "" });
}

/**
 * @param {Session} session
 * @param {GraphView} graph
 */
export function listenToKeys(session, graph) {
    const help = /** @type {HTMLDialogElement} */ (byId("help"));
    const toggleTheme = () => {
        session.adjust({
            theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark",
        });
    };
    byId("show-help").addEventListener("click", () => help.showModal());
    byId("theme").addEventListener("click", toggleTheme);

    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
        1: () => showView(session, "flame"),
        2: () => showView(session, "icicle"),
        3: () => showView(session, "inverted"),
        o: () => session.step({ order: session.state.order === "name" ? "cost" : "name" }),
        f: () => togglePanel(session),
        t: toggleTheme,
        "/": () => byId("search").focus(),
        "?": () => help.showModal(),
        Escape: () => retreat(session, graph),
        Backspace: () => graph.zoomTo(session.zoomed.parent),
    };

    /** @param {KeyboardEvent} event */
    const actionFor = (event) => {
        const { key } = event;
        if (event.ctrlKey || event.metaKey) return key === "f" ? actions["/"] : undefined;
        if (targetIn(event, "input") && (key === "Enter" || key === "Escape"))
            return () => {
                if (key === "Escape") session.adjust({ search: "" });
                graph.holder.focus();
            };
        if (event.altKey || targetIn(event, "input, select")) return undefined;
        if (event.target === document.body || event.target === graph.holder) {
            if (key.startsWith("Arrow")) return () => graph.moveCursor(key);
            if (key === "Enter") return () => graph.zoomTo(graph.cursor);
        }
        return actions[key];
    };

    document.addEventListener("keydown", (event) => {
        const action = help.open || event.defaultPrevented ? undefined : actionFor(event);
        if (!action) return;
        event.preventDefault();
        action();
    });
}
