// Draws a layout's frames.

import { shareOf } from "../model/statistics.js";
import { Paint } from "./colors.js";
import { percentText, ratioText } from "./format.js";
import { fitText } from "./surface.js";

/** @import { Layout } from "../model/layout.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Box } from "../model/trees.js" */
/** @import { Colors } from "./colors.js" */
/** @import { Scene } from "./graph-view.js" */

/**
 * @typedef {object} Rows
 * @property {number} width
 * @property {number} height of one
 * @property {(depth: number) => number} topOf
 * @property {number} viewTop what is scrolled into sight
 * @property {number} viewBottom
 */

const LABEL_INSET_PX = 4;
const MIN_LABEL_PX = 24;
const MIN_FIGURE_PX = 110;
const MIN_ROUNDED_PX = 10;
const CORNER_PX = 3;
const CALLER_OPACITY = 0.55;
const SLIVER_OPACITY = 0.7;

export class GraphPainter {
    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Session} session
     * @param {Scene} scene
     * @param {Colors} colors
     * @param {Rows} rows
     */
    constructor(context, session, scene, colors, rows) {
        this.context = context;
        this.colors = colors;
        this.rows = rows;
        this.profile = session.profile;
        this.shape = session.shape;
        this.tree = scene.tree;
        this.matches = session.matches;
        this.zoomed = scene.zoomed;
        this.chosen = session.chosen;
        this.font = "";
    }

    /**
     * @param {Layout} layout
     * @param {Box | null} cursor
     */
    paint({ frames, slivers }, cursor) {
        const { context, rows } = this;
        context.globalAlpha = SLIVER_OPACITY;
        for (const sliver of slivers) this.paintSliver(sliver);
        this.cutRows();
        const visible = frames.filter(({ box }) => {
            const top = rows.topOf(box.depth);
            return top + rows.height > rows.viewTop && top < rows.viewBottom;
        });
        for (const frame of visible) this.paintFrame(frame);
        context.globalAlpha = 1;
        for (const frame of visible) {
            const isChosen = this.chosen && frame.box.fn === this.chosen;
            if (isChosen || frame.box === cursor) this.outline(frame, frame.box === cursor ? 2 : 1);
        }
    }

    /** @param {Box} box */
    lookOf(box) {
        const { measure } = this.tree;
        return measure.comparison
            ? this.colors.lookOfChange(measure.changeOf(this.tree.totalOf(box)))
            : this.colors.lookOfNode(
                  this.shape,
                  box.node,
                  this.profile.hasStates ? this.tree.totalOf(box) : null,
              );
    }

    /**
     * @param {Layout["slivers"][0]} sliver
     * @param {number[]} depths the first and the last, in either order
     * @param {string} fill
     */
    fillRows({ x, width }, depths, fill) {
        const { context, rows } = this;
        const [a, b] = depths.map(rows.topOf);
        context.fillStyle = fill;
        context.fillRect(x, Math.min(a, b), width, Math.abs(a - b) + rows.height);
    }

    /**
     * One stack, with a rectangle for each run of frames of one kind.
     * @param {Layout["slivers"][0]} sliver
     */
    paintSliver(sliver) {
        const { profile, shape, colors, matches, tree } = this;
        const { box, leaf, nodes } = sliver;
        const unmatched = matches && !matches.leaves[shape.leafOrigin[leaf]];
        if (unmatched || tree.measure.comparison) {
            const { fill } = unmatched ? colors.unmatched : this.lookOf(box);
            this.fillRows(sliver, [box.depth, box.depth + nodes.length - 1], fill);
            return;
        }
        const cost = profile.hasStates ? tree.totalOf(box) : null;
        const paints = nodes.map((node) => colors.paintOf(shape, node, cost));
        for (let at = 0, from = 0; at < paints.length; at++) {
            if (paints[at + 1] === paints[at]) continue;
            this.fillRows(
                sliver,
                [box.depth + from, box.depth + at],
                colors.looks[paints[at]][0].fill,
            );
            from = at + 1;
        }
    }

    /** Cuts the gaps between rows into the slivers. */
    cutRows() {
        const { context, rows } = this;
        const gap = rows.topOf(0) - 1;
        const first = gap + Math.floor((rows.viewTop - gap) / rows.height) * rows.height;
        for (let y = first; y < rows.viewBottom; y += rows.height)
            context.clearRect(0, y, rows.width, 1);
    }

    /** @param {Layout["frames"][0]} frame */
    paintFrame({ box, x, width }) {
        const { context, rows, matches } = this;
        const unmatched = matches && !matches.functions[box.fn];
        const look = unmatched ? this.colors.unmatched : this.lookOf(box);
        const left = Math.round(x);
        const inner = Math.round(x + width) - left - 1;
        const top = rows.topOf(box.depth);
        context.globalAlpha = box.depth < this.zoomed.depth ? CALLER_OPACITY : 1;
        context.fillStyle = look.fill;
        if (inner < MIN_ROUNDED_PX) {
            context.fillRect(left, top, inner, rows.height - 1);
            return;
        }
        context.clearRect(left - 1, top, inner + 2, rows.height); // a sliver may reach in
        context.beginPath();
        context.roundRect(left, top, inner, rows.height - 1, CORNER_PX);
        context.fill();
        if (inner < MIN_LABEL_PX) return;
        context.globalAlpha = 1;
        context.fillStyle = box.depth < this.zoomed.depth ? this.colors.ink : look.ink;
        this.label(box, left + LABEL_INSET_PX, top + rows.height / 2, inner - 2 * LABEL_INSET_PX);
    }

    /**
     * The name, and at the other end its share or its change if both fit.
     * @param {Box} box
     * @param {number} x
     * @param {number} y
     * @param {number} room
     */
    label(box, x, y, room) {
        const { context, tree, colors } = this;
        const italic = colors.paintOf(this.shape, box.node) === Paint.inlined;
        const font = `${italic ? "italic " : ""}12px ${colors.family}`;
        if (font !== this.font) context.font = this.font = font;
        const name = this.shape.functions.names[box.fn];
        const fitted = fitText(context, name, room);
        context.fillText(fitted, x, y);
        if (fitted !== name || room < MIN_FIGURE_PX) return;

        const { measure } = tree;
        const cost = tree.totalOf(box);
        const figure = measure.comparison
            ? ratioText(measure.changeOf(cost))
            : percentText(shareOf(cost[0], measure.whole[0]));
        const start = room - context.measureText(figure).width;
        if (start < context.measureText(name).width + 2 * LABEL_INSET_PX) return;
        context.globalAlpha = 0.7;
        context.fillText(figure, x + start, y);
    }

    /**
     * @param {Layout["frames"][0]} frame
     * @param {number} thickness
     */
    outline({ box, x, width }, thickness) {
        const { context, rows } = this;
        const left = Math.round(x) + thickness / 2;
        const inner = Math.max(Math.round(x + width) - Math.round(x) - 1 - thickness, 0);
        const top = rows.topOf(box.depth) + thickness / 2;
        context.strokeStyle = this.colors.ink;
        context.lineWidth = thickness;
        context.beginPath();
        context.roundRect(left, top, inner, rows.height - 1 - thickness, CORNER_PX);
        context.stroke();
    }
}
