// For tests/bench/viewer.sh: prints a page's median first paint, then the median and the slowest
// of its zooms in or out, then the same of its reshapings, in milliseconds. Each lasts until the
// browser has produced the frame.

import { launch, Visit } from "./support.js";

const LOADS = 3;
const ZOOM_POINTS = [0.1, 0.3, 0.5, 0.7, 0.9];
const RESHAPING_KEYS = ["F", "h", "d", "r", "R", "l"];

/** @param {number[]} values */
function median(values) {
    return values.sort((a, b) => a - b)[values.length >> 1];
}

/** Runs in the page, before its own script. */
function installClock() {
    window.nextFrame = () =>
        new Promise((done) =>
            requestAnimationFrame(() => {
                // This runs once the frame is out, and before the page's timer fills its table.
                scheduler.postTask(() => done(performance.now()), { priority: "user-blocking" });
            }),
        );
    const mark = performance.mark.bind(performance);
    performance.mark = (name) => {
        window.firstPaint = window.nextFrame();
        return mark(name);
    };
}

/**
 * @param {Visit} visit
 * @param {string} selector
 * @param {{x: number, y: number}} point
 */
async function timeClick(visit, selector, point) {
    await visit.settle();
    return visit.page.$eval(
        selector,
        async (target, { x, y }) => {
            const start = performance.now();
            target.dispatchEvent(new MouseEvent("click", { clientX: x, clientY: y }));
            return (await window.nextFrame()) - start;
        },
        point,
    );
}

/**
 * @param {Visit} visit
 * @param {string} key
 */
async function timeKey(visit, key) {
    await visit.settle();
    return visit.page.$eval(
        "#rows tr",
        async (row, pressed) => {
            const start = performance.now();
            row.dispatchEvent(new KeyboardEvent("keydown", { key: pressed, bubbles: true }));
            return (await window.nextFrame()) - start;
        },
        key,
    );
}

const browser = await launch();
const paints = [];
const zooms = [];
const reshapings = [];
for (let load = 0; load < LOADS; load++) {
    const visit = new Visit(await browser.newPage({ viewport: { width: 1440, height: 900 } }));
    await visit.page.addInitScript(installClock);
    await visit.view(process.argv[2], `#view=${process.argv[3] ?? "flame"}`);
    paints.push(await visit.page.evaluate(() => window.firstPaint));
    for (const across of load ? [] : ZOOM_POINTS) {
        const frames = await visit.column(across);
        zooms.push(await timeClick(visit, "#graph canvas", frames[frames.length >> 1]));
        zooms.push(await timeClick(visit, "#crumbs button", { x: 0, y: 0 }));
    }
    for (const key of load ? [] : RESHAPING_KEYS) {
        reshapings.push(await timeKey(visit, key));
        if (!(await visit.inAddress("shape"))) throw new Error(`${key} reshaped nothing`);
        await timeKey(visit, "u");
    }
    await visit.page.close();
}
await browser.close();
const spread = (times) => [median(times), Math.max(...times)];
console.log([median(paints), ...spread(zooms), ...spread(reshapings)].map(Math.round).join(" "));
