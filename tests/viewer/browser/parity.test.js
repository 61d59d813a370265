// The page's numbers beside those of the commands, for random choices in a real recording.

import assert from "node:assert/strict";

import { quoted, recordCxx, report, seeded } from "./inputs.js";
import { shell, test } from "./support.js";

const TRIALS = Number(process.env.TRIALS ?? 10);

/** @param {string} name */
const exactly = (name) => `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;

/**
 * Samples by name, as [self, total], in order of name. Like names in two modules are two entries.
 * @param {object[]} rows of a report; in a tree, recursion is counted once
 * @param {string} event
 */
function costsOf(rows, event) {
    const costs = new Map();
    const path = [];
    for (const {
        name,
        module,
        depth = 0,
        costs: { [event]: cost },
    } of rows) {
        const key = `${name}\t${module}`;
        const [, self, total] = costs.get(key) ?? [name, 0, 0];
        path.length = depth;
        costs.set(key, [
            name,
            self + cost.self.samples,
            total + (path.includes(key) ? 0 : cost.total.samples),
        ]);
        path.push(key);
    }
    return [...costs.values()].filter(([, , total]) => total).sort();
}

/** A choice, as the page's address and as options. */
function choose({ random, pick }) {
    const event = pick(report("cxx.mshot").events).name;
    const address = { event, names: pick(["short", "full"]) };
    const options = [
        `cxx.mshot -e ${quoted(event)}`,
        address.names === "full" ? "--full-names" : "",
    ];
    const all = report(options.join(" ")).rows;
    const { first_sample_time: first, last_sample_time: last } = JSON.parse(
        shell("microshot info --json cxx.mshot"),
    );
    if (random() < 0.6) {
        // The page keeps times in ticks that divide a millisecond, and its span includes its end.
        const [from, to] = [random() * 0.4, 0.6 + random() * 0.4].map((part) =>
            Math.round(1e3 * (first + part * (last - first))),
        );
        address.span = `${from / 1e3}-${(to / 1e3 - 1e-9).toFixed(9)}`;
        options.push(`--from ${from}ms --to ${to}ms`);
    }
    if (random() < 0.4) {
        const { pid, name } = pick(report("cxx.mshot --by process").rows.slice(0, 2));
        address.process = `${pid}:${name}`;
        options.push(`--pid ${pid} --comm ${name}`);
    }
    const hot = all
        .filter(({ name, costs }) => name.length < 300 && costs[event].total.percent > 2)
        .map(({ name }) => name)
        .filter((name) => all.filter((row) => row.name === name).length === 1);
    const steps = [];
    const maybe = (chance, verb, option) => {
        if (random() > chance) return;
        const name = pick(hot);
        steps.push(verb === "recursion" ? "recursion:" : `${verb}:${name}`);
        options.push(option(name));
    };
    maybe(0.3, "drop", (name) => `--ignore ${quoted(exactly(name))}`);
    const unshaped = options.join(" ");
    for (let i = 0; i < 3; i++) maybe(0.3, "hide", (name) => `--hide ${quoted(exactly(name))}`);
    maybe(0.4, "recursion", () => "--collapse-recursion");
    maybe(0.3, "focus", (name) => `--root ${quoted(name)}`);
    const search = pick([
        pick(hot),
        pick(hot).slice(1, 7),
        "std::\\w+sort|\\d_\\[k",
        "(alloc|fault)",
    ]);
    return { address, steps, options: options.join(" "), unshaped, search };
}

/** A choice may leave no samples, which the command refuses. */
function reportOrNothing(options) {
    const text = shell(
        `microshot report --json ${options} 2>errors || grep -E 'no samples|nothing named' errors`,
    );
    return text.startsWith("{")
        ? JSON.parse(text)
        : { rows: [], events: [{ samples: 0, events: 0 }] };
}

test("for random spans, filters, searches and reshapings the page equals report", async (v) => {
    recordCxx();
    const processes = report("cxx.mshot --by process").rows.map(({ name }) => name);
    const dice = seeded(Number(process.env.SEED ?? 20));
    for (let trial = 0; trial < TRIALS; trial++) {
        const { address, steps, options, unshaped, search } = choose(dice);
        await v.view("cxx.html", `#${new URLSearchParams({ ...address, shape: steps.join(";") })}`);
        const shown = (await v.samplesByName()).filter(
            ([name]) => ![...processes, "[truncated]"].includes(name),
        );
        assert.deepEqual(
            shown.sort(),
            costsOf(reportOrNothing(options).rows, address.event),
            options,
        );

        const shape = steps.filter((step) => step.startsWith("drop")).join(";");
        await v.view("cxx.html", `#${new URLSearchParams({ ...address, shape, search })}`);
        const [whole, found] = [unshaped, `${unshaped} --focus ${quoted(search)}`].map(
            (line) => reportOrNothing(line).events[0].events,
        );
        const share = parseFloat((await v.text("#matched")).replace(/Matched: <?/, ""));
        assert.ok(
            Math.abs(share - ((100 * found) / whole || 0)) < 0.0501,
            `${unshaped} ${search}: ${share}`,
        );
    }
});

test("a collapsed library, and the kernel, cost what report says of the module", async (v) => {
    recordCxx();
    const { rows } = report("cxx.mshot -e cpu-clock --by module");
    const libraries = rows.map(({ name }) => (name.startsWith("[") ? name : `[${name}]`));
    await v.view(
        "cxx.html",
        `#shape=${libraries.map((name) => `library:${encodeURIComponent(name)}`).join(";")}`,
    );
    const shown = await v.samplesByName();
    for (const [i, { costs }] of rows.entries()) {
        const { self, total } = costs["cpu-clock"];
        assert.deepEqual(
            shown.find(([name]) => name === libraries[i]),
            [libraries[i], self.samples, total.samples],
        );
    }
});

test("the source and the instructions of a span have the samples that annotate gives", async (v) => {
    recordCxx();
    const { last_sample_time: last } = JSON.parse(shell("microshot info --json cxx.mshot"));
    const from = Math.round(last * 300);
    for (const [name, span, options] of [
        ["geometry::median", `${from / 1e3}-99`, `--from ${from}ms`],
        ["pick", "", ""],
    ]) {
        await v.view("cxx.html", `#view=source&chosen=${name}&span=${span}`);
        const shown = await v.page.$$eval(".listing tr:has([title])", (rows) =>
            rows.map((row) => {
                const counts = [...row.querySelectorAll("[title]")].map(({ title }) =>
                    parseInt(title.replace(",", "")),
                );
                return `${row.querySelector(".number").textContent} ${counts.reduce((a, b) => a + b)}`;
            }),
        );
        const printed = shell(`microshot annotate cxx.mshot ${options} ${name}`)
            .split("\n")
            .map((line) =>
                line.match(/^((?: *[\d.]+% ±[\d.]+(?: +[\d,]+(?= ))?)+) +([\da-f]+)(?: |$)/),
            )
            .filter((found) => found)
            .map(([, costs, number]) => {
                const counts = costs.replace(/[\d.]+% ±[\d.]+|,/g, "").match(/\d+/g);
                return `${number} ${counts.reduce((sum, count) => sum + Number(count), 0)}`;
            });
        assert.ok(printed.length > 1, name);
        assert.deepEqual(shown.filter((row) => !row.startsWith(" ")).sort(), printed.sort(), name);
    }
    assert.match(await v.text("#sheet"), /cpu-clock Self .*page-faults\S* Self.*touch\(\);.*→/);
});
