// The flame graph: its scrolling, its pointer and its keys.

import { boxAtPoint, layOut } from "../model/layout.js";
import { remembering } from "../model/session.js";
import { pathOf } from "../model/trees.js";
import { Paint } from "./colors.js";
import { byId } from "./dom.js";
import { costFacts, verdictText } from "./format.js";
import { GraphPainter } from "./graph-painter.js";
import { Surface } from "./surface.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Session } from "../model/session.js" */
/** @import { Box } from "../model/trees.js" */
/** @import { Colors } from "./colors.js" */

/** Rows grow to fill the view, within these. */
const MIN_ROW_PX = 18;
const MAX_ROW_PX = 30;
/** If the graph is too tall, the trunk that nearly all samples share may take this much of it. */
const TRUNK_PART_OF_VIEW = 0.3;

export class GraphView {
    /**
     * @param {Session} session
     * @param {() => Colors} colors
     */
    constructor(session, colors) {
        this.session = session;
        this.colors = colors;
        this.holder = byId("graph");
        this.surface = new Surface(this.holder, () => this.render());
        this.layoutFor = remembering(layOut);
        this.rowHeight = MIN_ROW_PX;
        /** @type {Box | null} the frame that the keys move */
        this.cursor = null;
        /** @type {Box | null} */
        this.placedZoom = null;
        this.placedShape = "";

        const { canvas } = this.surface;
        canvas.addEventListener("pointermove", (event) => this.hover(event));
        canvas.addEventListener("pointerleave", hideTooltip);
        canvas.addEventListener("click", (event) => this.zoomTo(this.boxUnder(event)));
    }

    get growsUp() {
        return this.session.state.view === "flame";
    }

    get layout() {
        return this.layoutFor(this.session.tree, this.session.zoomed, this.holder.clientWidth);
    }

    /** @param {number} depth */
    topOf(depth) {
        const offset = depth * this.rowHeight;
        return this.growsUp ? this.surface.contentHeight - offset - this.rowHeight : offset;
    }

    render() {
        const { session, holder } = this;
        this.place();
        const context = this.surface.begin();
        const colors = this.colors();
        if (!session.tree.root.size) {
            context.font = `14px ${colors.family}`;
            context.fillStyle = colors.quiet;
            context.fillText("No samples in this selection.", 0, this.rowHeight);
            return;
        }
        const painter = new GraphPainter(context, session, colors, {
            width: holder.clientWidth,
            height: this.rowHeight,
            topOf: (depth) => this.topOf(depth),
            viewTop: holder.scrollTop,
            viewBottom: holder.scrollTop + holder.clientHeight,
        });
        painter.paint(this.layout, this.cursor);
    }

    /** After a zoom or a change of size: fits the rows, and scrolls to where the graph forks. */
    place() {
        const { holder, growsUp } = this;
        const { zoomed } = this.session;
        const { rows, trunkRows } = this.layout;
        holder.style.setProperty("--rows", String(rows)); // a narrow page gives it no more room
        const shape = [holder.clientHeight, rows, growsUp].join();
        if (zoomed === this.placedZoom && shape === this.placedShape) return;
        if (zoomed !== this.placedZoom) this.cursor = null;
        this.placedZoom = zoomed;
        this.placedShape = shape;

        const height = holder.clientHeight;
        this.rowHeight = Math.min(Math.max(Math.floor(height / rows), MIN_ROW_PX), MAX_ROW_PX);
        this.surface.setContentHeight(Math.max(rows * this.rowHeight, height));
        const rowsOfTrunk = Math.floor((height * TRUNK_PART_OF_VIEW) / this.rowHeight);
        const hidden = Math.max(trunkRows - rowsOfTrunk, 0) * this.rowHeight;
        holder.scrollTop = growsUp ? this.surface.contentHeight - height - hidden : hidden;
    }

    /** @param {MouseEvent} event */
    boxUnder(event) {
        const { tree, zoomed } = this.session;
        const { x, y } = this.surface.pointOf(event);
        const offset = this.growsUp ? this.surface.contentHeight - y : y;
        const depth = Math.floor(offset / this.rowHeight);
        return tree.root.size
            ? boxAtPoint(tree, zoomed, x / this.holder.clientWidth, depth)
            : undefined;
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const box = this.boxUnder(event);
        this.surface.canvas.style.cursor = box ? "pointer" : "";
        if (!box) {
            hideTooltip();
            return;
        }
        const { tree, profile, measure } = this.session;
        const colors = this.colors();
        const fn = profile.nodeFunction[box.node];
        const paint = colors.paintOf(box.node);
        const place = tree.placeOf(box);
        showTooltip(
            event,
            [colors.swatch(colors.paintOf(box.node, tree.totalOf(box))), profile.names[fn]],
            [
                ...costFacts(measure, tree.totalOf(box), tree.selfOf(box)),
                ["Kind", paint === Paint.marker ? "" : colors.palette[paint].label],
                ["Module", profile.moduleOf(fn)],
                ["Hottest line", profile.placeText(place)],
            ],
        );
    }

    /** @param {Box} box */
    choiceOf({ node }) {
        const { keys, nodeFunction } = this.session.profile;
        return { chosen: node ? keys[nodeFunction[node]] : "", crash: "" };
    }

    /** @param {Box | null | undefined} box */
    zoomTo(box) {
        if (!box) return;
        hideTooltip();
        this.session.step({ zoom: pathOf(this.session.tree, box), ...this.choiceOf(box) });
        this.announce(box);
    }

    /** @param {Box} box */
    announce(box) {
        const { profile, measure, tree } = this.session;
        const name = profile.names[profile.nodeFunction[box.node]];
        byId("status").textContent = `${name}: ${verdictText(measure, tree.totalOf(box))}`;
    }

    /**
     * The drawn frame next to `from`: on its row, or the widest on the next.
     * @param {Box} from
     * @param {string} key
     */
    neighbour(from, key) {
        const { frames } = this.layout;
        if (key === "ArrowLeft" || key === "ArrowRight") {
            const row = frames.map(({ box }) => box).filter(({ depth }) => depth === from.depth);
            return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
        }
        if ((key === "ArrowUp") !== this.growsUp) return from.parent;
        const children = frames.map(({ box }) => box).filter(({ parent }) => parent === from);
        return children.sort((a, b) => b.size - a.size)[0];
    }

    /** @param {string} key an arrow */
    moveCursor(key) {
        const from = this.cursor ?? this.session.zoomed;
        const box = this.neighbour(from, key) ?? from;
        this.cursor = box;
        const { holder } = this;
        const top = this.topOf(box.depth);
        const least = top + this.rowHeight - holder.clientHeight;
        holder.scrollTop = Math.min(Math.max(holder.scrollTop, least), top);
        this.session.adjust(this.choiceOf(box));
        this.announce(box);
    }
}
