// The Rows tab: one page of the table, with sorting and row selection.

import {
  createButton,
  createPager,
  createSearchBox,
  createSegmentedControl,
} from "../core/controls.js";
import {createDebounced, findElements, findEventAncestor, h, replaceChildren} from "../core/dom.js";
import {formatNumberColumn} from "../core/format.js";
import {createIcon} from "../core/icons.js";
import {addTab} from "../core/layout.js";
import {createClippedText} from "../core/text.js";
import {getPayload, onTopic, requirePayload, sendCommand} from "../core/transport.js";

/** @type {{value: Protocol.RowFilter, label: string}[]} */
const FILTERS = [
  {value: "selected", label: "Selected"},
  {value: "all", label: "All"},
  {value: "missed", label: "Missed by the rule"},
  {value: "wrongly_included", label: "Wrongly included"},
];
const SEARCH_DELAY_MS = 150;
const MAX_UNTITLED_LENGTH = 30;

const filterControl = createSegmentedControl("Rows to list", FILTERS, (filter) =>
  sendCommand("rows.filter", {filter}),
);
const selectButton = createButton(
  "Select these",
  () => sendCommand("rows.select", {errors: requirePayload("rows").filter}),
  {class: "small"},
);
const searchBox = createSearchBox("column", {
  oninput: createDebounced(SEARCH_DELAY_MS, sendSearch),
});
const rowPager = createPager("row", (row) => sendCommand("rows.page", {row}));
const columnPager = createPager("column", (column) => sendCommand("rows.page", {column}));
const table = h("table", {"aria-label": "Rows", onclick: handleClick, onkeydown: moveRowFocus});
const emptyState = h("p.empty");
const scroller = h("div", {id: "rows-scroller", "data-feature": "rows"}, table, emptyState);
const toolbar = h(".card-head", filterControl, selectButton, h(".spacer"), searchBox);
const footer = h("footer.row", rowPager, h(".spacer"), columnPager);
addTab("rows", "Rows").append(h(".card", {id: "rows"}, toolbar, scroller, footer));

/** The last clicked row's index in the table, where a Shift-click range starts. */
let anchorRow = -1;
let previousPageKey = "";

function sendSearch() {
  sendCommand("rows.search", {text: searchBox.input.value});
}

/**
 * Pick the clicked row. Also toggle its selection, if the click is on its checkbox or the filter
 * is "all"; with any other filter, toggling could remove the row from the list.
 * @param {MouseEvent} event
 */
function handleClick(event) {
  const row = findEventAncestor(event, "tbody tr");
  const isOnCheckbox = findEventAncestor(event, ".pick") !== null;
  const isSelectingText = !isOnCheckbox && !event.shiftKey && !getSelection()?.isCollapsed;
  if (!(row instanceof HTMLTableRowElement) || isSelectingText) return;
  const {indices, filter} = requirePayload("rows");
  const end = row.sectionRowIndex;
  sendCommand("selection.follow", {row: indices[end]});
  if (!isOnCheckbox && filter !== "all") return;
  if (event.shiftKey) getSelection()?.removeAllRanges();
  const start = event.shiftKey && indices.includes(anchorRow) ? indices.indexOf(anchorRow) : end;
  const rows = indices.slice(Math.min(start, end), Math.max(start, end) + 1);
  anchorRow = indices[end];
  sendCommand("rows.pick", {rows, on: row.classList.toggle("selected")});
}

/**
 * Move focus between the checkboxes, which share one tab stop, with the arrow keys.
 * @param {KeyboardEvent} event
 */
function moveRowFocus(event) {
  const row = findEventAncestor(event, "tbody tr");
  const nextRow = {ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling}[
    event.key
  ];
  if (!nextRow) return;
  event.preventDefault();
  nextRow.querySelector("input")?.focus();
}

/** @param {string} name @param {Protocol.Kind} kind @param {Protocol.RowsPayload} page */
function createHeaderCell(name, kind, {sort, descending}) {
  const order = name === sort && (descending ? "descending" : "ascending");
  const nextSort =
    order === "descending" ? {column: null} : {column: name, descending: order === "ascending"};
  const onclick = () => sendCommand("rows.sort", nextSort);
  const button = h(
    "button",
    {type: "button", title: `Sort by ${name}`, "data-key": `sort ${name}`, onclick},
    h("span.clip", createClippedText(name)),
    createIcon("down"),
  );
  return h(
    "th",
    {scope: "col", class: kind === "number" && "number", "aria-sort": order || null},
    button,
  );
}

/**
 * Hide the trailing zeros of a number with over two decimals. They keep their width, for alignment.
 * @param {string} text
 */
function hideTrailingZeros(text) {
  const [zeros] = (/\.\d{3,}$/.test(text) && text.match(/\.?0+$/)) || [];
  return zeros ? [text.slice(0, -zeros.length), h("span.padding", zeros)] : text;
}

/**
 * @param {Protocol.RowsPayload} page
 * @param {number} offset The row's offset in `page`.
 * @param {((string | null)[] | null)[]} roundedColumns Each numeric column's display text.
 */
function createRow({indices, cells, selected, baseline}, offset, roundedColumns) {
  const rowIndex = indices[offset];
  const checkbox = h("input", {
    type: "checkbox",
    checked: selected[offset],
    tabindex: offset ? -1 : 0,
    "aria-label": `Select row ${rowIndex}`,
    "data-key": `row ${rowIndex}`,
  });
  const dataCells = cells[offset].map((exactText, column) => {
    const className = roundedColumns[column] && "number";
    if (exactText === null) return h("td", {class: className}, h("i", "missing"));
    const text = roundedColumns[column]?.[offset] ?? exactText;
    const title = (text !== exactText || text.length > MAX_UNTITLED_LENGTH) && exactText;
    return h("td", {class: className, title}, className ? hideTrailingZeros(text) : text);
  });
  return h(
    "tr",
    {"data-row": rowIndex, class: selected[offset] ? "selected" : baseline[offset] && "baseline"},
    h("th.pick", {scope: "row"}, h(".row", checkbox, h("span", rowIndex))),
    dataCells,
  );
}

function highlightPickedRow() {
  const pickedRow = String(getPayload("state")?.row);
  for (const row of findElements(table, "tbody tr")) {
    row.classList.toggle("followed", row.dataset.row === pickedRow);
  }
}

/** @param {Protocol.RowsPayload} page */
function renderTable(page) {
  const {filter, names, kinds, indices, cells} = page;
  const roundedColumns = kinds.map((kind, column) =>
    kind === "number" ? formatNumberColumn(cells.map((row) => row[column])) : null,
  );
  const headerCells = names.map((name, column) => createHeaderCell(name, kinds[column], page));
  const headerRow = h("tr", h("th.pick.number", {scope: "col"}, "Row"), headerCells);
  const rows = indices.map((_, offset) => createRow(page, offset, roundedColumns));
  table.classList.toggle("picking", filter === "all");
  replaceChildren(table, h("thead", headerRow), h("tbody", rows));
  highlightPickedRow();
}

onTopic("state", highlightPickedRow);

onTopic("rows", (page) => {
  const {filter, filters, names, rows, columns} = page;
  filterControl.setValue(filter);
  filterControl.buttons.forEach((button, i) => {
    button.disabled = !filters.includes(FILTERS[i].value);
    button.hidden = button.disabled && FILTERS[i].value !== "selected";
  });
  selectButton.hidden = filter === "selected" || filter === "all" || !rows.total;
  if (document.activeElement !== searchBox.input) searchBox.input.value = page.search;
  renderTable(page);
  emptyState.textContent = rows.total ? "No column has that name." : "There are no such rows.";
  emptyState.hidden = rows.total > 0 && names.length > 0;
  rowPager.setPage(rows);
  columnPager.setPage(columns);
  const pageKey = JSON.stringify([filter, page.sort, page.descending, rows.start]);
  if (pageKey !== previousPageKey) scroller.scrollTop = 0;
  previousPageKey = pageKey;
});
