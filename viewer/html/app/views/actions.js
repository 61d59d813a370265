// What can be done with a function, from its menu or by a key.

import { Kind } from "../model/names.js";
import { parseSteps } from "../model/reshape.js";
import { viewsOf } from "../model/state.js";
import { widestNodeOf } from "../model/trees.js";
import { byId } from "./dom.js";

/** @import { Session } from "../model/session.js" */

/**
 * @typedef {object} Target
 * @property {number} fn 0 for the root
 * @property {number[]} [stack] of a frame: its functions, from the innermost
 */

/** @typedef {{key: string, label: string, run: () => void}} Action */

/**
 * @param {Session} session
 * @param {string} view
 * @param {{chosen?: string}} change
 */
export function showView(session, view, change = {}) {
    if (!viewsOf(session.profile.header).includes(view)) return;
    // A path through one tree means nothing in the other.
    const sameTree = (view === "inverted") === (session.state.view === "inverted");
    session.step({ view, zoom: sameTree ? session.state.zoom : "", ...change });
}

/** @param {Session} session */
export function togglePanel(session) {
    session.adjust({ panel: session.state.panel === "on" ? "off" : "on" });
}

/** @param {Session} session */
export function toggleNames(session) {
    if (session.profile.hasOtherNames)
        session.stepToOtherTree({ names: session.state.names === "full" ? "short" : "full" });
}

/**
 * @param {Session} session
 * @param {number} index of a step that reshaped the tree; -1 for the last
 */
export function undoStep(session, index) {
    const steps = parseSteps(session.state.shape).map(({ step }) => step);
    if (steps.splice(index, 1).length) session.stepToOtherTree({ shape: steps.join(";") });
}

/**
 * @param {string} what
 * @param {string[]} lines
 */
async function copyLines(what, lines) {
    try {
        await navigator.clipboard.writeText(lines.join("\n"));
        byId("status").textContent = `Copied ${what}`;
    } catch {
        prompt("The browser does not let this page copy. Copy it from here:", lines.join(" ← "));
    }
}

/**
 * @param {Session} session
 * @param {number} fn
 */
function heaviestStack({ measure, shape }, fn) {
    const stack = [];
    for (let node = widestNodeOf(measure, fn); node; node = shape.parent[node])
        stack.push(shape.nodeFunction[node]);
    return stack;
}

/**
 * Those that apply to the target.
 * @param {Session} session
 * @param {Target} target
 * @returns {Action[]}
 */
export function actionsFor(session, { fn, stack }) {
    const { functions, shape, listings } = session;
    const { keys, names, fullNames } = functions;
    /** @type {(verb: string, key: string) => () => void} */
    const reshaping = (verb, key) => () => {
        const steps = parseSteps(session.state.shape).map(({ step }) => step);
        if (steps.at(-1) !== `${verb}:${key}`) steps.push(`${verb}:${key}`);
        session.stepToOtherTree({ shape: steps.join(";") });
    };
    /** @param {string} view */
    const showing = (view) => () => showView(session, view, { chosen: keys[fn] });
    const copyName = () =>
        copyLines(
            "the full name",
            functions.membersOf(fn).map((member) => fullNames[member]),
        );
    const copyStack = () =>
        copyLines(
            "the stack",
            (stack ?? heaviestStack(session, fn)).map((frame) => names[frame]),
        );
    const library = functions.library[fn];
    const libraryName =
        functions.kind[fn] === Kind.kernel ? "the kernel" : names[library].slice(1, -1);

    /** @type {[unknown, string, string, () => void][]} */
    const all = [
        [fn, "F", "Focus on it wherever it occurs", reshaping("focus", keys[fn])],
        [
            fn && functions.canBeHidden(fn),
            "h",
            "Hide it: its callers get its cost",
            reshaping("hide", keys[fn]),
        ],
        [fn, "d", "Drop the samples that have it", reshaping("drop", keys[fn])],
        [
            functions.kind[fn] !== Kind.marker,
            "r",
            "Collapse its recursion",
            reshaping("recursion", keys[fn]),
        ],
        [true, "R", "Collapse every recursion", reshaping("recursion", "")],
        [
            library && library !== fn,
            "l",
            `Collapse ${libraryName}`,
            reshaping("library", keys[library]),
        ],
        [fn, "4", "Show its callers and callees", showing("callers")],
        [listings.has(shape, fn), "5", "Show its source", showing("source")],
        [fn, "c", "Copy its full name", copyName],
        [fn, "s", stack ? "Copy its stack" : "Copy its heaviest stack", copyStack],
    ];
    return all.filter(([applies]) => applies).map(([, key, label, run]) => ({ key, label, run }));
}
