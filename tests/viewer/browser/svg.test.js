// The script in the SVG.

import assert from "node:assert/strict";

import { shell, test } from "./support.js";

/**
 * @param {import("./support.js").Visit} visit
 * @param {string} name
 */
function frameNamed({ page }, name) {
    return page.locator(`#frames g:has(title:text-matches("^${name} "))`).first();
}

test("the SVG zooms into a frame and back", async (v) => {
    shell("microshot flame scene.mshot --width 1020 -o scene.svg");
    await v.open("scene.svg");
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
