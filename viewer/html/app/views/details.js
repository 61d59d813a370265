// Below the table: the chosen function's lines, callers and callees.

import { surroundingsOf } from "../model/functions.js";
import { baseName, Kind } from "../model/names.js";
import { remembering } from "../model/session.js";
import { shareOf } from "../model/statistics.js";
import { showView } from "./actions.js";
import { button, byId, element, factList, refill } from "./dom.js";
import { costFacts, countText, joinedText, percentText } from "./format.js";
import { openMenu, pointBelow } from "./menu.js";
import { costCell, functionRow, listenToRows, reachable } from "./rows.js";

/** @import { Breakdown } from "../model/functions.js" */
/** @import { Measure } from "../model/measure.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Colors } from "./colors.js" */

const FIRST_DETAIL_ROWS = 6;
const MORE_DETAIL_ROWS = 500;

/**
 * @template Entry
 * @param {string} title
 * @param {Entry[]} entries
 * @param {(entry: Entry) => HTMLTableRowElement} rowOf
 */
function breakdownSection(title, entries, rowOf) {
    if (!entries.length) return [];
    const table = element("table", "");
    /** @param {number} count */
    const addRows = (count) => {
        const rows = entries.slice(table.rows.length, table.rows.length + count).map(rowOf);
        table.append(...reachable(rows));
        more.textContent = `and ${countText(entries.length - table.rows.length)} more`;
        more.hidden = entries.length === table.rows.length;
        return rows[0];
    };
    const more = button("", () => addRows(MORE_DETAIL_ROWS).focus({ preventScroll: true }));
    addRows(FIRST_DETAIL_ROWS);
    const section = element("section", "", element("h3", "", title), table, more);
    section.ariaLabel = title;
    return [section];
}

/**
 * @param {Measure} measure
 * @param {number} fn
 * @param {Breakdown} lines
 */
function describeLines(measure, fn, lines) {
    const { profile, shape, comparison, whole } = measure;
    const { functions } = shape;
    if (lines.length === 1 && !lines[0].id) {
        const isCode = functions.kind[fn] <= Kind.library && functions.library[fn] !== fn;
        if (
            !isCode ||
            !functions.module[fn] ||
            shape.nodePlace.some((place, node) => place && shape.nodeFunction[node] === fn)
        )
            return [];
        const advice = new Map(profile.header.advice).get(functions.moduleOf(fn));
        const hint = advice ?? "build it with -g, or give its debug file with --debug-dir";
        return [
            element("h3", "", "Its own lines"),
            element("p", "quiet", `None are known: ${hint}`),
        ];
    }
    /** @type {(cell: HTMLElement, place: number) => HTMLTableRowElement} */
    const lineRow = (cell, place) => {
        const text = baseName(profile.placeText(place)) || "(no known line, or hidden callees)";
        const name = element("td", "", text);
        name.title = profile.placeText(place);
        return element("tr", "", cell, name);
    };
    if (!comparison)
        return breakdownSection("Its own lines", lines, ({ id, cost }) =>
            lineRow(costCell(measure, cost), id),
        );
    // An edit moves lines, so like numbers in two builds need not be the same line.
    return ["before", "after"].flatMap((when, side) =>
        breakdownSection(
            `Its own lines ${when}`,
            lines
                .filter(({ cost }) => cost[side].samples)
                .sort((a, b) => b.cost[side].weight - a.cost[side].weight),
            ({ id, cost }) =>
                lineRow(element("td", "cost", percentText(shareOf(cost[side], whole[side]))), id),
        ),
    );
}

/**
 * @param {Session} session
 * @param {number} fn
 */
function buttonsOf(session, fn) {
    const chosen = session.functions.keys[fn];
    const menu = button("Reshape or copy…", () => openMenu(session, { fn }, pointBelow(menu)));
    const buttons = [
        menu,
        button("Callers and callees", () => showView(session, "callers", { chosen })),
    ];
    if (session.listings.has(session.shape, fn))
        buttons.push(button("Source", () => showView(session, "source", { chosen })));
    return element("p", "buttons", ...buttons);
}

/**
 * @param {Session} session
 * @param {Measure} measure
 * @param {Colors} colors
 * @param {number} fn
 */
function describeFunction(session, measure, colors, fn) {
    const { functions } = measure.shape;
    const { self, total, callers, callees, lines } = surroundingsOf(measure, fn);
    /** @param {Breakdown[0]} entry */
    const neighbourRow = ({ id, cost }) => functionRow(measure, colors, id, [cost]);
    /** @param {number} member */
    const memberRow = (member) =>
        element("tr", "", element("td", "name", functions.fullNames[member]));
    const [totalFact, selfFact, ...amounts] = costFacts(measure, total, self);
    return [
        element("h2", "", functions.names[fn]),
        factList([totalFact, selfFact, ["Joins", joinedText(functions, fn)]]),
        ...describeLines(measure, fn, lines),
        buttonsOf(session, fn),
        ...breakdownSection("Callers", callers, neighbourRow),
        ...breakdownSection("Callees", callees, neighbourRow),
        ...breakdownSection("It joins", functions.members.get(fn) ?? [], memberRow),
        factList([...amounts, ["Module", functions.moduleOf(fn)]]),
    ];
}

/**
 * Until the reader chooses a function, it describes the hottest.
 * @param {Session} session
 * @param {() => Colors} currentColors
 * @param {(fn: number) => void} choose
 * @returns {(fn: number) => void} which renders it
 */
export function createDetails(session, currentColors, choose) {
    const holder = byId("details");
    listenToRows(session, holder, choose);
    const fill = remembering(
        /** @type {(measure: Measure, colors: Colors, fn: number) => void} */
        (measure, colors, fn) => {
            refill(holder, fn ? describeFunction(session, measure, colors, fn) : [], holder);
            holder.scrollTop = 0;
        },
    );
    return (fn) => fill(session.measure, currentColors(), fn);
}
