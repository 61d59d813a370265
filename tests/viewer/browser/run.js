// Runs every *.test.js beside it, in Chromium and in Firefox at once. An argument picks tests by
// part of their name, and $BROWSERS the browsers.

import { readdirSync } from "node:fs";

import { launch, shell, tests, VIEWPORT, Visit } from "./support.js";

for (const file of readdirSync(new URL(".", import.meta.url)).sort())
    if (file.endsWith(".test.js")) await import(`./${file}`);

let [passed, failed] = [0, 0];

/** @param {string} browserName */
async function runIn(browserName) {
    const chosen = tests.filter(
        ({ name, only }) =>
            name.includes(process.argv[2] ?? "") && (only ?? browserName) === browserName,
    );
    const browser = await launch(browserName);
    let page = null;
    for (const { name, body, only } of chosen) {
        page ??= await browser.newPage({ viewport: VIEWPORT });
        const visit = new Visit(page);
        const start = Date.now();
        try {
            await visit.reset();
            await body(visit);
        } catch (error) {
            visit.trouble.push(error.stack);
        }
        // A tab takes long to open, so it is kept unless a test may have left it in a strange state.
        await page.removeAllListeners();
        if ((only && visit.file) || visit.trouble.length) page = await page.close();
        const title = `${browserName}: ${name} (${Date.now() - start} ms)`;
        if (visit.trouble.length) failed++;
        else passed++;
        console.log(
            visit.trouble.length ? `FAILED ${title}\n${visit.trouble.join("\n")}` : `ok ${title}`,
        );
    }
    await browser.close();
}

shell("scene scene.mshot && microshot flame scene.mshot -o scene.html");
await Promise.all((process.env.BROWSERS || "chromium firefox").split(" ").map(runIn));
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed || !passed ? 1 : 0;
