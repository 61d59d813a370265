// The steps by which a reader reshapes the tree. formats/profile/reshape.h has the rules for
// hiding and for recursion, and `report --root` that for a focus.

import { Kind } from "./names.js";
import { carryOut, outermostNodes, withoutLeavesUnder } from "./shape.js";

/** @import { Functions } from "./names.js" */
/** @import { Plan, Shape } from "./shape.js" */

/**
 * A plan by which every node stays where it is.
 * @param {Shape} shape
 * @returns {Plan}
 */
function planOfNoChange({ parent, nodeFunction }) {
    const holder = new Int32Array(parent.length);
    for (let node = 0; node < holder.length; node++) holder[node] = node;
    return { holder, under: new Int32Array(parent), nodeFunction, keepsLines: false };
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant for each function
 */
function focusOn(shape, isMeant) {
    const holder = new Int32Array(shape.parent.length).fill(-1);
    const under = new Int32Array(holder.length);
    for (const first of outermostNodes(shape, (fn) => isMeant[fn])) {
        for (let node = first; node < shape.end[first]; node++) {
            holder[node] = node;
            under[node] = node === first ? 0 : shape.parent[node];
        }
    }
    return carryOut(shape, { holder, under, nodeFunction: shape.nodeFunction, keepsLines: false });
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function hideFrames(shape, isMeant) {
    const { functions, parent, nodeFunction, firstLeaf } = shape;
    const isHidden = isMeant.map((meant, fn) => Number(meant && functions.canBeHidden(fn)));
    const plan = planOfNoChange(shape);
    const { holder, under } = plan;
    for (let node = 1; node < parent.length; node++) {
        if (isHidden[nodeFunction[parent[node]]]) under[node] = under[parent[node]];
        if (!isHidden[nodeFunction[node]]) continue;
        if (
            firstLeaf[node] === firstLeaf[node + 1] ||
            functions.canBeHidden(nodeFunction[under[node]])
        ) {
            holder[node] = under[node];
        } else {
            if (plan.nodeFunction === nodeFunction) plan.nodeFunction = nodeFunction.slice();
            plan.nodeFunction[node] = functions.hidden;
        }
    }
    return carryOut(shape, plan);
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function collapseRecursion(shape, isMeant) {
    const { functions, parent, nodeFunction, end } = shape;
    const isCode = isMeant.map((meant, fn) => Number(meant && functions.kind[fn] !== Kind.marker));
    const plan = planOfNoChange(shape);
    const { holder, under } = plan;
    const openUntil = new Uint32Array(isCode.length);
    for (let node = 1; node < parent.length; node++) {
        const fn = nodeFunction[node];
        under[node] = holder[parent[node]];
        if (!isCode[fn]) continue;
        if (node >= openUntil[fn]) {
            openUntil[fn] = end[node];
            continue;
        }
        let earlier = under[node];
        while (earlier && nodeFunction[earlier] !== fn) earlier = under[earlier];
        if (earlier) holder[node] = earlier;
    }
    return carryOut(shape, plan);
}

/**
 * Each run of the library's frames becomes one.
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function collapseLibrary(shape, isMeant) {
    const { functions, parent } = shape;
    const shownAs = Uint32Array.from(functions.library, (all, fn) => (isMeant[all] ? all : fn));
    const nodeFunction = new Uint32Array(parent.length);
    const plan = { ...planOfNoChange(shape), nodeFunction };
    const { holder, under } = plan;
    for (let node = 1; node < parent.length; node++) {
        const fn = (nodeFunction[node] = shownAs[shape.nodeFunction[node]]);
        under[node] = holder[parent[node]];
        if (isMeant[fn] && nodeFunction[parent[node]] === fn) holder[node] = under[node];
    }
    const collapsed = carryOut(shape, plan);
    for (let node = 1; node < collapsed.parent.length; node++)
        if (isMeant[collapsed.nodeFunction[node]])
            collapsed.nodeInlined[node] = collapsed.nodePlace[node] = 0;
    return collapsed;
}

/**
 * @param {Shape} shape
 * @param {Uint8Array} isMeant
 */
function dropSamples(shape, isMeant) {
    return withoutLeavesUnder(
        shape,
        outermostNodes(shape, (fn) => isMeant[fn]),
    );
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
    const shape = { ...recorded, functions };
    if (!functions.members.size) return { ...shape, isSorted: functions === recorded.functions };
    const nodeFunction = recorded.nodeFunction.map((fn) => functions.shownAs[fn]);
    return carryOut(shape, { ...planOfNoChange(shape), nodeFunction, keepsLines: true });
}
