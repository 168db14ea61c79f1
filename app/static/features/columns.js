// The Columns dialog: the file's reading notes, and each column's name, kind and missing values.

import {createButton} from "../core/controls.js";
import {h} from "../core/dom.js";
import {formatCount, formatInteger} from "../core/format.js";
import {regions} from "../core/layout.js";
import {showNotice} from "../core/notices.js";
import {getPayload, onTopic, requirePayload, sendCommand} from "../core/transport.js";
import {openColumnsDialog} from "./columns/dialog.js";

const badge = h("span.badge", {hidden: true});
const openButton = createButton([h("span", "Columns"), badge], showDialog, {
  id: "columns",
  icon: "sliders",
});
regions.tableControls.append(openButton);

/** @type {ReturnType<typeof openColumnsDialog> | null} */
let activeDialog = null;
/** @type {HTMLElement | undefined} */
let notice;
let previousSource = "";

function showDialog() {
  notice?.remove();
  if (getPayload("columns")) activeDialog = openColumnsDialog(() => (activeDialog = null));
}

onTopic("columns", ({source, first_note, n_notes, placeholder}) => {
  badge.hidden = !n_notes;
  badge.textContent = formatCount(n_notes, "note");
  const isNewSource = JSON.stringify(source) !== previousSource;
  previousSource = JSON.stringify(source);
  activeDialog?.renderContent(isNewSource);
  if (activeDialog || !isNewSource) return;
  notice?.remove();
  if (placeholder) notice = suggestMissingValue(...placeholder);
  else if (first_note) notice = showFirstNote(first_note, n_notes);
});

onTopic("columns.error", (message) => {
  if (activeDialog) activeDialog.showError(message);
  else showNotice(message, {isError: true});
});

/** @param {string} note @param {number} noteCount */
function showFirstNote(note, noteCount) {
  const label = noteCount > 1 ? `All ${formatCount(noteCount, "note")}` : "Details";
  const noteWithoutFlag = note.replace(/ \(--[a-z-]+\)\.$/, ".");
  return showNotice(noteWithoutFlag, {action: createButton(label, showDialog)});
}

/** @param {number} sentinel @param {number} columnCount */
function suggestMissingValue(sentinel, columnCount) {
  const action = createButton("Read as missing", () => {
    notice?.remove();
    const values = [...requirePayload("columns").missing, String(sentinel)];
    sendCommand("columns.missing", {values});
  });
  const text = `${sentinel} is the lowest value of ${formatInteger(columnCount)} columns.`;
  return showNotice(`${text} Does it mean missing?`, {isPersistent: true, action});
}
