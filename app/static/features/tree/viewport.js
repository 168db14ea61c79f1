// Panning and zooming of a content element inside a container. Distances are in pixels.

import {clampValue} from "../../core/math.js";

const [MIN_SCALE, MAX_SCALE] = [0.1, 3];
const DRAG_THRESHOLD = 4;
const FIT_MARGIN = 8;

/** @param {Element[]} elements */
function getUnionRect(elements) {
  const rects = elements.map((element) => element.getBoundingClientRect());
  return {
    left: Math.min(...rects.map(({left}) => left)),
    top: Math.min(...rects.map(({top}) => top)),
    right: Math.max(...rects.map(({right}) => right)),
    bottom: Math.max(...rects.map(({bottom}) => bottom)),
  };
}

export class Viewport {
  /** Whether the user has panned or zoomed since the last `fitContent`. */
  isMoved = false;
  #x = 0;
  #y = 0;
  #scale = 1;
  #container;
  #content;

  /** @param {HTMLElement} container @param {HTMLElement} content */
  constructor(container, content) {
    this.#container = container;
    this.#content = content;
    container.addEventListener("pointerdown", (event) => this.#startDrag(event));
    container.addEventListener("wheel", (event) => this.#handleWheel(event), {passive: false});
  }

  /**
   * Center the content, and scale it to fit.
   * @param {number} [minScale]
   * @param {Element | null} [anchor] It is kept visible if the content overflows.
   */
  fitContent(minScale = MIN_SCALE, anchor = null) {
    const {clientWidth: width, clientHeight: height} = this.#container;
    const {offsetWidth, offsetHeight} = this.#content;
    const maxScale = Math.max(1.15, width / 1000);
    const fitScale = Math.min(maxScale, width / offsetWidth, height / offsetHeight);
    this.#scale = Math.max(minScale, fitScale);
    this.#x = (width - offsetWidth * this.#scale) / 2;
    this.#y = (height - offsetHeight * this.#scale) / 2;
    this.panBy(0, 0);
    if (anchor) this.revealElements([anchor], FIT_MARGIN);
    this.isMoved = false;
  }

  /** @param {number} dx @param {number} dy */
  panBy(dx, dy) {
    this.#x += dx;
    this.#y += dy;
    this.isMoved = true;
    this.#content.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
  }

  /**
   * Zoom about the point (`x`, `y`) of the container, by default its center.
   * @param {number} factor
   */
  zoomBy(factor, x = this.#container.clientWidth / 2, y = this.#container.clientHeight / 2) {
    const scale = clampValue(this.#scale * factor, MIN_SCALE, MAX_SCALE);
    const shiftFraction = 1 - scale / this.#scale;
    this.#scale = scale;
    this.panBy((x - this.#x) * shiftFraction, (y - this.#y) * shiftFraction);
  }

  /**
   * Zoom out and pan the minimum that shows all `elements`. `isMoved` is unchanged.
   * @param {Element[]} elements
   */
  fitElements(elements) {
    const {clientWidth, clientHeight} = this.#container;
    if (!elements.length || !clientWidth) return;
    const wasMoved = this.isMoved;
    const {left, right, top, bottom} = getUnionRect(elements);
    const widthScale = (clientWidth - 2 * FIT_MARGIN) / (right - left);
    const heightScale = (clientHeight - 2 * FIT_MARGIN) / (bottom - top);
    this.zoomBy(Math.min(1, widthScale, heightScale));
    this.revealElements(elements, FIT_MARGIN);
    this.isMoved = wasMoved;
  }

  /**
   * Pan the minimum that brings `elements` into view.
   * @param {Element[]} elements
   */
  revealElements(elements, margin = 4) {
    const inner = getUnionRect(elements);
    const outer = this.#container.getBoundingClientRect();
    /** @param {"left" | "top"} start @param {"right" | "bottom"} end */
    const getShift = (start, end) =>
      Math.max(0, outer[start] + margin - inner[start]) +
      Math.min(0, outer[end] - margin - inner[end]);
    const [dx, dy] = [getShift("left", "right"), getShift("top", "bottom")];
    if (dx || dy) this.panBy(dx, dy);
  }

  /** @param {WheelEvent} event */
  #handleWheel(event) {
    event.preventDefault();
    const {left, top} = this.#container.getBoundingClientRect();
    const pixels = event.deltaY * (event.deltaMode ? 16 : 1) * (event.ctrlKey ? 4 : 1);
    this.zoomBy(2 ** (-pixels / 500), event.clientX - left, event.clientY - top);
  }

  /** @param {PointerEvent} startEvent */
  #startDrag(startEvent) {
    if (startEvent.button !== 0) return;
    const controller = new AbortController();
    let lastEvent = startEvent;
    /** @param {PointerEvent} event */
    const continueDrag = (event) => {
      const [dx, dy] = [event.clientX - lastEvent.clientX, event.clientY - lastEvent.clientY];
      if (lastEvent === startEvent && Math.hypot(dx, dy) < DRAG_THRESHOLD) return;
      // With pointer capture, the click that ends the drag does not target a node.
      this.#container.setPointerCapture(event.pointerId);
      this.#container.classList.add("dragging");
      this.panBy(dx, dy);
      lastEvent = event;
    };
    const endDrag = () => {
      controller.abort();
      this.#container.classList.remove("dragging");
    };
    const {signal} = controller;
    addEventListener("pointermove", continueDrag, {signal});
    addEventListener("pointerup", endDrag, {signal});
    addEventListener("pointercancel", endDrag, {signal});
  }
}
