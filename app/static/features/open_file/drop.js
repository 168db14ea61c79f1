// Upload by drag and drop.

import {h} from "../../core/dom.js";
import {createIcon} from "../../core/icons.js";
import {showUploadError, uploadFile} from "./upload.js";

/** @param {DragEvent} event */
const getFileTransfer = ({dataTransfer}) =>
  dataTransfer?.types.includes("Files") ? dataTransfer : null;

/**
 * Accept dropped files while `openButton` is visible. Its title is shown as the hint.
 * @param {HTMLElement} openButton
 */
export function addDropZone(openButton) {
  const hint = h("span.muted");
  const title = h("h2", "Drop a file to open it");
  const dropZone = h(".drop-zone", {hidden: true}, createIcon("upload"), title, hint);
  document.body.append(dropZone);
  const isEnabled = () => !openButton.hidden && !document.querySelector("dialog[open]");

  addEventListener("dragover", (event) => {
    const transfer = getFileTransfer(event);
    if (!transfer) return;
    // The default action navigates to the file.
    event.preventDefault();
    transfer.dropEffect = isEnabled() ? "copy" : "none";
    hint.textContent = openButton.title;
    dropZone.hidden = !isEnabled();
  });
  addEventListener("dragleave", ({relatedTarget}) => {
    if (!relatedTarget) dropZone.hidden = true;
  });
  addEventListener("drop", (event) => {
    const transfer = getFileTransfer(event);
    if (!transfer) return;
    event.preventDefault();
    dropZone.hidden = true;
    const {files, items} = transfer;
    if (!isEnabled() || !files.length) return;
    if (files.length > 1) {
      showUploadError("Drop one file at a time.");
    } else if (items[0].webkitGetAsEntry()?.isDirectory) {
      showUploadError("That is a folder. A folder of Parquet files opens from the command line.");
    } else {
      uploadFile(files[0]);
    }
  });
}
