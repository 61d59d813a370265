// Zoom and search inside the SVG.

import { findNames } from "../html/app/model/pattern.js";

const SVG = "http://www.w3.org/2000/svg";
const XHTML = "http://www.w3.org/1999/xhtml";
const MIN_LABEL_COLUMNS = 3;
const TRUNK_SHARE = 0.9;
const FIRST_WIDE_CHARACTER = 0x1100;

/**
 * @typedef {object} Frame
 * @property {Element} group
 * @property {string} name
 * @property {string} summary its name and its cost
 * @property {number} depth
 * @property {number} left as a part of the whole, like the width
 * @property {number} width
 */

const holder = /** @type {Element} */ (document.getElementById("frames"));

/** @param {string} name */
function setting(name) {
    return Number(holder.getAttribute(`data-${name}`));
}

/** @type {Frame[]} in preorder */
const allFrames = Array.from(holder.children, (group) => {
    const summary = group.children[0].textContent ?? "";
    const [depth, left, width] = (group.getAttribute("data-at") ?? "").split(" ").map(Number);
    const name = summary.slice(0, summary.lastIndexOf(" ("));
    return { group, name, summary, depth, left, width };
});

/**
 * @param {string} text
 * @param {number} room in pixels
 */
function fit(text, room) {
    const columns = Math.floor(room / setting("column"));
    if (columns < MIN_LABEL_COLUMNS) return "";
    let used = 0;
    let kept = "";
    for (const character of text) {
        used += (character.codePointAt(0) ?? 0) >= FIRST_WIDE_CHARACTER ? 2 : 1;
        if (used > columns) return `${kept}…`;
        if (used < columns) kept += character;
    }
    return text;
}

/**
 * @param {Frame} frame
 * @param {number} left as a part of the picture, like the width
 * @param {number} width
 */
function place({ group, name }, left, width) {
    const x = setting("left") + left * setting("width");
    const pixels = width * setting("width");
    const rectangle = group.children[1];
    const label = group.children[2] ?? group.appendChild(document.createElementNS(SVG, "text"));
    rectangle.setAttribute("x", String(x));
    rectangle.setAttribute("width", String(pixels));
    label.setAttribute("x", String(x + setting("inset")));
    label.setAttribute("y", String(Number(rectangle.getAttribute("y")) + setting("baseline")));
    label.textContent = fit(name, pixels - 2 * setting("inset"));
}

/** @param {number} index */
function zoom(index) {
    const root = allFrames[index];
    const callers = new Set();
    for (let i = index - 1; i >= 0; i--)
        if (allFrames[i].depth === root.depth - callers.size - 1) callers.add(i);
    let end = index + 1;
    while (end < allFrames.length && allFrames[end].depth > root.depth) end++;

    allFrames.forEach((frame, i) => {
        const inside = i >= index && i < end;
        frame.group.classList.toggle("caller", callers.has(i));
        frame.group.classList.toggle("hidden", !inside && !callers.has(i));
        if (inside) place(frame, (frame.left - root.left) / root.width, frame.width / root.width);
        else if (callers.has(i)) place(frame, 0, 1);
    });
    resetButton.hidden = index === 0;
}

function search() {
    const names = allFrames.map(({ name, depth }) => (depth ? name : ""));
    const found = searchBox.value ? findNames(searchBox.value, names, !caseBox.checked) : null;
    const isSearching = found !== null && !found.isRefused;
    let share = 0;
    let countedDepth = Infinity; // a match under another match is counted already
    for (const [i, frame] of allFrames.entries()) {
        const matches = frame.depth > 0 && found?.names[i] === 1;
        frame.group.classList.toggle("match", matches);
        if (frame.depth <= countedDepth) countedDepth = Infinity;
        if (matches && countedDepth === Infinity) {
            share += frame.width;
            countedDepth = frame.depth;
        }
    }
    holder.classList.toggle("searching", isSearching);
    const bound = setting("omitted") ? "at least " : "";
    matchedShare.textContent = isSearching ? `Matched: ${bound}${(100 * share).toFixed(1)}%` : "";
    reading.textContent = found?.reading ?? "";
}

/** In a picture that is taller than the window, the controls and the status line stay in sight. */
function followScrolling() {
    const { top, bottom } = document.documentElement.getBoundingClientRect();
    const down = Math.max(-top - controlsTop, 0);
    const up = Math.max(bottom - innerHeight, 0);
    controlsHolder.setAttribute("transform", `translate(0 ${down})`);
    statusLine.setAttribute("transform", `translate(0 ${-up})`);
}

/**
 * Scrolls to where the frames under one of them fork.
 * @param {number} index
 */
function showFrames(index) {
    const { depth, width } = allFrames[index];
    let last = index;
    for (let i = index + 1; allFrames[i]?.depth > depth; i++)
        if (allFrames[i].width >= TRUNK_SHARE * width) last = i;
    const { top, bottom } = allFrames[last].group.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) scrollBy(0, top - innerHeight / 2);
}

/** @param {Event} event */
function indexUnder(event) {
    const group = /** @type {Element} */ (event.target).closest("g");
    return allFrames.findIndex((frame) => frame.group === group);
}

/** @param {string} text */
function showStatus(text) {
    statusLine.textContent = fit(text, setting("width"));
}

const statusLine = /** @type {Element} */ (document.getElementById("status"));
const controlsHolder = /** @type {Element} */ (document.getElementById("controls"));
const controlsTop = Number(controlsHolder.getAttribute("y"));
const caseBox = /** @type {HTMLInputElement} */ (document.createElementNS(XHTML, "input"));
const caseLabel = document.createElementNS(XHTML, "label");
const reading = document.createElementNS(XHTML, "span");
const searchBox = /** @type {HTMLInputElement} */ (document.createElementNS(XHTML, "input"));
const matchedShare = document.createElementNS(XHTML, "span");
const resetButton = document.createElementNS(XHTML, "button");
const controls = document.createElementNS(XHTML, "div");
searchBox.id = "search";
searchBox.placeholder = "Name or regular expression";
searchBox.value = new URLSearchParams(location.search).get("s") ?? "";
matchedShare.id = "matched";
resetButton.textContent = "Reset zoom";
resetButton.hidden = true;
reading.id = "reading";
caseBox.type = "checkbox";
caseBox.checked = true;
caseLabel.title = "Heed case";
caseLabel.append(caseBox, "Aa");
controls.append(searchBox, caseLabel, matchedShare, reading, resetButton);
controlsHolder.append(controls);
holder.after(controlsHolder, statusLine); // so that they lie on top

searchBox.addEventListener("input", search);
caseBox.addEventListener("change", search);
resetButton.addEventListener("click", () => {
    zoom(0);
    showFrames(0);
});
holder.addEventListener("click", (event) => zoom(indexUnder(event)));
for (const type of ["scroll", "resize"]) window.addEventListener(type, followScrolling);
window.addEventListener("load", () => {
    if (allFrames.length) showFrames(0);
    followScrolling();
});
holder.addEventListener("mouseover", (event) => showStatus(allFrames[indexUnder(event)].summary));
holder.addEventListener("mouseout", () => showStatus(""));
window.addEventListener("keydown", (event) => {
    const findKey = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (findKey || (event.key === "/" && event.target !== searchBox)) {
        event.preventDefault();
        searchBox.focus();
    } else if (event.key === "Escape" && searchBox.value) {
        searchBox.value = "";
        search();
    } else if (event.key === "Escape") {
        resetButton.click();
    }
});
if (searchBox.value) search();
