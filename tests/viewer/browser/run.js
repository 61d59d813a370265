// Runs every *.test.js beside it in one Chromium. An argument picks tests by part of their name.

import { readdirSync } from "node:fs";

import { launch, shell, tests, Visit } from "./support.js";

for (const file of readdirSync(new URL(".", import.meta.url)).sort())
    if (file.endsWith(".test.js")) await import(`./${file}`);

shell("scene scene.mshot && microshot flame scene.mshot -o scene.html");
const browser = await launch();
const chosen = tests.filter(({ name }) => name.includes(process.argv[2] ?? ""));
let failed = 0;
for (const { name, body } of chosen) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    const visit = new Visit(page);
    try {
        await body(visit);
    } catch (error) {
        visit.trouble.push(error.stack);
    }
    await page.close();
    failed += Number(visit.trouble.length > 0);
    console.log(
        visit.trouble.length ? `FAILED ${name}\n${visit.trouble.join("\n")}` : `ok ${name}`,
    );
}
await browser.close();
console.log(`${chosen.length - failed} passed, ${failed} failed`);
process.exitCode = failed || !chosen.length ? 1 : 0;
