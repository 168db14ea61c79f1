// What is drawn over the formula's SVG: the selected dots, the lasso outlines and the picked row.

import {createSvg, findElements, h, replaceChildren, requireValue} from "../../core/dom.js";

/**
 * @param {Element} canvas
 * @param {Protocol.FormulaView} view
 * @param {Protocol.PlotsPayload} plots
 * @param {Protocol.SearchPayload} payload
 */
export function renderMarkers(canvas, view, plots, {selected, lassos, row_markers}) {
  const hasCharts = view === "charts";
  replaceChildren(
    requireValue(canvas.querySelector(".overlay")),
    hasCharts && lassos.map(([node, xs, ys]) => createLassoOutline(plots.frames[node], xs, ys)),
    row_markers?.map(([text, point], node) => [
      hasCharts && point && createRowMarker(plots, node, point),
      createValueLabel(plots.views[view].cards[node], node, text),
    ]),
  );
  findElements(canvas, ".node").forEach((nodeElement, node) => {
    const layer = nodeElement.querySelector(".marked");
    const paths = selected?.[node].map(([stroke, d]) =>
      createSvg("path", {class: "selected", stroke, d}),
    );
    if (layer) replaceChildren(layer, paths);
  });
}

/** @param {Protocol.Box} frame @param {number[]} xs @param {number[]} ys */
function createLassoOutline([x, y, width, height], xs, ys) {
  const points = xs.map((_, i) => [xs[i] * width, (1 - ys[i]) * height]).join(" ");
  return createSvg("svg", {x, y, width, height}, createSvg("polygon", {class: "outline", points}));
}

/** @param {number | null} fraction @returns {fraction is number} */
const isInFrame = (fraction) => fraction !== null && fraction >= 0 && fraction <= 1;

/**
 * Mark the picked row: with a ring on a scatter chart, or with a box around its level's bar.
 * @param {Protocol.PlotsPayload} plots
 * @param {number} node
 * @param {(number | null)[]} point
 */
function createRowMarker({frames, dots, views}, node, [x, y]) {
  if (!isInFrame(y)) return null;
  const [left, top, width, height] = frames[node];
  const cy = top + (1 - y) * height;
  if (dots[node]) {
    if (!isInFrame(x)) return null;
    const circle = {cx: left + x * width, cy, r: 5};
    return ["halo", "picked"].map((name) => createSvg("circle", {class: name, ...circle}));
  }
  const [cardLeft, , cardWidth] = views.charts.cards[node];
  const box = {x: cardLeft + 4, y: cy - 7, width: cardWidth - 8, height: 14, rx: 4};
  return createSvg("rect", {class: "picked", ...box});
}

/**
 * Show the picked row's value on the top edge of a node's card.
 * @param {Protocol.Box} card
 * @param {number} node
 * @param {string} text
 */
function createValueLabel([x, y, width], node, text) {
  const attributes = {x: x - 10, y: y - 10, width: width + 20, height: 16, class: "value"};
  const label = h("span.clip", {title: text, "data-value-of": node}, text);
  return createSvg("foreignObject", attributes, label);
}
