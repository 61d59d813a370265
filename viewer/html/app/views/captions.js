// What the page says around the graph: the totals, the warnings and the key to the colours.

import { remembering } from "../model/session.js";
import { WallState } from "../model/waiting.js";
import { showView } from "./actions.js";
import { Paint, PAINT_OF_STATE } from "./colors.js";
import { button, byId, element } from "./dom.js";
import { amountText, countText, lengthText, plural, tallyText } from "./format.js";

/** @import { Measure } from "../model/measure.js" */
/** @import { Profile } from "../model/profile.js" */
/** @import { Session } from "../model/session.js" */
/** @import { Colors } from "./colors.js" */

/**
 * @param {string} className
 * @param {string} lead
 * @param {string} text
 */
export function banner(className, lead, text) {
    return element("p", `banner ${className}`, element("b", "", lead), element("span", "", text));
}

/**
 * @param {Session} session
 * @param {number} layer
 */
function fillBanners(session, layer) {
    const { layers, endings, comparison, time, selection, cautions } = session.profile.header;
    const banners = endings.flatMap((ending, side) =>
        (ending?.notes ?? []).map(({ lead, text, isGrave }) => {
            const whose = comparison ? `${["Before", "After"][side]}: ${lead.toLowerCase()}` : lead;
            const made = banner(isGrave ? "crash" : "note", whose, text);
            if (isGrave) made.append(button("Post-mortem", () => showView(session, "post-mortem")));
            return made;
        }),
    );
    if (selection) banners.push(banner("note", "Only a selection", `made with ${selection}`));
    for (const caution of cautions) banners.push(banner("", "Caution", caution));
    if (comparison?.note) banners.push(banner("note", "Note", comparison.note));
    for (const [number, { caveats, model, kernel }] of layers.entries()) {
        if (model && (comparison || number === layer)) {
            const side = comparison ? ["Before is simulated", "After is simulated"][number] : "";
            const text = `with ${model}, and no prefetcher, kernel or other core`;
            banners.push(banner("note", side || "Simulated", text));
        }
        if (kernel && (comparison || number === layer)) {
            const side = comparison ? ["Before", "After"][number] : "User time only";
            banners.push(banner("note", side, kernel));
        }
        const lead = comparison
            ? ["Before is incomplete", "After is incomplete"][number]
            : "Incomplete";
        if (caveats && (comparison || number === layer)) banners.push(banner("", lead, caveats));
    }
    if (time?.coarse) {
        const text =
            `This recording is long, so time is kept in intervals of ${lengthText(time.coarse.interval)}. ` +
            "Every sample is counted. For finer times, draw a part of it with --from and --to.";
        banners.push(banner("note", "Coarse timeline", text));
    }
    byId("banners").replaceChildren(...banners);
}

/**
 * @param {Measure} measure
 * @param {number} layer
 */
function summaryText(measure, layer) {
    const { comparison, whole, profile } = measure;
    if (comparison) {
        const totals = whole.map(({ weight }) => amountText(measure, weight)).join(" → ");
        const note = comparison.normalize ? "; comparing shares" : "";
        return `${totals} ${measure.layer.isFolded ? "samples" : measure.layer.event}: ${comparison.whole}${note}`;
    }
    const tracks = profile.tracks.filter((track) => track.layer === layer);
    const all = tracks.reduce((sum, { samples }) => sum + samples, 0);
    const text = tallyText(measure, whole[0]);
    if (!measure.layer.isFolded && whole[0].samples < all) return `${text} of ${countText(all)}`;
    // A thread that was renamed has several tracks.
    const threads = new Set(tracks.map(({ thread, threadKey }) => thread.tid || threadKey)).size;
    return threads > 1 ? `${text}, ${plural(threads, "thread")}` : text;
}

/** @param {Profile} profile */
function paintsInUse({ header, recorded: { functions, nodeInlined } }) {
    if (header.comparison) return [Paint.new, Paint.grew, Paint.noise, Paint.shrank, Paint.gone];
    const kinds = [Paint.program, Paint.library, Paint.kernel, Paint.jit];
    const used = kinds.filter((kind) => functions.kind.includes(kind));
    const states = [WallState.runnable, WallState.waiting].filter((state) =>
        functions.state.includes(state),
    );
    if (nodeInlined.includes(1)) used.push(Paint.inlined);
    return [...used, ...states.map((state) => PAINT_OF_STATE[state])];
}

/**
 * @param {Session} session
 * @param {() => Colors} currentColors
 * @returns {() => void} which renders them
 */
export function createCaptions(session, currentColors) {
    const paints = paintsInUse(session.profile);
    const renderBanners = remembering(fillBanners);
    const renderLegend = remembering((/** @type {Colors} */ colors) => {
        const items = paints.map((paint) =>
            element("li", "", colors.swatch(paint), colors.palette[paint].label),
        );
        byId("legend").replaceChildren(...items);
    });
    const renderSummary = remembering(
        /** @type {(measure: Measure, layer: number) => void} */
        (measure, layer) => {
            byId("summary").textContent = summaryText(measure, layer);
        },
    );
    return () => {
        renderBanners(session, session.layer);
        renderLegend(currentColors());
        renderSummary(session.measure, session.layer);
    };
}
