// The first lines of a file as they were read. One click makes a line the header row.

import {createButton} from "../../core/controls.js";
import {h, replaceChildren} from "../../core/dom.js";
import {formatInteger} from "../../core/format.js";
import {openDialog} from "../../core/overlays.js";
import {onTopic, requirePayload, sendCommand} from "../../core/transport.js";

const INSTRUCTION = "Click the line that has the column names.";

/** @param {number} skipCount @param {number} headerCount */
function rereadTable(skipCount, headerCount) {
  const {table, options} = requirePayload("open_file");
  const layout = {skip_rows: skipCount, header_rows: headerCount};
  sendCommand("open_file.reread", {table, options: {...options, ...layout}});
}

/**
 * Return the lines of `preview`, and the button for a file without a header.
 * @param {Protocol.LayoutPreview} preview
 * @param {() => void} onPick
 */
function createControls({rows, header_start, data_start}, onPick) {
  const width = Math.max(...rows.map(([, cells]) => cells.length));
  const lines = rows.map(([skipCount, cells], index) => {
    const role = index < header_start ? "skipped" : index < data_start ? "header" : "data";
    const lineText = `Line ${formatInteger(skipCount + 1)}`;
    function pickRow() {
      if (index !== header_start || data_start !== index + 1) rereadTable(skipCount, 1);
      onPick();
    }
    return h(
      "tr",
      {class: `is-${role}`, onclick: pickRow},
      h("th", h("button", {"aria-label": `Use ${lineText.toLowerCase()} as the header`}, lineText)),
      h("td.role", role),
      Array.from({length: width}, (_, column) => h("td.clip", cells[column] ?? "")),
    );
  });
  const noHeaderButton = createButton("No header", () => {
    rereadTable(rows[header_start][0], 0);
    onPick();
  });
  const table = h("table.data-table", {"aria-label": "First lines"}, h("tbody", lines));
  return {lines: h(".header-picker", table), noHeaderButton};
}

/** @param {Protocol.LayoutPreview} preview */
export function openHeaderDialog(preview) {
  const closeDialog = () => dialog.close();
  const {lines, noHeaderButton} = createControls(preview, closeDialog);
  const body = h(
    ".stack",
    h("p", `The file can be read in more than one way. ${INSTRUCTION}`),
    lines,
  );
  const keepButton = createButton("Keep as read", closeDialog, {class: "primary"});
  const dialog = openDialog("Which line is the header?", body, {
    isWide: true,
    actions: [noHeaderButton, keepButton],
  });
}

/** A disclosure for the current table, which is hidden unless its header position was inferred. */
export const headerPicker = h("details.first-lines", {hidden: true});

onTopic("open_file", ({preview}) => {
  headerPicker.hidden = !preview;
  if (!preview) return;
  const {lines, noHeaderButton} = createControls(preview, () => (headerPicker.open = false));
  const footer = h(".row", h("span.muted", INSTRUCTION), h(".spacer"), noHeaderButton);
  replaceChildren(headerPicker, h("summary", "First lines"), h(".stack", lines, footer));
  headerPicker.open = preview.is_uncertain;
});
