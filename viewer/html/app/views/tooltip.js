// The one tooltip, which follows the pointer and stays inside the window.

import { byId, element, factList } from "./dom.js";

const TOOLTIP_GAP_PX = 14;

/**
 * @param {MouseEvent} event
 * @param {(Node | string)[]} heading
 * @param {string[][]} facts
 */
export function showTooltip(event, heading, facts) {
    byId("tooltip").replaceChildren(element("h2", "", ...heading), factList(facts));
    moveTooltip(event);
}

/** @param {MouseEvent} event */
export function moveTooltip({ clientX, clientY }) {
    const tooltip = byId("tooltip");
    tooltip.hidden = false;
    const { offsetWidth, offsetHeight } = tooltip;
    const { clientWidth, clientHeight } = document.documentElement;
    const x = Math.min(clientX + TOOLTIP_GAP_PX, clientWidth - offsetWidth - TOOLTIP_GAP_PX / 2);
    const below = clientY + TOOLTIP_GAP_PX;
    const y = below + offsetHeight < clientHeight ? below : clientY - TOOLTIP_GAP_PX - offsetHeight;
    tooltip.style.translate = `${Math.max(x, 0)}px ${Math.max(y, 0)}px`;
}

export function hideTooltip() {
    byId("tooltip").hidden = true;
}
