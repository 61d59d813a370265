// Runs that ended badly, and what else a page must own up to.

import assert from "node:assert/strict";

import { sourcePath } from "./inputs.js";
import { shell, test, writeText } from "./support.js";

/**
 * Makes NAME.mshot and NAME.html.
 * @param {string} name
 * @param {string} how
 * @param {string} options
 */
function recordEnding(name, how, options = "") {
    shell(`cc -O0 -g '${sourcePath("viewer/programs/endings.c")}' -o endings`);
    shell(
        `ulimit -c 0; microshot flame ${options} --keep ${name}.mshot -o ${name}.html -- ./endings ${how}; [ -e ${name}.html ]`,
    );
}

test("a run that was killed, crashed without a handler or was never closed says so", async (v) => {
    recordEnding("segv", "segv");
    recordEnding("kill", "kill");
    shell(
        `cp '${sourcePath("fixtures/version-1/killed.mshot")}' open.mshot && microshot flame open.mshot -o open.html`,
    );
    for (const [name, words] of [
        ["segv", /Crashed:? SIGSEGV/],
        ["kill", /Killed:? by SIGKILL/],
        ["open", /Not closed/],
    ]) {
        assert.match(shell(`microshot flame ${name}.mshot -o -`), words);
        await v.view(`${name}.html`);
        assert.match(await v.text("#banners"), words);
        await v.page.click("#banners >> text=Post-mortem");
        assert.match(await v.text("#sheet"), /Hottest just before the end/i);
        const [printed] = shell(`microshot info ${name}.mshot`).split("\nHow far");
        assert.ok((await v.page.textContent("#sheet pre")).startsWith(printed), name);
    }
});

test("a crash before the first sample gets its page", async (v) => {
    recordEnding("early", "at-once", "--via signal -F 1");
    assert.match(shell("microshot flame early.mshot -o -"), /Crashed: SIGSEGV/);
    await v.view("early.html");
    assert.match(await v.text("#sheet"), /^Crash: SIGSEGV.* main endings\.c:\d+.* Registers/i);
    await v.press("1", "3", "4");
    assert.match(await v.text("#summary"), /0 samples/);
});

test("ten crashes are one banner, and are listed with their processes and times", async (v) => {
    recordEnding("children", "children", "--via signal");
    await v.view("children.html", "#view=post-mortem");
    assert.equal(await v.page.locator(".banner.crash").count(), 1);
    assert.match(
        await v.text(".banner.crash"),
        /10 times: SIGSEGV.*pid \d+.*after [\d.]+ m?s.*and 7 more/,
    );
    const processes = (await v.text("#sheet")).match(
        /in process \d+(?=[^·]*(After|·) [\d.]+ m?s)/g,
    );
    assert.equal(new Set(processes).size, 10);
    await v.page.click("#sheet summary >> nth=8");
    await v.page.waitForSelector("#sheet details[open] li:has-text('main')");
});

test("the repeats of a stack overflow are folded, and one click shows the moments before", async (v) => {
    recordEnding("overflow", "overflow", "--via signal");
    await v.view("overflow.html", "#view=post-mortem");
    assert.doesNotMatch(await v.text("#banners"), /Coarse/);
    assert.match(await v.text("#sheet"), /these 2 frames repeat [\d,]{3,} more times/);
    assert.ok((await v.page.locator("#sheet li").count()) < 10);

    await v.view("scene.html", "#view=post-mortem");
    await v.page.click("text=Show the moments before");
    assert.match(await v.text("#summary"), / 200 samples of/);
    assert.equal((await v.rows())[0][0], "mix");
});

test("a firmware's post-mortem has all that info knows of the crash and of each task", async (v) => {
    shell(
        `microshot recover '${sourcePath("fixtures/version-1/microbit.bin")}' -o board.mshot && microshot flame board.mshot -o board.html`,
    );
    const { crash } = JSON.parse(shell("microshot info --json board.mshot"));
    await v.view("board.html", "#view=post-mortem");
    assert.ok((await v.text("#sheet h2")).includes(crash.cause));
    const registers = await v.text("#sheet .registers");
    assert.equal(registers, Object.entries(crash.registers).flat().join(" "));
    assert.ok(crash.tasks.length > 1);
    for (const { thread, stack } of crash.tasks) {
        const text = await v.text(`[aria-label='Task ${thread.name}']`);
        for (const name of stack) assert.ok(text.includes(name), text);
    }

    shell("scene told.mshot board && microshot flame told.mshot -o told.html");
    await v.view("told.html", "#view=post-mortem");
    const sheet = await v.text("#sheet");
    assert.match(sheet, /State blocked Stack bytes 2,048 Stack unused bytes 48 /);
    assert.match(sheet, /Marks 1\.00 s warmed up .*Firmware version 1\.4\.2 Device ID <b>7/);
});

test("a page that was made of a selection says so", async (v) => {
    const options = "--from 1s --focus 'a<b>|main' --hide render";
    shell(`microshot flame scene.mshot ${options} -o part.html`);
    assert.match(shell(`microshot flame scene.mshot ${options} -o -`), /Made with --from 1s/);
    await v.view("part.html");
    assert.ok((await v.text("#banners")).includes(`made with ${options}`));
});

test("a difference says which side crashed or lacks the kernel, and compares no line numbers", async (v) => {
    const program = (comment) =>
        `${comment}static volatile char pages[1 << 22];\nint main(void) {\n` +
        "for (int i = 0; i < 1 << 22; i += 4096) pages[i] = 1;\nreturn 0; }\n";
    writeText("old.c", program(""));
    writeText("new.c", program("// one more line\n"));
    shell(
        "for side in old new; do cp $side.c app.c && cc -g app.c -o app && " +
            "microshot record -e page-faults:u -c 1 -o $side.mshot ./app; done; " +
            "microshot diff old.mshot new.mshot -o moved.html",
    );
    await v.view("moved.html", "#chosen=main");
    assert.match(await v.text("#details"), /before [\d.]+% app\.c:3 .*after [\d.]+% app\.c:4/i);
    assert.doesNotMatch(await v.text("#details"), /new|gone/);

    shell("scene user.mshot no-kernel && microshot diff user.mshot scene.mshot -o sides.html");
    await v.view("sides.html");
    assert.match(
        await v.text("#banners"),
        /After: crashed SIGSEGV.*kernel mode \(before lacks it\)/,
    );
});
