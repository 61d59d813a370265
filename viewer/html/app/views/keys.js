// The keys that work anywhere on the page.

import { actionsFor, showView, toggleNames, togglePanel, undoStep } from "./actions.js";
import { byId, targetIn } from "./dom.js";
import { openMenu, pointBelow } from "./menu.js";

/** @import { Session } from "../model/session.js" */
/** @import { GraphView } from "./graph-view.js" */

/**
 * Undoes one thing, the most fleeting first.
 * @param {Session} session
 */
function retreat(session) {
    const { search, zoom, chosen } = session.state;
    if (search) session.adjust({ search: "" });
    else if (zoom) session.step({ zoom: "", chosen: "" });
    else if (session.span) session.step({ span: "", window: "" });
    else if (chosen) session.adjust({ chosen: "" });
}

/**
 * What a key is about: the row that has the focus, else the frame of the cursor, else the chosen
 * function.
 * @param {Session} session
 * @param {GraphView} graph
 * @param {Event} event
 */
function aimOf(session, graph, event) {
    const row = targetIn(event, "tr[data-function]");
    if (row) return { target: { fn: Number(row.dataset.function) }, point: pointBelow(row) };
    const box = graph.isShown ? graph.current : null;
    if (box && (graph.cursor || !session.chosen || box.fn === session.chosen))
        return { target: graph.targetOf(box), point: graph.point };
    return { target: { fn: session.chosen }, point: pointBelow(byId("trail")) };
}

/**
 * @param {Session} session
 * @param {GraphView[]} graphs the main one first
 */
export function listenToKeys(session, graphs) {
    const help = /** @type {HTMLDialogElement} */ (byId("help"));
    const [main] = graphs;
    const toggleTheme = () => {
        session.adjust({
            theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark",
        });
    };
    byId("show-help").addEventListener("click", () => help.showModal());
    byId("theme").addEventListener("click", toggleTheme);

    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
        o: () => session.step({ order: session.state.order === "name" ? "cost" : "name" }),
        n: () => toggleNames(session),
        u: () => undoStep(session, -1),
        f: () => togglePanel(session),
        t: toggleTheme,
        "/": () => byId("search").focus(),
        "?": () => help.showModal(),
        Escape: () => retreat(session),
        Backspace: () => main.isShown && main.enter(main.scene().zoomed.parent),
    };
    byId("views")
        .querySelectorAll("button")
        .forEach(({ value }, i) => (actions[i + 1] = () => showView(session, value)));

    /** @param {KeyboardEvent} event */
    const actionFor = (event) => {
        const { key } = event;
        if (event.ctrlKey || event.metaKey) return key === "f" ? actions["/"] : undefined;
        if (targetIn(event, "input") && (key === "Enter" || key === "Escape"))
            return () => {
                if (key === "Escape") session.adjust({ search: "" });
                (main.isShown ? main.holder : byId("sheet")).focus();
            };
        if (event.altKey || targetIn(event, "input, select")) return undefined;
        const graph = graphs.find(({ holder }) => holder === event.target) ?? main;
        if (graph.isShown && key.startsWith("Arrow") && !targetIn(event, "#panel, #time"))
            return () => {
                graph.holder.focus({ preventScroll: true });
                graph.moveCursor(key);
            };
        if (graph.isShown && key === "Enter" && !targetIn(event, "button, #panel, #time"))
            return () => graph.enter(graph.cursor);
        if (key.length > 1) return actions[key];
        const { target, point } = aimOf(session, graph, event);
        if (key === "m") return () => openMenu(session, target, point);
        return (
            actionsFor(session, target).find((action) => action.key === key)?.run ?? actions[key]
        );
    };

    document.addEventListener("keydown", (event) => {
        const action = help.open || event.defaultPrevented ? undefined : actionFor(event);
        if (!action) return;
        event.preventDefault();
        action();
    });
}
