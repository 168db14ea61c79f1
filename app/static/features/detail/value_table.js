// The detail of a category or a label: a sorted, searchable page of its values.

import {createIconButton, createPager, createSearchBox} from "../../core/controls.js";
import {findElements, findEventAncestor, h, replaceChildren} from "../../core/dom.js";
import {formatInteger} from "../../core/format.js";
import {createClippedText} from "../../core/text.js";
import {sendCommand} from "../../core/transport.js";
import {formatRate} from "../components/histogram/rates.js";
import {getSelectionMode} from "../components/mode.js";

/** @type {[Protocol.ValueSort, string, string][]} The sort key, the heading and its title. */
const HEADINGS = [
  ["value", "Value", "Sort by value"],
  ["rows", "Rows", "The rows with this value that are compared"],
  ["selected", "Selected", "How many of those rows are selected"],
  ["rate", "Rate", "The share of those rows that is selected"],
  ["lift", "Lift", "The rate divided by the overall rate"],
  ["excess", "Excess", "Selected rows beyond those that the overall rate would give"],
];

/** @param {number} lift */
const formatLift = (lift) =>
  `${lift >= 100 ? formatInteger(Math.round(lift)) : lift.toFixed(lift < 10 ? 2 : 1)}×`;

/** @param {number} excess */
function formatExcess(excess) {
  const magnitude = Math.abs(excess);
  const text = magnitude < 10 ? magnitude.toFixed(1) : formatInteger(Math.round(magnitude));
  return text === "0.0" ? "0" : `${excess < 0 ? "−" : "+"}${text}`;
}

/**
 * @param {string} column
 * @param {Protocol.ValueRow} value
 * @param {{baseRate: number, maxRate: number}} scale
 */
function createValueRow(column, value, {baseRate, maxRate}) {
  const {code, text, in_split, total, left_out, rows, selected, rate, lift, excess} = value;
  const name = text === null ? "missing" : text.trim() ? text : `“${text}”`;
  /** @param {string} part @param {Child} label @param {string} title */
  const createSelectButton = (part, label, title) =>
    h(
      "button.clip",
      {
        type: "button",
        title,
        "data-key": `${part} ${code}`,
        "data-part": part,
        onclick: (event) => {
          const rows = part === "selected" ? "selected" : "all";
          sendCommand("detail.value", {column, code, mode: getSelectionMode(event), rows});
        },
      },
      label,
    );
  const addValue = () => sendCommand("detail.value", {column, code, mode: "add"});
  const focusOnValue = () => sendCommand("detail.focus", {column, code});
  const tools = [
    createIconButton("plus", "Add to the selection", addValue, {
      "data-key": `add ${code}`,
      "data-part": "add",
    }),
    createIconButton("focus", "Focus on this value", focusOnValue, {
      "data-key": `focus ${code}`,
      "data-part": "focus",
    }),
  ];
  const rateBar = h(
    "span.rate-bar",
    {style: {"--rate": (rate ?? 0) / maxRate, "--base": baseRate / maxRate}},
    h("i"),
  );
  const [rowsText, selectedText] = [rows, selected].map(formatInteger);
  return h(
    "tr",
    {class: text === null && "missing"},
    h(
      "th",
      {scope: "row"},
      createSelectButton("value", createClippedText(name), `Select ${name}`),
      in_split &&
        h("span.badge", {title: "The split of this column includes this value"}, "in split"),
      left_out > 0 && h("small.left-out", `${formatInteger(left_out)} left out`),
      h("span.value-tools", tools),
    ),
    h("td.rate-cell", {"aria-hidden": true}, rateBar),
    // Selecting the value takes `total` rows, so any other count is not a button.
    h(
      "td.number",
      rows === total ? createSelectButton("rows", rowsText, "Select these rows") : rowsText,
    ),
    h(
      "td.number",
      selected ? createSelectButton("selected", selectedText, "Select these rows") : selectedText,
    ),
    h("td.number", rate === null ? "–" : h("b", formatRate(rate))),
    h("td.number", lift === null ? "–" : formatLift(lift)),
    h("td.number", formatExcess(excess)),
  );
}

export class ValueTable {
  #searchBox = createSearchBox("value", {
    oninput: ({currentTarget}) => sendCommand("detail.search", {text: currentTarget.value}),
  });
  #pager = createPager("value", (start) => sendCommand("detail.page", {start: Math.max(start, 0)}));
  #head = h("tr");
  #body = h("tbody", {onkeydown: (event) => this.#moveFocus(event)});
  #emptyMessage = h("p.muted.no-values", "No value contains that text.");
  element = h(
    ".value-table",
    h(".row.value-search", this.#searchBox, this.#pager),
    h("table", h("thead", this.#head), this.#body),
    this.#emptyMessage,
  );

  /**
   * @param {Protocol.DetailPayload} detail
   * @param {Protocol.ValueTable} table
   * @param {Protocol.DetailView} view
   */
  render({column, base_rate: baseRate}, {values, start, size, found}, view) {
    const {search = "", sort = "excess", descending = true} = view;
    const {input} = this.#searchBox;
    if (document.activeElement !== input) input.value = search;
    this.#pager.setPage({start, size, total: found});
    const headings = HEADINGS.map(([key, label, title]) => {
      const isSorted = key === sort;
      const next = {sort: key, descending: isSorted ? !descending : key !== "value"};
      const onclick = () => sendCommand("detail.sort", next);
      const direction = descending ? "descending" : "ascending";
      return h(
        "th",
        {scope: "col", "aria-sort": isSorted ? direction : null},
        h("button", {type: "button", title, "data-key": `sort ${key}`, onclick}, label),
      );
    });
    replaceChildren(this.#head, headings);
    const maxRate = Math.max(baseRate, ...values.map(({rate}) => rate ?? 0)) || 1;
    replaceChildren(
      this.#body,
      values.map((value) => createValueRow(column, value, {baseRate, maxRate})),
    );
    this.#emptyMessage.hidden = values.length > 0 || !search;
  }

  /** Move to the same button in the previous or next row. @param {KeyboardEvent} event */
  #moveFocus(event) {
    const step = {ArrowUp: -1, ArrowDown: 1}[event.key];
    const button = findEventAncestor(event, "[data-part]");
    if (!step || !button) return;
    event.preventDefault();
    const buttons = findElements(this.#body, `[data-part="${button.dataset.part}"]`);
    buttons[buttons.indexOf(button) + step]?.focus();
  }
}
