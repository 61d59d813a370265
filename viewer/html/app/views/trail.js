// The line above the graph: the way back out of a zoom, and out of a span of time.

import { remembering } from "../model/session.js";
import { parseSpan } from "../model/state.js";
import { lineageOf } from "../model/trees.js";
import { Clock } from "./clock.js";
import { button, byId, element } from "./dom.js";
import { durationText, instantText } from "./format.js";

/** @import { Session } from "../model/session.js" */
/** @import { Box } from "../model/trees.js" */
/** @import { GraphView } from "./graph-view.js" */

const MAX_CRUMBS = 4;
const SPAN_STEPS = 100;

/**
 * @param {Session} session
 * @param {GraphView} graph
 * @returns {() => void} which renders it
 */
export function createTrail(session, graph) {
    const { names, nodeFunction } = session.profile;
    const clock = Clock.of(session.profile.header.time);
    byId("magnify").addEventListener("click", () => session.step({ window: session.state.span }));
    byId("clear-span").addEventListener("click", () => session.step({ span: "", window: "" }));

    const renderCrumbs = remembering((/** @type {Box} */ zoomed) => {
        const [root, ...below] = lineageOf(zoomed);
        /** @type {(Node | string)[]} */
        const parts = [button(below.length ? "← Reset zoom" : "all", () => graph.zoomTo(root))];
        if (below.length > MAX_CRUMBS) parts.push("›\u00a0…\u00a0");
        for (const box of below.slice(-MAX_CRUMBS))
            parts.push(
                "›",
                button(names[nodeFunction[box.node]], () => graph.zoomTo(box)),
            );
        if (!below.length) parts.push(element("span", "hint", "Click a frame to zoom in"));
        byId("crumbs").replaceChildren(...parts);
    });

    return () => {
        renderCrumbs(session.zoomed);
        const span = parseSpan(session.state.span);
        byId("span").hidden = !span && !session.state.window;
        byId("magnify").hidden = !span || session.state.span === session.state.window;
        const length = span ? span[1] - span[0] : 0;
        const ends = span?.map((ns) =>
            clock?.isPreferred
                ? clock.timeText(ns, length / SPAN_STEPS)
                : instantText(ns, length / SPAN_STEPS, span[1]),
        );
        byId("span-text").textContent = ends ? `${ends.join(" – ")} (${durationText(length)})` : "";
    };
}
