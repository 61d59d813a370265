// Draws the timeline: its axis, a chart for each thread, the marks and the crash.

import { threadKeyOf } from "../model/profile.js";
import { decimalStep } from "./clock.js";
import { instantText } from "./format.js";
import { fitText } from "./surface.js";

/** @import { Activity } from "../model/activity.js" */
/** @import { Moment, Track } from "../model/profile.js" */
/** @import { Clock } from "./clock.js" */
/** @import { Colors } from "./colors.js" */

/**
 * @typedef {object} Lane
 * @property {string} label
 * @property {string} figure its share
 * @property {Track | null} track null for the sum of all
 * @property {Activity} activity
 * @property {number} bins across the whole timeline
 * @property {number} peak what fills its height
 */

export const AXIS_PX = 22;
export const FLAG_PX = 18;
const TICK_SPACING_PX = 64;
const CLOCK_SPACING_PX = 100;
const GAP_PX = 3;
const FADED_OPACITY = 0.3;
const VEIL_OPACITY = 0.65;

/** Turns times into pixels and back. */
export class TimeScale {
    /**
     * @param {number[]} span in nanoseconds
     * @param {number} left
     * @param {number} right
     */
    constructor(span, left, right) {
        this.span = span;
        this.left = left;
        this.right = right;
        this.nsPerPixel = (span[1] - span[0]) / Math.max(right - left, 1);
    }

    /** @param {number} time */
    xOf(time) {
        const x = this.left + (time - this.span[0]) / this.nsPerPixel;
        return Math.min(Math.max(x, this.left), this.right);
    }

    /** @param {number} x */
    timeAt(x) {
        const time = this.span[0] + (x - this.left) * this.nsPerPixel;
        return Math.min(Math.max(Math.round(time), this.span[0]), this.span[1]);
    }

    /**
     * Round times with room for their labels: of day, or in a short run since the start.
     * @param {Clock | null} clock
     */
    ticks(clock) {
        const [from, to] = this.span;
        if (clock?.isPreferred) return clock.ticks(this.span, CLOCK_SPACING_PX * this.nsPerPixel);
        const step = decimalStep(TICK_SPACING_PX * this.nsPerPixel);
        const ticks = [];
        for (let tick = Math.ceil(from / step); tick * step <= to; tick++)
            ticks.push({ time: tick * step, label: instantText(tick * step, step, to) });
        return ticks;
    }
}

export class TimelinePainter {
    /**
     * @param {TimeScale} scale
     * @param {Colors} colors
     * @param {Moment[]} moments those in sight, in order of time
     */
    constructor(scale, colors, moments) {
        this.scale = scale;
        this.colors = colors;
        this.moments = moments;
        this.font = `11px ${colors.family}`;
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {string} corner what is written before the axis
     * @param {Clock | null} clock
     */
    paintAxis(context, corner, clock) {
        const { scale, colors } = this;
        context.font = this.font;
        context.fillStyle = colors.quiet;
        if (context.measureText(corner).width < scale.left)
            context.fillText(corner, 0, AXIS_PX / 2 + 1);
        for (const { time, label } of scale.ticks(clock)) {
            const x = Math.round(scale.xOf(time));
            context.fillStyle = colors.edge;
            context.fillRect(x, AXIS_PX / 4, 1, AXIS_PX);
            context.fillStyle = colors.quiet;
            if (x + GAP_PX + context.measureText(label).width < scale.right)
                context.fillText(label, x + GAP_PX + 1, AXIS_PX / 2 + 1);
        }
        this.paintFlags(context);
    }

    /**
     * Each flag reaches to the next. A crash comes last in time, so its flag points back.
     * @param {CanvasRenderingContext2D} context
     */
    paintFlags(context) {
        const { scale, colors, moments } = this;
        const middle = AXIS_PX + FLAG_PX / 2;
        moments.forEach((moment, i) => {
            if (moment.stack) return;
            const x = Math.round(scale.xOf(moment.time));
            const room = scale.xOf(moments[i + 1]?.time ?? Infinity) - x - 3 * GAP_PX;
            context.fillStyle = colors.accent;
            context.fillRect(x, AXIS_PX, 2, FLAG_PX);
            if (room > FLAG_PX)
                context.fillText(fitText(context, moment.text, room), x + 5, middle);
        });
        context.font = `bold ${this.font}`;
        const width = context.measureText("Crash").width + 4 * GAP_PX;
        let free = 0;
        for (const { time } of moments.filter(({ stack }) => stack)) {
            const left = Math.max(Math.round(scale.xOf(time)) - width, scale.left);
            if (left < free) continue;
            free = left + width + 1;
            context.fillStyle = colors.crash;
            context.fillRect(left, AXIS_PX, width, FLAG_PX);
            context.fillStyle = colors.paper;
            context.fillText("Crash", left + 2 * GAP_PX, middle);
        }
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Lane} lane
     * @param {{top: number, height: number, faded: boolean, fills: string[]}} look
     */
    paintLane(
        context,
        { label, figure, track, activity, bins, peak },
        { top, height, faded, fills },
    ) {
        const { scale, colors } = this;
        const inner = height - GAP_PX;
        context.font = this.font;
        context.fillStyle = faded ? colors.quiet : colors.ink;
        const figureLeft = scale.left - 2 * GAP_PX - context.measureText(figure).width;
        context.fillText(figure, figureLeft, top + inner / 2);
        context.fillText(fitText(context, label, figureLeft - 2 * GAP_PX), 0, top + inner / 2);
        context.fillStyle = colors.panel;
        context.fillRect(scale.left, top, scale.right - scale.left, inner);

        context.globalAlpha = faded ? FADED_OPACITY : 1;
        const { firstBin, weights } = activity;
        const binWidth = (scale.right - scale.left) / bins;
        for (let slot = 0, bin = firstBin; slot < weights.length; slot += fills.length, bin++) {
            const x = Math.round(scale.left + bin * binWidth);
            const width = Math.round(scale.left + (bin + 1) * binWidth) - x;
            for (let i = 0, y = top + inner; i < fills.length; i++) {
                const rise = (weights[slot + i] / peak) * inner;
                if (!rise) continue;
                context.fillStyle = fills[i];
                context.fillRect(x, (y -= rise), width, rise);
            }
        }
        context.globalAlpha = 1;

        for (const { time, thread, stack } of this.moments) {
            if (track && thread && threadKeyOf(thread) !== track.threadKey) continue;
            context.fillStyle = stack ? colors.crash : colors.ink;
            const width = stack ? GAP_PX : 1;
            const x = Math.min(Math.round(scale.xOf(time)), scale.right - width);
            context.fillRect(x, top, width, inner);
        }
    }

    /**
     * Veils all that lies outside the selected span.
     * @param {CanvasRenderingContext2D} context
     * @param {number[]} span
     * @param {number} height
     */
    paintSelection(context, span, height) {
        const { scale, colors } = this;
        const [from, to] = span.map((time) => Math.round(scale.xOf(time)));
        context.globalAlpha = VEIL_OPACITY;
        context.fillStyle = colors.paper;
        context.fillRect(scale.left, 0, from - scale.left, height);
        context.fillRect(to, 0, scale.right - to, height);
        context.globalAlpha = 1;
        context.fillStyle = colors.accent;
        context.fillRect(from, 0, 2, height);
        context.fillRect(to - 2, 0, 2, height);
    }
}
