// The sortable table of functions.

import { remembering } from "../model/session.js";
import { byId, element } from "./dom.js";
import { countText } from "./format.js";
import { functionRow, listenToRows, reachable } from "./rows.js";

/** @import { FunctionRow } from "../model/functions.js" */
/** @import { Measure } from "../model/measure.js" */
/** @import { Matches } from "../model/search.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Colors } from "./colors.js" */

const FIRST_ROWS = 100;
const MORE_ROWS_FACTOR = 5;
const ROWS_AROUND_CHOSEN = 5;

/**
 * Costs go down and names go up, unless the key begins with a minus.
 * @param {Measure} measure
 * @param {FunctionRow[]} rows
 * @param {Matches | null} matches
 * @param {string} sort
 */
function sortedRows(measure, rows, matches, sort) {
    const { names } = measure.shape.functions;
    const ranked = rows
        .filter(({ fn }) => !matches || matches.functions[fn])
        .map((row) => ({ row, self: measure.rankOf(row.self), total: measure.rankOf(row.total) }));
    const small = sort.endsWith("name") ? names.map((name) => name.toLowerCase()) : null;
    if (small) ranked.sort((a, b) => (small[a.row.fn] < small[b.row.fn] ? -1 : 1));
    else if (sort.endsWith("self")) ranked.sort((a, b) => b.self - a.self || b.total - a.total);
    else ranked.sort((a, b) => b.total - a.total || b.self - a.self);
    if (sort.startsWith("-")) ranked.reverse();
    return ranked.map(({ row }) => row);
}

export class FunctionTable {
    /**
     * @param {Session} session
     * @param {() => Colors} colors
     * @param {(fn: number) => void} choose
     */
    constructor(session, colors, choose) {
        this.session = session;
        this.colors = colors;
        this.limit = FIRST_ROWS;
        this.sortedFor = remembering(sortedRows);
        this.fillIfChanged = remembering(this.fill.bind(this));
        this.showIfChanged = remembering(this.showChosen.bind(this));
        this.headings = [...byId("functions").querySelectorAll("th")].map((cell) => {
            return { cell, key: cell.querySelector("button")?.value ?? "" };
        });
        for (const { cell, key } of this.headings)
            cell.addEventListener("click", () => {
                session.adjust({ sort: session.state.sort === key ? `-${key}` : key });
                byId("functions").scrollTop = 0;
            });
        byId("more").addEventListener("click", () => {
            this.limit *= MORE_ROWS_FACTOR;
            this.render();
        });
        listenToRows(session, byId("rows"), choose);
    }

    /** In the table's order, and only those that the search matches. */
    get rows() {
        const { measure, rows, matches, state } = this.session;
        return this.sortedFor(measure, rows, matches, state.sort);
    }

    /**
     * @param {FunctionRow[]} rows
     * @param {number} limit
     * @param {FunctionRow | undefined} stray the chosen one, if it is not among the first
     * @param {Colors} colors
     */
    fill(rows, limit, stray, colors) {
        const { measure } = this.session;
        /** @param {FunctionRow} row */
        const rowOf = ({ fn, self, total }) => functionRow(measure, colors, fn, [self, total]);
        const made = reachable(rows.slice(0, limit).map(rowOf));
        if (stray) {
            const at = rows.indexOf(stray);
            const first = Math.max(at - ROWS_AROUND_CHOSEN, limit);
            const note =
                at < 0 ? "Not matched by the search:" : `… ${countText(first - limit)} more …`;
            const gap = element("td", "quiet", note);
            gap.colSpan = this.headings.length;
            if (at < 0 || first > limit) made.push(element("tr", "gap", gap));
            made.push(
                ...(at < 0 ? [stray] : rows.slice(first, at + ROWS_AROUND_CHOSEN)).map(rowOf),
            );
        }
        const focused = byId("rows").querySelector(":focus")?.getAttribute("data-function");
        const body = document.createDocumentFragment();
        for (const row of made) body.append(row);
        byId("rows").replaceChildren(body);
        if (focused) (this.rowOf(Number(focused)) ?? made[0])?.focus({ preventScroll: true });
        byId("more").hidden = rows.length <= limit;
        byId("more").textContent = `Show more of ${countText(rows.length)}`;
    }

    /**
     * @param {number} fn
     * @returns {HTMLElement | null}
     */
    rowOf(fn) {
        return byId("rows").querySelector(`[data-function="${fn}"]`);
    }

    /**
     * Scrolls the table alone, and not the page.
     * @param {number} chosen
     */
    showChosen(chosen) {
        const row = this.rowOf(chosen)?.getBoundingClientRect();
        const holder = byId("functions");
        const { top, bottom } = holder.getBoundingClientRect();
        if (row && (row.top < top + this.headings[0].cell.offsetHeight || row.bottom > bottom))
            holder.scrollTop += row.top - (top + bottom) / 2;
    }

    render() {
        const { state, chosen } = this.session;
        /** @param {FunctionRow} row */
        const isChosen = ({ fn }) => fn === chosen;
        const isListed = !chosen || this.rows.slice(0, this.limit).some(isChosen);
        const stray = isListed ? undefined : this.session.rows.find(isChosen);
        this.fillIfChanged(this.rows, this.limit, stray, this.colors());
        for (const { cell, key } of this.headings) {
            const ascending = (key === "name") !== state.sort.startsWith("-");
            cell.ariaSort = state.sort.endsWith(key)
                ? ascending
                    ? "ascending"
                    : "descending"
                : null;
        }
        byId("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
        this.rowOf(chosen)?.setAttribute("aria-current", "true");
        this.showIfChanged(chosen);
    }
}
