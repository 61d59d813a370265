// The lines above the graph: the way back out of each reshaping, a zoom, and a span of time.

import { parseSteps } from "../model/reshape.js";
import { remembering } from "../model/session.js";
import { parseSpan } from "../model/state.js";
import { lineageOf } from "../model/trees.js";
import { undoStep } from "./actions.js";
import { Clock } from "./clock.js";
import { button, byId, element, refill } from "./dom.js";
import { durationText, instantText } from "./format.js";

/** @import { Functions } from "../model/names.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Box } from "../model/trees.js" */
/** @import { GraphView } from "./graph-view.js" */

const MAX_CRUMBS = 4;
const SPAN_STEPS = 100;

/** @type {Record<string, string>} */
const STEP_WORDS = {
    focus: "Focus",
    hide: "Hidden",
    drop: "Dropped",
    recursion: "Recursion collapsed",
    library: "Collapsed",
};

/**
 * @param {Session} session
 * @param {string} shape
 * @param {Functions} functions
 */
function fillSteps(session, shape, functions) {
    const steps = parseSteps(shape).map(({ verb, key }, index) => {
        const absent = key && !functions.find(key).size ? " (absent)" : "";
        const text = `${STEP_WORDS[verb]}: ${key.split("\t")[0] || "all"}${absent}`;
        const undo = button("×", () => undoStep(session, index));
        undo.title = undo.ariaLabel = `Undo: ${text}`;
        return element("li", "", element("span", "", text), undo);
    });
    refill(byId("steps"), steps, byId("graph"));
    byId("steps").hidden = !steps.length;
}

/**
 * @param {Session} session
 * @param {GraphView} graph
 * @param {Box} zoomed
 */
function crumbsOf({ functions }, graph, zoomed) {
    const [root, ...below] = lineageOf(zoomed);
    /** @type {(Node | string)[]} */
    const parts = [button(below.length ? "← Reset zoom" : "all", () => graph.enter(root))];
    if (below.length > MAX_CRUMBS) parts.push("›\u00a0…\u00a0");
    for (const box of below.slice(-MAX_CRUMBS))
        parts.push(
            "›",
            button(functions.names[box.fn], () => graph.enter(box)),
        );
    if (!below.length)
        parts.push(element("span", "hint", "Click a frame to zoom in; right-click for its menu"));
    return parts;
}

/**
 * @param {Session} session
 * @param {GraphView} graph
 * @returns {() => void} which renders it
 */
export function createTrail(session, graph) {
    const clock = Clock.of(session.profile.header.time);
    byId("magnify").addEventListener("click", () => {
        session.step({ window: session.span });
        byId("timeline").focus({ preventScroll: true });
    });
    byId("clear-span").addEventListener("click", () => {
        session.step({ span: "", window: "" });
        byId("timeline").focus({ preventScroll: true });
    });

    const renderSteps = remembering(fillSteps);
    const renderCrumbs = remembering((/** @type {Box | string} */ shown) => {
        const parts =
            typeof shown === "string"
                ? [element("span", "hint", shown)]
                : crumbsOf(session, graph, shown);
        refill(byId("crumbs"), parts, graph.holder);
    });

    return () => {
        const { view, shape, window } = session.state;
        renderSteps(session, shape, session.functions);
        if (view === "callers")
            renderCrumbs("Callers above, callees below. Click a frame for its own.");
        else renderCrumbs(graph.isShown ? session.zoomed : "");
        const span = parseSpan(session.span);
        byId("span").hidden = !span;
        byId("trail").hidden = !span && !graph.isShown;
        byId("magnify").hidden = session.span === window;
        const length = span ? span[1] - span[0] : 0;
        const ends = span?.map((ns) =>
            clock?.isPreferred
                ? clock.timeText(ns, length / SPAN_STEPS)
                : instantText(ns, length / SPAN_STEPS, span[1]),
        );
        byId("span-text").textContent = ends ? `${ends.join(" – ")} (${durationText(length)})` : "";
    };
}
