// Exports, opened in the tools that they are for, and compared with `microshot fold`.

import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { scratch, shell, test, testWithoutBrowser } from "./support.js";

const SPEEDSCOPE = fileURLToPath(
    new URL("node_modules/speedscope/dist/release/index.html", import.meta.url),
);

/**
 * Each function's self and total count in folded text, in order of name.
 * @param {string} options
 * @param {number} skipped how many outer frames to leave out
 */
function foldedTotals(options, skipped) {
    const totals = new Map();
    for (const line of shell(`microshot fold scene.mshot ${options}`).trim().split("\n")) {
        const [, stack, count] = line.match(/^(.*) (\d+)$/);
        const frames = stack.split(";").slice(skipped);
        for (const name of new Set(frames)) {
            const [self, total] = totals.get(name) ?? [0, 0];
            totals.set(name, [self + (name === frames.at(-1) ? +count : 0), total + +count]);
        }
    }
    return [...totals].sort();
}

testWithoutBrowser("go tool pprof shows the totals of fold, in samples and in events", async () => {
    const cases = [
        ["", "samples", "-sample_index=samples"],
        ["--no-inline", "samples", "-sample_index=samples"],
        ["", "events", "-unit=ns"],
        ["-e page-faults", "events", ""],
    ];
    for (const [options, weight, flag] of cases) {
        const top = shell(
            `microshot export scene.mshot ${options} --format pprof -o scene.pb.gz && ` +
                `go tool pprof -top -nodefraction=0 ${flag} scene.pb.gz`,
        );
        const rows = top.matchAll(
            /^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+% +(.*?)(?: \(inline\))?$/gm,
        );
        const totals = [...rows].map(([, self, total, name]) => [name, [+self, +total]]);
        assert.deepEqual(totals.sort(), foldedTotals(`${options} --weight ${weight}`, 1));
    }
    assert.match(shell("go tool pprof -tags scene.pb.gz"), /thread:.*\n.*: main/);
});

test(
    "speedscope shows the totals of fold",
    async (v) => {
        shell("microshot export scene.mshot --format speedscope --weight samples -o scene.json");
        await v.open(SPEEDSCOPE);
        await v.page.setInputFiles("input[type=file]", join(scratch, "scene.json"));
        await v.page.waitForFunction(() => document.title.includes("./server --port 80"));
        await v.page.click("text=Sandwich");
        await v.page.waitForSelector("tr:has-text('parse_request')");
        const rows = await v.page.$$eval("tr:has(td)", (all) =>
            all.map((row) => [...row.children].map((cell) => cell.textContent)),
        );
        /** @param {string} cell such as "1,000 (25%)" */
        const count = (cell) => Number(cell.split(" ")[0].replaceAll(",", ""));
        const totals = rows.map(([total, self, name]) => [name, [count(self), count(total)]]);
        assert.deepEqual(totals.sort(), foldedTotals("", 0));
    },
    "chromium",
);
