// Lasso selection and row picking on the formula's charts.

import {createSvg, findEventAncestor, isEventTarget, requireValue} from "../../core/dom.js";
import {formatInteger} from "../../core/format.js";
import {hideTooltip, showTooltip} from "../../core/tooltip.js";
import {sendCommand} from "../../core/transport.js";
import {addKeyboardCursor} from "../components/cursor.js";
import {getSelectionMode} from "../components/mode.js";
import {canvas, getDisplayedPlots, getSvgRoot, setFrozen} from "./canvas.js";

// Both are in SVG units.
const HIT_RADIUS = 7;
const CLICK_TOLERANCE = 4;

/** @type {{node: number, polygon: SVGElement, points: number[][]} | null} */
let gesture = null;

/** @param {ClientPoint} point */
function toSvgPoint({clientX, clientY}) {
  const matrix = requireValue(getSvgRoot()?.getScreenCTM()).inverse();
  const {x, y} = new DOMPoint(clientX, clientY).matrixTransform(matrix);
  return [x, y];
}

/**
 * Return the row index of the nearest dot within `HIT_RADIUS` of a point, or null.
 * @param {number} node
 * @param {number[]} svgPoint
 */
function findNearestRow(node, [x, y]) {
  const {dots, rows} = getDisplayedPlots();
  const [xs, ys] = dots[node] ?? [[], []];
  let nearestRow = null;
  let minDistance = HIT_RADIUS;
  for (let i = 0; i < xs.length; i++) {
    const distance = Math.hypot(xs[i] - x, ys[i] - y);
    if (distance < minDistance) [nearestRow, minDistance] = [rows[i], distance];
  }
  return nearestRow;
}

/** @param {number | null} node @param {ClientPoint} point */
function showRowTooltip(node, point) {
  const row = node === null ? null : findNearestRow(node, toSvgPoint(point));
  if (row === null) hideTooltip();
  else showTooltip(point, `Row ${formatInteger(row)}: click to follow it`);
}

/** @param {number} node @param {number[]} svgPoint */
function pickRow(node, svgPoint) {
  sendCommand("selection.follow", {row: findNearestRow(node, svgPoint)});
}

/**
 * @param {number} node
 * @param {number[]} xs Fractions of the chart's width.
 * @param {number[]} ys Fractions of the chart's height, from the bottom.
 * @param {Protocol.Mode} mode
 */
function sendLasso(node, xs, ys, mode) {
  sendCommand("formula.lasso", {tag: getDisplayedPlots().tag, node, xs, ys, mode});
}

/** @param {PointerEvent} event */
function getEventNode(event) {
  if (isEventTarget(event, ".enlarge")) return null;
  const element = findEventAncestor(event, ".node:has(.surface)");
  return element ? Number(element.dataset.node) : null;
}

function endGesture() {
  if (!gesture) return;
  gesture.polygon.remove();
  gesture = null;
  setFrozen(false);
}

canvas.addEventListener("pointerdown", (event) => {
  const node = getEventNode(event);
  if (node === null || event.button) return;
  setFrozen(true);
  const polygon = createSvg("polygon", {class: "trail"});
  getSvgRoot()?.append(polygon);
  gesture = {node, polygon, points: [toSvgPoint(event)]};
  canvas.setPointerCapture(event.pointerId);
  hideTooltip();
});

canvas.addEventListener("pointermove", (event) => {
  if (!gesture) return showRowTooltip(getEventNode(event), event);
  gesture.points.push(toSvgPoint(event));
  gesture.polygon.setAttribute("points", gesture.points.join(" "));
});

/** @param {PointerEvent} event */
function applyGesture(event) {
  if (!gesture) return;
  const {node, points} = gesture;
  const [[startX, startY]] = points;
  const isClick = points.every(([x, y]) => Math.hypot(x - startX, y - startY) < CLICK_TOLERANCE);
  if (isClick && getDisplayedPlots().dots[node]) return pickRow(node, points[0]);
  const [left, top, width, height] = getDisplayedPlots().frames[node];
  const xs = points.map(([x]) => (x - left) / width);
  const ys = points.map(([, y]) => 1 - (y - top) / height);
  if (isClick && (ys[0] < 0 || ys[0] > 1)) return;
  sendLasso(node, xs, ys, getSelectionMode(event));
}

canvas.addEventListener("pointerup", (event) => {
  applyGesture(event);
  endGesture();
});
canvas.addEventListener("pointercancel", endGesture);
canvas.addEventListener("pointerleave", hideTooltip);

addKeyboardCursor(canvas, (event) => {
  const surface = findEventAncestor(event, ".surface");
  if (!surface) return null;
  const node = Number(surface.dataset.chart);
  return {
    getArea: () => surface.getBoundingClientRect(),
    selectBox: ([left, right, bottom, top], mode) =>
      sendLasso(node, [left, right, right, left], [bottom, bottom, top, top], mode),
    hoverPoint: (point) => showRowTooltip(node, point),
    pickPoint: (point) => pickRow(node, toSvgPoint(point)),
  };
});
