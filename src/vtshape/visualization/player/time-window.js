/** The part of the time axis that the tiers and the time charts show. */

import { clamp } from "./numeric.js";

const MIN_PIXELS_PER_SECOND = 230; // a phone of 50 ms is then as wide as its symbol
const [MIN_WINDOW_SECONDS, MAX_WINDOW_SECONDS] = [1, 4];
const MIN_DRAG_PIXELS = 5;
const EDGE_SCROLL_FRACTION = 0.03; // of the window, per pointer event beyond its edge

export class TimeWindow {
  isDragging = false;
  width = 1; // pixels
  #data;

  constructor(data) {
    this.#data = data;
    this.start = data.start;
    this.duration = data.end - data.start;
  }

  get end() {
    return this.start + this.duration;
  }

  /** Fit the window to `width` pixels. It scrolls only when `time` is near an edge, and not in a drag. */
  followTime(time, width) {
    const { start, end } = this.#data;
    this.width = Math.max(1, width);
    this.duration = Math.min(end - start, clamp(width / MIN_PIXELS_PER_SECOND, MIN_WINDOW_SECONDS, MAX_WINDOW_SECONDS));
    if (!this.isDragging) {
      const isVisible = this.start <= time && time <= this.end;
      const minimalStart = clamp(this.start, time - 0.85 * this.duration, time - 0.1 * this.duration);
      this.start = isVisible ? minimalStart : time - 0.4 * this.duration;
    }
    this.start = clamp(this.start, start, end - this.duration);
  }

  /** Return the distance in pixels from the left edge of the window to `time`. */
  toOffset(time) {
    return ((time - this.start) / this.duration) * this.width;
  }

  /**
   * Report horizontal drags on `element`, whose right edge is that of the window.
   *
   * `onDrag` receives { startTime, time, target, hasMoved, shiftKey } for each movement, and once for a tap.
   * A vertical touch movement scrolls the page and is not reported.
   */
  addDragListener(element, onDrag) {
    let drag = null;
    const getFraction = (event) => 1 - (element.getBoundingClientRect().right - event.clientX) / this.width;
    const getTime = (event) => this.start + clamp(getFraction(event), 0, 1) * this.duration;
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      const { target, clientX: startX, clientY: startY, shiftKey } = event;
      drag = { startTime: getTime(event), target, startX, startY, shiftKey, hasMoved: false };
      this.isDragging = true;
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => {
      if (!drag) return;
      const minDistance = Math.max(MIN_DRAG_PIXELS, Math.abs(event.clientY - drag.startY));
      if (!drag.hasMoved && Math.abs(event.clientX - drag.startX) < minDistance) return;
      drag.hasMoved = true;
      this.start += Math.sign(Math.floor(getFraction(event))) * EDGE_SCROLL_FRACTION * this.duration;
      onDrag({ ...drag, time: getTime(event) });
    });
    // Chromium would otherwise treat a fast drag as a fling, and ignore the next tap.
    element.addEventListener("touchmove", (event) => drag?.hasMoved && event.cancelable && event.preventDefault(), {
      passive: false,
    });
    element.addEventListener("pointerup", () => {
      if (drag && !drag.hasMoved) onDrag({ ...drag, time: drag.startTime });
    });
    element.addEventListener("lostpointercapture", () => {
      drag = null;
      this.isDragging = false;
    });
  }
}
