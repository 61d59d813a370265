// For tests/bench/viewer.sh: prints a line each for a page's first paints, its zooms in and out,
// and its reshapings. A line has the median and the slowest in milliseconds until the browser has
// produced the frame, and then the same in CPU time of the page's thread, which a busy machine
// changes less. The table is filled after that frame, so it is turned off.

import { launch, Visit } from "./support.js";

const LOADS = 3;
const ZOOM_POINTS = [0.1, 0.3, 0.5, 0.7, 0.9];
const RESHAPING_KEYS = ["F", "h", "d", "r", "R", "l"];
/** One of the functions of tests/bench/drivers/many_stacks.c. */
const CHOSEN = "unit77::function_77";

/** Runs in the page, before its own script. */
function installClock() {
    window.nextFrame = () =>
        new Promise((done) =>
            requestAnimationFrame(() => {
                // This runs once the frame is out.
                scheduler.postTask(() => done(performance.now()), { priority: "user-blocking" });
            }),
        );
    window.firstPaint = new Promise((done) => (performance.mark = () => done(window.nextFrame())));
}

class Stopwatch {
    /** @param {import("playwright-core").Browser} browser */
    static async open(browser) {
        const watch = new Stopwatch();
        watch.visit = new Visit(await browser.newPage({ viewport: { width: 1440, height: 900 } }));
        const { page } = watch.visit;
        await page.addInitScript(installClock);
        watch.devtools = await page.context().newCDPSession(page);
        await watch.devtools.send("Performance.enable", { timeDomain: "threadTicks" });
        return watch;
    }

    async cpuMs() {
        const { metrics } = await this.devtools.send("Performance.getMetrics");
        return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
    }

    /**
     * @param {string} file
     * @param {string} view
     */
    async load(file, view) {
        await this.visit.open(file, `#view=${view}&panel=off`);
        return [await this.visit.page.evaluate(() => window.firstPaint), await this.cpuMs()];
    }

    /**
     * @param {string} selector
     * @param {{key: string} | {clientX: number, clientY: number}} input
     */
    async time(selector, input) {
        await this.visit.settle();
        const cpuBefore = await this.cpuMs();
        const elapsed = await this.visit.page.evaluate(
            async ([target, details]) => {
                const event = details.key
                    ? new KeyboardEvent("keydown", { ...details, bubbles: true })
                    : new MouseEvent("click", details);
                const start = performance.now();
                document.querySelector(target).dispatchEvent(event);
                return (await window.nextFrame()) - start;
            },
            [selector, input],
        );
        return [elapsed, (await this.cpuMs()) - cpuBefore];
    }
}

const [file, view = "flame"] = process.argv.slice(2);
const browser = await launch();
const [paints, zooms, reshapings] = [[], [], []];
let watch;
for (let load = 0; load < LOADS; load++) {
    await watch?.visit.page.close();
    watch = await Stopwatch.open(browser);
    paints.push(await watch.load(file, view));
}
for (const across of ZOOM_POINTS) {
    const frames = await watch.visit.column(across);
    const { x, y } = frames[frames.length >> 1];
    zooms.push(await watch.time("#graph canvas", { clientX: x, clientY: y }));
    zooms.push(await watch.time("#crumbs button", { clientX: 0, clientY: 0 }));
}
await watch.visit.goToHash(`#view=${view}&panel=off&chosen=${CHOSEN}`);
for (const key of RESHAPING_KEYS) {
    reshapings.push(await watch.time("body", { key }));
    if (!(await watch.visit.inAddress("shape"))) throw new Error(`${key} reshaped nothing`);
    await watch.time("body", { key: "u" });
}
await browser.close();

for (const pairs of [paints, zooms, reshapings]) {
    const figures = [0, 1].flatMap((clock) => {
        const times = pairs.map((pair) => pair[clock]).sort((a, b) => a - b);
        return [times[times.length >> 1], times.at(-1)];
    });
    console.log(figures.map(Math.round).join(" "));
}
