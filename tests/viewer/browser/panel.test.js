// The page's table, details, timeline and filters, and its view of a difference.

import assert from "node:assert/strict";

import { shell, test, writeText } from "./support.js";

/**
 * @param {import("./support.js").Visit} visit
 * @param {number} seconds of the scene's two
 * @param {number} lane
 */
async function timelinePoint(visit, seconds, lane) {
    const labels = 200;
    const { x, y, width } = await visit.page.locator("#timeline canvas").boundingBox();
    return [x + labels + ((width - labels) * seconds) / 2, y + 24 * lane + 10];
}

test("the table sorts by self, by total and by name, and counts recursion once", async (v) => {
    await v.view("scene.html");
    assert.deepEqual((await v.rows()).slice(0, 3), [
        ["parse_request", "25.0%", "25.0%"],
        ["vfs_write_[k]", "18.8%", "18.8%"],
        ["render", "15.0%", "25.0%"],
    ]);
    await v.page.click("th >> text=Total");
    assert.deepEqual((await v.rows()).map((row) => row[2]).slice(0, 3), [
        "75.0%",
        "75.0%",
        "25.0%",
    ]);
    await v.page.click("th >> text=Function");
    await v.page.click("th >> text=Function");
    assert.equal((await v.rows())[0][0], "write");
});

test("the chosen function shows its callers, callees and lines", async (v) => {
    await v.view("scene.html", "#chosen=render");
    assert.deepEqual(await v.rows("[aria-label=Callers]"), [
        ["main", "25.0%"],
        ["render", "15.0%"],
    ]);
    assert.deepEqual(await v.rows("[aria-label=Callees]"), [
        ["render", "15.0%"],
        ["checksum", "10.0%"],
    ]);
    await v.page.click("#details >> text=checksum");
    await v.page.click("#details >> text=mix");
    assert.match((await v.rows("[aria-label='Its own lines']")).join(), /^scene\.c:\d+,10\.0%$/);
});

test("dragging on the timeline selects what --from and --to would", async (v) => {
    await v.view("scene.html");
    await v.page.mouse.move(...(await timelinePoint(v, 1.4, 2)));
    await v.page.mouse.down();
    await v.page.mouse.move(...(await timelinePoint(v, 0.9, 1)), { steps: 3 });
    await v.page.mouse.up();
    const [from, to] = (await v.inAddress("span")).split("-");
    assert.ok(Math.abs(from - 0.9) < 0.01 && Math.abs(to - 1.4) < 0.01, `${from}-${to}`);
    const folded = shell(`microshot fold scene.mshot --from ${from} --to ${to}`);
    const samples = folded.match(/\d+$/gm).reduce((sum, count) => sum + Number(count), 0);
    assert.match(
        await v.text("#summary"),
        new RegExp(` ${samples.toLocaleString("en")} samples of`),
    );

    await v.page.click("text=Magnify");
    await v.page.focus("#timeline");
    await v.press("+", "ArrowRight");
    assert.equal((await v.inAddress("span")).split("-")[1], to);
    await v.page.click("text=Clear");
    assert.match(await v.text("#summary"), /in 4,000 samples, 3 threads/);
});

test("the timeline shows the mark and the crash, and a flag selects up to the next", async (v) => {
    await v.view("scene.html");
    await v.page.mouse.move(...(await timelinePoint(v, 1, 1)));
    assert.match(await v.text("#tooltip"), /Mark: warmed up Time 1\.000 s Thread main 100/);
    await v.page.mouse.move(...(await timelinePoint(v, 1.998, 1)));
    assert.match(await v.text("#tooltip"), /Crash: SIGSEGV.* In mix/);
    await v.page.mouse.click(...(await timelinePoint(v, 1.1, -0.8)));
    assert.equal(await v.inAddress("span"), "1-2");
});

test("process, thread and event each filter, and events outweigh samples", async (v) => {
    await v.view("scene.html");
    await v.page.selectOption("#process", { label: "25.0% scripts 200" });
    assert.match(await v.text("#summary"), /in 1,000 samples of 4,000/);
    await v.page.selectOption("#process", "");
    await v.page.mouse.click(...(await timelinePoint(v, -0.1, 2)));
    assert.equal(await v.text("#thread option:checked"), "25.0% [io 0] 101");
    assert.deepEqual((await v.rows())[0], ["vfs_write_[k]", "75.0%", "75.0%"]);
    await v.page.selectOption("#thread", "");
    await v.page.selectOption("#event", "page-faults");
    assert.match(await v.text("#summary"), /^900 page-faults in 100 samples/);
    assert.deepEqual((await v.rows())[0], ["render", "90.0%", "90.0%"]);
});

test("a difference shows what grew, what is new and what vanished", async (v) => {
    writeText("before.folded", "app;doubles 300\napp;gone 200\napp;steady 500\n");
    writeText("after.folded", "app;doubles 600\napp;new 100\napp;steady 510\n");
    shell("microshot diff before.folded after.folded -o diff.html");
    await v.view("diff.html");
    assert.match(await v.text("#summary"), /1,000 → 1,210 samples: \+210 \(\+21\.0%\), beyond/);
    assert.deepEqual(
        (await v.rows()).slice(0, 3).map((row) => row.slice(0, 2).join(" ")),
        ["doubles +100%", "gone gone", "new new"],
    );
    const [grew, gone] = [await v.frame("doubles", 0.2), await v.frame("gone", 0.45)];
    assert.ok(grew.color[0] > grew.color[2] && gone.color[2] > gone.color[0]);
    assert.match((await v.frame("steady", 0.9)).text, /within sampling noise/);
    await v.page.selectOption("#width", "after");
    assert.equal((await v.column(0.45))[0].name, "doubles");
});

test("the page and the command agree on what is beyond noise", async (v) => {
    const steps = Array.from({ length: 60 }, (_, i) => i);
    writeText("even.folded", steps.map((i) => `app;f${i} 200\n`).join(""));
    writeText("tilted.folded", steps.map((i) => `app;f${i} ${61 + 5 * i}\n`).join(""));
    for (const options of ["", "--normalize"]) {
        const line = `microshot diff even.folded tilted.folded ${options} --json -o tilt${options}.html`;
        const real = JSON.parse(shell(line)).functions.filter(({ self }) => self.beyond_noise);
        await v.view(`tilt${options}.html`);
        const marked = await v.page.$$eval(
            "#rows td:first-child:not(.quiet):not(:empty)",
            (cells) => cells.map((cell) => cell.parentElement.lastChild.textContent),
        );
        assert.ok(real.length > 10 && real.length < 50);
        assert.deepEqual(marked.sort(), real.map(({ name }) => name).sort());
    }
});

test("a difference marks neither the machine's speed nor a crashed run's gains", async (v) => {
    /** @param {Record<string, number>} counts */
    const script = (counts) =>
        Object.entries(counts)
            .map(([name, n]) => `app 1 1.0: 1000000 cpu-clock:\n\t10 ${name} (/app)\n\n`.repeat(n))
            .join("");
    const marked = () =>
        v.page.$$eval("#rows td:first-child:not(.quiet):not(:empty)", (cells) =>
            cells.map((cell) => cell.parentElement.lastChild.textContent.replace(/app$/, "")),
        );
    writeText("fast.txt", script({ parse: 3000, layout: 4000, paint: 3000 }));
    writeText("slow.txt", script({ parse: 4500, layout: 4800, paint: 3600 }));
    shell("microshot diff fast.txt slow.txt -o speed.html");
    await v.view("speed.html");
    assert.deepEqual(await marked(), ["parse"]);

    shell("microshot diff fast.txt scene.mshot -o crashed.html");
    await v.view("crashed.html");
    assert.match(await v.page.textContent("#banners"), /After is incomplete.*the run crashed/);
    assert.ok(!(await marked()).includes("layout"));
});

test("a long recording has a coarse timeline in times of day, and counts every sample", async (v) => {
    shell(
        "server_ring long.mshot 2100000 2h 200 && TZ=CET-1 microshot flame long.mshot -o long.html",
    );
    await v.view("long.html");
    assert.match(await v.text("#banners"), /Coarse timeline.* intervals of 30 s\./);
    assert.match(await v.text("#summary"), / 2,100,000 samples/);

    await v.view("long.html", "#span=4320-5040");
    assert.match(await v.text("#span-text"), /^17:12:00 – 17:24:00/);
    const folded = shell("microshot fold long.mshot --from 16:12Z --to 16:24Z");
    const samples = folded.match(/\d+$/gm).reduce((sum, count) => sum + Number(count), 0);
    assert.match(
        await v.text("#summary"),
        new RegExp(` ${samples.toLocaleString("en")} samples of`),
    );
});
