// The one menu, of a frame or a row.

import { actionsFor } from "./actions.js";
import { button, byId, element } from "./dom.js";
import { hideTooltip } from "./tooltip.js";

/** @import { Session } from "../model/session.js" */
/** @import { Target } from "./actions.js" */

const MENU_MARGIN_PX = 6;

/**
 * @param {Session} session
 * @param {Target} target
 * @param {{clientX: number, clientY: number}} point
 */
export function openMenu(session, target, { clientX, clientY }) {
    const menu = byId("menu");
    const opener = document.activeElement;
    const close = () => {
        menu.onkeydown = null;
        if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
        menu.hidden = true;
    };
    const actions = actionsFor(session, target);
    const items = actions.map(({ key, label, run }) => {
        const item = button(label, () => {
            close();
            run();
        });
        item.setAttribute("role", "menuitem");
        item.append(element("kbd", "", key));
        return item;
    });
    menu.onkeydown = (event) => {
        const at = items.findIndex((item) => item === document.activeElement);
        const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        event.stopPropagation();
        if (event.key === "Enter" || event.key === " " || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        if (step) items.at((at + step) % items.length)?.focus();
        else if (event.key === "Escape" || event.key === "Tab") close();
        else items[actions.findIndex(({ key }) => key === event.key)]?.click();
    };

    hideTooltip();
    menu.replaceChildren(element("h2", "", session.functions.names[target.fn]), ...items);
    menu.hidden = false;
    const { clientWidth, clientHeight } = document.documentElement;
    const x = Math.min(clientX, clientWidth - menu.offsetWidth - MENU_MARGIN_PX);
    const y = Math.min(clientY, clientHeight - menu.offsetHeight - MENU_MARGIN_PX);
    menu.style.translate = `${Math.max(x, 0)}px ${Math.max(y, 0)}px`;
    items[0].focus({ preventScroll: true });
}

/**
 * Where a menu goes that a key or a button opened.
 * @param {Element} opener
 */
export function pointBelow(opener) {
    const { left, bottom } = opener.getBoundingClientRect();
    return { clientX: left, clientY: bottom };
}

/**
 * A press anywhere else closes it, and so does any change.
 * @param {Session} session
 */
export function listenToMenu(session) {
    const menu = byId("menu");
    document.addEventListener("pointerdown", ({ target }) => {
        if (!(target instanceof Node && menu.contains(target))) menu.hidden = true;
    });
    menu.addEventListener("contextmenu", (event) => event.preventDefault());
    session.listeners.push(() => (menu.hidden = true));
}
