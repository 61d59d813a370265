// Making and finding elements. Text only ever becomes a text node, so no name can be markup.

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className) made.className = className;
    made.append(...children);
    return made;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action) {
    const made = element("button", "", label);
    made.addEventListener("click", action);
    return made;
}

/**
 * Replaces the content. The focus would be lost with it, and goes to `heir`.
 * @param {HTMLElement} holder
 * @param {(Node | string)[]} content
 * @param {HTMLElement} heir
 */
export function refill(holder, content, heir) {
    const hadFocus = holder.contains(document.activeElement);
    const fragment = document.createDocumentFragment();
    for (const part of content) fragment.append(part);
    holder.replaceChildren(fragment);
    if (hadFocus) heir.focus({ preventScroll: true });
}

/**
 * A list of terms and their values, without those that have none.
 * @param {string[][]} facts
 */
export function factList(facts) {
    const known = facts.filter(([, value]) => value);
    return element(
        "dl",
        "",
        ...known.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]),
    );
}

/**
 * @param {Event} event
 * @param {string} selector
 * @returns {HTMLElement | null} what the event happened in
 */
export function targetIn(event, selector) {
    return event.target instanceof Element ? event.target.closest(selector) : null;
}
