// The middle of the page, which shows one of the views.

import { remembering } from "../model/session.js";
import { byId, refill } from "./dom.js";
import { GraphView } from "./graph-view.js";
import { describePostMortem } from "./post-mortem-sheet.js";
import { describeSource } from "./source-sheet.js";
import { describeThreads } from "./threads-sheet.js";

/** @import { Session } from "../model/session.js" */
/** @import { Tree } from "../model/trees.js" */
/** @import { Colors } from "./colors.js" */

/**
 * @param {Tree} tree
 * @param {boolean} growsUp
 */
function sceneAroundFunction(tree, growsUp) {
    return { tree, zoomed: tree.root, growsUp, isAroundFunction: true };
}

export class Stage {
    /**
     * @param {Session} session
     * @param {() => Colors} colors
     */
    constructor(session, colors) {
        this.session = session;
        this.graph = new GraphView(session, colors, byId("graph"), () => {
            const { view } = session.state;
            if (view === "callers") return sceneAroundFunction(session.callees, false);
            const { tree, zoomed } = session;
            return { tree, zoomed, growsUp: view === "flame", isAroundFunction: false };
        });
        this.callers = new GraphView(session, colors, byId("callers"), () =>
            sceneAroundFunction(session.callers, true),
        );
        this.fillIfChanged = remembering(
            /** @type {(view: string, ...inputs: unknown[]) => void} */
            (view, ..._inputs) => {
                const sheet = byId("sheet");
                refill(sheet, this.sheetOf(view), sheet);
                sheet.className = view;
                sheet.scrollTop = 0;
            },
        );
    }

    /** For each event, whichever is shown. */
    get events() {
        return this.session.layers.map((_, layer) => this.session.sumsOf(layer));
    }

    /** @param {string} view */
    sheetOf(view) {
        const { session } = this;
        if (view === "source") return describeSource(session, session.subject, this.events);
        return view === "threads"
            ? describeThreads(session, session.threads)
            : describePostMortem(session);
    }

    /** Shows and hides its parts, which others need to know before it is drawn. */
    arrange() {
        const { view } = this.session.state;
        const isSheet = ["source", "threads", "post-mortem"].includes(view);
        byId("sheet").hidden = !isSheet;
        byId("graph").hidden = byId("legend").hidden = isSheet;
        byId("callers").hidden = view !== "callers";
    }

    render() {
        const { session, graph, callers } = this;
        const { view } = session.state;
        if (view === "source") this.fillIfChanged(view, session.measure, session.subject);
        if (view === "threads") this.fillIfChanged(view, session.threads);
        if (view === "post-mortem") this.fillIfChanged(view, session.layer);
        graph.render();
        callers.render();
        const active = document.activeElement === callers.holder ? callers : graph;
        byId("status").textContent = active.isShown ? active.status : "";
    }
}
