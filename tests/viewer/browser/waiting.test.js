// The page of a wall-clock recording, beside what the command reads of it.

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

import { shell, test } from "./support.js";

const PROGRAM = fileURLToPath(new URL("../../programs/waits.c", import.meta.url));

function recordOnce() {
    shell(
        `[ -e wall.html ] || { cc -O2 -D_GNU_SOURCE -pthread '${PROGRAM}' -o waits && ` +
            "microshot record -e wall-clock -o wall.mshot -- " +
            "sh -c './waits idle 20 1 wake & ./waits mix 0.9 0.5; wait' && " +
            "microshot flame wall.mshot -o wall.html; }",
    );
}

/** @param {string} options */
function foldedCount(options) {
    const counts = shell(`microshot fold wall.mshot ${options}`).match(/\d+$/gm) ?? [];
    return counts.reduce((sum, count) => sum + Number(count), 0);
}

/** @param {import("./support.js").Visit} visit */
async function shownCount(visit) {
    return Number((await visit.text("#summary")).match(/([\d,]+) samples?/)[1].replace(",", ""));
}

test("a span cuts a long wait, and a state is chosen, as by the command", async (v) => {
    recordOnce();
    // Each limit lies in the middle of a period, so that no rounding moves a wait's sample over it.
    for (const [from, to, state] of [
        [0.3081, 0.7121, "waiting"],
        [0.5101, 0.5404, "waiting"],
        [0, 100, "running"],
        [0, 100, ""],
    ]) {
        await v.view("wall.html", `#span=${from}-${to}&state=${state}`);
        const options = `--from ${from} --to ${to} ${state && `--state ${state}`}`;
        assert.equal(await shownCount(v), foldedCount(options), options);
    }
});

test("threads that never ran can be hidden, and waiting has a colour of its own", async (v) => {
    recordOnce();
    await v.view("wall.html");
    assert.match(await v.text("#legend"), /waiting/);
    const colors = async (hash) => {
        await v.view("wall.html", hash);
        return (await v.column(0.5)).find(({ name }) => name === "start_thread").color;
    };
    assert.notDeepEqual(await colors("#state=waiting"), await colors("#state=running"));

    await v.view("wall.html", "#state=");
    const all = await shownCount(v);
    const { x, y } = await v.page.locator("#timeline").boundingBox();
    await v.page.mouse.click(x + 20, y + 34);
    const firstLane = await v.inAddress("thread");
    await v.view("wall.html", `#thread=${encodeURIComponent(firstLane)}&idle=off`);
    assert.ok((await shownCount(v)) > 0, "the first lane is of a thread that ran");

    await v.view("wall.html", "#state=");
    await v.page.click("#hide-idle");
    assert.equal(await v.inAddress("idle"), "off");
    assert.ok((await shownCount(v)) < all / 2);
    const names = (await v.rows()).map(([name]) => name);
    assert.ok(names.includes("take_lock") && names.includes("await_work"), names.join());
});

test("go tool pprof shows wall time, with the total of fold", async () => {
    recordOnce();
    shell("microshot export wall.mshot --format pprof -o wall.pb.gz");
    const top = shell("go tool pprof -top -unit=ns wall.pb.gz");
    assert.match(top, /^Type: wall$/m);
    assert.equal(Number(top.match(/of (\d+)ns total/)[1]), foldedCount("--weight events"));
});
