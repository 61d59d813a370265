// The one rule of searching, in the page, the SVG and --focus.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { drawFolded, quoted, seeded, sourcePath } from "./inputs.js";
import { shell, test, testWithoutBrowser, writeText } from "./support.js";

const NAMES = [
    "cc1plus+0xcb5040",
    "schedule_[k]",
    "Grid::operator[]",
    "[truncated]",
    "hash",
    "Hash::get",
    "level7",
    "leveld",
    "Less::operator()",
    "größe",
];

test("a shown name is sought as it stands, and the page, the SVG and --focus agree", async (v) => {
    drawFolded("names", NAMES.map((name, i) => `p;${name} ${2 ** i}\n`).join(""));
    shell("microshot flame names.folded --min-width 0 -o names.svg");
    const cases = [
        ...NAMES.map((name, i) => [name, 2 ** i, "as text"]),
        ["operator(", 256, "as text"],
        ["[[:digit:]]", 1 + 64, "as an expression"],
        ["level\\d", 64, "as an expression"],
    ];
    for (const file of ["names.html", "names.svg"]) {
        await v.open(file);
        await v.page.waitForSelector("#search");
        for (const [text, count, reading] of cases) {
            const folded = shell(`microshot fold names.folded --focus ${quoted(text)}`);
            assert.equal(
                folded.match(/\d+$/gm).reduce((sum, one) => sum + Number(one), 0),
                count,
                text,
            );
            const said = await v.search(text);
            assert.ok(
                Math.abs(parseFloat(said.slice("Matched: ".length)) - count / 10.23) < 0.051,
                `${text}: ${said}`,
            );
            assert.ok(said.endsWith(reading), `${text}: ${said}`);
        }
        assert.match(await v.search("HASH"), /0\.0% .*differ only in case/);
        await v.page.click("text=Aa");
        assert.match(await v.search("HASH"), /4\.7% as text/);
    }
});

test("no pattern freezes the page", async (v) => {
    const { pick } = seeded(1);
    const word = () => Array.from({ length: 300 }, () => pick("ab")).join("");
    drawFolded(
        "wordy",
        `${Array.from({ length: 300 }, () => `p;${word()}::f<int> 1\n`).join("")}p;g(x) 100`,
    );
    await v.view("wordy.html");
    assert.equal(await v.search("(\\w+)+\\("), "Matched: 25.0% as an expression");
    for (const text of [
        "a[ab]{40}c",
        "((a{999}){999}){999}",
        "(((){9999}){9999}){9999}",
        "(a*)*\\1c",
        "(".repeat(9999),
    ])
        assert.match(await v.search(text), /^Not searched: /, text);
    assert.equal((await v.rows())[0][0], "g(x)");
});

testWithoutBrowser("random patterns pick the same names in a script as in --focus", async () => {
    const source = ["expression", "automaton", "pattern"]
        .map((file) => readFileSync(sourcePath(`../viewer/html/app/model/${file}.js`), "utf8"))
        .join("\n")
        .replace(/^import .*/gm, "");
    const { findNames } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
    const { random, pick } = seeded(Number(process.env.SEED ?? 7));
    const run = (parts, most) =>
        Array.from({ length: 1 + random() * most }, () => pick(parts)).join("");
    const names = [...new Set(Array.from({ length: 200 }, () => run([..."aab1B_-:]()é\\"], 6)))];
    writeText("random.folded", names.map((name) => `${name} 1\n`).join(""));
    const parts = [
        ..."aab1B_-.*+?|()()[[]]^${},é",
        ..."dDwWsSbB<>(.".split("").map((letter) => `\\${letter}`),
        "{2}",
        "{1,2}",
        "{,1}",
        "[:alpha:]",
        "[:punct:]",
        "[.-.]",
        "[=a=]",
        "[^",
        "a-b",
    ];
    const patterns = Array.from({ length: Number(process.env.TRIALS ?? 250) }, () => run(parts, 7));
    const lines = patterns.map(
        (text) => `microshot fold random.folded --focus=${quoted(text)}; echo ';'`,
    );
    writeText("random.sh", lines.join("\n"));
    const outputs = shell("bash random.sh 2>/dev/null").split(/^;\n/m);
    patterns.forEach((text, i) => {
        const found = findNames(text, names, false).names;
        assert.deepEqual(
            names.filter((_, n) => found[n]).sort(),
            outputs[i].split(" 1\n").slice(0, -1).sort(),
            text,
        );
    });
});
