// The header's file controls: upload, sheet selection and removal.

import {createButton, createIconButton} from "../core/controls.js";
import {h} from "../core/dom.js";
import {formatBytes} from "../core/format.js";
import {regions} from "../core/layout.js";
import {createMenuButton, openConfirmDialog} from "../core/overlays.js";
import {callCommand, onTopic, requirePayload, sendCommand} from "../core/transport.js";
import {addDropZone} from "./open_file/drop.js";
import {uploadFile} from "./open_file/upload.js";

const FORMATS = "CSV, Excel, ODS, Parquet, Feather, JSON or ARFF";
const PER_SHEET_OPTIONS = ["skip_rows", "header_rows", "footer_rows", "separator"];

const fileInput = h("input", {
  id: "file",
  type: "file",
  hidden: true,
  onchange: ({currentTarget: input}) => {
    if (input.files?.length) uploadFile(input.files[0]);
    input.value = "";
  },
});
const openButton = createButton("Open file", () => fileInput.click(), {
  id: "open-file",
  icon: "upload",
});
const sheetLabel = h("span.clip");
const sheetButton = createMenuButton([h("span.muted", "Sheet"), sheetLabel], getSheetItems, {
  id: "sheet",
  title: "Choose a sheet",
});
const removeButton = createIconButton("bin", "Remove this file from the server", confirmRemoval);
sheetButton.hidden = removeButton.hidden = true;
regions.tableControls.append(sheetButton, removeButton, openButton, fileInput);

addDropZone(openButton);

onTopic("open_file", ({limit, sheet, removable}) => {
  openButton.hidden = limit === null;
  openButton.title = limit ? `${FORMATS}, up to ${formatBytes(limit)}` : FORMATS;
  sheetButton.hidden = sheet === null;
  sheetLabel.textContent = sheet ?? "";
  removeButton.hidden = !removable;
});

function getSheetItems() {
  const {table, options, sheet: currentSheet, sheets} = requirePayload("open_file");
  return sheets.map((sheet) => ({
    label: sheet,
    checked: sheet === currentSheet,
    onSelect() {
      if (sheet === currentSheet) return;
      const shared = Object.entries(options).filter(([name]) => !PER_SHEET_OPTIONS.includes(name));
      sendCommand("open_file.reread", {table, options: {...Object.fromEntries(shared), sheet}});
    },
  }));
}

function confirmRemoval() {
  const {table} = requirePayload("open_file");
  const warning = h(
    "p",
    `“${table}” will be deleted from the server, for everyone. `,
    "Views and links that show it will stop working.",
  );
  const removeTable = () => callCommand("open_file.remove", {table});
  openConfirmDialog("Remove this file?", "Remove", warning, removeTable, {isDestructive: true});
}
