// Times of day, in the zone of the machine that made the page, so that they agree with its commands.

/** @import { Time } from "../model/payload.js" */

const SECOND = 1e9;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MS = 1e6;

/** A shorter run is easier to read in times since its start. */
const LEAST_NS_FOR_CLOCK = MINUTE;

const ROUND_STEPS = [
    ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
    ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
    ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];

/**
 * The smallest of 1, 2 or 5 times a power of ten that is not below `least`.
 * @param {number} least
 */
export function decimalStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export class Clock {
    /**
     * @param {Time | undefined} time
     * @returns {Clock | null} if the recording has a date
     */
    static of(time) {
        return time?.calendar ? new Clock(time.calendar, time.end >= LEAST_NS_FOR_CLOCK) : null;
    }

    /**
     * @param {Required<Time>["calendar"]} calendar
     * @param {boolean} isPreferred to times since the start
     */
    constructor({ midnight, sinceMidnight, zone }, isPreferred) {
        this.midnight = midnight;
        this.sinceMidnight = sinceMidnight;
        this.zone = zone;
        this.isPreferred = isPreferred;
    }

    /**
     * Round times of day in the span, at least `least` apart.
     * @param {number[]} span
     * @param {number} least
     */
    ticks([from, to], least) {
        const step =
            least <= SECOND
                ? decimalStep(least)
                : (ROUND_STEPS.find((round) => round >= least) ??
                  DAY * decimalStep(Math.max(least / DAY, 1)));
        const ticks = [];
        const first = Math.ceil((from + this.sinceMidnight) / step) * step - this.sinceMidnight;
        for (let i = 0; first + i * step <= to; i++) {
            const time = first + i * step;
            const isMidnight = (time + this.sinceMidnight) % DAY === 0;
            const label = isMidnight ? this.dateText(time) : this.timeText(time, step);
            ticks.push({ time, label });
        }
        return ticks;
    }

    /** @param {number} time */
    isoText(time) {
        const ms = Math.floor((time + this.sinceMidnight) / MS);
        return new Date(this.midnight * 1000 + ms).toISOString();
    }

    /** @param {number} time */
    dateText(time) {
        return this.isoText(time).slice(0, "2026-03-01".length);
    }

    /**
     * With the digits that tell it from a time `step` away.
     * @param {number} time
     * @param {number} step
     */
    timeText(time, step) {
        const clock = this.isoText(time).split("T")[1];
        if (step >= MINUTE) return clock.slice(0, "15:10".length);
        const digits = Math.min(Math.max(Math.ceil(Math.log10(SECOND / step)), 0), 9);
        const fraction = String((time + this.sinceMidnight) % SECOND).padStart(9, "0");
        return clock.slice(0, "15:10:30".length) + (digits ? `.${fraction.slice(0, digits)}` : "");
    }
}
