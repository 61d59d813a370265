// What a search box's text means.

/**
 * A regular expression, which heeds case only if it holds a capital. Text that is none, such as
 * `operator(`, is sought as it stands.
 * @param {string} text
 * @returns {RegExp | null} null for no search
 */
export function compilePattern(text) {
    if (!text) return null;
    const flags = /[A-Z]/.test(text.replace(/\\./g, "")) ? "" : "i";
    try {
        return new RegExp(text, flags);
    } catch {
        return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
    }
}
