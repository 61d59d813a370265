// The state, what follows from it, and who is told when it changes.

import { functionRows } from "./functions.js";
import { Measure } from "./measure.js";
import { findMatches } from "./search.js";
import { hashFromState, parseSpan, stateFromHash } from "./state.js";
import { boxAtPath, CallTree, InvertedTree } from "./trees.js";

/** @import { Profile } from "./profile.js" */
/** @import { State } from "./state.js" */
/** @import { Tree } from "./trees.js" */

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

export class Session {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.state = stateFromHash(profile.header, location.hash);
        /** @type {(() => void)[]} */
        this.listeners = [];

        this.measureFor = remembering(
            /** @type {(layer: number, ...filters: string[]) => Measure} */
            (layer, process, thread, span, width, state, idle) => {
                const filter = { layer, process, thread, width, state, hidesIdle: idle === "off" };
                return new Measure(profile, { ...filter, span: parseSpan(span) });
            },
        );
        this.treeFor = remembering(
            /** @type {(measure: Measure, inverted: boolean, byCost: boolean) => Tree} */
            (measure, inverted, byCost) =>
                new (inverted ? InvertedTree : CallTree)(measure, byCost),
        );
        this.boxFor = remembering(boxAtPath);
        this.matchesFor = remembering(findMatches);
        this.rowsFor = remembering(functionRows);

        window.addEventListener("popstate", () => {
            this.preview(stateFromHash(profile.header, location.hash));
        });
    }

    get layer() {
        const { layers, firstLayer } = this.profile.header;
        const named = layers.findIndex(({ event }) => event === this.state.event);
        return named < 0 ? firstLayer : named;
    }

    get measure() {
        const { process, thread, span, width, state, idle } = this.state;
        return this.measureFor(this.layer, process, thread, span, width, state, idle);
    }

    get tree() {
        const { view, order } = this.state;
        return this.treeFor(this.measure, view === "inverted", order === "cost");
    }

    get zoomed() {
        return this.boxFor(this.tree, this.state.zoom);
    }

    get matches() {
        return this.matchesFor(this.profile, this.state.search);
    }

    get rows() {
        return this.rowsFor(this.measure);
    }

    /** The chosen function, or 0. */
    get chosen() {
        return this.profile.functionOfKey.get(this.state.chosen) ?? 0;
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
        this.preview(change);
        this.keep("replaceState");
    }

    /**
     * Makes a change that the browser's Back undoes.
     * @param {Partial<State>} change
     */
    step(change) {
        this.preview(change);
        this.keep("pushState");
    }

    /** @param {"pushState" | "replaceState"} how */
    keep(how) {
        const hash = hashFromState(this.profile.header, this.state);
        if (hash === (location.hash || "#")) return;
        try {
            history[how](null, "", hash);
        } catch {
            // A sandboxed frame has no address, and browsers limit how often one may change.
        }
    }
}
