// Below the table: the chosen function's callers, callees and lines, or the stack of a crash.

import { surroundingsOf } from "../model/functions.js";
import { remembering } from "../model/session.js";
import { byId, element, factList } from "./dom.js";
import { baseName, costFacts, countText, threadText } from "./format.js";
import { costCell, functionRow, listenToRows, reachable } from "./rows.js";

/** @import { Breakdown } from "../model/functions.js" */
/** @import { Measure } from "../model/measure.js" */
/** @import { Moment } from "../model/payload.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Colors } from "./colors.js" */
/** @import { FunctionTable } from "./table.js" */

const MAX_DETAIL_ROWS = 30;

/**
 * @param {string} title
 * @param {Breakdown} entries
 * @param {(entry: Breakdown[0]) => HTMLTableRowElement} rowOf
 */
function breakdownSection(title, entries, rowOf) {
    if (!entries.length) return [];
    const rows = reachable(entries.slice(0, MAX_DETAIL_ROWS).map(rowOf));
    const section = element("section", "", element("h3", "", title), element("table", "", ...rows));
    section.ariaLabel = title;
    const rest = entries.length - rows.length;
    if (rest) section.append(element("p", "quiet", `and ${countText(rest)} more`));
    return [section];
}

/**
 * @param {Measure} measure
 * @param {Colors} colors
 * @param {number} fn
 */
function describeFunction(measure, colors, fn) {
    const { profile } = measure;
    const { self, total, callers, callees, lines } = surroundingsOf(measure, fn);
    /** @param {Breakdown[0]} entry */
    const neighbourRow = ({ id, cost }) => functionRow(measure, colors, id, [cost]);
    /** @param {Breakdown[0]} entry */
    const lineRow = ({ id, cost }) => {
        const place = element("td", "", baseName(profile.placeText(id)));
        place.title = profile.placeText(id);
        return element("tr", "", costCell(measure, cost), place);
    };
    return [
        element("h2", "", profile.names[fn]),
        factList([...costFacts(measure, total, self), ["Module", profile.moduleOf(fn)]]),
        ...breakdownSection("Callers", callers, neighbourRow),
        ...breakdownSection("Callees", callees, neighbourRow),
        ...breakdownSection("Its own lines", lines, lineRow),
    ];
}

/** @param {Moment} crash */
function describeCrash({ text, thread, stack = [] }) {
    const frames = stack.map(({ name, file, line }) => {
        const place = file ? `  ${baseName(file)}${line ? `:${line}` : ""}` : "";
        return element("li", "", name, element("span", "quiet", place));
    });
    return [
        element("h2", "", `Crash: ${text}`),
        factList([["Thread", thread ? threadText(thread) : ""]]),
        element("h3", "", "Stack, innermost first"),
        element("ol", "", ...frames),
    ];
}

/**
 * Until the reader chooses a function, it describes the first in the table.
 * @param {Session} session
 * @param {() => Colors} currentColors
 * @param {FunctionTable} table
 * @returns {() => void} which renders it
 */
export function createDetails(session, currentColors, table) {
    const holder = byId("details");
    listenToRows(session, holder);
    const fill = remembering(
        /** @type {(measure: Measure, colors: Colors, fn: number, crash?: Moment) => void} */
        (measure, colors, fn, crash) => {
            const hadFocus = holder.contains(document.activeElement);
            if (crash?.stack) holder.replaceChildren(...describeCrash(crash));
            else holder.replaceChildren(...(fn ? describeFunction(measure, colors, fn) : []));
            holder.scrollTop = 0;
            if (hadFocus) holder.querySelector("tr")?.focus({ preventScroll: true });
        },
    );
    return () => {
        const { measure, chosen, state, profile } = session;
        const crash = profile.header.moments[Number.parseInt(state.crash, 10)];
        fill(measure, currentColors(), chosen || (table.rows[0]?.fn ?? 0), crash);
    };
}
