// The timeline: which lanes it has, and selecting on it by pointer and by key.

import { activityOf, peakOfActivities, sumOfActivities } from "../model/activity.js";
import { tracksOf } from "../model/measure.js";
import { remembering } from "../model/session.js";
import { parseSpan, spanText } from "../model/state.js";
import { Clock } from "./clock.js";
import { Paint } from "./colors.js";
import { byId } from "./dom.js";
import { instantText, threadText } from "./format.js";
import { freshContext, Surface } from "./surface.js";
import { AXIS_PX, FLAG_PX, TimelinePainter, TimeScale } from "./timeline-painter.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Matches } from "../model/search.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Colors } from "./colors.js" */
/** @import { Lane } from "./timeline-painter.js" */

/** From the bottom of a lane up: the kinds of code that ran, and then the other two states. */
const LANE_PAINTS = [
    ...[Paint.program, Paint.library, Paint.kernel, Paint.jit, Paint.marker],
    ...[Paint.runnable, Paint.waiting],
];

const LONE_LANE_PX = 40;
const LANE_PX = 24;
const MAX_LABEL_PX = 150;
const MIN_BIN_PX = 2;
const MIN_BINS = 40;
const SAMPLES_PER_BIN = 3;
const MIN_DRAG_PX = 3;
const MOMENT_REACH_PX = 5;

export class TimelineView {
    /**
     * @param {Session} session
     * @param {() => Colors} colors
     * @param {number[]} whole the time of the recording
     */
    constructor(session, colors, whole) {
        this.session = session;
        this.colors = colors;
        this.whole = whole;
        this.clock = Clock.of(session.profile.header.time);
        this.holder = byId("timeline");
        this.axis = /** @type {HTMLCanvasElement} */ (byId("axis"));
        this.surface = new Surface(this.holder, () => this.render());
        this.moments = [...session.profile.header.moments].sort((a, b) => a.time - b.time);
        this.lanesFor = remembering(this.makeLanes.bind(this));
        this.paintIfChanged = remembering((/** @type {unknown[]} */ ..._inputs) => this.paint());
        /** @type {number | null} where the pointer went down */
        this.dragStart = null;

        const area = byId("time");
        for (const canvas of [this.axis, this.surface.canvas])
            canvas.addEventListener("pointerdown", (event) => this.press(event));
        area.addEventListener("pointermove", (event) => this.move(event));
        area.addEventListener("pointerup", (event) => this.release(event));
        area.addEventListener("pointercancel", () => (this.dragStart = null));
        area.addEventListener("pointerleave", hideTooltip);
        this.holder.addEventListener("keydown", (event) => this.key(event));
    }

    get scale() {
        const width = this.holder.clientWidth;
        const span = parseSpan(this.session.state.window) ?? this.whole;
        return new TimeScale(span, Math.min(MAX_LABEL_PX, Math.round(width / 4)), width);
    }

    /** The day that times of day are of, or when the times since the start began. */
    get corner() {
        const { clock } = this;
        if (!clock) return "Drag to select time";
        return clock.isPreferred
            ? `${clock.dateText(this.scale.span[0])} ${clock.zone}`
            : `${clock.timeText(0, 1e9)} + (drag to select)`;
    }

    get lanes() {
        const { layer, matches, state } = this.session;
        const width = this.holder.clientWidth;
        return this.lanesFor(layer, state.process, state.idle, matches, state.window, width);
    }

    get laneHeight() {
        return this.lanes.length > 1 ? LANE_PX : LONE_LANE_PX;
    }

    /**
     * Samples are coloured by their state or the kind of code that ran, or by whether the search
     * matches them.
     * @param {number} layer
     * @param {string} process
     * @param {string} idle
     * @param {Matches | null} matches
     * @param {...unknown} _scaleInputs
     * @returns {Lane[]}
     */
    makeLanes(layer, process, idle, matches, ..._scaleInputs) {
        const { profile } = this.session;
        const { span, left, right } = this.scale;
        const tracks = tracksOf(profile, layer, { process, thread: "", hidesIdle: idle === "off" });
        // Few lanes are in sight, and an idle pool would fill them.
        tracks.sort((a, b) => Number(a.isIdle) - Number(b.isIdle));
        const inSight = (span[1] - span[0]) / (this.whole[1] - this.whole[0]);
        // Every thread that lives has a sample in each period of a wall clock.
        const samples =
            (profile.hasStates
                ? tracks.reduce((most, track) => Math.max(most, track.samples), 0)
                : tracks.reduce((sum, track) => sum + track.samples, 0)) * inSight;
        const wanted = Math.max(samples / SAMPLES_PER_BIN, MIN_BINS);
        const classOfLeaf = new Uint8Array(profile.leafCount).map((_, leaf) => {
            if (matches) return 1 - matches.leaves[leaf];
            const kind = profile.functionKind[profile.nodeFunction[profile.leafNode[leaf]]];
            return kind + (profile.leafState[leaf] ?? 0); // A state's frame is a marker.
        });
        const bins = Math.ceil(Math.min(wanted, Math.max((right - left) / MIN_BIN_PX, 1)));
        const binning = { span, bins, classes: matches ? 2 : LANE_PAINTS.length, classOfLeaf };

        const activities = tracks.map((track) => activityOf(profile, track, binning));
        const peak = peakOfActivities(activities, binning);
        const lanes = tracks.map(({ thread, threadKey }, i) => {
            return { label: threadText(thread), threadKey, activity: activities[i], bins, peak };
        });
        if (lanes.length < 2) return lanes;
        const activity = sumOfActivities(activities, binning);
        const all = { activity, bins, peak: peakOfActivities([activity], binning) };
        return [{ label: "All threads", threadKey: "", ...all }, ...lanes];
    }

    render() {
        const { span, thread } = this.session.state;
        this.surface.setContentHeight(this.lanes.length * this.laneHeight);
        this.paintIfChanged(this.lanes, span, thread, this.colors(), this.surface.view());
    }

    paint() {
        const { scale, lanes, laneHeight: height, holder } = this;
        const { state, matches } = this.session;
        const colors = this.colors();
        const [from, to] = scale.span;
        const moments = this.moments.filter(({ time }) => time >= from && time <= to);
        const painter = new TimelinePainter(scale, colors, moments);
        const axisHeight = AXIS_PX + (this.moments.length ? FLAG_PX : 0);
        painter.paintAxis(
            freshContext(this.axis, scale.right, axisHeight),
            this.corner,
            this.clock,
        );

        const context = this.surface.begin();
        const fills = matches
            ? [colors.accent, colors.edge]
            : LANE_PAINTS.map((paint) => colors.looks[paint][0].fill);
        lanes.forEach((lane, i) => {
            const top = i * height;
            if (top + height < holder.scrollTop || top > holder.scrollTop + holder.clientHeight)
                return;
            const faded = state.thread !== "" && state.thread !== lane.threadKey;
            painter.paintLane(context, lane, { top, height, faded, fills });
        });
        const span = parseSpan(state.span);
        if (span) painter.paintSelection(context, span, lanes.length * height);
    }

    /** @param {PointerEvent} event */
    press(event) {
        if (event.button !== 0) return;
        const { x, y } = this.surface.pointOf(event);
        if (x >= this.scale.left) {
            this.dragStart = x;
            byId("time").setPointerCapture(event.pointerId);
        } else if (event.target !== this.axis && this.lanes.length > 1) {
            const key = this.lanes[Math.floor(y / this.laneHeight)]?.threadKey ?? "";
            this.session.step({ thread: key === this.session.state.thread ? "" : key });
        }
    }

    /**
     * @param {number} x
     * @returns {string} the span from where the pointer went down, unless it has hardly moved
     */
    draggedSpan(x) {
        const { scale, dragStart } = this;
        if (dragStart === null || Math.abs(x - dragStart) < MIN_DRAG_PX) return "";
        const ends = [Math.min(x, dragStart), Math.max(x, dragStart)];
        return spanText(this.session.profile.snap(ends.map((at) => scale.timeAt(at))));
    }

    /** @param {PointerEvent} event */
    move(event) {
        const { scale } = this;
        const { x } = this.surface.pointOf(event);
        byId("time").style.cursor = x < scale.left && this.lanes.length > 1 ? "pointer" : "";
        const span = this.draggedSpan(x);
        if (span) this.session.preview({ span });
        const time = scale.timeAt(x);
        /** @param {{time: number}} moment */
        const distance = (moment) => Math.abs(moment.time - time) / scale.nsPerPixel;
        const [moment] = this.moments
            .filter((near) => distance(near) <= MOMENT_REACH_PX)
            .sort((a, b) => Number(!a.stack) - Number(!b.stack) || distance(a) - distance(b));
        if (span || !moment || x < scale.left) {
            hideTooltip();
            return;
        }
        showTooltip(
            event,
            [`${moment.stack ? "Crash" : "Mark"}: ${moment.text}`],
            [
                ["Time", instantText(moment.time, scale.nsPerPixel, scale.span[1])],
                ["Thread", moment.thread ? threadText(moment.thread) : ""],
                ["In", moment.stack?.[0]?.name ?? ""],
                ["Time of day", this.clock?.timeText(moment.time, scale.nsPerPixel) ?? ""],
            ],
        );
    }

    /**
     * A click clears the span; among the flags, it selects from one to the next.
     * @param {PointerEvent} event
     */
    release(event) {
        if (this.dragStart === null) return;
        const { x } = this.surface.pointOf(event);
        let span = this.draggedSpan(x);
        this.dragStart = null;
        const onAxis = event.clientY < this.axis.getBoundingClientRect().bottom;
        if (!span && onAxis && this.moments.length) {
            const time = this.scale.timeAt(x);
            const edges = [
                this.whole[0],
                ...this.moments.map((moment) => moment.time),
                this.whole[1],
            ];
            const next = edges.findIndex((edge) => edge > time);
            if (next > 0) span = spanText(edges.slice(next - 1, next + 1));
        }
        this.session.step({ span });
    }

    /** @param {KeyboardEvent} event */
    key(event) {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        const [start, end] = this.scale.span;
        const [from, to] = parseSpan(this.session.state.span) ?? [start, end];
        /** @type {Record<string, number[] | undefined>} a factor for the length, and a shift */
        const moves = {
            "+": [0.5, 0],
            "=": [0.5, 0],
            "-": [2, 0],
            ArrowLeft: [1, -0.5],
            ArrowRight: [1, 0.5],
        };
        const move = moves[event.key];
        if (!move) return;
        event.preventDefault();
        const length = Math.min(
            Math.max((to - from) * move[0], this.scale.nsPerPixel),
            end - start,
        );
        const wanted = (from + to - length) / 2 + move[1] * length;
        const left = Math.min(Math.max(wanted, start), end - length);
        this.session.adjust({ span: length < end - start ? spanText([left, left + length]) : "" });
    }
}
