// What the browser tests and the benchmark share: the command, Chromium, and a page's parts.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const BUILD = resolve(process.env.BUILD ?? "build");
const TIME_LIMIT_MS = 60000;

export const scratch = mkdtempSync(join(tmpdir(), "microshot-browser-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** @type {{name: string, body: (visit: Visit) => Promise<void>}[]} */
export const tests = [];

/**
 * @param {string} name
 * @param {(visit: Visit) => Promise<void>} body
 */
export function test(name, body) {
    tests.push({ name, body });
}

/**
 * Runs a line of shell in the scratch folder, and returns its output.
 * @param {string} line
 */
export function shell(line) {
    const PATH = [BUILD, join(BUILD, "tests"), process.env.PATH].join(delimiter);
    const { status, stdout, stderr } = spawnSync("bash", ["-o", "pipefail", "-c", line], {
        cwd: scratch,
        env: { ...process.env, PATH, XDG_CACHE_HOME: join(scratch, "cache") },
        encoding: "utf8",
        timeout: TIME_LIMIT_MS,
    });
    if (status !== 0) throw new Error(`${line}: status ${status}\n${stderr}`);
    return stdout;
}

/**
 * @param {string} name
 * @param {string} text
 */
export function writeText(name, text) {
    writeFileSync(join(scratch, name), text);
}

/** Takes $CHROMIUM, or the one on the PATH. */
export function launch() {
    const folders = (process.env.PATH ?? "").split(delimiter);
    const executablePath =
        process.env.CHROMIUM ?? folders.map((folder) => join(folder, "chromium")).find(existsSync);
    return chromium.launch({ executablePath });
}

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

    /**
     * @param {string} file in the scratch folder, or an absolute path
     * @param {string} suffix
     */
    async open(file, suffix = "") {
        await this.page.goto(pathToFileURL(resolve(scratch, file)) + suffix);
    }

    /**
     * Opens one of our pages.
     * @param {string} file
     * @param {string} hash
     */
    async view(file, hash = "") {
        await this.open(file, hash);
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
     * @returns {Promise<{name: string, x: number, y: number, color: number[]}[]>}
     */
    async column(across) {
        await this.settle();
        return this.page.$eval(
            "#graph canvas",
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
