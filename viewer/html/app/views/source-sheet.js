// A function's source lines and instructions with their costs, for each event side by side.

import { addToList, baseName } from "../model/names.js";
import { shareMargin, shareOf } from "../model/statistics.js";
import { element, targetIn } from "./dom.js";
import { percentText, plural } from "./format.js";
import { shareCell } from "./rows.js";

/** @import { Listing, SiteCosts } from "../model/listing.js" */
/** @import { LeafSums } from "../model/measure.js" */
/** @import { Profile } from "../model/profile.js" */
/** @import { Session } from "../model/session.js" */

const CONTEXT_LINES = 3;

class ListingTables {
    /**
     * @param {Profile} profile
     * @param {Listing} listing
     * @param {number} layer whose hottest rows are brought into sight
     */
    constructor(profile, listing, layer) {
        this.profile = profile;
        this.listing = listing;
        this.layer = layer;
        this.totals = listing.whole.map(({ self, calls }) => ({
            samples: self.samples + calls.samples,
            weight: self.weight + calls.weight,
            squares: self.squares + calls.squares,
        }));
        /** @type {("self" | "calls")[]} */
        this.parts = listing.whole.some(({ calls }) => calls.samples)
            ? ["self", "calls"]
            : ["self"];
    }

    /** @param {...string} titles of the columns after the costs */
    heading(...titles) {
        const { layers } = this.profile.header;
        const costs = layers.flatMap(({ event }) =>
            this.parts.map((part) => {
                const title = element("div", "", part === "self" ? "Self" : "Calls");
                return element("th", "cost", ...(layers.length > 1 ? [event, title] : [title]));
            }),
        );
        return element("tr", "", ...costs, ...titles.map((title) => element("th", "", title)));
    }

    /**
     * @param {SiteCosts | undefined} costs
     * @param {string} number
     * @param {...(Node | string)} text
     */
    row(costs, number, ...text) {
        const cells = this.totals.flatMap((total, event) =>
            this.parts.map((part) => {
                const tally = costs?.[event][part];
                if (!tally?.samples) return element("td", "cost");
                const cell = shareCell("", shareOf(tally, total));
                cell.title = `${plural(tally.samples, "sample")}, ± ${percentText(shareMargin(tally, total))}`;
                return cell;
            }),
        );
        const row = element(
            "tr",
            "",
            ...cells,
            element("td", "number", number),
            element("td", "", ...text),
        );
        const { self, calls } = costs?.[this.layer] ?? {};
        if (self && calls) row.dataset.weight = String(self.weight + calls.weight);
        return row;
    }

    /** @param {string} text */
    remark(text) {
        return this.row(undefined, "", element("span", "quiet", text));
    }

    /**
     * @param {string} path
     * @param {number[]} places
     */
    fileRows(path, places) {
        const { placeLine, header } = this.profile;
        const { lines = {}, caveat = "" } = header.code?.files[path] ?? {};
        const placeAt = new Map(places.map((place) => [placeLine[place], place]));
        const own = [...placeAt.keys()].sort((a, b) => a - b);
        const near = Object.keys(lines)
            .map(Number)
            .filter(
                (line) =>
                    line >= own[0] - CONTEXT_LINES && line <= own[own.length - 1] + CONTEXT_LINES,
            );
        const sampled = own.filter((line) => this.hasSamples(placeAt.get(line) ?? 0));
        const rows = [this.heading("Line", path), ...(caveat ? [this.remark(caveat)] : [])];
        [...new Set([...near, ...sampled])]
            .sort((a, b) => a - b)
            .forEach((line, i, all) => {
                const place = placeAt.get(line);
                if (i && line > all[i - 1] + 1) rows.push(this.remark("…"));
                rows.push(
                    this.row(this.listing.lines.get(place ?? -1), String(line), lines[line] ?? ""),
                );
                if (place) rows[rows.length - 1].dataset.place = String(place);
            });
        return rows;
    }

    /** @param {number} place */
    hasSamples(place) {
        return this.listing.lines
            .get(place)
            ?.some(({ self, calls }) => self.samples + calls.samples);
    }

    sourceRows() {
        /** @type {Map<string, number[]>} */
        const byFile = new Map();
        for (const place of this.listing.lines.keys())
            if (place) addToList(byFile, this.profile.fileOf(place), place);
        const rows = [...byFile]
            .filter(([, places]) => places.some((place) => this.hasSamples(place)))
            .flatMap(([path, places]) => this.fileRows(path, places));
        if (rows.length && this.hasSamples(0))
            rows.push(this.row(this.listing.lines.get(0), "", "(code of no known line)"));
        return rows;
    }

    instructionRows() {
        const { profile } = this;
        const rows = [this.heading("Address", "Instruction")];
        let lastOrigin = 0;
        for (const { instruction, costs } of this.listing.rows) {
            const { origin, inlined, above, beside, address, text, place } = instruction;
            if (instruction.followsGap) rows.push(this.remark(`${above}…`));
            if (origin && origin !== lastOrigin) {
                const source = profile.header.code?.files[profile.fileOf(origin)];
                const line = source?.lines[profile.placeLine[origin]]?.trim() ?? "";
                const where =
                    baseName(profile.placeText(origin)) + (inlined ? ` in ${inlined}` : "");
                rows.push(this.remark(`${above}; ${where}  ${line}`));
                lastOrigin = origin;
            }
            rows.push(this.row(costs, address, element("span", "quiet", beside), `  ${text}`));
            if (place) rows[rows.length - 1].dataset.place = String(place);
        }
        return rows;
    }
}

/**
 * @param {HTMLElement} pane
 * @param {string} selector of the rows among which it is
 */
function scrollToHottest(pane, selector) {
    const rows = /** @type {HTMLElement[]} */ ([...pane.querySelectorAll(selector)]);
    const [hottest] = rows.sort((a, b) => Number(b.dataset.weight) - Number(a.dataset.weight));
    if (hottest) pane.scrollTop = hottest.offsetTop - pane.clientHeight / 2;
}

/**
 * A click on a line marks its instructions, and the other way round.
 * @param {HTMLElement[]} panes
 */
function linkPanes(panes) {
    for (const clicked of panes)
        clicked.addEventListener("click", (event) => {
            const place = targetIn(event, "tr")?.dataset.place;
            for (const pane of place ? panes : []) {
                for (const row of pane.querySelectorAll("tr"))
                    row.classList.toggle("marked", row.dataset.place === place);
                if (pane !== clicked) scrollToHottest(pane, ".marked");
            }
        });
    requestAnimationFrame(() => panes.forEach((pane) => scrollToHottest(pane, "[data-weight]")));
}

/**
 * @param {Session} session
 * @param {number} fn
 * @param {LeafSums[]} events
 */
export function describeSource({ profile, listings, shape, layer }, fn, events) {
    const { functions } = shape;
    const title = element("h2", "", fn ? functions.names[fn] : "No samples in this selection.");
    if (!listings.has(shape, fn)) {
        const text =
            "The page holds the code of the hottest functions outside the kernel. " +
            "Choose one in the table; microshot annotate shows any other.";
        return [title, element("p", "quiet", text)];
    }
    const tables = new ListingTables(profile, listings.measure(shape, fn, events), layer);
    const counts = tables.totals.map(
        ({ samples }, event) =>
            `${plural(samples, "sample")} of ${profile.header.layers[event].event}`,
    );
    const notes = [
        `Shares are of its ${counts.join(" and ")}. A sample may land just after its cause.`,
    ];
    const source = tables.sourceRows();
    if (![...tables.listing.lines.keys()].some((place) => place)) {
        const advice = new Map(profile.header.advice).get(functions.moduleOf(fn));
        notes.push(`No source lines are known${advice ? `: ${advice}` : "."}`);
    }
    const panes = Object.entries({ Source: source, Instructions: tables.instructionRows() })
        .filter(([, rows]) => rows.length)
        .map(([label, rows]) => {
            const pane = element("section", "listing", element("table", "", ...rows));
            pane.ariaLabel = label;
            pane.tabIndex = 0;
            return pane;
        });
    linkPanes(panes);
    return [title, element("p", "quiet", notes.join(" ")), ...panes];
}
