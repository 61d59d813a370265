// Reads what viewer/html/payload.c wrote.

/**
 * @typedef {object} Thread
 * @property {number} pid
 * @property {number} tid
 * @property {string | null} process
 * @property {string | null} name
 * @property {string | null} command of its process
 */

/**
 * @typedef {object} Layer one event, or one side of a difference
 * @property {string} event
 * @property {boolean} isTime its weights are nanoseconds
 * @property {boolean} isFolded a weight is a number of samples
 * @property {number} unit the weight of one such sample
 * @property {number} period the weight of every sample; if 0, each has its own in a column
 * @property {string} model the caches, if the event was simulated
 * @property {string} kernel How much kernel time was left out on purpose, or "".
 * @property {string} caveats
 */

/**
 * @typedef {object} Stack as `info --json` has a crash, a task or a sample, with whatever else it says
 * @property {number} time in seconds
 * @property {Omit<Thread, "command"> | null} thread
 * @property {string[]} stack innermost first
 * @property {{function: string, file: string | null, line: number | null, inlined: boolean, address: string}[]} frames
 * @property {boolean} truncated
 * @property {Record<string, string>} [registers]
 * @property {Stack[]} [tasks]
 */

/**
 * @typedef {object} Ending of runs that did not all end well
 * @property {{lead: string, text: string, isGrave: boolean}[]} notes
 * @property {{cause: string, time: number, thread: Thread | null, facts: Stack}[]} crashes
 * @property {Record<string, any> | null} info what `info --json` prints, less the crash and the threads
 * @property {string[]} text the lines that `info` prints
 */

/**
 * @typedef {object} Instruction
 * @property {number} fn
 * @property {string} address
 * @property {string} text
 * @property {string} beside the arrows of jumps
 * @property {string} above those that pass between it and the one before
 * @property {boolean} followsGap
 * @property {number[]} sites
 * @property {number} place its line in the function
 * @property {number} [origin] its innermost line
 * @property {string} [inlined] the function of that line, if it is another
 */

/**
 * @typedef {object} Code
 * @property {Instruction[]} instructions
 * @property {Record<string, {lines: Record<number, string | undefined>, caveat: string} | undefined>} files
 */

/**
 * @typedef {object} Comparison
 * @property {boolean} normalize
 * @property {number} criticalScore
 * @property {string} whole how the total changed
 * @property {boolean} wholeBeyondNoise
 * @property {number} slowdown that most functions share
 * @property {number[]} unsampled events of each side that no sample stands for
 * @property {boolean} gainsAreFalse some run did not end as it should
 * @property {string | null} note
 */

/**
 * @typedef {object} Time in nanoseconds
 * @property {number} start
 * @property {number} end
 * @property {number} tick
 * @property {{interval: number, phase: number}} [coarse] like samples within each interval are one
 *     entry; time 0 lies `phase` into an interval
 * @property {{midnight: number, sinceMidnight: number, zone: string}} [calendar] the local day of
 *     time 0, in Unix seconds as if it were in UTC, and how far into that day time 0 is
 */

/**
 * @typedef {object} Header
 * @property {Layer[]} layers
 * @property {number} firstLayer
 * @property {string} view the one to open with
 * @property {{label: string, fill: number, light: number, ink: number}[]} palette
 * @property {{time: number, thread: Thread | null, text: string}[]} marks
 * @property {(Ending | null)[]} endings one; in a difference, before and after
 * @property {string} selection the options that the page was made with
 * @property {string[]} cautions
 * @property {[string, string][]} advice a module, and how to get its lines
 * @property {Code} [code]
 * @property {Comparison | null} comparison
 * @property {Time} [time]
 * @property {{layer: number, thread: Thread, count: number}[]} tracks runs of samples
 * @property {string[]} names of functions
 * @property {string[]} otherNames the same in the other form, or empty if that is no different
 * @property {boolean} namesAreFull
 * @property {string[]} paths of modules and source files; the first is empty
 * @property {{name: string, count: number, planes: number}[]} columns
 */

/** @param {string} base64 */
function bytesOf(base64) {
    // Browsers have had this much faster way since 2025.
    const { fromBase64 } = /** @type {{fromBase64?: (text: string) => Uint8Array}} */ (Uint8Array);
    if (fromBase64) return fromBase64(base64);
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
}

/** @param {string} base64 */
async function inflate(base64) {
    const packed = bytesOf(base64);
    const stream = new DecompressionStream("gzip");
    const writer = stream.writable.getWriter();
    // A failure reaches the reader too, and is reported from there.
    Promise.allSettled([writer.write(packed), writer.close()]);
    // The last four bytes of gzip give the size.
    const bytes = new Uint8Array(new DataView(packed.buffer).getUint32(packed.length - 4, true));
    const reader = stream.readable.getReader();
    for (let at = 0, chunk; (chunk = (await reader.read()).value); at += chunk.length)
        bytes.set(chunk, at);
    return bytes;
}

/**
 * @param {Uint16Array | Uint32Array | Float64Array} values
 * @param {Uint8Array} low
 * @param {Uint8Array} high
 */
function joinLowPlanes(values, low, high) {
    for (let i = 0; i < low.length; i++) values[i] = low[i] | (high[i] << 8);
}

/**
 * @param {Uint16Array | Uint32Array | Float64Array} values
 * @param {Uint8Array} plane
 * @param {number} scale
 */
function addPlane(values, plane, scale) {
    for (let i = 0; i < plane.length; i++) if (plane[i]) values[i] += plane[i] * scale;
}

export class Payload {
    /** @param {string} base64 */
    static async decode(base64) {
        return new Payload(await inflate(base64));
    }

    /** @param {Uint8Array} bytes */
    constructor(bytes) {
        let at = bytes.indexOf("\n".charCodeAt(0)) + 1;
        /** @type {Header} */
        this.header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
        /** @type {Record<string, {count: number, planes: Uint8Array[]}>} */
        this.columns = {};
        for (const { name, count, planes } of this.header.columns) {
            const nextPlane = () => bytes.subarray(at, (at += count));
            this.columns[name] = { count, planes: Array.from({ length: planes }, nextPlane) };
        }
    }

    /**
     * @template {Uint16Array | Uint32Array | Float64Array} Values
     * @param {string} name
     * @param {(count: number) => Values} make
     */
    readInto(name, make) {
        const { count, planes } = this.columns[name];
        const values = make(count);
        if (planes.length === 1) values.set(planes[0]);
        if (planes.length > 1) joinLowPlanes(values, planes[0], planes[1]);
        for (let i = 2; i < planes.length; i++) addPlane(values, planes[i], 256 ** i);
        return values;
    }

    /** @param {string} name of a column whose numbers fit 32 bits */
    column(name) {
        return this.readInto(name, (count) => new Uint32Array(count));
    }

    /**
     * The same, without a copy if its numbers fit a byte.
     * @param {string} name
     */
    narrowColumn(name) {
        const { count, planes } = this.columns[name];
        return planes.length > 1 ? this.column(name) : (planes[0] ?? new Uint8Array(count));
    }

    /** @param {string} name */
    isZero(name) {
        return !this.columns[name].planes.length;
    }

    /** @param {string} name */
    wideColumn(name) {
        return this.readInto(name, (count) => new Float64Array(count));
    }
}
