// The expanded row of the ranking. It follows its row, or is docked above the ranking if the row
// is no longer listed, or is enlarged into a dialog.

import {createIconButton} from "../core/controls.js";
import {findElement, findElements, getElementById, h, replaceChildren} from "../core/dom.js";
import {formatPercent} from "../core/format.js";
import {openDialog} from "../core/overlays.js";
import {createClippedText} from "../core/text.js";
import {hideTooltip} from "../core/tooltip.js";
import {getPayload, onTopic, sendCommand} from "../core/transport.js";
import {RateChart} from "./detail/rate_chart.js";
import {ValueTable} from "./detail/value_table.js";

const valueTable = new ValueTable();
const rateChart = new RateChart();
const title = h("h3.clip");
const baseRateLabel = h("span.clip.muted.overall");
const enlargeButton = createIconButton("enlarge", "Enlarge the detail", () =>
  sendCommand("detail.enlarge", {on: true}),
);
const closeButton = createIconButton("close", "Close the detail", () => {
  findRow()?.querySelector("button")?.focus();
  sendCommand("detail.open", {column: null});
});
const element = h(
  "section",
  {id: "detail", "data-feature": "detail"},
  title,
  h("header.row", baseRateLabel, rateChart.zoomControls.element, enlargeButton, closeButton),
  valueTable.element,
  rateChart.element,
);
const cell = h("td", {colspan: 3});
const detailRow = h("tr.detail-row", cell);
const dock = h("div", {id: "detail-dock"});
const ranking = getElementById("ranking");
ranking.before(dock);

/** @type {Protocol.DetailPayload | null} Null unless it is of the expanded column. */
let detail = null;
/** @type {string | undefined} */
let expandedColumn;
/** @type {HTMLDialogElement | null} */
let dialog = null;
/** Whether the row was found in the current ranking. If it then leaves, it was scrolled away. */
let isRowListed = false;
/** @type {HTMLElement | null} The focused descendant, which loses focus when it is moved. */
let focusedElement = null;

for (const type of ["focusin", "pointerdown"]) {
  document.addEventListener(type, ({target}) => {
    const isInside = target instanceof HTMLElement && element.contains(target);
    focusedElement = isInside && type === "focusin" ? target : null;
  });
}

const findRow = () =>
  expandedColumn === undefined
    ? null
    : findElement(ranking, `[data-attribute="${CSS.escape(expandedColumn)}"]`);

/** @param {boolean} isEnlarged */
function updateDialog(isEnlarged) {
  if (isEnlarged && detail && !dialog) {
    const opened = (dialog = openDialog(detail.column, h(".detail-host"), {isWide: true}));
    opened.addEventListener("close", () => {
      hideTooltip();
      if (dialog !== opened) return;
      focusedElement = enlargeButton;
      sendCommand("detail.enlarge", {on: false});
    });
  } else if (!isEnlarged && dialog) {
    const opened = dialog;
    dialog = null;
    opened.close();
  }
}

function positionDetail() {
  const row = detail && !dialog ? findRow() : null;
  isRowListed ||= Boolean(row);
  if (!row) detailRow.remove();
  else if (row.nextElementSibling !== detailRow) row.after(detailRow);
  const parent = dialog ? findElement(dialog, ".detail-host") : isRowListed ? cell : dock;
  if (!detail) element.remove();
  else if (element.parentElement !== parent) parent?.append(element);
  if (document.activeElement === document.body) focusedElement?.focus({preventScroll: true});
}

// The panel replaces its rows for each ranking, and as it scrolls.
const rowObserver = new MutationObserver(() => {
  if (!detailRow.isConnected) positionDetail();
});

/** @param {Protocol.DetailPayload | null} payload */
function setDetail(payload) {
  const isOpening = payload !== null && detail === null;
  const view = getPayload("state")?.detail ?? {};
  detail = payload;
  updateDialog(Boolean(detail && view.enlarged));
  rateChart.zoomControls.setCard(detail?.card);
  if (detail) {
    const {column, base_rate, table, card, split} = detail;
    element.ariaLabel = `Detail of ${column}`;
    replaceChildren(title, createClippedText(column));
    baseRateLabel.textContent = `${formatPercent(base_rate, 1)} selected overall`;
    valueTable.element.hidden = !table;
    rateChart.element.hidden = !card;
    if (table) valueTable.render(detail, table, view);
    if (card) rateChart.render(card, split);
    rowObserver.observe(ranking, {childList: true, subtree: true});
  } else {
    rowObserver.disconnect();
  }
  positionDetail();
  if (isOpening && detailRow.isConnected) {
    for (const row of [detailRow, findRow()]) row?.scrollIntoView({block: "nearest"});
  }
}

onTopic("state", ({detail: view, selection}) => {
  const column = selection ? view?.column : undefined;
  if (column === expandedColumn) return;
  expandedColumn = column;
  isRowListed = false;
  focusedElement = null;
  setDetail(null);
  for (const toggle of findElements(ranking, ".detail-toggle")) {
    toggle.ariaExpanded = String(toggle.dataset.detail === column);
  }
});

onTopic("detail", (payload) => setDetail(payload?.column === expandedColumn ? payload : null));

onTopic("panel", () => {
  isRowListed = false;
  if (detail) positionDetail();
});
