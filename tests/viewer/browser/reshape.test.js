// Reshaping the tree, the graphs around a function, short and full names, and the source.

import assert from "node:assert/strict";

import { drawFolded, drawScript, recordCxx, report } from "./inputs.js";
import { shell, test } from "./support.js";

/** @param {{name: string}[]} frames */
const names = (frames) => frames.map(({ name }) => name);

test("a frame's menu and its keys reshape, and each step is in the trail and can be undone", async (v) => {
    await v.view("scene.html", "#view=icicle&zoom=server;main");
    const { x, y } = await v.frame("render", 0.7);
    await v.page.mouse.click(x, y, { button: "right" });
    await v.page.click("#menu >> text=Collapse its recursion");
    assert.deepEqual(names(await v.column(0.95)), ["all", "server", "main", "render"]);
    await v.press("h");
    assert.equal(await v.inAddress("shape"), "recursion:render;hide:main");
    assert.equal(await v.inAddress("zoom"), "server");
    assert.match(await v.text("#steps"), /Recursion collapsed: render × Hidden: main ×/);

    await v.settle();
    await v.page.focus("#rows tr:has-text('vfs_write')");
    await v.press("l");
    await v.settle();
    await v.press("m");
    assert.match(await v.text("#menu"), /^parse_request Focus/);
    await v.press("ArrowDown", "ArrowDown", "Enter");
    await v.page.reload();
    assert.deepEqual((await v.rows())[0], ["[kernel]", "25.0%", "25.0%"]);
    await v.page.click("[aria-label='Undo: Hidden: main']");
    await v.press("u");
    assert.equal(await v.inAddress("shape"), "recursion:render;library:[kernel]");
    await v.back();
    assert.match(await v.text("#steps"), /Dropped: parse_request/);

    await v.view("scene.html", "#view=icicle&shape=focus:write");
    assert.deepEqual(names(await v.column(0.1)), ["all", "write", "vfs_write_[k]"]);
    assert.match(await v.text("#summary"), /1,000 samples of 4,000/);
    await v.view("scene.html", "#shape=hide:write;hide:gone;constructor:x;drop");
    assert.match(await v.text("#steps"), /^Hidden: write × Hidden: gone \(absent\) ×$/);
    assert.deepEqual(
        (await v.rows()).find(([name]) => name === "[hidden]"),
        ["[hidden]", "6.3%", "6.3%"],
    );
});

test("a full name and a stack are copied", async (v) => {
    recordCxx();
    const copied = async (key) => {
        await v.page.evaluate(
            () => (navigator.clipboard.writeText = async (text) => (window.copied = text)),
        );
        await v.press(key);
        return v.page.evaluate(() => window.copied);
    };
    await v.view("cxx.html", "#chosen=geometry::median");
    assert.equal(
        await copied("c"),
        "long geometry::median<double>(int)\nlong geometry::median<int>(int)",
    );
    await v.view("scene.html", "#zoom=server;io_loop;write");
    assert.equal(await copied("s"), "write\nio_loop\nserver");
});

test("the callers and callees of a function are graphs above and below it", async (v) => {
    drawFolded("around", "p;a;f;x 30\np;b;f;x;y 10\np;b;f;f;z 20\np;c 40\n");
    await v.view("around.html", "#chosen=f");
    await v.press("4");
    const shares = (frames) => frames.map(({ name, text }) => `${name} ${text.match(/[\d.]+%/)}`);
    assert.deepEqual(shares(await v.column(0.9, "#callers")), ["p 30.0%", "b 30.0%", "f 60.0%"]);
    assert.deepEqual(shares(await v.column(0.4)), ["f 60.0%", "x 40.0%", "y 10.0%"]);
    const { x, y } = await v.frame("x", 0.4);
    await v.page.mouse.click(x, y);
    assert.deepEqual(names(await v.column(0.1, "#callers")), ["p", "a", "f", "x"]);
});

test("names are short or full, and a row says when it joins several", async (v) => {
    recordCxx();
    shell(
        "microshot pack cxx.mshot -o packed.mshot && microshot flame packed.mshot --full-names -o full.html",
    );
    for (const [file, hash] of [
        ["cxx.html", "#"],
        ["full.html", "#names=short&"],
    ]) {
        await v.view(file, `${hash}search=geometry&chosen=geometry::median`);
        assert.match(await v.text("#rows"), /^[^g]*geometry::median ?×2/);
        assert.match(
            await v.text("#details"),
            /Joins 2 overloads or instantiations.*median<int>\(int\)/,
        );
        await v.page.click("text=Full names");
        assert.deepEqual((await v.rows()).map(([name]) => name).sort(), [
            "long geometry::median<double>(int)",
            "long geometry::median<int>(int)",
        ]);
        assert.match(await v.text("#details h2"), /^long geometry/);
    }
});

test("source goes into a page only with --source, and stays text", async (v) => {
    recordCxx();
    const payload = (file) =>
        shell(
            `grep -o 'octet-stream">[^<]*' ${file} | cut -d'>' -f2 | base64 -d | gzip -d | sed -n 1p`,
        );
    shell("microshot flame cxx.mshot -o bare.html");
    assert.ok(payload("cxx.html").includes("values.push_back"));
    assert.doesNotMatch(payload("bare.html"), /values\.push_back|"instructions"/);
    await v.view("cxx.html", "#chosen=geometry::median");
    await v.page.click("#details >> text=Source");
    await v.page.click("[aria-label=Source] >> text=fills <b>the</b> vector </script>");
    assert.ok((await v.page.locator("[aria-label=Instructions] .marked").count()) > 0);
    assert.equal(await v.page.locator("#sheet b").count(), 0);
});

test("functions of one name in two libraries are two rows, as in report", async (v) => {
    const samples = ["a", "b", "b", "b"].map((library, i) => ({
        comm: "app",
        at: i,
        frames: [`run (/lib/lib${library}.so)`, "main (/app)"],
    }));
    drawScript("twins", samples);
    await v.view("twins.html");
    assert.match(await v.text("#rows"), /^[^r]*75\.0% run ?libb\.so [^r]*25\.0% run ?liba\.so/);
    assert.equal(report("twins.txt").rows.filter(({ name }) => name === "run").length, 2);
});
