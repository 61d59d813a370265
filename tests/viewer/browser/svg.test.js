// The script in the SVG.

import assert from "node:assert/strict";

import { shell, test, writeText } from "./support.js";

/**
 * @param {import("./support.js").Visit} visit
 * @param {string} name
 */
function frameNamed({ page }, name) {
    return page.locator(`#frames g:has(title:text-matches("^${name} "))`).first();
}

test("the SVG zooms into a frame and back", async (v) => {
    shell("microshot flame scene.mshot --width 1020 -o round.svg");
    await v.open("round.svg");
    const width = async (name) =>
        Number(await frameNamed(v, name).locator("rect").getAttribute("width"));
    assert.equal(await width("checksum"), 100);
    await frameNamed(v, "render").click();
    assert.equal(Math.round(await width("checksum")), 400);
    assert.equal(await frameNamed(v, "parse_request").isVisible(), false);
    assert.equal(await width("server"), 1000);
    await v.page.click("text=Reset zoom");
    assert.equal(await width("checksum"), 100);
    assert.equal(await frameNamed(v, "parse_request").isVisible(), true);
});

test("the SVG searches, from its box or its address, and counts recursion once", async (v) => {
    shell("microshot flame scene.mshot -o scene.svg");
    await v.open("scene.svg", "?s=render");
    assert.equal(await v.page.textContent("#matched"), "Matched: 25.0%");
    await v.press("Escape", "/", ..."write|script>");
    assert.equal(await v.page.textContent("#matched"), "Matched: 37.5%");
});

test("no label in the SVG sticks out of its frame", async (v) => {
    shell("microshot flame scene.mshot --width 500 -o narrow.svg");
    await v.open("narrow.svg");
    const overhangs = await v.page.$$eval("#frames text", (labels) =>
        labels.map(
            (l) =>
                l.getBoundingClientRect().right - l.previousSibling.getBoundingClientRect().right,
        ),
    );
    assert.ok(overhangs.length > 10 && overhangs.every((overhang) => overhang < 0), `${overhangs}`);
});

test("a tall SVG opens on its frames, and its controls stay in sight", async (v) => {
    writeText("tall.folded", `p;left 500\np;right 500\np;${"deep;".repeat(120)}end 5\n`);
    shell("microshot flame tall.folded -o tall.svg");
    await v.open("tall.svg");
    await v.page.evaluate(() =>
        document
            .querySelectorAll("#frames g")[1]
            .dispatchEvent(new MouseEvent("click", { bubbles: true })),
    );
    const isOnTop = (selector) =>
        v.page.waitForFunction((wanted) => {
            const part = [...document.querySelectorAll(wanted)].at(-1);
            const { x, y, width, height } = part.getBoundingClientRect();
            return document.elementFromPoint(x + width / 2, y + height / 2) === part;
        }, selector);
    for (const selector of ["#frames rect", "#search", "button"]) await isOnTop(selector);
    assert.ok((await v.page.evaluate(() => scrollY)) > 1000);
});
