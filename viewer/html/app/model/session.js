// The state, what follows from it, and who is told when it changes.

import { functionRows } from "./functions.js";
import { Listings } from "./listing.js";
import { Measure, sumLeaves } from "./measure.js";
import { Functions } from "./names.js";
import { namedShape, parseSteps, reshape } from "./reshape.js";
import { findFunctions, findMatches } from "./search.js";
import { hashFromState, parseSpan, preferencesOf, stateFromHash } from "./state.js";
import { rankThreads, tracksWithKey } from "./threads.js";
import { boxAtPath, InwardTree, OutwardTree, pathOf } from "./trees.js";

/** @import { FunctionRow } from "./functions.js" */
/** @import { LeafSums } from "./measure.js" */
/** @import { Profile, Track } from "./profile.js" */
/** @import { Shape } from "./shape.js" */
/** @import { State } from "./state.js" */
/** @import { Ranked } from "./threads.js" */
/** @import { Tree } from "./trees.js" */

/** The latest are kept, so that a step is soon undone. Each may take tens of megabytes. */
const KEPT_SHAPES = 4;
/** Marks the entries of the browser's history that the page has seen. */
const OWN_ENTRY = "microshot";

/**
 * The same function, which runs again only when an argument differs from the last call's.
 * @template {(...inputs: any[]) => unknown} Compute
 * @param {Compute} compute
 * @returns {Compute}
 */
export function remembering(compute) {
    /** @type {{inputs: unknown[], result: unknown} | null} */
    let last = null;
    return /** @type {Compute} */ (
        (...inputs) => {
            if (!last || last.inputs.some((input, i) => input !== inputs[i]))
                last = { inputs, result: compute(...inputs) };
            return last.result;
        }
    );
}

/**
 * @param {Shape} named
 * @returns {(steps: string) => Shape}
 */
function createReshaper(named) {
    /** @type {Map<string, Shape>} by their steps, the latest last */
    const kept = new Map();
    return remembering((/** @type {string} */ text) => {
        const steps = parseSteps(text);
        const keys = steps.map((_, i) => JSON.stringify(steps.slice(0, i + 1)));
        let done = steps.length;
        while (done && !kept.has(keys[done - 1])) done--;
        let shape = kept.get(keys[done - 1]) ?? named;
        for (; done < steps.length; done++) {
            kept.set(keys[done], (shape = reshape(shape, steps[done])));
            if (kept.size > KEPT_SHAPES) kept.delete([...kept.keys()][0]);
        }
        return shape;
    });
}

/**
 * Most steps drop no samples, and then the result is the same array, so what follows from it stays.
 * @param {Profile} profile
 * @returns {(shape: Shape) => Uint8Array} 1 for each recorded leaf that is in the shape
 */
function createKeptLeaves({ leafCount }) {
    const all = new Uint8Array(leafCount).fill(1);
    return remembering(({ leafOrigin }) => {
        if (leafOrigin.length === leafCount) return all;
        const kept = new Uint8Array(leafCount);
        for (const leaf of leafOrigin) kept[leaf] = 1;
        return kept;
    });
}

/** @returns {(measure: Measure, outward: boolean, byCost: boolean, fn: number) => Tree} */
function createGrower() {
    return remembering(
        (measure, outward, byCost, fn) =>
            new (outward ? OutwardTree : InwardTree)(measure, byCost, fn),
    );
}

/**
 * @param {Profile} profile
 * @param {number} layer
 * @returns {(process: string, thread: string, idle: string) => Track[]}
 */
function createTrackFilter({ tracks }, layer) {
    return remembering((process, thread, idle) =>
        tracksWithKey(tracksWithKey(tracks, "processKey", process), "threadKey", thread).filter(
            (track) => track.layer === layer && !(idle === "off" && track.isIdle),
        ),
    );
}

export class Session {
    /** @param {Profile} profile */
    constructor(profile) {
        const { header, recorded } = profile;
        this.profile = profile;
        this.listings = new Listings(profile);
        this.state = stateFromHash(header, location.hash);
        /** The same, but for what a drag is still changing. */
        this.settled = this.state;
        /** @type {(() => void)[]} */
        this.listeners = [];

        this.reshaperFor = remembering((/** @type {boolean} */ full) => {
            const isRecorded = full === header.namesAreFull;
            const functions = isRecorded
                ? recorded.functions
                : new Functions(profile.payload, full);
            return createReshaper(namedShape(recorded, functions));
        });
        this.layers = header.layers.map((_, layer) => ({
            chosenTracks: createTrackFilter(profile, layer),
            allTracks: createTrackFilter(profile, layer),
            sumsFor: remembering(
                /** @type {(tracks: Track[], span: string, state: string) => LeafSums} */
                (tracks, span, state) =>
                    sumLeaves(profile, layer, tracks, { span: parseSpan(span), state }),
            ),
        }));
        this.measureFor = remembering(
            /** @type {(shape: Shape, layer: number, width: string, ...sides: LeafSums[]) => Measure} */
            (shape, layer, width, ...sides) => new Measure(profile, shape, layer, sides, width),
        );
        this.rankedFor = remembering(
            /** @type {(kept: Uint8Array, tracks: Track[], span: string, state: string) => Ranked[]} */
            (kept, tracks, span, state) =>
                rankThreads(profile, kept, tracks, { span: parseSpan(span), state }),
        );
        this.keptLeavesFor = createKeptLeaves(profile);
        this.treeFor = createGrower();
        this.callersFor = createGrower();
        this.calleesFor = createGrower();
        this.boxFor = remembering(boxAtPath);
        this.foundFor = remembering(findFunctions);
        this.matchesFor = remembering(findMatches);
        this.rowsFor = remembering(functionRows);
        this.hottestFor = remembering(
            /** @type {(measure: Measure, rows: FunctionRow[], among: Set<number> | null) => number} */
            (measure, rows, among) => {
                const ranked = rows
                    .filter(({ fn }) => !among || among.has(fn))
                    .map(({ fn, self }) => ({ fn, rank: measure.rankOf(self) }));
                return ranked.reduce((a, b) => (b.rank > a.rank ? b : a), ranked[0])?.fn ?? 0;
            },
        );
        this.listedFor = remembering(
            (/** @type {Functions} */ { shownAs }) =>
                new Set([...this.listings.listed].map((fn) => shownAs[fn])),
        );
        this.meantFor = remembering(
            /** @type {(functions: Functions, key: string) => Set<number>} */
            (functions, key) => functions.find(key),
        );

        this.keep("replaceState");
        window.addEventListener("popstate", ({ state }) => {
            // Back undoes a step and leaves the rest. An address that was typed is taken whole.
            const kept = state === OWN_ENTRY ? preferencesOf(this.state) : {};
            this.adjust({ ...stateFromHash(header, location.hash), ...kept });
        });
    }

    get layer() {
        const { layers, firstLayer } = this.profile.header;
        const named = layers.findIndex(({ event }) => event === this.state.event);
        return named < 0 ? firstLayer : named;
    }

    get shape() {
        return this.reshaperFor(this.state.names === "full")(this.state.shape);
    }

    get keptLeaves() {
        return this.keptLeavesFor(this.shape);
    }

    get functions() {
        return this.shape.functions;
    }

    /** What lies outside a magnified timeline is never selected. */
    get span() {
        return this.state.span || this.state.window;
    }

    /** @param {number} layer */
    sumsOf(layer) {
        const { process, thread, idle, state } = this.state;
        const { chosenTracks, sumsFor } = this.layers[layer];
        return sumsFor(chosenTracks(process, thread, idle), this.span, state);
    }

    get measure() {
        const layers = this.profile.header.comparison ? [0, 1] : [this.layer];
        const sides = layers.map((layer) => this.sumsOf(layer));
        return this.measureFor(this.shape, this.layer, this.state.width, ...sides);
    }

    /** The tracks of the layer that is shown, whichever process or thread is chosen. */
    get tracks() {
        return this.layers[this.layer].allTracks("", "", this.state.idle);
    }

    /** The same, the busiest first. They stay in place while a span is being dragged. */
    get threads() {
        const { span, window, state } = this.settled;
        return this.rankedFor(this.keptLeaves, this.tracks, span || window, state);
    }

    get tree() {
        const { view, order } = this.state;
        return this.treeFor(this.measure, view === "inverted", order === "cost", 0);
    }

    get callers() {
        return this.callersFor(this.measure, true, this.state.order === "cost", this.subject);
    }

    get callees() {
        return this.calleesFor(this.measure, false, this.state.order === "cost", this.subject);
    }

    get zoomed() {
        return this.boxFor(this.tree, this.state.zoom);
    }

    get found() {
        return this.foundFor(this.functions, this.state.search, this.state.case === "ignore");
    }

    get matches() {
        return this.matchesFor(this.shape, this.found, this.profile.leafCount);
    }

    get rows() {
        return this.rowsFor(this.measure);
    }

    /** The chosen function, or 0. */
    get chosen() {
        const meant = this.meantFor(this.functions, this.state.chosen);
        return meant.size > 1
            ? this.hottestFor(this.measure, this.rows, meant)
            : ([...meant][0] ?? 0);
    }

    /** The chosen function, or until there is one the hottest that the view can show. */
    get subject() {
        const among = this.state.view === "source" ? this.listedFor(this.functions) : null;
        return this.chosen || this.hottestFor(this.measure, this.rows, among);
    }

    /**
     * Changes the tree, and keeps as much of the zoom as is left in it.
     * @param {Partial<State>} change
     */
    stepToOtherTree(change) {
        this.state = { ...this.state, ...change };
        this.step({ zoom: pathOf(this.tree, boxAtPath(this.tree, this.state.zoom, true)) });
    }

    /**
     * Shows a change without keeping it in the address, as while dragging.
     * @param {Partial<State>} change
     */
    preview(change) {
        this.state = { ...this.state, ...change };
        for (const listener of this.listeners) listener();
    }

    /**
     * Makes a change that the browser's Back passes over.
     * @param {Partial<State>} change
     */
    adjust(change) {
        this.preview((this.settled = { ...this.state, ...change }));
        this.keep("replaceState");
    }

    /**
     * Makes a change that the browser's Back undoes.
     * @param {Partial<State>} change
     */
    step(change) {
        this.preview((this.settled = { ...this.state, ...change }));
        this.keep("pushState");
    }

    /** @param {"pushState" | "replaceState"} how */
    keep(how) {
        const hash = hashFromState(this.profile.header, this.state);
        const isSame = hash === (location.hash || "#");
        if (isSame && history.state === OWN_ENTRY) return;
        try {
            history[isSame ? "replaceState" : how](OWN_ENTRY, "", isSame ? null : hash);
        } catch {
            // A sandboxed frame has no address, and browsers limit how often one may change.
        }
    }
}
