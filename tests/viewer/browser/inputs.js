// The recordings and pages that several files of tests look at.

import { fileURLToPath } from "node:url";

import { shell, writeText } from "./support.js";

/** @param {string} path from the folder of tests */
export function sourcePath(path) {
    return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** Makes cxx.mshot, of two events in a real C++ program and a C one, and cxx.html with source. */
export function recordCxx() {
    shell(
        `c++ -O2 -g -pthread '${sourcePath("viewer/programs/overloads.cc")}' -o overloads && ` +
            `cc -O2 -g '${sourcePath("cli/programs/descent.c")}' -o descent && ` +
            "microshot record -e cpu-clock,page-faults/period=5/ -o cxx.mshot -- " +
            "sh -c './descent & ./overloads; wait' && microshot flame cxx.mshot --source -o cxx.html",
    );
}

/**
 * Makes NAME.html from folded text.
 * @param {string} name
 * @param {string} folded
 */
export function drawFolded(name, folded) {
    writeText(`${name}.folded`, folded);
    shell(`microshot flame ${name}.folded -o ${name}.html`);
}

/**
 * Makes NAME.txt, the text of perf script with a millisecond for each sample, and NAME.html.
 * @param {string} name
 * @param {{comm: string, pid?: number, tid?: number, at: number, frames: string[]}[]} samples
 *     a frame is such as "run (/lib/liba.so)", and the innermost is first
 */
export function drawScript(name, samples) {
    const texts = samples.map(({ comm, pid = 1, tid = pid, at, frames }) => {
        const stack = frames.map((frame) => `\t10 ${frame}\n`).join("");
        return `${comm} ${pid}/${tid} ${at.toFixed(6)}: 1000000 cpu-clock:\n${stack}\n`;
    });
    writeText(`${name}.txt`, texts.join(""));
    shell(`microshot flame ${name}.txt -o ${name}.html`);
}

/**
 * @param {string} options
 * @returns what `microshot report --json` says
 */
export function report(options) {
    return JSON.parse(shell(`microshot report --json ${options}`));
}

/** @param {string} word */
export function quoted(word) {
    return `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * The same numbers from 0 to 1 for the same seed.
 * @param {number} seed
 */
export function seeded(seed) {
    const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    return { random, pick: (list) => list[Math.floor(random() * list.length)] };
}
