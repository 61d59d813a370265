// What the browser tests and the benchmark share: the command, the browsers, and a page's parts.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import playwright from "playwright-core";

const BUILD = resolve(process.env.BUILD ?? "build");
const TIME_LIMIT_MS = Number(process.env.TIME_LIMIT_MS ?? 60000);

export const scratch = mkdtempSync(join(tmpdir(), "microshot-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** @type {{name: string, body: (visit: Visit) => Promise<void>, only?: string}[]} */
export const tests = [];

/**
 * @param {string} name
 * @param {(visit: Visit) => Promise<void>} body
 * @param {string} [only] the one browser that has what it needs
 */
export function test(name, body, only) {
    tests.push({ name, body, only });
}

/**
 * @param {string} name
 * @param {() => Promise<void>} body
 */
export function testWithoutBrowser(name, body) {
    test(name, body, "chromium");
}

/** @type {Map<string, string>} */
const outputs = new Map();

/**
 * Runs a line of shell in the scratch folder, and returns its output. The browsers share that
 * folder, so each line is run only once, and no two may write different things to one file.
 * @param {string} line
 */
export function shell(line) {
    if (outputs.has(line)) return outputs.get(line);
    const PATH = [BUILD, join(BUILD, "tests"), process.env.PATH].join(delimiter);
    const { status, stdout, stderr } = spawnSync("bash", ["-o", "pipefail", "-c", line], {
        cwd: scratch,
        env: { ...process.env, PATH, XDG_CACHE_HOME: join(scratch, "cache") },
        encoding: "utf8",
        timeout: Math.max(TIME_LIMIT_MS, 60000),
        maxBuffer: Infinity,
    });
    if (status !== 0) throw new Error(`${line}: status ${status}\n${stderr}`);
    outputs.set(line, stdout);
    return stdout;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function writeText(name, text) {
    writeFileSync(join(scratch, name), text);
}

/** @param {string} program */
function onPath(program) {
    const folders = (process.env.PATH ?? "").split(delimiter);
    return folders.map((folder) => join(folder, program)).find(existsSync);
}

/**
 * Takes $CHROMIUM or $FIREFOX, or the one on the PATH.
 * @param {string} name
 */
export function launch(name = "chromium") {
    if (name === "chromium")
        return playwright.chromium.launch({
            executablePath: process.env.CHROMIUM ?? onPath("chromium"),
        });
    // Playwright's usual driver needs its own patched Firefox. This one speaks WebDriver BiDi.
    return playwright._bidiFirefox.launch({
        channel: "moz-firefox",
        executablePath: process.env.FIREFOX ?? onPath("firefox-esr"),
        firefoxUserPrefs: {
            "network.dns.disabled": true,
            "network.proxy.type": 0,
            // These only save time.
            "dom.ipc.processPrelaunch.enabled": false,
            "fission.bfcacheInParent": false,
            "browser.sessionhistory.max_total_viewers": 0,
            "places.history.enabled": false,
            "ui.prefersReducedMotion": 1,
            "browser.newtab.preload": false,
        },
    });
}

export const VIEWPORT = { width: 1280, height: 800 };
let loads = 0;

/** One tab, used as a reader would use it. */
export class Visit {
    /** @param {import("playwright-core").Page} page */
    constructor(page) {
        this.page = page;
        /** @type {string[]} errors, dialogs and requests to the network: none may happen */
        this.trouble = [];
        page.setDefaultTimeout(TIME_LIMIT_MS);
        page.on("pageerror", (error) => this.trouble.push(String(error.stack)));
        page.on("dialog", (dialog) => {
            this.trouble.push(`dialog: ${dialog.message()}`);
            dialog.dismiss();
        });
        page.on("request", (request) => {
            if (!/^(file|data|blob):/.test(request.url())) this.trouble.push(request.url());
        });
    }

    async reset() {
        if (this.page.viewportSize()?.width !== VIEWPORT.width)
            await this.page.setViewportSize(VIEWPORT);
    }

    /** The browser's Back, within a page. */
    async back() {
        await this.page.evaluate(
            () =>
                new Promise((done) => {
                    addEventListener("popstate", () => done(), { once: true });
                    history.back();
                }),
        );
    }

    /**
     * @param {string} text
     * @returns what the page or the SVG says of it
     */
    search(text) {
        return this.page.evaluate((value) => {
            const [box, ...answers] = ["search", "matched", "reading"].map((id) =>
                document.getElementById(id),
            );
            box.value = value;
            box.dispatchEvent(new Event("input"));
            return answers
                .map(({ textContent }) => textContent)
                .join(" ")
                .trim();
        }, text);
    }

    /** All the table's rows, as a name and its samples by itself and in total. */
    async samplesByName() {
        await this.settle();
        return this.page.evaluate(() => {
            const more = document.getElementById("more");
            while (!more.hidden) more.click();
            return [...document.querySelectorAll("#rows tr")].map(
                ({ children: [self, total, name] }) => [
                    name.title,
                    ...[self, total].map(({ title }) => Number(title.replace(/\D/g, ""))),
                ],
            );
        });
    }

    /** The lanes in sight, as their tooltips name them and with their shares. */
    async lanes() {
        await this.settle();
        return this.page.$eval("#timeline canvas", (canvas) => {
            const { left, top, bottom } = canvas.getBoundingClientRect();
            const tooltip = document.getElementById("tooltip");
            const lanes = new Set();
            for (let clientY = top + 1; clientY < bottom - 1; clientY += 8) {
                canvas.dispatchEvent(
                    new PointerEvent("pointermove", { clientX: left + 5, clientY, bubbles: true }),
                );
                const parts = tooltip.hidden ? [] : [...tooltip.querySelectorAll("h2, dd")];
                lanes.add(
                    parts
                        .slice(0, 2)
                        .map(({ textContent }) => textContent)
                        .join(" "),
                );
            }
            return [...lanes];
        });
    }

    /**
     * @param {string} file in the scratch folder, or an absolute path
     * @param {string} suffix
     */
    async open(file, suffix = "") {
        this.file = file;
        // A new query makes it a new document. Going by way of about:blank would start a process.
        const query = suffix.startsWith("?") ? "" : `?load=${++loads}`;
        await this.page.goto(pathToFileURL(resolve(scratch, file)) + query + suffix);
    }

    /** @param {string} hash */
    async goToHash(hash) {
        await this.page.evaluate(
            (wanted) =>
                new Promise((done) => {
                    if (new URL(wanted, location).href === location.href) done();
                    addEventListener("popstate", () => done(), { once: true });
                    location.hash = wanted;
                }),
            hash,
        );
    }

    /**
     * Opens one of our pages.
     * @param {string} file
     * @param {string} hash
     */
    async view(file, hash = "") {
        // The driver of Firefox waits in vain for a load if only the hash changes.
        if (hash && this.file === file) await this.goToHash(hash);
        else await this.open(file, hash);
        await this.settle();
    }

    async settle() {
        await this.page.waitForFunction(
            () => document.querySelector("#panel[aria-busy=false]"),
            null,
            { polling: 10 },
        );
    }

    /** @param {string} selector */
    async text(selector) {
        await this.settle();
        return (await this.page.locator(selector).innerText()).replace(/\s+/g, " ").trim();
    }

    /**
     * Each row of a table as its name and then its last figure in each column.
     * @param {string} selector
     */
    async rows(selector = "#rows") {
        await this.settle();
        return this.page.$$eval(`${selector} tr`, (rows) =>
            rows.map((row) => {
                const cells = [...row.children];
                const name = [...cells.pop().childNodes].find((node) => node instanceof Text);
                return [name.data, ...cells.map((cell) => cell.lastChild?.textContent ?? "")];
            }),
        );
    }

    /** @param {...string} keys */
    async press(...keys) {
        for (const key of keys) await this.page.keyboard.press(key);
    }

    /** @param {string} name of a part of the state */
    async inAddress(name) {
        const hash = await this.page.evaluate(() => location.hash);
        return new URLSearchParams(hash.slice(1)).get(name);
    }

    /**
     * The frames above one point of the graph's width, from the top of the screen down, as their
     * tooltips name them and with the colour at which they are drawn.
     * @param {number} across from 0 to 1
     * @param {string} graph
     * @returns {Promise<{name: string, x: number, y: number, color: number[]}[]>}
     */
    async column(across, graph = "#graph") {
        await this.settle();
        return this.page.$eval(
            `${graph} canvas`,
            (canvas, part) => {
                const { left, top, width, height } = canvas.getBoundingClientRect();
                const tooltip = document.getElementById("tooltip");
                const x = Math.round(left + part * width);
                const frames = [];
                for (let y = top + 1; y < top + height; y += 3) {
                    canvas.dispatchEvent(
                        new PointerEvent("pointermove", { clientX: x, clientY: y }),
                    );
                    const name = tooltip.hidden ? null : tooltip.firstChild.textContent;
                    const text = tooltip.textContent;
                    if (name === null || frames.at(-1)?.text === text) continue;
                    const dot = canvas.getContext("2d").getImageData(x - left, y - top + 2, 1, 1);
                    frames.push({ name, text, x, y: y + 4, color: [...dot.data] });
                }
                return frames;
            },
            across,
        );
    }

    /**
     * @param {string} name
     * @param {number} across
     */
    async frame(name, across) {
        const frames = await this.column(across);
        const found = frames.findLast((frame) => frame.name === name);
        if (!found) throw new Error(`no ${name} among ${frames.map((frame) => frame.name)}`);
        return found;
    }
}
