// The page's statistics, against the vectors that the tests of the C code read too.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { testWithoutBrowser } from "./support.js";

/** @param {string} path */
function read(path) {
    return readFileSync(new URL(path, import.meta.url), "utf8");
}

// Node.js takes a .js file outside a package for CommonJS, so the module is loaded from its text.
const source = read("../../../viewer/html/app/model/statistics.js");
const statistics = await import(`data:text/javascript,${encodeURIComponent(source)}`);
const vectors = JSON.parse(read("../statistics/vectors.json"));

/** @param {number[]} numbers */
function tally([samples, weight, squares]) {
    return { samples, weight, squares };
}

/**
 * @param {Record<string, any>} vector
 * @param {string} key
 * @param {number} got
 */
function assertValue(vector, key, got) {
    assert.ok(Math.abs(got - vector[key]) < 1e-6, `${key} is ${got} in ${JSON.stringify(vector)}`);
}

testWithoutBrowser("the statistics agree with the shared vectors", () => {
    assert.ok(vectors.shares.length && vectors.changes.length);
    for (const vector of vectors.shares) {
        const [part, whole] = [vector.part, vector.whole].map(tally);
        assertValue(vector, "share", statistics.shareOf(part, whole));
        assertValue(vector, "margin", statistics.shareMargin(part, whole));
    }
    for (const vector of vectors.changes) {
        const [part, whole] = [vector.part.map(tally), vector.whole.map(tally)];
        assertValue(vector, "cost_score", statistics.costScore(part, whole));
        assertValue(vector, "share_score", statistics.shareScore(part, whole));
    }
});
