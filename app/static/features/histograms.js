// The grid of histograms, with its search box and pager.

import {createButton, createIconButton, createPager, createSearchBox} from "../core/controls.js";
import {h, isEventTarget, replaceChildren, setAttributes} from "../core/dom.js";
import {formatPercent} from "../core/format.js";
import {clampValue} from "../core/math.js";
import {isOverlayOpen, openMenu} from "../core/overlays.js";
import {isUpToDate} from "../core/status.js";
import {hideTooltip} from "../core/tooltip.js";
import {getPayload, onTopic, requirePayload, sendCommand} from "../core/transport.js";
import {Histogram, getBinsKey, isMagnified} from "./components/histogram.js";
import {ZoomControls} from "./components/histogram/zoom.js";
import {explorePage} from "./explore.js";

/** @import {BarRange} from "./components/histogram.js" */

const [MIN_CARD_WIDTH, MIN_CARD_HEIGHT, CARD_GAP] = [190, 145, 8];
const [MAX_GRID_COLUMNS, MAX_GRID_ROWS] = [7, 4];
const TIME_PART_COUNT = 3;

const view = {search: "", start: 0, size: 10};
let gridColumnCount = 5;
/** @type {Map<string, Histogram>} Keyed by the column and its bins. */
let histograms = new Map();
/** @type {string | undefined} */
let previousTable;
/** Whether a payload changed the layout during a drag, and so is still to be rendered. */
let isLayoutStale = false;
/** @type {BarRange | null} The newest step of a drag. It waits until the previous one is drawn. */
let pendingDragStep = null;

const searchBox = createSearchBox("column", {
  id: "column-search",
  oninput: ({currentTarget}) => setSearch(currentTarget.value),
});
const legend = h(".bar-legend.muted", {id: "legend"});
const pager = createPager("column", (start) => updateView({start: Math.max(start, 0)}));
const zoomControls = new ZoomControls("histograms");
const backButton = createButton("Back", shrinkHistogram, {
  icon: "shrink",
  title: "Show all the histograms again (Escape)",
  hidden: true,
});
const optionsButton = createIconButton("sliders", "Histogram options", openOptionsMenu, {
  "aria-haspopup": "menu",
});
const grid = h("div", {id: "histograms", "data-feature": "histograms"});
const tools = [legend, h(".spacer"), pager, zoomControls.element, backButton, optionsButton];
explorePage.append(h(".row", {id: "histogram-tools"}, searchBox, tools), grid);

const getOptions = () => getPayload("state")?.histograms ?? {};

/** @param {Partial<typeof view>} changes */
function updateView(changes) {
  sendCommand("histograms.view", Object.assign(view, changes));
}

/** @param {string} search */
function setSearch(search) {
  if (searchBox.input.value !== search) searchBox.input.value = search;
  shrinkHistogram();
  updateView({search, start: 0});
}

function shrinkHistogram() {
  if (getOptions().enlarged !== undefined) sendCommand("histograms.enlarge", {column: null});
}

function openOptionsMenu() {
  const {rate = false, ranked = false} = getOptions();
  /** @param {"histograms.rate" | "histograms.ranked"} command @param {boolean} current */
  const createChoices = (command, current, /** @type {string[]} */ ...labels) =>
    labels.map((label, i) => ({
      label,
      checked: current === Boolean(i),
      onSelect: () => sendCommand(command, {on: Boolean(i)}),
    }));
  openMenu(optionsButton, [
    "Show",
    ...createChoices("histograms.rate", rate, "Counts", "Rate of selected rows"),
    null,
    "Order",
    ...createChoices("histograms.ranked", ranked, "As in the table", "As in the ranking"),
  ]);
}

function flushDragStep() {
  if (!pendingDragStep || !isUpToDate("histograms") || !isUpToDate("scatter")) return;
  const range = pendingDragStep;
  pendingDragStep = null;
  sendCommand("histograms.select", {...range, live: true});
}

/** @param {number} length @param {number} minCardLength @param {number} maxCount */
const countFittingCards = (length, minCardLength, maxCount) =>
  clampValue(Math.floor((length + CARD_GAP) / (minCardLength + CARD_GAP)), 2, maxCount);

function updatePageSize() {
  const {clientWidth, clientHeight} = grid;
  if (!clientWidth || getPayload("connection") !== "open") return;
  gridColumnCount = countFittingCards(clientWidth, MIN_CARD_WIDTH, MAX_GRID_COLUMNS);
  const size = gridColumnCount * countFittingCards(clientHeight, MIN_CARD_HEIGHT, MAX_GRID_ROWS);
  if (size !== view.size) updateView({size});
}

/** @param {string} column */
function createTimePartsButton(column) {
  const onclick = () => {
    sendCommand("panel.time_parts", {on: true});
    shrinkHistogram();
    // Time parts are appended after all other columns, so they may be on another page.
    if (requirePayload("histograms").found + TIME_PART_COUNT > view.size) setSearch(column);
  };
  const title = "Rank and plot its hour, weekday and month too";
  return createButton("Parts", onclick, {class: "small time-parts", title});
}

/** @param {string} column */
function createValuesButton(column) {
  const title = "List every value with its rate, beside the ranking";
  const onclick = () => sendCommand("detail.open", {column});
  return createButton("All values", onclick, {class: "small list-values", title});
}

/** @param {Protocol.HistogramCard} card @param {boolean} isSingle */
function createHistogram(card, isSingle) {
  const column = card.name;
  const enlarge = () => sendCommand("histograms.enlarge", {column});
  const attributes = {class: "enlarge", title: "Enlarge", "data-key": `enlarge ${column}`};
  const enlargeButton = createIconButton("enlarge", `Enlarge ${column}`, enlarge, attributes);
  const hasLevels = card.kind === "category" || card.kind === "label";
  return new Histogram(card, {
    controls: [
      card.kind === "time" && createTimePartsButton(column),
      isSingle ? hasLevels && createValuesButton(column) : enlargeButton,
    ],
    zoomControls: isSingle ? zoomControls : undefined,
    onSelect: (range) => {
      pendingDragStep = null;
      sendCommand("histograms.select", range);
    },
    onDragStep: (range) => {
      pendingDragStep = range;
      flushDragStep();
    },
    onDragEnd: () => isLayoutStale && renderGrid(requirePayload("histograms")),
  });
}

/**
 * Render `cards`. A histogram with unchanged bins is reused, which preserves focus and any drag.
 * While one is dragged, no card moves or is replaced.
 * @param {Protocol.HistogramCard[]} cards
 * @param {boolean} isSingle
 */
function renderCards(cards, isSingle) {
  const entries = cards.map((card) => {
    const key = `${isSingle} ${getBinsKey(card)}`;
    const histogram = histograms.get(key) ?? createHistogram(card, isSingle);
    histogram.renderCounts(card);
    return /** @type {const} */ ([key, histogram]);
  });
  const elements = entries.map(([, {element}]) => element);
  const isUnchanged =
    elements.length === grid.children.length &&
    elements.every((element, i) => element === grid.children[i]);
  isLayoutStale = !isUnchanged && [...histograms.values()].some(({isDragging}) => isDragging);
  if (isLayoutStale || (cards.length && isUnchanged)) return;
  histograms = new Map(entries);
  replaceChildren(grid, cards.length ? elements : h("p.empty", "No column has such a name."));
  hideTooltip();
}

/**
 * Set the grid's dimensions. A table with less than a page of columns gets larger cards.
 * @param {number} matchCount
 * @param {boolean} isSingle
 */
function setGridShape(matchCount, isSingle) {
  let [columnCount, rowCount] = [gridColumnCount, view.size / gridColumnCount];
  grid.classList.toggle("single", isSingle);
  if (isSingle) {
    columnCount = rowCount = 1;
  } else if (!view.search && matchCount < view.size) {
    rowCount = Math.max(Math.ceil(matchCount / gridColumnCount), 2);
    columnCount = Math.max(Math.ceil(matchCount / rowCount), 3);
  }
  setAttributes(grid, {style: {"--across": columnCount, "--down": rowCount}});
}

/** @param {string} className @param {string} label */
const createLegendItem = (className, label) => h("span", h("i", {class: className}), label);

/** @param {Protocol.HistogramCard[]} cards */
function createLegendItems(cards) {
  const [card] = cards;
  if (!card?.selected) return getOptions().rate && h("span", "Select rows to see rates");
  if (card.intervals) {
    const hasBand = cards.some(({kind}) => kind === "number" || kind === "time");
    return [
      hasBand ? createLegendItem("rate", "Rate, 95% range") : createLegendItem("selected", "Rate"),
      createLegendItem("base", `${formatPercent(card.base_rate ?? 0, 1)} overall`),
    ];
  }
  return [
    createLegendItem("selected", "Selected"),
    createLegendItem("rest", "Rest"),
    card.baseline && createLegendItem("baseline", "B"),
    card.left_out && createLegendItem("left-out", "Left out"),
    cards.some(isMagnified) && createLegendItem("shape", "Selected, magnified"),
  ];
}

/** @param {Protocol.HistogramsPayload} payload */
function renderGrid({cards, start, found: matchCount, is_single: isSingle = false}) {
  renderCards(cards, isSingle);
  if (isLayoutStale) return;
  setGridShape(matchCount, isSingle);
  view.start = start;
  pager.setPage({start, size: view.size, total: matchCount});
  pager.hidden = isSingle;
  grid.classList.toggle("has-selection", Boolean(cards[0]?.selected));
  zoomControls.setCard(isSingle ? cards[0] : undefined);
  const isEnlarged = isSingle && getOptions().enlarged !== undefined;
  if (isEnlarged === backButton.hidden) {
    // The button that was pressed is gone, so focus moves to its counterpart.
    const hasLostFocus = [document.body, backButton].some((e) => e === document.activeElement);
    backButton.hidden = !isEnlarged;
    if (hasLostFocus) (isEnlarged ? backButton : optionsButton).focus();
  }
  replaceChildren(legend, createLegendItems(cards));
}

onTopic("histograms", renderGrid);
onTopic("status", flushDragStep);

document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented || isOverlayOpen()) return;
  if (!backButton.checkVisibility() || isEventTarget(event, "input, textarea")) return;
  event.preventDefault();
  shrinkHistogram();
});

onTopic("header", ({table}) => {
  if (previousTable !== undefined && previousTable !== table) {
    searchBox.input.value = "";
    updateView({search: "", start: 0});
  }
  previousTable = table;
});

onTopic("state", ({time_parts = false}) => grid.classList.toggle("has-time-parts", time_parts));
onTopic("connection", updatePageSize);
new ResizeObserver(updatePageSize).observe(grid);
