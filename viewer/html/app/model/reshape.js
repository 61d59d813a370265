// The steps by which a reader reshapes the tree. formats/profile/reshape.h has the rules for
// hiding and for recursion, and `report --root` that for a focus.

import { Kind } from "./names.js";
import { Rebuilder } from "./rebuild.js";
import { outermostNodes } from "./shape.js";

/** @import { Functions } from "./names.js" */
/** @import { Shape } from "./shape.js" */

/**
 * @param {Shape} shape
 * @param {Uint32Array} shownAs for each function, the one that takes its place
 * @returns {Shape}
 */
function withOtherFunctions(shape, shownAs) {
    const old = shape.nodeFunction;
    const nodeFunction = shape.functions.newColumn(old.length);
    for (let node = 1; node < old.length; node++) nodeFunction[node] = shownAs[old[node]];
    return { ...shape, nodeFunction, isTidy: false };
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant for each function
 */
function focusOn(shape, isMeant) {
    return new Rebuilder(shape).finish(outermostNodes(shape, isMeant));
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function hideFrames(shape, isMeant) {
    const { functions, nodeFunction } = shape;
    const isHidden = isMeant.map((meant, fn) => Number(meant && functions.canBeHidden(fn)));
    const rebuilder = new Rebuilder(shape);
    for (let node = 1; node < nodeFunction.length; node++)
        if (isHidden[nodeFunction[node]]) rebuilder.absorb(node, rebuilder.callerOf(node));
    return rebuilder.finish();
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function dropSamples(shape, isMeant) {
    const rebuilder = new Rebuilder(shape);
    for (const node of outermostNodes(shape, isMeant)) rebuilder.drop(node);
    return rebuilder.finish();
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function collapseRecursion(shape, isMeant) {
    const { functions, nodeFunction, end } = shape;
    const isCode = isMeant.map((meant, fn) => Number(meant && functions.kind[fn] !== Kind.marker));
    const rebuilder = new Rebuilder(shape);
    const openUntil = new Uint32Array(isCode.length);
    for (let node = 1; node < nodeFunction.length; node++) {
        const fn = nodeFunction[node];
        if (!isCode[fn]) continue;
        if (node >= openUntil[fn]) {
            openUntil[fn] = end[node];
            continue;
        }
        let earlier = rebuilder.callerOf(node);
        while (earlier && nodeFunction[earlier] !== fn) earlier = rebuilder.callerOf(earlier);
        if (earlier) rebuilder.absorb(node, earlier);
    }
    return rebuilder.finish();
}

/**
 * Each run of the library's frames becomes one.
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function collapseLibrary(shape, isMeant) {
    const shownAs = Uint32Array.from(shape.functions.library, (all, fn) =>
        isMeant[all] ? all : fn,
    );
    const renamed = withOtherFunctions(shape, shownAs);
    const { nodeFunction, parent } = renamed;
    const rebuilder = new Rebuilder(renamed);
    for (let node = 1; node < parent.length; node++) {
        const fn = nodeFunction[node];
        if (isMeant[fn] && nodeFunction[parent[node]] === fn)
            rebuilder.absorb(node, rebuilder.callerOf(node));
    }
    const collapsed = rebuilder.finish();
    for (let node = 1; shape.hasLines && node < collapsed.parent.length; node++)
        if (isMeant[collapsed.nodeFunction[node]])
            collapsed.nodeInlined[node] = collapsed.nodePlace[node] = 0;
    return collapsed;
}

/** @type {Map<string, (shape: Shape, isMeant: Uint8Array) => Shape>} */
const RESHAPINGS = new Map([
    ["focus", focusOn],
    ["hide", hideFrames],
    ["drop", dropSamples],
    ["recursion", collapseRecursion],
    ["library", collapseLibrary],
]);

/**
 * The steps in an address, such as "hide:memcpy;recursion:". A key that is empty means every function.
 * @param {string} text
 */
export function parseSteps(text) {
    return text
        .split(";")
        .map((step) => ({
            step,
            verb: step.split(":", 1)[0],
            key: step.slice(step.indexOf(":") + 1),
        }))
        .filter(
            ({ step, verb, key }) =>
                step !== verb && RESHAPINGS.has(verb) && (key || verb === "recursion"),
        );
}

/**
 * @param {Shape} shape
 * @param {{verb: string, key: string}} step
 */
export function reshape(shape, { verb, key }) {
    const isMeant = new Uint8Array(shape.functions.names.length).fill(Number(!key));
    for (const fn of shape.functions.find(key)) isMeant[fn] = 1;
    return RESHAPINGS.get(verb)?.(shape, isMeant) ?? shape;
}

/**
 * The recorded tree under one form of names. Overloads that share a short name become one frame.
 * @param {Shape} recorded
 * @param {Functions} functions
 * @returns {Shape}
 */
export function namedShape(recorded, functions) {
    const shape = { ...recorded, functions, isTidy: functions === recorded.functions };
    return functions.members.size ? withOtherFunctions(shape, functions.shownAs) : shape;
}
