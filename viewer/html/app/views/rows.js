// The rows that the table and the details are made of, and their pointer and keys.

import { baseName } from "../model/names.js";
import { shareOf } from "../model/statistics.js";
import { element, targetIn } from "./dom.js";
import {
    amountText,
    differenceText,
    joinedText,
    percentText,
    plural,
    ratioText,
} from "./format.js";
import { openMenu, pointBelow } from "./menu.js";

/** @import { Measure } from "../model/measure.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Cost } from "../model/statistics.js" */
/** @import { Colors } from "./colors.js" */

/** A name wraps, and of a longer one only the two ends are shown. */
const MAX_NAME_LENGTH = 240;

/**
 * @param {string} amount
 * @param {number} share
 */
export function shareCell(amount, share) {
    const text = percentText(share);
    const cell = element("td", "cost", element("span", "quiet", amount), element("span", "", text));
    cell.style.setProperty("--share", text.replace("<", ""));
    return cell;
}

/**
 * @param {Measure} measure
 * @param {Cost} cost
 */
export function costCell(measure, cost) {
    if (measure.comparison) {
        const change = measure.changeOf(cost);
        if (change.before === change.after) return element("td", "cost");
        const direction = change.after > change.before ? "grew" : "shrank";
        return element(
            "td",
            `cost ${change.beyondNoise ? direction : "quiet"}`,
            element("span", "", differenceText(measure, change)),
            element("span", "quiet", ratioText(change)),
        );
    }
    if (!cost[0].samples) return element("td", "cost");
    const cell = shareCell(amountText(measure, cost[0].weight), shareOf(cost[0], measure.whole[0]));
    cell.title = plural(cost[0].samples, "sample");
    return cell;
}

/**
 * @param {Measure} measure
 * @param {Colors} colors
 * @param {number} fn
 * @param {Cost[]} costs
 */
export function functionRow(measure, colors, fn, costs) {
    const { functions } = measure.shape;
    const text = functions.names[fn];
    const half = MAX_NAME_LENGTH / 2;
    const name = element(
        "td",
        "name",
        text.length > MAX_NAME_LENGTH ? `${text.slice(0, half)}…${text.slice(-half)}` : text,
    );
    name.title = text;
    if (!measure.comparison) name.prepend(colors.swatch(functions.kind[fn]));
    if (functions.members.has(fn)) {
        const badge = element("span", "joined", `×${functions.membersOf(fn).length}`);
        badge.title = `Joins ${joinedText(functions, fn)}`;
        name.append(badge);
    }
    const module = baseName(functions.moduleOf(fn));
    if (module && !functions.unnamed[fn]) name.append(element("span", "module", module));
    const opener = element("button", "opener");
    opener.title = opener.ariaLabel = "Menu (m)";
    opener.tabIndex = -1;
    name.append(opener);
    const row = element("tr", "", ...costs.map((cost) => costCell(measure, cost)), name);
    row.dataset.function = String(fn);
    row.tabIndex = -1;
    return row;
}

/**
 * @param {HTMLTableRowElement[]} rows
 * @returns the same, of which Tab now reaches the first
 */
export function reachable(rows) {
    if (rows.length) rows[0].tabIndex = 0;
    return rows;
}

/**
 * A click or Enter chooses a row's function, and the arrows move between rows.
 * @param {Session} session
 * @param {HTMLElement} holder
 * @param {(fn: number) => void} choose
 */
export function listenToRows(session, holder, choose) {
    holder.addEventListener("click", (event) => {
        const fn = Number(targetIn(event, "tr[data-function]")?.dataset.function);
        const opener = targetIn(event, ".opener");
        if (opener) openMenu(session, { fn }, pointBelow(opener));
        else if (fn) choose(fn);
    });
    holder.addEventListener("contextmenu", (event) => {
        const fn = Number(targetIn(event, "tr[data-function]")?.dataset.function);
        if (!fn) return;
        event.preventDefault();
        openMenu(session, { fn }, event);
    });
    holder.addEventListener("keydown", (event) => {
        const row = targetIn(event, "tr[data-function]");
        if (!row) return;
        if (event.key === "Enter" || event.key === " ") {
            choose(Number(row.dataset.function));
        } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
            const rows = /** @type {HTMLElement[]} */ ([
                ...holder.querySelectorAll("tr[data-function]"),
            ]);
            rows[rows.indexOf(row) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
        } else {
            return;
        }
        event.preventDefault();
    });
}
