// What a search box's text means. formats/profile/pattern.h has the rule.

import { Automaton, Refusal } from "./automaton.js";
import { parseExpression } from "./expression.js";

/**
 * @typedef {object} Found
 * @property {Uint8Array} names 1 for each that matches
 * @property {string} reading how the text was taken, or why it was not, for the reader
 * @property {boolean} isRefused
 */

const MAX_EXPRESSION_LENGTH = 1000;
const MARKER_NAMES = /^\[(truncated|unknown|hidden|skid|running|runnable|sleeping|disk)]$/;

/**
 * @param {string} text
 * @param {string[]} names
 * @param {boolean} ignoresCase
 */
function findNamesOnce(text, names, ignoresCase) {
    /** @param {string} name */
    const folded = (name) => (ignoresCase ? name.toLowerCase() : name);
    const sought = folded(text);
    const isName = MARKER_NAMES.test(sought) || names.some((name) => folded(name) === sought);
    if (!isName && text.length > MAX_EXPRESSION_LENGTH) throw new Refusal("this is too long");
    const expression = isName ? null : parseExpression(text, ignoresCase);
    const automaton = expression && new Automaton(expression);
    return {
        names: Uint8Array.from(names, (name) =>
            Number(automaton ? automaton.matches(name) : folded(name).includes(sought)),
        ),
        reading: automaton ? "as an expression" : "as text",
        isRefused: false,
    };
}

/**
 * @param {string} text not empty
 * @param {string[]} names all that are shown
 * @param {boolean} ignoresCase
 * @returns {Found}
 */
export function findNames(text, names, ignoresCase) {
    try {
        const found = findNamesOnce(text, names, ignoresCase);
        if (
            !ignoresCase &&
            !found.names.includes(1) &&
            findNames(text, names, true).names.includes(1)
        )
            found.reading += "; some differ only in case";
        return found;
    } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const reading = `Not searched: ${error.message}`;
        return { names: new Uint8Array(names.length), reading, isRefused: true };
    }
}
