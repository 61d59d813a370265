// The sortable table of functions.

import { remembering } from "../model/session.js";
import { byId } from "./dom.js";
import { countText } from "./format.js";
import { functionRow, listenToRows, reachable } from "./rows.js";

/** @import { FunctionRow } from "../model/functions.js" */
/** @import { Measure } from "../model/measure.js" */
/** @import { Matches } from "../model/search.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Colors } from "./colors.js" */

const FIRST_ROWS = 100;
const MORE_ROWS_FACTOR = 5;

/**
 * Costs go down and names go up, unless the key begins with a minus.
 * @param {Measure} measure
 * @param {FunctionRow[]} rows
 * @param {Matches | null} matches
 * @param {string} sort
 */
function sortedRows(measure, rows, matches, sort) {
    const { names } = measure.profile;
    const ranked = rows
        .filter(({ fn }) => !matches || matches.functions[fn])
        .map((row) => ({ row, self: measure.rankOf(row.self), total: measure.rankOf(row.total) }));
    if (sort.endsWith("name")) ranked.sort((a, b) => (names[a.row.fn] < names[b.row.fn] ? -1 : 1));
    else if (sort.endsWith("self")) ranked.sort((a, b) => b.self - a.self || b.total - a.total);
    else ranked.sort((a, b) => b.total - a.total || b.self - a.self);
    if (sort.startsWith("-")) ranked.reverse();
    return ranked.map(({ row }) => row);
}

export class FunctionTable {
    /**
     * @param {Session} session
     * @param {() => Colors} colors
     */
    constructor(session, colors) {
        this.session = session;
        this.colors = colors;
        this.limit = FIRST_ROWS;
        this.sortedFor = remembering(sortedRows);
        this.fillIfChanged = remembering(this.fill.bind(this));
        this.headings = [...byId("functions").querySelectorAll("th")].map((cell) => {
            return { cell, key: cell.querySelector("button")?.value ?? "" };
        });
        for (const { cell, key } of this.headings)
            cell.addEventListener("click", () => {
                session.adjust({ sort: session.state.sort === key ? `-${key}` : key });
            });
        byId("more").addEventListener("click", () => {
            this.limit *= MORE_ROWS_FACTOR;
            this.render();
        });
        listenToRows(session, byId("rows"));
    }

    /** In the table's order, and only those that the search matches. */
    get rows() {
        const { measure, rows, matches, state } = this.session;
        return this.sortedFor(measure, rows, matches, state.sort);
    }

    /**
     * @param {FunctionRow[]} rows
     * @param {number} limit
     * @param {Colors} colors
     */
    fill(rows, limit, colors) {
        const { measure } = this.session;
        const body = document.createDocumentFragment();
        const shown = rows.slice(0, limit);
        for (const row of reachable(
            shown.map(({ fn, self, total }) => functionRow(measure, colors, fn, [self, total])),
        ))
            body.append(row);
        byId("rows").replaceChildren(body);
        byId("more").hidden = rows.length <= limit;
        byId("more").textContent = `Show more of ${countText(rows.length)}`;
    }

    render() {
        const { state, chosen } = this.session;
        this.fillIfChanged(this.rows, this.limit, this.colors());
        for (const { cell, key } of this.headings) {
            const ascending = (key === "name") !== state.sort.startsWith("-");
            cell.ariaSort = state.sort.endsWith(key)
                ? ascending
                    ? "ascending"
                    : "descending"
                : null;
        }
        byId("rows").querySelector("[aria-current]")?.removeAttribute("aria-current");
        byId("rows")
            .querySelector(`[data-function="${chosen}"]`)
            ?.setAttribute("aria-current", "true");
    }
}
