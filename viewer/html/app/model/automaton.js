// Matches an expression in one pass over a name, by following all its ways at once. Each set of
// ways is worked out only when it is first reached, and all that work has a limit.

import { asBytes } from "./expression.js";

/** @import { Expression } from "./expression.js" */

/**
 * @typedef {object} Way a place in the expression; the last has no `next`
 * @property {number[]} next
 * @property {Uint8Array} [bytes] of which it takes one
 * @property {string} [anchor] which must hold
 */

/**
 * @typedef {object} Ways
 * @property {number[]} ways
 * @property {number} before the Side of the byte that led here
 * @property {(Ways | true)[]} after by the next byte, or END_OF_NAME; true is a match
 */

const MAX_WAYS = 20000;
const MAX_WORK = 5e6;
/** What a new set costs, besides its ways. */
const WORK_PER_SET = 100;
const END_OF_NAME = 256;
const Side = { edge: 0, word: 1, other: 2 };

/** The reader is told its message. */
export class Refusal extends Error {}

/**
 * @param {string} anchor
 * @param {number} before
 * @param {number} after
 */
function anchorHolds(anchor, before, after) {
    if (anchor === "^" || anchor === "`") return before === Side.edge;
    if (anchor === "$" || anchor === "'") return after === Side.edge;
    const [wasWord, isWord] = [before === Side.word, after === Side.word];
    if (anchor === "B") return wasWord === isWord;
    return wasWord !== isWord && anchor !== (isWord ? ">" : "<");
}

export class Automaton {
    /** @param {Expression} expression */
    constructor(expression) {
        /** @type {Way[]} */
        this.ways = [{ next: [] }];
        this.work = 0;
        this.first = this.compile(expression, 0);
        /** @type {Map<string, Ways>} */
        this.sets = new Map();
        this.start = this.setOf([], Side.edge);
    }

    /** @param {number} work */
    spend(work) {
        if ((this.work += work) > MAX_WORK || this.ways.length > MAX_WAYS)
            throw new Refusal("this expression would take too long");
    }

    /** @param {Way} way */
    add(way) {
        return this.ways.push(way) - 1;
    }

    /**
     * @param {Expression} expression
     * @param {number} next the way that follows it
     * @returns {number} the way that begins it
     */
    compile(expression, next) {
        this.spend(1);
        if ("reference" in expression) throw new Refusal("only the commands take \\1 to \\9");
        if ("choice" in expression)
            return this.add({ next: expression.choice.map((one) => this.compile(one, next)) });
        if ("sequence" in expression)
            return expression.sequence.reduceRight((rest, one) => this.compile(one, rest), next);
        if (!("repeated" in expression)) return this.add({ ...expression, next: [next] });

        const { repeated, least, most } = expression;
        let rest = next;
        if (most === Infinity) {
            rest = this.add({ next: [next] });
            this.ways[rest].next.push(this.compile(repeated, rest));
        }
        for (let count = least; count < most && most < Infinity; count++)
            rest = this.add({ next: [this.compile(repeated, rest), next] });
        for (let count = 0; count < least; count++) rest = this.compile(repeated, rest);
        return rest;
    }

    /**
     * @param {number[]} ways
     * @param {number} before
     */
    setOf(ways, before) {
        const key = `${before} ${ways.sort((a, b) => a - b)}`;
        let set = this.sets.get(key);
        if (!set) {
            this.spend(WORK_PER_SET);
            this.sets.set(key, (set = { ways, before, after: [] }));
        }
        return set;
    }

    /**
     * @param {Ways} from
     * @param {number} byte
     */
    follow(from, byte) {
        const isWord = /\w/.test(String.fromCharCode(byte));
        const side = byte === END_OF_NAME ? Side.edge : isWord ? Side.word : Side.other;
        const open = new Set([this.first, ...from.ways]);
        /** @type {Set<number>} */
        const reached = new Set();
        for (const number of open) {
            const { next, bytes, anchor } = this.ways[number];
            this.spend(next.length + 1);
            if (!next.length) return true;
            if (bytes?.[byte]) reached.add(next[0]);
            if (!bytes && (!anchor || anchorHolds(anchor, from.before, side)))
                for (const way of next) open.add(way);
        }
        return this.setOf([...reached], side);
    }

    /** @param {string} name */
    matches(name) {
        const bytes = asBytes(name);
        let set = this.start;
        for (let i = 0; i <= bytes.length; i++) {
            const byte = i < bytes.length ? bytes.charCodeAt(i) : END_OF_NAME;
            const next = (set.after[byte] ??= this.follow(set, byte));
            if (next === true) return true;
            set = next;
        }
        return false;
    }
}
