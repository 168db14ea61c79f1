// The formula's SVG: rendering it, and scaling it to the available space.

import {createSegmentedControl} from "../../core/controls.js";
import {createSvg, findElements, h, requireValue} from "../../core/dom.js";
import {formatInteger} from "../../core/format.js";
import {clampValue} from "../../core/math.js";
import {getPayload, onTopic} from "../../core/transport.js";
import {KEYBOARD_CHART_ATTRIBUTES} from "../components/cursor.js";
import {createRowInput, createZoomButtons} from "../components/models.js";
import {renderMarkers} from "./markers.js";

const MIN_FIT_SCALE = 0.46;
const MAX_FIT_SCALES = {charts: 1.7, graph: 1.3};
const LEGIBLE_SCALE = 0.62;
const SCROLLING_SCALE = 0.85;
const [MIN_ZOOM, MAX_ZOOM] = [0.3, 4];
const SCROLLBAR_WIDTH = 12;

/** @type {Protocol.FormulaView} */
let view = "charts";
/** @type {number | null} The scale that the user has set, or null for automatic scaling. */
let zoomScale = null;
/** @type {Protocol.PlotsPayload | null | undefined} It lags the topic while `isFrozen` is set. */
let displayedPlots;
let isFrozen = false;

export const canvas = h(".formula-sheet", {
  id: "formula-sheet",
  tabindex: 0,
  role: "group",
  "aria-label": "Nodes",
});
export const legend = h(".formula-legend.row");
export const getSvgRoot = () => canvas.querySelector("svg");
export const getDisplayedPlots = () => requireValue(displayedPlots);

/**
 * While frozen, newer plots are not rendered, so that a search does not interrupt a gesture.
 * @param {boolean} value
 */
export function setFrozen(value) {
  isFrozen = value;
  if (displayedPlots !== getPayload("formula.plots")) renderPlots();
  updateMarkers();
}

const enlargeHint = h(
  "small.muted.clip",
  {id: "formula-tip"},
  "Click a heading to enlarge its chart",
);
const rowInput = createRowInput("formula-row", "selection.follow");

export const viewControls = [
  h(
    "label.row.muted",
    {title: "Click a dot, or type a row’s position, to see its value at every node"},
    "Follow row",
    rowInput,
  ),
  createSegmentedControl(
    "View",
    [
      {value: "charts", label: "Charts"},
      {value: "graph", label: "Graph"},
    ],
    (value) => {
      view = value;
      renderPlots();
      updateMarkers();
    },
  ),
  createZoomButtons(
    (factor) => setZoom(getScale() * factor),
    () => {
      const fitScale = Math.min(...getFitScales());
      setZoom(fitScale < MIN_FIT_SCALE ? fitScale : null);
    },
  ),
];

/** @param {number | null} scale */
function setZoom(scale) {
  zoomScale = scale && clampValue(scale, MIN_ZOOM, MAX_ZOOM);
  applyScale();
}

/** Return the scales at which the SVG fits the canvas's width and its height. */
function getFitScales() {
  const {width, height} = requireValue(getSvgRoot()).viewBox.baseVal;
  return [(canvas.offsetWidth - SCROLLBAR_WIDTH) / width, (canvas.offsetHeight - 2) / height];
}

/** An SVG that would be illegible when fitted scrolls instead, only vertically if possible. */
function getScale() {
  if (zoomScale) return zoomScale;
  const [widthScale, heightScale] = getFitScales();
  const fitScale = Math.min(widthScale, heightScale, MAX_FIT_SCALES[view]);
  if (fitScale >= MIN_FIT_SCALE) return fitScale;
  return widthScale >= LEGIBLE_SCALE ? Math.min(widthScale, SCROLLING_SCALE) : SCROLLING_SCALE;
}

/** Resize the SVG, preserving the relative scroll position. A new SVG starts at its right edge. */
function applyScale() {
  const root = getSvgRoot();
  if (!root || !canvas.offsetWidth) return;
  const getMaxScrollLeft = () => canvas.scrollWidth - canvas.clientWidth;
  const getMaxScrollTop = () => canvas.scrollHeight - canvas.clientHeight;
  const isNew = !root.style.width;
  const leftFraction = isNew || !getMaxScrollLeft() ? 1 : canvas.scrollLeft / getMaxScrollLeft();
  const topFraction = isNew || !getMaxScrollTop() ? 0.5 : canvas.scrollTop / getMaxScrollTop();
  const {width, height} = root.viewBox.baseVal;
  const scale = getScale();
  enlargeHint.hidden = scale >= LEGIBLE_SCALE;
  Object.assign(root.style, {width: `${width * scale}px`, height: `${height * scale}px`});
  canvas.scrollLeft = leftFraction * getMaxScrollLeft();
  canvas.scrollTop = topFraction * getMaxScrollTop();
}

new ResizeObserver(applyScale).observe(canvas, {box: "border-box"});

/**
 * Create the button over a card's heading, which toggles zooming to that card.
 * @param {Element} nodeElement
 * @param {Protocol.Box} card
 */
function createHeadingButton(nodeElement, [x, y, width, height]) {
  const toggleZoom = () => {
    const scale = Math.min(canvas.offsetWidth / (width + 24), canvas.offsetHeight / (height + 36));
    zoomScale = zoomScale === scale ? null : scale;
    applyScale();
    nodeElement.scrollIntoView({block: "center", inline: "center"});
  };
  return createSvg(
    "rect",
    {
      class: "enlarge",
      x,
      y,
      width,
      height: 25,
      rx: 8,
      role: "button",
      tabindex: 0,
      "aria-label": `Enlarge ${nodeElement.ariaLabel}`,
      onclick: toggleZoom,
      onkeydown: (event) => event.key === "Enter" && toggleZoom(),
    },
    createSvg("title", "Enlarge this chart, or go back"),
  );
}

/** @param {Protocol.PlotsPayload} plots */
function addChartControls({rows, n_rows, views, frames}) {
  const sampleText = `${formatInteger(rows.length)} of ${formatInteger(n_rows)} rows`;
  const title = "A lasso on any chart selects among all the rows, drawn or not";
  const hint = h(
    "small.muted.clip",
    {title},
    rows.length < n_rows ? sampleText : "Lasso to select",
  );
  legend.append(h(".formula-hints", hint, enlargeHint));
  findElements(canvas, ".node").forEach((nodeElement, node) => {
    const [x, y, width, height] = frames[node];
    const surface = createSvg("rect", {
      class: "surface",
      "data-chart": node,
      x,
      y,
      width,
      height,
      ...KEYBOARD_CHART_ATTRIBUTES,
      "aria-label": `Chart of ${nodeElement.ariaLabel}`,
    });
    // The surface goes below a category's bars, which have their own tooltips.
    const headingButton = createHeadingButton(nodeElement, views.charts.cards[node]);
    nodeElement.firstChild?.after(headingButton, surface);
  });
}

function renderPlots() {
  if (isFrozen) return;
  const plots = getPayload("formula.plots");
  displayedPlots = plots;
  zoomScale = null;
  // The server has escaped the column names in this markup.
  canvas.innerHTML = plots?.views[view].svg ?? "";
  legend.innerHTML = plots && view === "charts" ? plots.legend : "";
  if (!plots) return;
  if (view === "charts") addChartControls(plots);
  getSvgRoot()?.append(createSvg("g", {class: "overlay"}));
  applyScale();
}

function updateMarkers() {
  const plots = getPayload("formula.plots");
  const payload = getPayload("formula");
  if (isFrozen || !plots || !payload?.candidates) return;
  for (const {classList} of [canvas, legend]) {
    classList.toggle("explained", payload.is_explained);
    classList.toggle("against", Boolean(getPayload("state")?.baseline));
  }
  canvas.classList.toggle("has-selection", Boolean(payload.selected));
  rowInput.setRow(payload.row);
  renderMarkers(canvas, view, plots, payload);
}

onTopic("formula.plots", renderPlots);
onTopic("formula", updateMarkers);
