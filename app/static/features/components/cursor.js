// Keyboard selection on a chart: arrow keys move a grid cell, and Shift extends it into a box.

import {h, isEventTarget} from "../../core/dom.js";
import {positionOverlay} from "../../core/overlays.js";
import {hideTooltip} from "../../core/tooltip.js";
import {getSelectionMode} from "./mode.js";

/**
 * Coordinates other than a `ClientPoint` are fractions of the area, from its bottom left corner.
 * @typedef {object} KeyboardChart
 * @property {() => ClientRectangle} getArea
 * @property {(box: number[], mode: Protocol.Mode) => void} selectBox [left, right, bottom, top].
 * @property {(point: ClientPoint) => void} hoverPoint
 * @property {(point: ClientPoint) => void} pickPoint
 * @property {(factor: number, x: number, y: number) => void} [zoomBy]
 * @property {(dx: number, dy: number) => void} [panBy]
 */

const GRID_SIZE = 20;
/** @type {Partial<Record<string, number[]>>} */
const KEY_STEPS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]};
/** @type {Partial<Record<string, number>>} */
const KEY_ZOOM_FACTORS = {"+": 2, "=": 2, "-": 0.5};
const HINT = "Arrows move · Shift stretches · Enter selects";

export const KEYBOARD_CHART_ATTRIBUTES = {
  tabindex: 0,
  role: "application",
  "aria-description": HINT,
};

const cursor = h(".key-cursor", {hidden: true});
const hint = h(".key-hint", {hidden: true, "aria-hidden": true});
document.body.append(cursor, hint);

/**
 * @param {HTMLElement} container
 * @param {(event: Event) => KeyboardChart | null} getChart Returns the chart of an event's target.
 */
export function addKeyboardCursor(container, getChart) {
  let cell = [GRID_SIZE / 2, GRID_SIZE / 2];
  let anchorCell = cell;

  const getBox = () =>
    [0, 1]
      .flatMap((i) => [Math.min(cell[i], anchorCell[i]), Math.max(cell[i], anchorCell[i]) + 1])
      .map((edge) => edge / GRID_SIZE);
  const getCellCenter = () => cell.map((index) => (index + 0.5) / GRID_SIZE);

  /** @param {KeyboardChart} chart */
  function getClientPoint(chart) {
    const {x, y, width, height} = chart.getArea();
    const [centerX, centerY] = getCellCenter();
    return {clientX: x + centerX * width, clientY: y + (1 - centerY) * height};
  }

  /** @param {KeyboardChart} chart */
  function showCursor(chart) {
    const {x, y, width, height} = chart.getArea();
    const [left, right, bottom, top] = getBox();
    Object.assign(cursor.style, {
      left: `${x + left * width}px`,
      top: `${y + (1 - top) * height}px`,
      width: `${(right - left) * width}px`,
      height: `${(top - bottom) * height}px`,
    });
    hint.textContent = HINT + (chart.zoomBy ? " · + − zoom" : "");
    cursor.hidden = hint.hidden = false;
    positionOverlay(hint, {left: x, top: y, bottom: y + height}, 22);
  }

  function hideCursor() {
    if (!cursor.hidden) hideTooltip();
    cursor.hidden = hint.hidden = true;
    anchorCell = cell;
  }

  /** @param {KeyboardChart} chart @param {number[]} step @param {boolean} isExtending */
  function moveCursor(chart, [dx, dy], isExtending) {
    const nextCell = [cell[0] + dx, cell[1] + dy];
    if (nextCell.every((index) => index >= 0 && index < GRID_SIZE)) cell = nextCell;
    else if (!isExtending) chart.panBy?.(dx / GRID_SIZE, dy / GRID_SIZE);
    if (isExtending) return hideTooltip();
    anchorCell = cell;
    chart.hoverPoint(getClientPoint(chart));
  }

  container.addEventListener("keydown", (event) => {
    const {key} = event;
    const chart = getChart(event);
    if (!chart || (key !== "Enter" && (event.ctrlKey || event.metaKey || event.altKey))) return;
    const [centerX, centerY] = getCellCenter();
    if (KEY_STEPS[key]) moveCursor(chart, KEY_STEPS[key], event.shiftKey);
    else if (KEY_ZOOM_FACTORS[key] && chart.zoomBy) {
      chart.zoomBy(KEY_ZOOM_FACTORS[key], centerX, centerY);
    } else if (cursor.hidden) return;
    else if (key === "Enter") chart.selectBox(getBox(), getSelectionMode(event));
    else if (key === " ") chart.pickPoint(getClientPoint(chart));
    else if (key !== "Escape" || anchorCell === cell) return;
    if (key === "Enter" || key === "Escape") anchorCell = cell;
    event.preventDefault();
    showCursor(chart);
  });
  container.addEventListener("focusin", (event) => {
    const {target} = event;
    const chart = isEventTarget(event, ":focus-visible") && getChart(event);
    // Wait a frame, for the browser to scroll the target into view.
    if (chart) requestAnimationFrame(() => document.activeElement === target && showCursor(chart));
  });
  for (const type of ["focusout", "pointerdown", "wheel"]) {
    container.addEventListener(type, hideCursor, {capture: true, passive: true});
  }
}
