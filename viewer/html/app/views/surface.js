// A canvas that scrolls over content of any height, and draws sharply on any screen.

import { element } from "./dom.js";

/** No font here is narrower, so more characters than this allows need not be measured. */
const MIN_CHARACTER_PX = 2.5;

/**
 * Clears a canvas at a size in CSS pixels, which are also the units of the result.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const [dotsWide, dotsHigh] = [width, height].map((px) => Math.round(px * devicePixelRatio));
    if (canvas.width !== dotsWide || canvas.height !== dotsHigh) {
        canvas.width = dotsWide;
        canvas.height = dotsHigh;
    }
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    context.textBaseline = "middle";
    return context;
}

/**
 * The text, or as much of it as fits before an ellipsis.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room in pixels
 */
export function fitText(context, text, room) {
    let fitted = text.slice(0, room / MIN_CHARACTER_PX);
    let width = context.measureText(fitted).width;
    if (fitted === text && width <= room) return text;
    for (let length = fitted.length; length > 2;) {
        length = Math.min(length - 1, Math.floor((length * room) / width));
        fitted = `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…`;
        width = context.measureText(fitted).width;
        if (width <= room) return length > 1 ? fitted : "";
    }
    return "";
}

export class Surface {
    /**
     * @param {HTMLElement} holder
     * @param {() => void} redraw called when it scrolls or changes size
     */
    constructor(holder, redraw) {
        this.holder = holder;
        this.canvas = element("canvas", "");
        this.spacer = element("div", "", this.canvas);
        this.contentHeight = 0;
        this.drawnView = "";
        holder.append(this.spacer);
        const redrawIfMoved = () => this.view() !== this.drawnView && redraw();
        holder.addEventListener("scroll", redrawIfMoved);
        new ResizeObserver(redrawIfMoved).observe(holder);
    }

    view() {
        const { clientWidth, clientHeight, scrollTop } = this.holder;
        return [clientWidth, clientHeight, scrollTop].join();
    }

    /** @param {number} height */
    setContentHeight(height) {
        this.contentHeight = height;
        this.spacer.style.height = `${height}px`;
    }

    /** Returns a cleared context whose origin is the top of the content. */
    begin() {
        const { clientWidth, clientHeight, scrollTop } = this.holder;
        this.drawnView = this.view();
        const context = freshContext(this.canvas, clientWidth, clientHeight);
        context.translate(0, -Math.round(scrollTop));
        return context;
    }

    /**
     * Where the pointer is in the content.
     * @param {MouseEvent} event
     */
    pointOf({ clientX, clientY }) {
        const { left, top } = this.holder.getBoundingClientRect();
        return { x: clientX - left, y: clientY - top + this.holder.scrollTop };
    }
}
