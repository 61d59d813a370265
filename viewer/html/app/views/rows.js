// The rows that the table and the details are made of, and their pointer and keys.

import { shareOf } from "../model/statistics.js";
import { element, targetIn } from "./dom.js";
import { amountText, baseName, differenceText, percentText, ratioText } from "./format.js";

/** @import { Measure } from "../model/measure.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Cost } from "../model/statistics.js" */
/** @import { Colors } from "./colors.js" */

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
    const share = percentText(shareOf(cost[0], measure.whole[0]));
    const amount = element("span", "quiet", amountText(measure, cost[0].weight));
    const cell = element("td", "cost", amount, element("span", "", share));
    cell.style.setProperty("--share", share.replace("<", ""));
    return cell;
}

/**
 * @param {Measure} measure
 * @param {Colors} colors
 * @param {number} fn
 * @param {Cost[]} costs
 */
export function functionRow(measure, colors, fn, costs) {
    const { profile } = measure;
    const name = element("td", "", profile.names[fn]);
    if (!measure.comparison) name.prepend(colors.swatch(profile.functionKind[fn]));
    const module = baseName(profile.moduleOf(fn));
    if (module && !profile.functionUnnamed[fn]) name.append(element("span", "module", module));
    name.title = profile.names[fn];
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
 */
export function listenToRows(session, holder) {
    /** @param {HTMLElement | null} row */
    const choose = (row) => {
        if (row)
            session.step({ chosen: session.profile.keys[Number(row.dataset.function)], crash: "" });
    };
    holder.addEventListener("click", (event) => choose(targetIn(event, "tr[data-function]")));
    holder.addEventListener("keydown", (event) => {
        const row = targetIn(event, "tr[data-function]");
        if (!row) return;
        if (event.key === "Enter" || event.key === " ") {
            choose(row);
        } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
            const next =
                event.key === "ArrowDown" ? row.nextElementSibling : row.previousElementSibling;
            if (next instanceof HTMLElement) next.focus();
        } else {
            return;
        }
        event.preventDefault();
    });
}
