// The timeline: which lanes it has, and selecting on it by pointer and by key.

import { activityOf, DROPPED_CLASS, peakOfActivities, sumOfActivities } from "../model/activity.js";
import { remembering } from "../model/session.js";
import { parseSpan, spanText } from "../model/state.js";
import { tracksWithKey } from "../model/threads.js";
import { Clock } from "./clock.js";
import { Paint } from "./colors.js";
import { byId } from "./dom.js";
import { instantText, percentText, processText, shortCommandText, threadText } from "./format.js";
import { freshContext, Surface } from "./surface.js";
import { AXIS_PX, FLAG_PX, TimelinePainter, TimeScale } from "./timeline-painter.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @import { Matches } from "../model/search.js" */
/** @import { Ranked } from "../model/threads.js" */
/** @import { Track } from "../model/profile.js" */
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
const MAX_LABEL_PX = 200;
const LABEL_PART = 0.38;
const MIN_BIN_PX = 2;
const MIN_BINS = 40;
const SAMPLES_PER_BIN = 3;
const MIN_DRAG_PX = 3;
/** A finger that has gone less far may yet be scrolling. */
const MIN_TOUCH_DRAG_PX = 20;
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
        this.moments = session.profile.moments;
        this.tracksFor = remembering(tracksWithKey);
        this.chartsFor = remembering(this.makeCharts.bind(this));
        this.lanesFor = remembering(this.makeLanes.bind(this));
        this.paintIfChanged = remembering((/** @type {unknown[]} */ ..._inputs) => this.paint());
        this.showIfChanged = remembering(this.showChosenLane.bind(this));
        /** @type {number | null} where the pointer went down */
        this.dragStart = null;

        const area = byId("time");
        for (const canvas of [this.axis, this.surface.canvas])
            canvas.addEventListener("pointerdown", (event) => this.press(event));
        this.surface.canvas.addEventListener("click", (event) => this.chooseLane(event));
        area.addEventListener("pointermove", (event) => this.move(event));
        area.addEventListener("pointerup", (event) => this.release(event));
        area.addEventListener("pointercancel", () => {
            this.dragStart = null;
            session.preview({ span: session.settled.span });
        });
        area.addEventListener("pointerleave", hideTooltip);
        byId("enlarge").addEventListener("click", () =>
            session.adjust({ lanes: session.state.lanes === "large" ? "small" : "large" }),
        );
        this.holder.addEventListener("keydown", (event) => this.key(event));
    }

    get scale() {
        const width = this.holder.clientWidth;
        const span = parseSpan(this.session.state.window) ?? this.whole;
        const most = this.session.state.lanes === "large" ? Infinity : MAX_LABEL_PX;
        return new TimeScale(span, Math.min(most, Math.round(width * LABEL_PART)), width);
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
        const { keptLeaves, matches, state, threads } = this.session;
        const tracks = this.tracksFor(this.session.tracks, "processKey", state.process);
        const charts = this.chartsFor(
            tracks,
            keptLeaves,
            matches,
            state.window,
            state.lanes,
            this.holder.clientWidth,
        );
        return this.lanesFor(charts, threads, state.lanes === "large");
    }

    /** The tracks of the chosen thread; all if there is none. */
    get chosenTracks() {
        return new Set(tracksWithKey(this.session.tracks, "threadKey", this.session.state.thread));
    }

    get laneHeight() {
        return this.lanes.length > 1 ? LANE_PX : LONE_LANE_PX;
    }

    /**
     * Samples are coloured by their state or the kind of code that ran, or by whether the search
     * matches them.
     * @param {Track[]} tracks
     * @param {Uint8Array} kept
     * @param {Matches | null} matches
     * @param {...unknown} _scaleInputs
     */
    makeCharts(tracks, kept, matches, ..._scaleInputs) {
        const { profile } = this.session;
        const { span, left, right } = this.scale;
        const inSight = (span[1] - span[0]) / (this.whole[1] - this.whole[0]);
        // Every thread that lives has a sample in each period of a wall clock.
        const samples =
            (profile.hasStates
                ? tracks.reduce((most, track) => Math.max(most, track.samples), 0)
                : tracks.reduce((sum, track) => sum + track.samples, 0)) * inSight;
        const wanted = Math.max(samples / SAMPLES_PER_BIN, MIN_BINS);
        const classOfLeaf = new Uint8Array(profile.leafCount).fill(DROPPED_CLASS);
        const { leafNode, nodeFunction, functions } = profile.recorded;
        for (let leaf = 0; leaf < kept.length; leaf++) {
            if (!kept[leaf]) continue;
            const fn = nodeFunction[leafNode[leaf]];
            const kind = functions.state[fn]
                ? Paint.marker + functions.state[fn]
                : functions.kind[fn];
            classOfLeaf[leaf] = matches ? 1 - matches.leaves[leaf] : kind;
        }
        const bins = Math.ceil(Math.min(wanted, Math.max((right - left) / MIN_BIN_PX, 1)));
        const binning = { span, bins, classes: matches ? 2 : LANE_PAINTS.length, classOfLeaf };

        const activities = tracks.map((track) => activityOf(profile, track, binning));
        const peak = peakOfActivities(activities, binning);
        const activity = sumOfActivities(activities, binning);
        return {
            all: { activity, bins, peak: peakOfActivities([activity], binning) },
            byTrack: new Map(
                tracks.map((track, i) => [track, { activity: activities[i], bins, peak }]),
            ),
        };
    }

    /**
     * @param {ReturnType<TimelineView["makeCharts"]>} charts
     * @param {Ranked[]} threads
     * @param {boolean} withCommands
     * @returns {Lane[]}
     */
    makeLanes({ all, byTrack }, threads, withCommands) {
        const whole = threads.reduce(
            (sum, { track, weight }) => sum + (byTrack.has(track) ? weight : 0),
            0,
        );
        const lanes = threads.flatMap(({ track, weight }) => {
            const chart = byTrack.get(track);
            const { thread } = track;
            const label =
                threadText(thread) +
                (withCommands && thread.command ? `: ${shortCommandText(thread)}` : "");
            return chart
                ? [{ label, figure: weight ? percentText(weight / whole) : "", track, ...chart }]
                : [];
        });
        return lanes.length < 2
            ? lanes
            : [{ label: "All threads", figure: "", track: null, ...all }, ...lanes];
    }

    /**
     * @param {string} thread
     * @param {Lane[]} lanes
     */
    showChosenLane(thread, lanes) {
        const { holder, laneHeight, chosenTracks } = this;
        const top = laneHeight * lanes.findIndex(({ track }) => track && chosenTracks.has(track));
        if (
            thread &&
            top >= 0 &&
            (top < holder.scrollTop || top + laneHeight > holder.scrollTop + holder.clientHeight)
        )
            holder.scrollTop = top - (holder.clientHeight - laneHeight) / 2;
    }

    render() {
        const { span, thread, lanes } = this.session.state;
        const enlarge = byId("enlarge");
        byId("time").className = lanes;
        this.surface.setContentHeight(this.lanes.length * this.laneHeight);
        enlarge.hidden =
            lanes === "small" && this.surface.contentHeight <= this.holder.clientHeight;
        enlarge.textContent =
            lanes === "small" ? `More of the ${this.lanes.length - 1} lanes` : "Fewer lanes";
        this.showIfChanged(thread, this.lanes);
        this.paintIfChanged(this.lanes, span, thread, this.colors(), this.surface.view());
    }

    paint() {
        const { scale, lanes, laneHeight: height, holder, chosenTracks } = this;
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
            const faded = state.thread !== "" && !(lane.track && chosenTracks.has(lane.track));
            painter.paintLane(context, lane, { top, height, faded, fills });
        });
        const span = parseSpan(state.span);
        if (span) painter.paintSelection(context, span, lanes.length * height);
    }

    /** @param {PointerEvent} event */
    press(event) {
        if (event.button !== 0) return;
        const { x } = this.surface.pointOf(event);
        if (x < this.scale.left) return;
        this.dragStart = x;
        byId("time").setPointerCapture(event.pointerId);
    }

    /**
     * The lane on whose name the pointer is.
     * @param {MouseEvent} event
     */
    laneUnder(event) {
        const { x, y } = this.surface.pointOf(event);
        const isOnName = x < this.scale.left && event.target === this.surface.canvas;
        return isOnName ? this.lanes[Math.floor(y / this.laneHeight)] : undefined;
    }

    /** @param {MouseEvent} event */
    chooseLane(event) {
        const lane = this.laneUnder(event);
        if (!lane || this.lanes.length < 2) return;
        const key = lane.track?.threadKey ?? "";
        this.session.step({ thread: key === this.session.state.thread ? "" : key });
    }

    /**
     * @param {PointerEvent} event
     * @returns {string} the span from where the pointer went down, unless it has hardly moved
     */
    draggedSpan(event) {
        const { scale, dragStart } = this;
        const { x } = this.surface.pointOf(event);
        const least = event.pointerType === "touch" ? MIN_TOUCH_DRAG_PX : MIN_DRAG_PX;
        if (dragStart === null || Math.abs(x - dragStart) < least) return "";
        const ends = [Math.min(x, dragStart), Math.max(x, dragStart)];
        return spanText(this.session.profile.snap(ends.map((at) => scale.timeAt(at))));
    }

    /** @param {PointerEvent} event */
    move(event) {
        const { scale } = this;
        const { x } = this.surface.pointOf(event);
        byId("time").style.cursor = x < scale.left && this.lanes.length > 1 ? "pointer" : "";
        const span = this.draggedSpan(event);
        if (span) this.session.preview({ span });
        const lane = this.laneUnder(event);
        if (lane?.track) {
            const { thread } = lane.track;
            showTooltip(
                event,
                [threadText(thread)],
                [
                    ["Share", lane.figure],
                    ["Process", processText(thread)],
                    ["Command", thread.command ?? ""],
                ],
            );
            return;
        }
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
                ["In", moment.stack?.[0] ?? ""],
                ["Time of day", this.clock?.timeText(moment.time, scale.nsPerPixel) ?? ""],
            ],
        );
    }

    /**
     * A click selects all that the timeline shows; among the flags, it selects from one to the next.
     * @param {PointerEvent} event
     */
    release(event) {
        if (this.dragStart === null) return;
        const { x } = this.surface.pointOf(event);
        let span = this.draggedSpan(event);
        this.dragStart = null;
        const onAxis = event.clientY < this.axis.getBoundingClientRect().bottom;
        if (!span && onAxis && this.moments.length) {
            const time = this.scale.timeAt(x);
            const [from, to] = this.scale.span;
            const times = this.moments.map((moment) => moment.time);
            const edges = [from, ...times.filter((edge) => edge > from && edge < to), to];
            const next = edges.findIndex((edge) => edge > time);
            if (next > 0) span = spanText(edges.slice(next - 1, next + 1));
        }
        this.session.step({ span });
    }

    /** @param {KeyboardEvent} event */
    key(event) {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        const { span, window } = this.session.state;
        const [from, to] = parseSpan(this.session.span) ?? this.whole;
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
        // A span that fills a magnified timeline takes that along.
        const movesWindow = window && (!span || span === window) && move[0] >= 1;
        const [start, end] = movesWindow ? this.whole : this.scale.span;
        const length = Math.min(
            Math.max((to - from) * move[0], this.scale.nsPerPixel),
            end - start,
        );
        const wanted = (from + to - length) / 2 + move[1] * length;
        const left = Math.min(Math.max(wanted, start), end - length);
        const moved = length < end - start ? spanText([left, left + length]) : "";
        this.session.adjust(movesWindow ? { span: "", window: moved } : { span: moved });
    }
}
