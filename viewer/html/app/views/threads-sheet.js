// Every process and thread, the busiest first.

import { rankProcesses } from "../model/threads.js";
import { button, element } from "./dom.js";
import { amountText, countText, percentText, processText, threadText } from "./format.js";
import { shareCell } from "./rows.js";

/** @import { Session } from "../model/session.js" */
/** @import { Ranked } from "../model/threads.js" */

const THREAD_ROWS_AT_ONCE = 500;

/**
 * @param {Session} session
 * @param {Ranked[]} ranked
 */
export function describeThreads(session, ranked) {
    const { measure, profile } = session;
    /** @type {(item: Ranked, isProcess: boolean) => HTMLElement} */
    const rowOf = ({ track, weight, busy, share }, isProcess) => {
        const { thread, processKey, threadKey } = track;
        const choice = button((isProcess ? processText : threadText)(thread), () =>
            session.step({
                process: processKey,
                thread: isProcess ? "" : threadKey,
                view: "flame",
            }),
        );
        const name = element("td", "name", choice);
        if (profile.hasStates)
            name.append(element("span", "module", `${percentText(busy / weight)} not waiting`));
        if (isProcess && thread.command) name.append(element("code", "", thread.command));
        return element(
            "tr",
            isProcess ? "" : "thread",
            shareCell(amountText(measure, weight), share),
            name,
        );
    };
    const makers = rankProcesses(ranked.filter(({ weight }) => weight)).flatMap((process) => {
        const { name, process: processName } = process.track.thread;
        const saysMore = process.threads.length > 1 || (name && name !== processName);
        const threads = saysMore ? process.threads : [];
        return [() => rowOf(process, true), ...threads.map((thread) => () => rowOf(thread, false))];
    });

    const table = element("table", "");
    const addRows = () => {
        table.append(...makers.splice(0, THREAD_ROWS_AT_ONCE).map((make) => make()));
        more.textContent = `and ${countText(makers.length)} more`;
        more.hidden = !makers.length;
    };
    const more = button("", addRows);
    addRows();
    const none = table.rows.length ? [] : [element("p", "quiet", "No samples in this selection.")];
    return [
        element("h2", "", "Processes and their threads, the busiest first"),
        ...none,
        table,
        more,
    ];
}
