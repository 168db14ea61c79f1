// The content of the Columns dialog.

import {createButton, createPager, createSearchBox} from "../../core/controls.js";
import {h, replaceChildren} from "../../core/dom.js";
import {formatCount} from "../../core/format.js";
import {createMenuButton, openDialog} from "../../core/overlays.js";
import {requirePayload, sendCommand, sendQuery} from "../../core/transport.js";
import {headerPicker} from "../components/header_picker.js";
import {createReadingOptionsForm} from "../components/reading_options.js";
import {cancelEditOnEscape, replaceAroundInput} from "./editing.js";
import {createColumnRow, createHeaderRow, createMissingValuesInput} from "./table.js";

/** @type {[role: string | null, label: string][]} */
const BULK_ROLE_LABELS = [
  ["identifier", "Identifiers"],
  ["left_out", "Outcomes, to leave out"],
  ["ranked", "Ranked"],
  [null, "As detected"],
];

/** @param {() => void} onClose */
export function openColumnsDialog(onClose) {
  const fileSection = h(".stack.about");
  const globalMissingField = h("label.row", {onkeydown: cancelEditOnEscape});
  const tableBody = h("tbody", {onkeydown: cancelEditOnEscape});
  const errorMessage = h("p.problem", {role: "alert"});
  let pageStart = 0;
  /** The arguments of the search whose matches are displayed. */
  let displayedSearch = {text: "", noted: false};

  /** @type {typeof sendCommand} */
  const sendChange = (name, ...args) => {
    errorMessage.textContent = "";
    return sendCommand(name, ...args);
  };

  /** @param {number} start @param {boolean} [isRejected] As for `replaceAroundInput`. */
  async function loadPage(start, isRejected = false) {
    const search = {text: searchBox.input.value, noted: notedCheckbox.checked};
    const page = await sendQuery("columns.find", {...search, start}).catch(({message}) =>
      replaceChildren(errorMessage, message),
    );
    if (!page) return;
    if (page.start !== pageStart) scroller.scrollTop = 0;
    pageStart = page.start;
    const rows = page.rows.map((column) => createColumnRow(column, sendChange));
    const emptyRow = h("tr", h("td.muted", {colspan: 8}, "No column matches."));
    replaceAroundInput(tableBody, page.total ? rows : emptyRow, isRejected);
    pager.setPage(page);
    displayedSearch = search;
    bulkLabel.textContent = `Mark ${formatCount(page.total, "column")} as`;
    bulkButton.disabled = !page.total;
  }

  const getBulkItems = () =>
    BULK_ROLE_LABELS.map(([role, label]) => ({
      label,
      onSelect: () => sendChange("columns.role_of_matches", {...displayedSearch, role}),
    }));

  /**
   * @param {boolean} isNewSource Whether the table or its reading options have changed.
   * @param {boolean} [isRejected] As for `replaceAroundInput`.
   */
  function renderContent(isNewSource, isRejected = false) {
    const {notes, missing, changed, source} = requirePayload("columns");
    if (isNewSource) replaceChildren(fileSection, createFileSection(notes, ...source));
    const input = createMissingValuesInput(
      missing,
      (values) => sendChange("columns.missing", {values}),
      {
        "aria-label": "Missing values of every column",
        "data-key": "everywhere",
        placeholder: "such as -200; n.a.",
      },
    );
    const label = h("span.muted", "Missing in every column");
    replaceAroundInput(globalMissingField, [label, input], isRejected);
    resetButton.disabled = !changed;
    loadPage(isNewSource ? 0 : pageStart, isRejected);
  }

  /** @param {string} message */
  function showError(message) {
    renderContent(false, true);
    errorMessage.textContent = message;
  }

  const searchBox = createSearchBox("column", {autofocus: true, oninput: () => loadPage(0)});
  const notedCheckbox = h("input", {type: "checkbox", onchange: () => loadPage(0)});
  const notedField = h("label.row", notedCheckbox, "Only those with notes or changes");
  const toolbar = h(".row.tools", searchBox, notedField, h(".spacer"), globalMissingField);
  const tableHead = h("thead", createHeaderRow());
  const table = h("table.data-table", {"aria-label": "Columns"}, tableHead, tableBody);
  const scroller = h(".scroller", table);
  const pager = createPager("column", loadPage);
  const bulkLabel = h("span", "Mark columns as");
  const bulkButton = createMenuButton(bulkLabel, getBulkItems, {
    id: "mark-columns",
    title: "Give one role to every column that matches the search",
    disabled: true,
  });
  const resetButton = createButton("Reset changes", () => sendChange("columns.reset"));
  const doneButton = createButton("Done", () => dialog.close(), {class: "primary"});
  const dialog = openDialog("Columns", [fileSection, toolbar, errorMessage, scroller], {
    isWide: true,
    actions: [pager, bulkButton, h(".spacer"), resetButton, doneButton],
  });
  dialog.classList.add("columns");
  dialog.addEventListener("close", onClose);
  renderContent(true);
  return {renderContent, showError};
}

/** @param {string[]} notes @param {string} table @param {Protocol.FileOptions} currentOptions */
function createFileSection(notes, table, currentOptions) {
  const items = notes.map((note) => h("li", note));
  return [
    notes.length > 0 && h("ul.callout", {"aria-label": "Notes on the file"}, items),
    headerPicker,
    createReadingOptionsForm(currentOptions, (options) =>
      sendCommand("open_file.reread", {table, options}),
    ),
  ];
}
