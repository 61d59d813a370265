// Numbers and costs as text.

import { shareMargin, shareOf } from "../model/statistics.js";

/** @import { Change, Measure } from "../model/measure.js" */
/** @import { Functions } from "../model/names.js" */
/** @import { Thread } from "../model/payload.js" */
/** @import { Cost, Tally } from "../model/statistics.js" */

/** @type {[number, string][]} */
const TIME_UNITS = [
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
    [1, "ns"],
];

/** @type {[number, string][]} */
const COUNT_UNITS = [
    [1e12, "T"],
    [1e9, "G"],
    [1e6, "M"],
];

/** @param {number} value */
export function countText(value) {
    const [whole, fraction] = value.toFixed(3).split(".");
    return whole.replace(/\B(?=(\d{3})+$)/g, ",") + `.${fraction}`.replace(/\.?0+$/, "");
}

/**
 * @param {number} value
 * @param {string} noun
 * @param {string} nouns
 */
export function plural(value, noun, nouns = `${noun}s`) {
    return `${countText(value)} ${value === 1 ? noun : nouns}`;
}

/**
 * About three digits and a unit.
 * @param {number} value
 * @param {[number, string][]} units
 */
function scaledText(value, units) {
    const [size, unit] = units.find(([least]) => value >= least) ?? [];
    if (!size) return countText(value);
    const scaled = value / size;
    return `${scaled.toFixed(scaled >= 99.95 || size === 1 ? 0 : scaled >= 9.995 ? 1 : 2)} ${unit}`;
}

/** @param {number} ns */
export function durationText(ns) {
    return scaledText(ns, TIME_UNITS);
}

/** @type {[number, string][]} */
const LENGTH_UNITS = [[86400e9, "d"], [3600e9, "h"], [60e9, "min"], ...TIME_UNITS];

/** @param {number} ns a round length of time */
export function lengthText(ns) {
    const [size, unit] = LENGTH_UNITS.find(([least]) => ns % least === 0) ?? [1, "ns"];
    return `${ns / size} ${unit}`;
}

/**
 * A point in time, with the digits that tell it from one `step` away.
 * @param {number} ns
 * @param {number} step
 * @param {number} latest the time that decides the unit
 */
export function instantText(ns, step, latest) {
    const [size, unit] = TIME_UNITS.find(([least]) => latest >= least) ?? [1, "ns"];
    const digits = Math.min(Math.max(Math.ceil(Math.log10(size / step)), 0), 9);
    return `${(ns / size).toFixed(digits)} ${unit}`;
}

/** @param {number} share from 0 to 1 */
export function percentText(share) {
    if (share > 0 && share < 0.00005) return "<0.01%";
    return `${(100 * share).toFixed(share > 0 && share < 0.001 ? 2 : 1)}%`;
}

/** @param {Omit<Thread, "command">} thread */
export function threadText({ name, process, tid }) {
    return `${name || process || "thread"}${tid ? ` ${tid}` : ""}`;
}

/** @param {Thread} thread */
export function processText({ process, pid }) {
    return `${process || "process"}${pid ? ` ${pid}` : ""}`;
}

/**
 * Its process's command line without the program's folder, for where there is little room.
 * @param {Thread} thread
 */
export function shortCommandText({ command }) {
    return command?.replace(/^\S*\//, "") ?? "";
}

/**
 * Nothing, unless the function's short name stands for several.
 * @param {Functions} functions
 * @param {number} fn
 */
export function joinedText(functions, fn) {
    const { length } = functions.membersOf(fn);
    return length > 1 ? `${countText(length)} overloads or instantiations` : "";
}

/**
 * Events in short: "1.25 s", "12.3 M".
 * @param {Measure} measure
 * @param {number} weight
 */
export function amountText({ layer }, weight) {
    return scaledText(weight, layer.isTime ? TIME_UNITS : COUNT_UNITS);
}

/**
 * "1.25 s of cpu-clock", "1,234 cycles"; nothing where there are only samples.
 * @param {Measure} measure
 * @param {Tally} tally
 */
export function eventsText({ layer }, { weight }) {
    if (layer.isFolded) return "";
    if (layer.model) return `${countText(weight)} simulated ${layer.event}`;
    return `${layer.isTime ? `${durationText(weight)} of` : countText(weight)} ${layer.event}`;
}

/**
 * @param {Measure} measure
 * @param {Change} change
 */
export function differenceText(measure, { before, after }) {
    const size = Math.abs(after - before);
    const sign = after > before ? "+" : after < before ? "−" : "";
    return sign + (measure.comparison?.normalize ? percentText(size) : amountText(measure, size));
}

/** @param {Change} change */
export function ratioText({ before, after }) {
    if (before === after) return "0%";
    if (!before || !after) return before ? "gone" : "new";
    const percent = Math.abs(100 * (after / before - 1));
    return `${after > before ? "+" : "−"}${percent.toFixed(percent < 10 ? 1 : 0)}%`;
}

/**
 * The share with its sampling error, or the change and whether it is real.
 * @param {Measure} measure
 * @param {Cost} cost
 */
export function verdictText(measure, cost) {
    if (measure.comparison) {
        const change = measure.changeOf(cost);
        const noise = change.beyondNoise ? "beyond" : "within";
        return `${differenceText(measure, change)} (${ratioText(change)}), ${noise} sampling noise`;
    }
    const [whole] = measure.whole;
    const share = percentText(shareOf(cost[0], whole));
    return cost[0].weight < whole.weight
        ? `${share} ± ${percentText(shareMargin(cost[0], whole))}`
        : share;
}

/**
 * @param {Measure} measure
 * @param {Tally} tally
 */
export function tallyText(measure, tally) {
    const events = tally.samples ? eventsText(measure, tally) : "";
    return (events && `${events} in `) + plural(tally.samples, "sample");
}

/**
 * What a tooltip says of a cost.
 * @param {Measure} measure
 * @param {Cost} total
 * @param {Cost | null} self
 * @returns {string[][]}
 */
export function costFacts(measure, total, self) {
    const selfText = self?.some(({ samples }) => samples) ? verdictText(measure, self) : "";
    const amounts = measure.comparison
        ? [
              ["Before", tallyText(measure, total[0])],
              ["After", tallyText(measure, total[1])],
          ]
        : [
              ["Samples", countText(total[0].samples)],
              ["Events", eventsText(measure, total[0])],
              ["Runnable", total[0].runnable ? amountText(measure, total[0].runnable) : ""],
              ["Waiting", total[0].waiting ? amountText(measure, total[0].waiting) : ""],
          ];
    return [["Total", verdictText(measure, total)], ["Self", selfText], ...amounts];
}
