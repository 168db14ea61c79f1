// Uploading a file, requesting that the server read it, and recovering from read errors.

import {createButton} from "../../core/controls.js";
import {h} from "../../core/dom.js";
import {formatBytes, formatPercent} from "../../core/format.js";
import {openDialog} from "../../core/overlays.js";
import {setProgress} from "../../core/status.js";
import {DISCONNECTED_MESSAGE, getPayload, onTopic, sendCommand} from "../../core/transport.js";
import {openHeaderDialog} from "../components/header_picker.js";
import {createReadingOptionsForm} from "../components/reading_options.js";

const ERROR_TITLE = "The file was not opened";

let filename = "";
/** @type {{sequenceNumber: number, dialog: ReturnType<typeof openProgressDialog>} | null} */
let activeRead = null;
/** Whether the next table to open is this tab's own upload. */
let isAwaitingUpload = false;

/** @param {() => void} onCancel Called if the dialog closes other than by `closeDialog`. */
function openProgressDialog(onCancel) {
  const progressBar = h("progress", {max: 1, "aria-label": "Progress"});
  const label = h("span.muted");
  const body = h(
    ".stack.opening",
    {role: "status"},
    h("strong.clip", filename),
    progressBar,
    label,
  );
  const cancelButton = createButton("Cancel", () => dialog.close());
  const dialog = openDialog("Opening a file", body, {actions: [cancelButton]});
  dialog.addEventListener("close", onCancel);
  return {
    /** @param {number | null} fraction @param {string} text */
    showProgress(fraction, text) {
      setProgress(progressBar, fraction);
      label.textContent = text;
    },
    closeDialog() {
      dialog.removeEventListener("close", onCancel);
      dialog.close();
    },
  };
}

/** @param {File} file */
export function uploadFile(file) {
  const limit = getPayload("open_file")?.limit;
  const sizeText = formatBytes(file.size);
  filename = file.name;
  if (!file.size) return showUploadError("The file is empty.", filename);
  if (limit && file.size > limit) {
    const cause = `The file is ${sizeText}, and this server takes up to ${formatBytes(limit)}.`;
    const remedy = "Start it with a larger --upload-limit, or name the file on the command line.";
    return showUploadError(`${cause} ${remedy}`, filename);
  }
  // Unlike fetch, XMLHttpRequest reports upload progress.
  const request = new XMLHttpRequest();
  const dialog = openProgressDialog(() => request.abort());
  dialog.showProgress(0, "Uploading…");
  request.upload.onprogress = ({loaded}) => {
    dialog.showProgress(loaded / file.size, `Uploading: ${formatBytes(loaded)} of ${sizeText}`);
  };
  request.onload = request.onerror = () => {
    dialog.closeDialog();
    /** @type {{upload?: string, error?: string}} */
    const {upload, error} = request.response ?? {};
    const fallbackMessage =
      request.status === 413
        ? "A proxy in front of the server refuses a file this large."
        : "The upload was interrupted. Check the connection and try again.";
    if (upload) readUpload(upload, {});
    else showUploadError(error ?? fallbackMessage, filename);
  };
  request.responseType = "json";
  request.open("POST", `upload?name=${encodeURIComponent(file.name)}`);
  request.send(file);
}

/** @param {string} upload The upload's ID. @param {Protocol.FileOptions} options */
function readUpload(upload, options) {
  const sequenceNumber = sendCommand("open_file.read", {upload, options});
  if (sequenceNumber === null) return showUploadError(DISCONNECTED_MESSAGE, filename);
  const dialog = openProgressDialog(() => {
    activeRead = null;
    isAwaitingUpload = false;
    sendCommand("open_file.discard", {upload});
  });
  dialog.showProgress(null, "Reading…");
  activeRead = {sequenceNumber, dialog};
  isAwaitingUpload = true;
}

function finishRead() {
  activeRead?.dialog.closeDialog();
  activeRead = null;
}

onTopic("status", ({acknowledged, jobs: {open_file: job}}) => {
  if (!activeRead || acknowledged < activeRead.sequenceNumber) return;
  if (!job) return finishRead();
  const text = job.fraction ? `Reading: ${formatPercent(job.fraction)}` : "Reading…";
  activeRead.dialog.showProgress(job.fraction, text);
});

onTopic("open_file", ({preview}) => {
  if (isAwaitingUpload && preview?.is_uncertain) openHeaderDialog(preview);
  isAwaitingUpload = false;
});

onTopic("connection", (connection) => connection === "closed" && finishRead());

/** @param {string} message @param {string} [name] The name of the file. */
export function showUploadError(message, name) {
  const body = h(".stack", name && h("strong.clip", name), h("p", {role: "alert"}, message));
  const closeButton = createButton("Close", () => dialog.close());
  const dialog = openDialog(ERROR_TITLE, body, {actions: [closeButton]});
}

onTopic("open_file.error", ({message, options, alternatives, upload, table, sheets = []}) => {
  finishRead();
  isAwaitingUpload = false;
  const discardUpload = () => upload && sendCommand("open_file.discard", {upload});
  /** @param {Protocol.FileOptions} newOptions */
  function retryRead(newOptions) {
    dialog.removeEventListener("close", discardUpload);
    dialog.close();
    if (upload) readUpload(upload, newOptions);
    else if (table) sendCommand("open_file.reread", {table, options: newOptions});
  }
  const isAmbiguous = alternatives.length > 0;
  const mayNeedOptions =
    sheets.length > 1 || message.includes("--") || Object.keys(options).length > 0;
  const body = h(
    ".stack",
    h("strong.clip", table ?? filename),
    h("p", {role: "alert"}, message),
    !isAmbiguous && mayNeedOptions && createReadingOptionsForm(options, retryRead, sheets),
  );
  const actions = [
    createButton(isAmbiguous ? "Cancel" : "Close", () => dialog.close()),
    ...alternatives.map(({label, options}) =>
      createButton(label, () => retryRead(options), {class: "primary"}),
    ),
  ];
  const title = isAmbiguous ? "Which way should it be read?" : ERROR_TITLE;
  const dialog = openDialog(title, body, {actions});
  dialog.addEventListener("close", discardUpload);
});
