// Parses a POSIX extended expression as glibc does, with the additions of formats/profile/pattern.c.
// The browser's own expressions are of another dialect, and some of them take for ever.

/**
 * @typedef {{bytes: Uint8Array} | {anchor: string} | {sequence: Expression[]} |
 *     {choice: Expression[]} | {repeated: Expression, least: number, most: number} |
 *     {reference: number}} Expression `bytes` has 1 for each that it takes
 */

const MAX_REPEATS = 32767;

/** @type {Map<string, RegExp>} */
const BYTE_CLASSES = new Map(
    Object.entries({
        alpha: /[A-Za-z]/,
        digit: /\d/,
        alnum: /[A-Za-z\d]/,
        upper: /[A-Z]/,
        lower: /[a-z]/,
        space: /[ \t-\r]/,
        blank: /[ \t]/,
        punct: /[!-/:-@[-`{-~]/,
        print: /[ -~]/,
        graph: /[!-~]/,
        cntrl: /[^ -~\x80-\xff]/,
        xdigit: /[\dA-Fa-f]/,
    }),
);

/** @type {Record<string, string | undefined>} */
const ESCAPED_CLASSES = { d: "[:digit:]", s: "[:space:]", w: "[:alnum:]_" };

/**
 * The text in UTF-8, with a character for each byte.
 * @param {string} text
 */
export function asBytes(text) {
    if (/^[ -~]*$/.test(text)) return text;
    return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

class ExpressionParser {
    /**
     * @param {string} text
     * @param {boolean} ignoresCase
     */
    constructor(text, ignoresCase) {
        this.rest = asBytes(text);
        this.ignoresCase = ignoresCase;
        this.groupsOpened = 0;
        /** @type {Set<number>} */
        this.groupsClosed = new Set();
    }

    /** @param {RegExp} start anchored, and free of backtracking */
    take(start) {
        const found = start.exec(this.rest);
        if (found) this.rest = this.rest.slice(found[0].length);
        return found;
    }

    /** @returns {never} */
    fail() {
        throw new SyntaxError(this.rest);
    }

    /**
     * @param {boolean} isInGroup
     * @returns {Expression}
     */
    choice(isInGroup) {
        const choice = [];
        do {
            const sequence = [];
            while (this.rest && this.rest[0] !== "|" && !(isInGroup && this.rest[0] === ")"))
                sequence.push(this.piece());
            choice.push({ sequence });
        } while (this.take(/^\|/));
        return { choice };
    }

    /** @returns {Expression} */
    piece() {
        const anchor = this.take(/^(?:[$^]|\\[bB<>`'])/);
        if (anchor) return { anchor: anchor[0].slice(-1) };
        let piece = this.atom();
        for (let sign; (sign = this.take(/^[*+?{]/)?.[0]);) {
            const [least, most] =
                sign === "{"
                    ? this.interval()
                    : [Number(sign === "+"), sign === "?" ? 1 : Infinity];
            piece = { repeated: piece, least, most };
        }
        return piece;
    }

    interval() {
        const [, from, comma, to] = this.take(/^(?!})(\d*)(?:(,)(\d*))?}/) ?? this.fail();
        const least = Number(from);
        const most = !comma ? least : to ? Number(to) : Infinity;
        if (least > most || Math.max(least, Number(to ?? 0)) > MAX_REPEATS) this.fail();
        return [least, most];
    }

    /** @returns {Expression} */
    atom() {
        if (this.take(/^\(/)) {
            const number = ++this.groupsOpened;
            const group = this.choice(true);
            this.groupsClosed.add(number);
            return this.take(/^\)/) ? group : this.fail();
        }
        if (this.take(/^\./)) return { bytes: new Uint8Array(256).fill(1) };
        const escaped = this.take(/^\\([dswDSW])/)?.[1];
        if (escaped) {
            const not = escaped < "a" ? "^" : "";
            this.rest = `[${not}${ESCAPED_CLASSES[escaped.toLowerCase()]}]${this.rest}`;
        }
        if (this.take(/^\[/)) return this.list();
        const reference = Number(this.take(/^\\([1-9])/)?.[1]);
        if (reference) return this.groupsClosed.has(reference) ? { reference } : this.fail();
        const [character] = this.take(/^(?:\\[^]|[^*+?{\\])/) ?? this.fail();
        const bytes = new Uint8Array(256);
        bytes[character.charCodeAt(character.length - 1)] = 1;
        return this.withCase(bytes, false);
    }

    /**
     * One member of a list: a byte that may bound a range, or a test for several.
     * @returns {number | ((character: string) => boolean)}
     */
    member() {
        const escaped = this.take(/^\\([dsw])/)?.[1];
        if (escaped) this.rest = ESCAPED_CLASSES[escaped] + this.rest;
        if (!/^\[[:.=]/.test(this.rest)) return (this.take(/^[^]/) ?? this.fail())[0].charCodeAt(0);
        const [, sign, name] = this.take(/^\[([:.=])([^]*?)\1]/) ?? this.fail();
        if (sign === ":") {
            const members = BYTE_CLASSES.get(name) ?? this.fail();
            return (character) => members.test(character);
        }
        if (name.length !== 1) this.fail();
        return sign === "." ? name.charCodeAt(0) : (character) => character === name;
    }

    list() {
        const bytes = new Uint8Array(256);
        const isNegated = this.take(/^\^/) !== null;
        for (let isFirst = true; isFirst || !this.take(/^]/); isFirst = false) {
            if (!isFirst && /^-[^\]]/.test(this.rest)) this.fail();
            const from = this.member();
            if (typeof from !== "number") {
                for (let byte = 0; byte < 256; byte++)
                    bytes[byte] |= Number(from(String.fromCharCode(byte)));
                continue;
            }
            const to = this.take(/^-(?!])/) ? this.member() : from;
            if (typeof to !== "number" || to < from) this.fail();
            bytes.fill(1, from, to + 1);
        }
        return this.withCase(bytes, isNegated);
    }

    /**
     * @param {Uint8Array} bytes
     * @param {boolean} isNegated
     */
    withCase(bytes, isNegated) {
        const [capitalA, smallA, letters] = [65, 97, 26];
        for (let i = 0; this.ignoresCase && i < letters; i++)
            bytes[capitalA + i] = bytes[smallA + i] |= bytes[capitalA + i];
        return { bytes: isNegated ? bytes.map((taken) => 1 - taken) : bytes };
    }
}

/**
 * @param {string} text
 * @param {boolean} ignoresCase
 * @returns {Expression | null} null if it is not valid
 */
export function parseExpression(text, ignoresCase) {
    try {
        return new ExpressionParser(text, ignoresCase).choice(false);
    } catch (error) {
        if (error instanceof SyntaxError) return null;
        throw error;
    }
}
