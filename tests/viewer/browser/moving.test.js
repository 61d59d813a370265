// Finding one's way: between the table and the graph, back again, by key, and in a narrow window.

import assert from "node:assert/strict";

import { drawFolded, recordCxx } from "./inputs.js";
import { shell, test } from "./support.js";

function drawMany() {
    const groups = Array.from(
        { length: 3000 },
        (_, i) => `p;g${i % 30};${i % 2 ? "F" : "f"}${i} ${3000 - i}\n`,
    );
    drawFolded("many", groups.join(""));
}

/** Whether the first element lies within the second on the screen. */
function isWithin(v, inner, outer) {
    return v.page.evaluate(
        (selectors) => {
            const [a, b] = selectors.map((one) =>
                document.querySelector(one).getBoundingClientRect(),
            );
            return a.top >= b.top && a.bottom <= b.bottom + 1;
        },
        [inner, outer],
    );
}

test("a row shows its frame in a large profile, and a frame its row beyond the first hundred", async (v) => {
    drawMany();
    for (const view of ["flame", "inverted"]) {
        await v.view("many.html", `#view=${view}&search=^f2990$`);
        await v.page.click("#rows tr");
        assert.match(await v.text("#status"), /^f2990: /);
        assert.ok(await v.inAddress("zoom"));
    }
    await v.view("many.html", "#zoom=p;g20;f2990");
    const { x, y } = await v.frame("f2990", 0.5);
    await v.page.mouse.click(x, y);
    assert.match(await v.text("#rows [aria-current]"), /f2990/);
    assert.ok(await isWithin(v, "#rows [aria-current]", "#functions"));
});

test("sorting starts at the top and ignores case, and a list of callees opens", async (v) => {
    drawMany();
    await v.view("many.html", "#chosen=g0");
    await v.page.$eval("#functions", (table) => (table.scrollTop = 900));
    await v.page.click("th >> text=Function");
    assert.deepEqual(
        (await v.rows()).slice(0, 3).map(([name]) => name),
        ["f0", "F1", "f10"],
    );
    assert.equal(await v.page.$eval("#functions", (table) => table.scrollTop), 0);
    await v.page.click("#details >> text=and 94 more");
    assert.equal((await v.rows("[aria-label=Callees]")).length, 100);
});

test("a function's own lines are in sight, or a hint if it has none", async (v) => {
    await v.view("scene.html", "#chosen=mix");
    assert.ok(await isWithin(v, "[aria-label='Its own lines'] tr", "#details"));
    await v.view("scene.html", "#chosen=parse_request");
    assert.match(await v.text("#details"), /None are known: .*(-g|debug)/);
});

test("Back undoes only the zoom, and the status line follows", async (v) => {
    await v.view("scene.html", "#");
    for (const name of ["server", "io_loop"]) {
        const { x, y } = await v.frame(name, name === "server" ? 0.4 : 0.1);
        await v.page.mouse.click(x, y);
    }
    assert.match(await v.text("#status"), /^io_loop: 18\.8%/);
    await v.press("t");
    await v.page.click("th >> text=Total");
    await v.search("write");
    await v.back();
    const kept = await Promise.all(
        ["zoom", "theme", "sort", "search"].map((key) => v.inAddress(key)),
    );
    assert.deepEqual(kept, ["server", "dark", "total", "write"]);
    assert.match(await v.text("#status"), /^server: 75\.0%/);
    await v.page.click("text=Inverted");
    assert.equal(await v.text("#status"), "");
});

test("a double click zooms to the frame that it is on", async (v) => {
    await v.view("scene.html");
    const { x, y } = await v.frame("JS:onTick", 0.2);
    await v.page.mouse.dblclick(x, y);
    assert.equal(await v.inAddress("zoom"), "scripts;main;JS:onTick");
});

test("the keyboard's focus is shown and never lost", async (v) => {
    await v.view("scene.html", "#zoom=server;main");
    await v.page.focus("#crumbs button:last-of-type");
    await v.press("Tab");
    const focused = () =>
        v.page.evaluate(() => [
            document.activeElement.id,
            getComputedStyle(document.activeElement).outlineStyle,
        ]);
    assert.deepEqual(await focused(), ["graph", "solid"]);
    await v.page.focus("#crumbs button");
    await v.press("Enter");
    assert.equal(await v.inAddress("zoom"), null);
    assert.equal((await focused())[0], "graph");
    await v.page.click("text=Icicle");
    await v.press("ArrowDown");
    assert.match(await v.text("#status"), /^server: /);
});

test("long C++ names fit a narrow window in every view, and rows are told apart", async (v) => {
    recordCxx();
    const stacks = shell("microshot fold cxx.mshot --full-names")
        .split("\n")
        .map((line) => line.replace(/ \d+$/, "").split(";"));
    const [zoom] = stacks.sort((a, b) => b.at(-1).length - a.at(-1).length);
    const address = {
        names: "full",
        zoom: zoom.join(";"),
        chosen: zoom.at(-1),
        shape: `recursion:${zoom.at(-1)}`,
        search: "std",
    };
    await v.page.setViewportSize({ width: 400, height: 800 });
    for (const view of ["flame", "callers", "source", "threads"]) {
        await v.view("cxx.html", `#${new URLSearchParams({ ...address, view })}`);
        assert.ok(await v.page.$eval("html", (all) => all.scrollWidth <= all.clientWidth), view);
    }
    await v.view("cxx.html", "#search=std");
    assert.deepEqual(
        await v.page.$$eval(
            "#rows .name",
            (cells) =>
                cells.filter(
                    (cell) => cell.scrollWidth > cell.clientWidth || cell.textContent.includes("…"),
                ).length,
        ),
        0,
    );
});
