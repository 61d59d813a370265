// Many threads and processes, and moving about on the timeline.

import assert from "node:assert/strict";

import { drawScript, recordCxx, report } from "./inputs.js";
import { test } from "./support.js";

/**
 * Process N has a sample at each of N % 7 + 1 times, and the 250th has a hundred late ones.
 * @param {string} name
 * @param {number} firstPid
 */
function drawBuild(name, firstPid) {
    const samples = Array.from({ length: 300 }, (_, n) =>
        Array.from({ length: n === 250 ? 100 : (n % 7) + 1 }, (__, i) => ({
            comm: `cc${n}`,
            pid: firstPid + n,
            at: (n === 250 ? 2 : n / 300) + i / 1000,
            frames: ["compile (/cc)"],
        })),
    );
    drawScript(
        name,
        samples.flat().sort((a, b) => a.at - b.at),
    );
}

test("300 processes are ranked with their shares, in the span, and the lanes enlarge", async (v) => {
    drawBuild("build", 1000);
    const [busiest] = report("build.txt --by process").rows;
    const share = `${busiest.costs["cpu-clock"].total.percent.toFixed(1)}%`;
    await v.view("build.html");
    assert.equal((await v.lanes())[1], `cc250 1250 ${share}`);
    assert.equal(await v.page.textContent("#process option >> nth=1"), `${share} cc250 1250`);
    const few = (await v.lanes()).length;
    await v.page.click("#enlarge");
    assert.ok((await v.lanes()).length > 2 * few);

    await v.view("build.html", "#span=0-1.5&view=threads");
    assert.match((await v.lanes())[1], /^cc6 1006 /);
    assert.doesNotMatch(await v.text("#sheet"), /cc250/);
    await v.page.click("#sheet >> text=cc13 1013");
    assert.match(await v.text("#summary"), / 7 samples of/);
});

test("processes are listed with their command lines", async (v) => {
    recordCxx();
    await v.view("cxx.html", "#view=threads");
    assert.match(await v.text("#sheet"), /% overloads \d+ \.\/overloads .*% tally \d+/);
});

test("a chosen thread's lane is in view, and its link finds it by name in a new recording", async (v) => {
    drawBuild("build", 1000);
    drawBuild("again", 5000);
    await v.view("build.html");
    await v.page.selectOption("#thread", "1294:cc294;cc294");
    assert.ok((await v.lanes()).some((lane) => lane.startsWith("cc294 ")));
    await v.view("again.html", await v.page.evaluate(() => location.hash));
    assert.match(await v.text("#thread option:checked"), /cc294 5294$/);
    assert.match(await v.text("#summary"), / 1 sample of/);
    assert.ok((await v.lanes()).some((lane) => lane.startsWith("cc294 ")));
    await v.view("scene.html", "#thread=101:server");
    assert.match(await v.text("#summary"), / 1,000 samples of/);
});

test("a thread that is renamed has its samples under each name, as in report", async (v) => {
    const comms = ["app", "load", "solve", "solve", "solve"];
    drawScript(
        "renamed",
        comms.map((comm, i) => ({ comm, tid: i ? 2 : 1, at: i, frames: ["f (/app)"] })),
    );
    await v.view("renamed.html");
    const reported = report("renamed.txt --by thread").rows.map(
        ({ name, tid, costs }) => `${name} ${tid} ${costs["cpu-clock"].total.percent.toFixed(1)}%`,
    );
    assert.equal(reported.length, 3);
    assert.deepEqual((await v.lanes()).slice(1), reported);
});

test("a magnified timeline and the graph agree after a click or an arrow", async (v) => {
    await v.view("scene.html", "#span=1-1.4&window=1-1.4");
    const before = await v.text("#summary");
    await v.page.click("#timeline", { position: { x: 600, y: 30 } });
    assert.equal(await v.text("#summary"), before);
    await v.page.focus("#timeline");
    await v.press("ArrowLeft");
    assert.equal(await v.inAddress("window"), "0.8-1.2");
    assert.match(await v.text("#span-text"), /^0\.800 s – 1\.200 s/);
    assert.match(await v.text("#summary"), / 800 samples of/);
});

test(
    "a finger scrolls the lanes, and selects nothing",
    async (v) => {
        drawBuild("build", 1000);
        const devtools = await v.page.context().newCDPSession(v.page);
        await devtools.send("Emulation.setTouchEmulationEnabled", { enabled: true });
        await v.view("build.html");
        const { y, height } = await v.page.locator("#timeline").boundingBox();
        for (const x of [60, 600]) {
            await v.page.$eval("#timeline", (lanes) => (lanes.scrollTop = 0));
            for (let step = 0; step <= 8; step++) {
                const touchPoints = [{ x: x + step, y: y + height - 10 - 10 * step }];
                await devtools.send("Input.dispatchTouchEvent", {
                    type: step ? "touchMove" : "touchStart",
                    touchPoints,
                });
            }
            await v.page.waitForFunction(() => document.getElementById("timeline").scrollTop > 0);
            await devtools.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
            assert.equal(await v.page.evaluate(() => location.hash), "");
            assert.ok(await v.page.isHidden("#span"));
        }
    },
    "chromium",
);
