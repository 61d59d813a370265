// The page's flame graph, on the recording that tests/viewer/programs/scene.c describes.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { shell, test, writeText } from "./support.js";

/** Across the whole graph, by name: scripts to 0.25, then server. */
const AT = { hostile: 0.05, jit: 0.2, kernel: 0.4, parse: 0.6, inlined: 0.8, recursion: 0.95 };

/** @param {{name: string}[]} frames */
const names = (frames) => frames.map(({ name }) => name);

test("a flame graph grows up, an icicle down, and an inverted one starts at what ran", async (v) => {
    const stack = ["server", "io_loop", "write", "vfs_write_[k]"];
    await v.view("scene.html");
    assert.deepEqual(names(await v.column(AT.kernel)).reverse(), ["all", ...stack]);
    await v.page.click("text=Icicle");
    assert.deepEqual(names(await v.column(AT.kernel)), ["all", ...stack]);
    await v.page.click("text=Inverted");
    assert.deepEqual(names(await v.column(0.85)), ["all", ...stack.reverse()]);
    await v.page.selectOption("#order", "cost");
    assert.deepEqual(names(await v.column(0.1)), ["all", "parse_request", "main", "server"]);
});

test("a click zooms, and the trail, Escape and the browser's Back each lead out", async (v) => {
    await v.view("scene.html");
    const { x, y } = await v.frame("io_loop", AT.kernel);
    const ways = [() => v.page.click("text=Reset zoom"), () => v.press("Escape"), () => v.back()];
    for (const wayOut of ways) {
        await v.page.mouse.click(x, y);
        assert.equal(await v.inAddress("zoom"), "server;io_loop");
        assert.equal(names(await v.column(0.01))[0], "vfs_write_[k]");
        await wayOut();
        assert.equal(names(await v.column(AT.jit))[0], "JS:onTick");
    }
});

test("a search counts a sample once, however many of its frames match", async (v) => {
    await v.view("scene.html");
    const before = (await v.frame("parse_request", AT.parse)).color;
    const shares = {
        render: "25.0%",
        "^(main|mix)$": "75.0%",
        "WRITE|zzz": "0.0%",
        onTick: "12.5%",
    };
    for (const [pattern, share] of Object.entries({ ...shares, "alert(": "12.5%" })) {
        await v.page.fill("#search", pattern);
        assert.equal(await v.text("#matched"), `Matched: ${share}`, pattern);
    }
    assert.notDeepEqual((await v.frame("parse_request", AT.parse)).color, before);
    assert.equal((await v.rows()).length, 1);
});

test("a tooltip gives the module, file, line, samples and events", async (v) => {
    const source = readFileSync(new URL("../programs/scene.c", import.meta.url), "utf8").split(
        "\n",
    );
    await v.view("scene.html");
    for (const [name, statement] of [
        ["mix", "    note_call_site();"],
        ["checksum", "    mix();"],
    ]) {
        const { x, y } = await v.frame(name, AT.inlined);
        await v.page.mouse.move(x, y);
        const text = await v.text("#tooltip");
        assert.match(text, /Total 10\.0% ± 1\.0% .*Samples 400 Events 400 ms of cpu-clock/);
        assert.match(
            text,
            new RegExp(`Kind ${name === "mix" ? "inlined" : "program"} Module /.*scene`),
        );
        assert.ok(text.endsWith(`scene.c:${source.indexOf(statement) + 1}`), text);
    }
});

test(
    "the five kinds of frame stay apart for every kind of colour blindness",
    async (v) => {
        await v.view("scene.html");
        const kinds = [
            await v.frame("parse_request", AT.parse),
            await v.frame("write", AT.kernel),
            await v.frame("vfs_write_[k]", AT.kernel),
            await v.frame("JS:onTick", AT.jit),
            await v.frame("mix", AT.inlined),
        ];
        await v.page.mouse.move(0, 0);
        await v.page.$eval("#tooltip", (tooltip) => (tooltip.hidden = true));
        const devtools = await v.page.context().newCDPSession(v.page);
        for (const type of ["none", "protanopia", "deuteranopia", "tritanopia"]) {
            await devtools.send("Emulation.setEmulatedVisionDeficiency", { type });
            const seen = await v.page.evaluate(
                async ([base64, points]) => {
                    const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
                    const image = await createImageBitmap(new Blob([bytes]));
                    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
                    context.drawImage(image, 0, 0);
                    return points.map(({ x, y }) => [...context.getImageData(x, y, 1, 1).data]);
                },
                [(await v.page.screenshot()).toString("base64"), kinds],
            );
            seen.forEach((a, i) => {
                for (const b of seen.slice(0, i))
                    assert.ok(
                        Math.hypot(...a.map((c, k) => c - b[k])) > 55,
                        `${type}: ${a} and ${b}`,
                    );
            });
        }
    },
    "chromium",
);

test("the banner tells of losses and of the crash, and is absent when all is well", async (v) => {
    await v.view("scene.html");
    assert.match(
        await v.text("#banners"),
        /SIGSEGV .* in mix.* 12 samples .*lost, 250 stacks .*truncated/,
    );
    await v.page.click("#banners >> text=Post-mortem");
    assert.match(
        await v.text("#sheet"),
        /mix scene\.c:\d+ \(inlined\) checksum scene\.c:\d+ render \S+ main /,
    );

    shell("echo 'a;[unknown] 1' | microshot flame - -o unnamed.html");
    await v.view("unnamed.html");
    assert.match(await v.text("#banners"), /1 sample .*unnamed/);
    shell("echo 'a;b 1' | microshot flame - -o clean.html");
    await v.view("clean.html");
    assert.equal(await v.text("#banners"), "");
});

test("the keys alone reach, zoom, search and change the view", async (v) => {
    await v.view("scene.html");
    await v.press("ArrowUp", "ArrowUp", "ArrowLeft");
    assert.match(await v.text("#status"), /^io_loop: 18\.8%/);
    await v.press("Enter");
    assert.equal(await v.inAddress("zoom"), "server;io_loop");
    await v.press("Backspace", "2", "/", "m", "i", "x", "Enter");
    assert.equal(await v.inAddress("zoom"), "server");
    assert.equal(await v.inAddress("view"), "icicle");
    assert.equal(await v.text("#matched"), "Matched: 10.0%");
    await v.press("Escape");
    await v.settle();
    await v.page.focus("#rows tr");
    await v.press("ArrowDown", "Enter");
    assert.equal(await v.text("#details h2"), "vfs_write_[k]");
    await v.press("?");
    assert.ok(await v.page.isVisible("#help"));
});

test("the address brings the whole view back, and nonsense in it is passed over", async (v) => {
    await v.view("scene.html");
    await v.press("3", "t", "ArrowDown", "Enter");
    await v.page.selectOption("#process", { label: "75.0% server 100" });
    await v.page.fill("#search", "a&b=#%;|main");
    const look = async () => [await v.text("#app"), names(await v.column(0.5))];
    const before = await look();
    await v.page.reload();
    assert.deepEqual(await look(), before);
    assert.equal(await v.page.getAttribute("html", "data-theme"), "dark");

    await v.view("scene.html", "#view=x&zoom=server;none&span=9-a&event=%&crash=7&__proto__=1");
    assert.match(await v.text("#summary"), /in 4,000 samples/);
    await v.view("scene.html", "#thread=5:gone");
    assert.match(await v.text("#summary"), /^0 samples of 4,000/);
});

test(
    "the page follows the system's dark theme and fits a narrow window",
    async (v) => {
        await v.page.emulateMedia({ colorScheme: "dark" });
        await v.page.setViewportSize({ width: 340, height: 700 });
        await v.view("scene.html");
        assert.equal(await v.page.getAttribute("html", "data-theme"), "dark");
        assert.equal(await v.page.evaluate(() => document.documentElement.scrollWidth), 340);
        assert.equal(names(await v.column(AT.parse))[0], "parse_request");
    },
    "chromium",
);

test("names and titles that are markup stay text", async (v) => {
    const title = "</title></h1></noscript><script>alert(1)</script>{{script}}";
    shell(`microshot flame scene.mshot --title '${title}' -o hostile.html`);
    await v.view("hostile.html");
    const frame = (await v.column(AT.hostile))[0];
    assert.equal(frame.name, "</script><img src=x onerror=alert(1)>{{title}}\\xff");
    await v.page.mouse.click(frame.x, frame.y);
    assert.equal(await v.text("#details h2"), frame.name);
    assert.equal(await v.text("h1"), title);
    assert.equal(await v.page.locator("img, script:not(#payload, [type=module])").count(), 0);
});

test("a stack of 20,000 frames opens where it forks", async (v) => {
    const trunk = "recurse;".repeat(20000);
    writeText("deep.folded", `${trunk}left 3\n${trunk}right 1.5\n`);
    shell("microshot flame deep.folded -o deep.html");
    await v.view("deep.html");
    assert.equal(names(await v.column(0.9))[0], "right");
    assert.equal(await v.text("#summary"), "4.5 samples");
});

test("a damaged page says so", async (v) => {
    shell("sed 's/octet-stream\">H4sI.\\{40\\}/&AAAA/' scene.html >damaged.html");
    await v.open("damaged.html");
    assert.match(await v.page.innerText(".banner"), /Cannot show the profile/);
});
