// How the program ended: all that `microshot info` knows of it.

import { baseName } from "../model/names.js";
import { processKeyOf } from "../model/profile.js";
import { foldRepeats } from "../model/repeats.js";
import { spanText } from "../model/state.js";
import { spanBefore } from "../model/threads.js";
import { button, element, factList } from "./dom.js";
import { countText, durationText, percentText, plural, threadText } from "./format.js";

/** @import { Ending, Stack, Thread } from "../model/payload.js" */
/** @import { Session } from "../model/session.js" */

const MAX_STACK_ROWS = 60;
const OUTER_STACK_ROWS = 10;
const HOTTEST_AT_END = 5;
const LAST_MARKS = 20;
const RUN_FACTS = ["command", "firmware_version", "device_id", "machine", "route"];
const SHOWN_ELSEWHERE = ["cause", "time", "truncated", "signal", "label", "text"];

/**
 * A key of `info --json` and its value, as words. So what `info` learns to tell, the page shows.
 * @param {[string, unknown]} entry
 */
function factOf([key, value]) {
    const term = key.replaceAll("_", " ").replace(/\b(id|pc)$/, (word) => word.toUpperCase());
    const text = typeof value === "number" ? countText(value) : String(value);
    return [
        term[0].toUpperCase() + term.slice(1),
        typeof value === "object" || value === undefined ? "" : text,
    ];
}

/** @param {object} object */
function factsOf(object) {
    return Object.entries(object)
        .filter(([key]) => !SHOWN_ELSEWHERE.includes(key))
        .map(factOf);
}

/** @param {Stack} stack */
function whoAndWhen({ thread, time }) {
    const process = thread?.pid ? `, in process ${thread.pid} (${thread.process})` : "";
    return [
        ["Thread", thread ? threadText(thread) + process : ""],
        ["After", time ? durationText(time * 1e9) : ""],
    ];
}

/** @param {Stack} stack */
function stackList({ frames, truncated }) {
    const places = frames.map(({ file, line, inlined, address }) => {
        const place = file ? baseName(file) + (line ? `:${line}` : "") : address;
        return inlined ? `${place} (inlined)` : place;
    });
    const stretches = foldRepeats(frames.map((frame, i) => `${frame.function} ${places[i]}`));
    const items = stretches.flatMap(({ first, length, turns }) => {
        const rows = frames.slice(first, first + length).map((frame, i) => {
            const row = element(
                "li",
                "",
                frame.function,
                " ",
                element("span", "quiet", places[first + i]),
            );
            row.value = first + i;
            row.title = frame.file ?? "";
            return row;
        });
        const which = length > 1 ? `these ${length} frames repeat` : "this frame repeats";
        const text = `${which} ${countText(turns - 1)} more times`;
        return turns > 1 ? [...rows, element("li", "remark", text)] : rows;
    });
    if (truncated) items.push(element("li", "remark", "[truncated]"));
    if (items.length > MAX_STACK_ROWS) {
        const rest = items.splice(MAX_STACK_ROWS - OUTER_STACK_ROWS, items.length - MAX_STACK_ROWS);
        const more = element(
            "li",
            "remark",
            button(`and ${countText(rest.length)} more`, () => more.replaceWith(...rest)),
        );
        if (rest.length) items.splice(-OUTER_STACK_ROWS, 0, more);
    }
    return element("ol", "", ...items);
}

/**
 * @param {string} title
 * @param {...Node} content
 */
function titledSection(title, ...content) {
    const section = element("section", "", element("h3", "", title), ...content);
    section.ariaLabel = title;
    return section;
}

/**
 * @param {Session} session
 * @param {Thread | null} thread whose process it was
 * @param {number} time 0 if it is not known
 */
function momentsBefore(session, thread, time) {
    const { profile, layer } = session;
    const all = profile.tracks.filter((track) => track.layer === layer);
    const own = all.filter((track) => !thread || track.thread.pid === thread.pid);
    const span = profile.header.time && spanBefore(profile, own, time || profile.header.time.end);
    if (!span) return [];
    const process = thread && own.length < all.length ? processKeyOf(thread) : "";
    const change = {
        view: "flame",
        zoom: "",
        thread: "",
        process,
        span: "",
        window: spanText(span),
    };
    return [
        element(
            "p",
            "buttons",
            button("Show the moments before", () => session.step(change)),
        ),
    ];
}

/**
 * @param {Session} session
 * @param {Ending["crashes"][0]} crash
 */
function describeCrash(session, { thread, time, facts }) {
    const registers = factList(Object.entries(facts.registers ?? {}));
    registers.className = "registers";
    const noStack = element(
        "p",
        "quiet",
        "Its stack was not taken. On Linux, record --via signal takes it.",
    );
    return [
        factList([...whoAndWhen(facts), ...factsOf(facts)]),
        ...momentsBefore(session, thread, time),
        facts.frames.length ? titledSection("Stack, innermost first", stackList(facts)) : noStack,
        ...(registers.children.length ? [titledSection("Registers", registers)] : []),
        ...(facts.tasks ?? []).map((task) =>
            titledSection(
                `Task ${task.thread ? threadText(task.thread) : ""}`,
                factList(factsOf(task)),
                stackList(task),
            ),
        ),
    ];
}

/**
 * @param {Session} session
 * @param {Ending["crashes"]} crashes
 */
function listCrashes(session, crashes) {
    return crashes.map((crash) => {
        const { cause, facts } = crash;
        const words = [cause, facts.stack[0], ...whoAndWhen(facts).map(([, text]) => text)];
        const entry = element(
            "details",
            "",
            element("summary", "", words.filter((word) => word).join(" · ")),
        );
        entry.addEventListener("toggle", () => entry.append(...describeCrash(session, crash)), {
            once: true,
        });
        return entry;
    });
}

/**
 * @param {Record<string, any>} info
 * @param {boolean} hasStack of the crash
 */
function describeLastMoments(info, hasStack) {
    /** @type {{function: string, share: number}[]} */
    const hottest = info.hottest_at_end.slice(0, HOTTEST_AT_END);
    /** @type {{time: number, label?: string, text?: string}[][]} */
    const [marks, notes] = [info.marks, info.notes].map((list) => list.slice(-LAST_MARKS));
    /** @param {typeof marks} moments */
    const timed = (moments) =>
        moments.map((moment) => {
            const facts = factsOf(moment).filter(([, value]) => value);
            const words = [
                moment.label ?? moment.text,
                ...facts.map((fact) => fact.join(" ").toLowerCase()),
            ];
            return [durationText(Math.round(moment.time * 1e9)), words.join(", ")];
        });
    const last = hasStack ? null : info.last_sample;
    const lists = {
        "Hottest just before the end": hottest.map((row) => [percentText(row.share), row.function]),
        [marks.length < info.marks.length ? `The last ${marks.length} marks` : "Marks"]:
            timed(marks),
        Notes: timed(notes),
        "The run": RUN_FACTS.map((key) => factOf([key, info[key]])),
    };
    return [
        ...(last ? [titledSection("Last seen", factList(whoAndWhen(last)), stackList(last))] : []),
        ...Object.entries(lists)
            .filter(([, facts]) => facts.length)
            .map(([title, facts]) => titledSection(title, factList(facts))),
    ];
}

/**
 * @param {Session} session
 * @param {Ending} ending
 * @param {string} side
 */
function describeEnding(session, { notes, crashes, info, text }, side) {
    const [first, ...others] = crashes;
    const title = first ? `Crash: ${first.cause}` : `${notes[0].lead}: ${notes[0].text}`;
    const summary = element("summary", "", "All that microshot info prints");
    return [
        element("h2", "", side + title),
        ...(first ? describeCrash(session, first) : momentsBefore(session, null, 0)),
        ...(others.length
            ? [
                  titledSection(
                      plural(others.length, "more crash", "more crashes"),
                      ...listCrashes(session, others),
                  ),
              ]
            : []),
        ...(info ? describeLastMoments(info, Boolean(first?.facts.frames.length)) : []),
        element("details", "", summary, element("pre", "", text.join("\n"))),
    ];
}

/** @param {Session} session */
export function describePostMortem(session) {
    const { endings, comparison } = session.profile.header;
    return endings.flatMap((ending, side) =>
        ending
            ? describeEnding(session, ending, comparison ? ["Before. ", "After. "][side] : "")
            : [],
    );
}
