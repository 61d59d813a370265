// The costs of one function's instructions and lines. viewer/html/listings.h says what chains are.

import { outermostNodesOf } from "./shape.js";

/** @import { LeafSums } from "./measure.js" */
/** @import { Instruction } from "./payload.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Shape } from "./shape.js" */
/** @import { Tally } from "./statistics.js" */

/** @typedef {{self: Tally, calls: Tally}[]} SiteCosts for each event */

/** @param {number} events */
function noSiteCosts(events) {
    const tally = () => ({ samples: 0, weight: 0, squares: 0 });
    return Array.from({ length: events }, () => ({ self: tally(), calls: tally() }));
}

export class Listings {
    /** @param {Profile} profile */
    constructor(profile) {
        this.instructions = profile.header.code?.instructions ?? [];
        this.listed = new Set(this.instructions.map(({ fn }) => fn));
        this.leafChain = profile.payload.column("leafChain");
        this.chainOuter = profile.payload.column("chainOuter");
        this.chainSite = profile.payload.column("chainSite");
    }

    /**
     * @param {Shape} shape
     * @param {number} fn
     */
    has({ functions }, fn) {
        return fn > 0 && functions.membersOf(fn).some((member) => this.listed.has(member));
    }

    /**
     * Each sample counts once, at the function's innermost frame on its stack, as in `annotate`.
     * @param {Shape} shape
     * @param {number} fn
     * @param {LeafSums[]} events
     */
    measure(shape, fn, events) {
        const members = new Set(shape.functions.membersOf(fn));
        const rows = this.instructions
            .filter((instruction) => members.has(instruction.fn))
            .map((instruction) => ({ instruction, costs: noSiteCosts(events.length) }));
        const rowOfSite = new Map(
            rows.flatMap((row) => row.instruction.sites.map((site) => [site, row])),
        );
        const whole = noSiteCosts(events.length);
        /** @type {Map<number, SiteCosts>} by place; 0 is code of no known line */
        const lines = new Map(
            rows.map((row) => [row.instruction.place, noSiteCosts(events.length)]),
        );

        const { firstLeaf, end, leafOrigin } = shape;
        for (const node of outermostNodesOf(shape, fn)) {
            for (const leaf of leafOrigin.subarray(firstLeaf[node], firstLeaf[end[node]])) {
                let link = this.leafChain[leaf];
                while (link && !rowOfSite.has(this.chainSite[link])) link = this.chainOuter[link];
                const row = rowOfSite.get(this.chainSite[link]);
                if (!row) continue;
                const part = link === this.leafChain[leaf] ? "self" : "calls";
                for (const costs of [row.costs, whole, lines.get(row.instruction.place) ?? []]) {
                    costs.forEach((cost, event) => {
                        cost[part].samples += events[event].samples[leaf];
                        cost[part].weight += events[event].weight[leaf];
                        cost[part].squares += events[event].squares[leaf];
                    });
                }
            }
        }
        return { rows, lines, whole };
    }
}

/** @typedef {ReturnType<Listings["measure"]>} Listing */
/** @typedef {{instruction: Instruction, costs: SiteCosts}} ListingRow */
