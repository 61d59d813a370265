// The colours of frames, from the palette in the payload, and of the page, from its style.

import { WallState, stateOfTally } from "../model/waiting.js";
import { element } from "./dom.js";

/** @import { Change } from "../model/measure.js" */
/** @import { Profile } from "../model/profile.js" */
/** @import { Shape } from "../model/shape.js" */
/** @import { Cost } from "../model/statistics.js" */

/** @typedef {{fill: string, ink: string}} Look */

/** In the order of enum paint in viewer/graph/palette.h. The first five are kinds of function. */
export const Paint = {
    program: 0,
    library: 1,
    kernel: 2,
    jit: 3,
    marker: 4,
    inlined: 5,
    grew: 6,
    shrank: 7,
    noise: 8,
    new: 9,
    gone: 10,
    runnable: 11,
    waiting: 12,
};

/** For each state of a wall-clock sample but running. */
export const PAINT_OF_STATE = {
    [WallState.runnable]: Paint.runnable,
    [WallState.waiting]: Paint.waiting,
};

const SHADES = 5;
const NOISE_TINT = 0.22;
const REAL_TINT = 0.45;

/** On a dark page the greys would glare, so they turn dark too. */
const DARK_GREY = { fill: 0x3a4250, light: 0x3a4250, ink: 0xe6e9ee };

/**
 * @param {number} from
 * @param {number} to
 * @param {number} amount
 */
function mix(from, to, amount) {
    /** @param {number} shift */
    const channel = (shift) =>
        Math.round(((from >> shift) & 255) * (1 - amount) + ((to >> shift) & 255) * amount);
    return `rgb(${channel(16)} ${channel(8)} ${channel(0)})`;
}

export class Colors {
    /**
     * @param {Profile} profile
     * @param {boolean} dark
     */
    constructor(profile, dark) {
        document.documentElement.dataset.theme = dark ? "dark" : "light";
        const style = getComputedStyle(document.documentElement);
        /** @param {string} name */
        const variable = (name) => style.getPropertyValue(`--${name}`);
        this.ink = variable("ink");
        this.quiet = variable("quiet");
        this.edge = variable("edge");
        this.paper = variable("paper");
        this.panel = variable("panel");
        this.accent = variable("accent");
        this.crash = variable("crash-ink");
        this.family = getComputedStyle(document.body).fontFamily;

        this.profile = profile;
        this.palette = profile.header.palette.map((swatch, paint) =>
            dark && (paint === Paint.marker || paint === Paint.noise)
                ? { ...swatch, ...DARK_GREY }
                : swatch,
        );
        /** @type {Look[][]} */
        this.looks = this.palette.map(({ fill, light, ink }) =>
            Array.from({ length: SHADES }, (_, shade) => ({
                fill: mix(fill, light, shade / (SHADES - 1)),
                ink: mix(ink, ink, 0),
            })),
        );
        /** @type {Look} for what a search does not match */
        this.unmatched = { fill: variable("hover"), ink: this.quiet };
    }

    /**
     * @param {Shape} shape
     * @param {number} node
     * @param {Cost | null} cost of its frame, which is set apart if nearly all of that is waiting
     */
    paintOf({ nodeInlined, nodeFunction, functions }, node, cost = null) {
        const fn = nodeFunction[node];
        const isOtherMarker = functions.kind[fn] === Paint.marker && !functions.state[fn];
        const state = cost && !isOtherMarker ? stateOfTally(cost[0]) : WallState.running;
        return PAINT_OF_STATE[state] ?? (nodeInlined[node] ? Paint.inlined : functions.kind[fn]);
    }

    /**
     * @param {Shape} shape
     * @param {number} node
     * @param {Cost | null} cost
     */
    lookOfNode(shape, node, cost) {
        return this.looks[this.paintOf(shape, node, cost)][(shape.nodeFunction[node] * 2) % SHADES];
    }

    /**
     * @param {Change} change
     * @returns {Look}
     */
    lookOfChange({ before, after, beyondNoise }) {
        const grew = after > before;
        if (beyondNoise && !(before && after)) return this.looks[grew ? Paint.new : Paint.gone][0];
        const paint = grew ? Paint.grew : Paint.shrank;
        const size = Math.abs(after - before) / Math.max(after, before) || 0;
        const [grey, color] = [this.palette[Paint.noise].fill, this.palette[paint].fill];
        if (!beyondNoise)
            return {
                fill: mix(grey, color, NOISE_TINT * size),
                ink: this.looks[Paint.noise][0].ink,
            };
        const lightGrey = this.profile.header.palette[Paint.noise].fill;
        const tint = REAL_TINT + (1 - REAL_TINT) * size;
        return { fill: mix(lightGrey, color, tint), ink: this.looks[paint][0].ink };
    }

    /** @param {number} paint */
    swatch(paint) {
        const swatch = element("span", "swatch");
        swatch.style.background = this.looks[paint][0].fill;
        return swatch;
    }
}
