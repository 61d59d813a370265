// A flame graph: its scrolling, its pointer and its keys.

import { boxAtPoint, layOut } from "../model/layout.js";
import { remembering } from "../model/session.js";
import { boxOfFunction, pathOf } from "../model/trees.js";
import { Paint } from "./colors.js";
import { byId } from "./dom.js";
import { costFacts, joinedText, verdictText } from "./format.js";
import { GraphPainter } from "./graph-painter.js";
import { openMenu } from "./menu.js";
import { Surface } from "./surface.js";
import { hideTooltip, moveTooltip, showTooltip } from "./tooltip.js";

/** @import { Session } from "../model/session.js" */
/** @import { Box, Tree } from "../model/trees.js" */
/** @import { Colors } from "./colors.js" */

/**
 * @typedef {object} Scene
 * @property {Tree} tree
 * @property {Box} zoomed
 * @property {boolean} growsUp
 * @property {boolean} isAroundFunction a click then chooses another, and does not zoom
 */

/** Rows grow to fill the view, within these. */
const MIN_ROW_PX = 18;
const MAX_ROW_PX = 30;
/** If the graph is too tall, the trunk that nearly all samples share may take this much of it. */
const TRUNK_PART_OF_VIEW = 0.3;
/** A narrower frame does not catch the eye. */
const MIN_REVEALED_PX = 12;

export class GraphView {
    /**
     * @param {Session} session
     * @param {() => Colors} colors
     * @param {HTMLElement} holder
     * @param {() => Scene} scene
     */
    constructor(session, colors, holder, scene) {
        this.session = session;
        this.colors = colors;
        this.holder = holder;
        this.scene = scene;
        this.surface = new Surface(holder, () => this.render());
        this.layoutFor = remembering(layOut);
        this.rowHeight = MIN_ROW_PX;
        /** @type {Box | null} the frame that the keys move */
        this.cursor = null;
        /** @type {Box | null} */
        this.placedZoom = null;
        /** @type {Box | null} */
        this.hovered = null;
        this.placedShape = "";

        const { canvas } = this.surface;
        canvas.addEventListener("pointermove", (event) => this.hover(event));
        canvas.addEventListener("pointerleave", hideTooltip);
        canvas.addEventListener("click", (event) => {
            // By the second click of two, another frame lies under the pointer.
            if (event.detail < 2) this.enter(this.boxUnder(event));
        });
        holder.addEventListener("contextmenu", (event) => {
            const box = event.target === canvas ? this.boxUnder(event) : this.current;
            if (!box) return;
            event.preventDefault();
            openMenu(session, this.targetOf(box), event);
        });
        for (const type of ["focus", "blur"]) holder.addEventListener(type, () => this.render());
    }

    get isShown() {
        return !this.holder.closest("[hidden]");
    }

    get current() {
        return this.cursor ?? this.scene().zoomed;
    }

    get layout() {
        const { tree, zoomed } = this.scene();
        return this.layoutFor(tree, zoomed, this.holder.clientWidth);
    }

    /**
     * @param {number} depth
     * @param {boolean} growsUp
     */
    topOf(depth, growsUp = this.scene().growsUp) {
        const offset = depth * this.rowHeight;
        return growsUp ? this.surface.contentHeight - offset - this.rowHeight : offset;
    }

    render() {
        if (!this.isShown) return;
        const { session, holder } = this;
        const scene = this.scene();
        this.place(scene);
        const context = this.surface.begin();
        const colors = this.colors();
        if (!scene.tree.root.size) {
            context.font = `14px ${colors.family}`;
            context.fillStyle = colors.quiet;
            context.fillText("No samples in this selection.", 0, this.rowHeight);
            return;
        }
        const painter = new GraphPainter(context, session, scene, colors, {
            width: holder.clientWidth,
            height: this.rowHeight,
            topOf: (depth) => this.topOf(depth, scene.growsUp),
            viewTop: holder.scrollTop,
            viewBottom: holder.scrollTop + holder.clientHeight,
        });
        painter.paint(this.layout, holder.matches(":focus-visible") ? this.current : this.cursor);
    }

    /**
     * After a zoom or a change of size: fits the rows, and scrolls to where the graph forks.
     * @param {Scene} scene
     */
    place({ zoomed, growsUp, isAroundFunction }) {
        const { holder } = this;
        const { rows, trunkRows } = this.layout;
        holder.style.setProperty("--rows", String(rows)); // a narrow page gives it no more room
        const shape = [holder.clientHeight, rows, growsUp].join();
        if (zoomed === this.placedZoom && shape === this.placedShape) return;
        if (zoomed !== this.placedZoom) this.cursor = null;
        this.placedZoom = zoomed;
        this.placedShape = shape;

        const height = holder.clientHeight;
        const fitting = isAroundFunction ? MIN_ROW_PX : Math.floor(height / rows);
        this.rowHeight = Math.min(Math.max(fitting, MIN_ROW_PX), MAX_ROW_PX);
        this.surface.setContentHeight(Math.max(rows * this.rowHeight, height));
        const rowsOfTrunk = Math.floor((height * TRUNK_PART_OF_VIEW) / this.rowHeight);
        const hidden = isAroundFunction ? 0 : Math.max(trunkRows - rowsOfTrunk, 0) * this.rowHeight;
        holder.scrollTop = growsUp ? this.surface.contentHeight - height - hidden : hidden;
    }

    /** @param {MouseEvent} event */
    boxUnder(event) {
        const { tree, zoomed, growsUp } = this.scene();
        const { x, y } = this.surface.pointOf(event);
        const offset = growsUp ? this.surface.contentHeight - y : y;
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
        // A wide box of an inverted tree takes a while to add up.
        if (box === this.hovered && !byId("tooltip").hidden) {
            moveTooltip(event);
            return;
        }
        this.hovered = box;
        const { profile, measure, shape, functions } = this.session;
        const { tree } = this.scene();
        const colors = this.colors();
        const paint = colors.paintOf(shape, box.node);
        const total = tree.totalOf(box);
        const { fn } = box;
        const isAlone =
            !functions.members.has(fn) && functions.fullNames[fn] !== functions.names[fn];
        showTooltip(
            event,
            [colors.swatch(colors.paintOf(shape, box.node, total)), functions.names[fn]],
            [
                ...costFacts(measure, total, tree.selfOf(box)),
                ["Full name", isAlone ? functions.fullNames[fn] : ""],
                ["Joins", joinedText(functions, fn)],
                ["Kind", paint === Paint.marker ? "" : colors.palette[paint].label],
                ["Module", functions.moduleOf(fn)],
                ["Hottest line", profile.placeText(tree.placeOf(box))],
            ],
        );
    }

    /** @param {Box} box */
    targetOf(box) {
        const stack = this.scene().tree.stackOf(box);
        return { fn: box.fn, stack: stack.map(({ fn }) => fn).filter((fn) => fn) };
    }

    /** Where the frame of the cursor is on the screen. */
    get point() {
        const { left, top } = this.holder.getBoundingClientRect();
        const { current } = this;
        const x = this.layout.frames.find(({ box }) => box === current)?.x ?? 0;
        const y = this.topOf(current.depth) + this.rowHeight - this.holder.scrollTop;
        return { clientX: left + x, clientY: top + y };
    }

    /** @param {Box} box */
    choiceOf({ fn }) {
        return { chosen: fn ? this.session.functions.keys[fn] : "" };
    }

    /** @param {Box | null | undefined} box */
    enter(box) {
        if (!box) return;
        hideTooltip();
        const { tree, isAroundFunction } = this.scene();
        const zoom = isAroundFunction ? this.session.state.zoom : pathOf(tree, box);
        this.session.step({ zoom, ...this.choiceOf(box) });
    }

    /** What the status line says: the frame of the cursor, or else of the zoom. */
    get status() {
        const { current } = this;
        const { functions, measure } = this.session;
        if (!current.fn && !this.cursor) return "";
        const cost = this.scene().tree.totalOf(current);
        return `${functions.names[current.fn]}: ${verdictText(measure, cost)}`;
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
        if ((key === "ArrowUp") !== this.scene().growsUp) return from.parent;
        const children = frames.map(({ box }) => box).filter(({ parent }) => parent === from);
        return children.sort((a, b) => b.size - a.size)[0];
    }

    /**
     * Also scrolls to it.
     * @param {Box} box
     * @param {number} margin in pixels
     */
    putCursorOn(box, margin) {
        this.cursor = box;
        const { holder } = this;
        const top = this.topOf(box.depth);
        const least = top + this.rowHeight - holder.clientHeight;
        holder.scrollTop = Math.min(Math.max(holder.scrollTop, least + margin), top - margin);
        this.session.adjust(this.scene().isAroundFunction ? {} : this.choiceOf(box));
    }

    /** @param {string} key an arrow */
    moveCursor(key) {
        this.putCursorOn(this.neighbour(this.current, key) ?? this.current, 0);
    }

    /**
     * Chooses a function and brings a frame of it into sight, by a zoom if none is wide enough.
     * @param {number} fn
     */
    reveal(fn) {
        const { session, holder } = this;
        const chosen = session.functions.keys[fn];
        if (!this.isShown || this.scene().isAroundFunction) {
            session.step({ chosen });
            return;
        }
        const { tree } = this.scene();
        const [widest] = this.layout.frames
            .filter(({ box, width }) => box.fn === fn && width >= MIN_REVEALED_PX)
            .sort((a, b) => b.width - a.width);
        const box = widest?.box ?? boxOfFunction(tree, fn);
        let { zoom } = session.state;
        if (box && !widest) {
            const most = (box.size * holder.clientWidth) / MIN_REVEALED_PX;
            let around = box;
            while (around.parent && around.parent.size <= most) around = around.parent;
            zoom = pathOf(tree, around);
        }
        session.step({ chosen, zoom });
        if (box) this.putCursorOn(box, holder.clientHeight / 4);
    }
}
