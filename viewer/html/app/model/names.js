// The functions, under their short names or their full ones.
//
// Each overload has a number. Under short names, the first of those that share one stands for them
// all. After the profile's own come the frames that a reshaping can make.

/** @import { Payload } from "./payload.js" */

/** In the order of enum function_kind in formats/profile/profile.h. */
export const Kind = { program: 0, library: 1, kernel: 2, jit: 3, marker: 4 };

/** @param {string} path */
export function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * @template Key, Value
 * @param {Map<Key, Value[]>} lists
 * @param {Key} key
 * @param {Value} value
 */
export function addToList(lists, key, value) {
    const list = lists.get(key);
    if (list) list.push(value);
    else lists.set(key, [value]);
}

export class Functions {
    /**
     * @param {Payload} payload
     * @param {boolean} full
     */
    constructor(payload, full) {
        const { names, otherNames, namesAreFull, paths } = payload.header;
        const others = otherNames.map((other, fn) => other || names[fn]);
        this.fullNames = namesAreFull ? [...names] : others;
        this.shortNames = namesAreFull ? others : [...names];
        this.names = full ? this.fullNames : this.shortNames;
        this.paths = paths;
        this.module = [...payload.column("functionModule")];
        this.kind = [...payload.column("functionKind")];
        this.unnamed = [...payload.column("functionUnnamed")];
        this.state = [...payload.column("functionState")];

        /** For each function, the frame that its library collapses to; or 0. */
        this.library = names.map(() => 0);
        this.hidden = names.indexOf("[hidden]");
        if (this.hidden < 0) this.hidden = this.add("[hidden]", Kind.marker, 0);
        this.addLibraries(names.length);

        /** @type {Map<number, number[]>} of each that stands for several */
        this.members = new Map();
        this.shownAs = Uint32Array.from(this.names.keys());
        this.join(names.length);
        /** @type {Map<string[], {keys: string[], byKey: Map<string, number[]>}>} once needed */
        this.indexes = new Map();
    }

    /** What the address calls each function: its name, and its module if that is taken. */
    get keys() {
        return this.keysOf(this.names).keys;
    }

    /**
     * @param {string} name
     * @param {number} kind
     * @param {number} module
     */
    add(name, kind, module) {
        this.shortNames.push(name);
        this.module.push(module);
        this.kind.push(kind);
        this.unnamed.push(Number(kind !== Kind.marker));
        this.state.push(0);
        this.library.push(kind === Kind.marker ? 0 : this.library.length);
        return this.fullNames.push(name) - 1;
    }

    /** @param {number} count of the profile's own functions */
    addLibraries(count) {
        /** @type {Map<number, number>} by module; all of the kernel is -1 */
        const libraries = new Map();
        for (let fn = 1; fn < count; fn++) {
            const isKernel = this.kind[fn] === Kind.kernel;
            const module = isKernel ? -1 : this.module[fn];
            if (!module) continue;
            let library = libraries.get(module);
            if (!library) {
                const name = isKernel ? "kernel" : baseName(this.paths[module]);
                const shown = name.startsWith("[") ? name : `[${name}]`;
                library = this.add(shown, this.kind[fn], Math.max(module, 0));
                libraries.set(module, library);
            }
            this.library[fn] = library;
        }
    }

    /** @param {number} count of the profile's own functions */
    join(count) {
        if (this.shortNames.every((name, fn) => name === this.fullNames[fn])) return;
        /** @type {Map<string, number[]>} */
        const alike = new Map();
        for (let fn = 1; fn < count; fn++)
            addToList(alike, `${this.module[fn]} ${this.names[fn]}`, fn);
        for (const members of alike.values()) {
            if (members.length > 1) this.members.set(members[0], members);
            for (const fn of members) this.shownAs[fn] = members[0];
        }
    }

    /** @param {string[]} names */
    keysOf(names) {
        const known = this.indexes.get(names);
        if (known) return known;
        /** @type {Map<string, number[]>} */
        const byKey = new Map();
        /** @type {Map<string, number>} */
        const firstModule = new Map();
        const keys = names.map((name, fn) => {
            if (!fn) return name;
            if (!firstModule.has(name)) firstModule.set(name, this.module[fn]);
            const isFirst = firstModule.get(name) === this.module[fn];
            const key = (isFirst ? name : `${name}\t${this.moduleOf(fn)}`).replaceAll(";", ":");
            addToList(byKey, key, this.shownAs[fn]);
            return key;
        });
        this.indexes.set(names, { keys, byKey });
        return { keys, byKey };
    }

    /**
     * Those that a key names. It may be of either form, so a short one may name several.
     * @param {string} key
     */
    find(key) {
        const others = this.names === this.fullNames ? this.shortNames : this.fullNames;
        return new Set(
            key
                ? (this.keysOf(this.names).byKey.get(key) ?? this.keysOf(others).byKey.get(key))
                : [],
        );
    }

    /**
     * An array for functions' numbers that is no wider than they need.
     * @param {number} length
     */
    newColumn(length) {
        return this.names.length <= 2 ** 16 ? new Uint16Array(length) : new Uint32Array(length);
    }

    /** @param {number} fn */
    membersOf(fn) {
        return this.members.get(fn) ?? [fn];
    }

    /** @param {number} fn */
    moduleOf(fn) {
        return this.paths[this.module[fn]];
    }

    /**
     * Processes, [truncated] and the states stay, as in formats/profile/reshape.h.
     * @param {number} fn
     */
    canBeHidden(fn) {
        return (this.kind[fn] !== Kind.marker || this.unnamed[fn] === 1) && !this.state[fn];
    }
}
