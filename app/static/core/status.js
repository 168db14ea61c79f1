// Progress indicators, and the marking of stale views while the server is busy.

import {createButton} from "./controls.js";
import {findElement, findElements, getElementById, h, requireValue} from "./dom.js";
import {getPayload, isAcknowledged, onTopic, sendCommand} from "./transport.js";

const SLOW_DELAY_MS = 200;

/**
 * Create a progress bar that is visible while the server runs the job `jobName`.
 * @param {string} jobName
 */
export function createJobProgress(jobName, {isCancelable = true} = {}) {
  const progressBar = h("progress", {max: 1, "aria-label": "Progress"});
  const label = h("span.muted.clip");
  const cancelJob = () => sendCommand("header.cancel", {job: jobName});
  const cancelButton = isCancelable && createButton("Cancel", cancelJob, {class: "quiet"});
  const element = h(".row.job", {hidden: true, role: "status"}, progressBar, label, cancelButton);
  onTopic("status", ({jobs: {[jobName]: job}}) => {
    element.hidden = !job;
    label.textContent = job?.text ?? "";
    setProgress(progressBar, job?.fraction);
  });
  return element;
}

/**
 * @param {HTMLProgressElement} progressBar
 * @param {number | null | undefined} fraction From 0 to 1, or nullish for indeterminate progress.
 */
export function setProgress(progressBar, fraction) {
  if (fraction == null) progressBar.removeAttribute("value");
  else progressBar.value = fraction;
}

/** @param {string} jobName */
export const isJobRunning = (jobName) => Boolean(getPayload("status")?.jobs[jobName]);

/**
 * Return true if the payload of `feature` reflects every command sent so far.
 * @param {string} feature
 */
export function isUpToDate(feature) {
  const {busy = []} = getPayload("status") ?? {};
  const isPending = isJobRunning("opening") || busy.includes("state") || busy.includes(feature);
  return isAcknowledged() && !isPending;
}

/** @param {Element} element @param {string} name @param {boolean} value */
function setAttributeIfChanged(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

/** @type {number | undefined} */
let slowTimer;

/** Mark each stale `[data-feature]` element as busy. CSS dims those after `SLOW_DELAY_MS`. */
function updateBusyState() {
  const {busy = [], failed = []} = getPayload("status") ?? {};
  for (const element of findElements(document, "[data-feature]")) {
    const feature = requireValue(element.dataset.feature);
    setAttributeIfChanged(element, "aria-busy", !isUpToDate(feature));
    element.classList.toggle("failed", failed.includes(feature));
  }
  const isIdle = isAcknowledged() && !busy.length && !isJobRunning("opening");
  setAttributeIfChanged(document.body, "data-settled", isIdle);
  // This uses a timer, since a CSS transition triggers an immediate repaint even when delayed.
  if (isIdle) {
    clearTimeout(slowTimer);
    slowTimer = undefined;
    document.body.classList.toggle("slow", false);
  } else {
    slowTimer ??= setTimeout(() => document.body.classList.add("slow"), SLOW_DELAY_MS);
  }
}

onTopic("sent", updateBusyState);
onTopic("status", updateBusyState);

const loadingOverlay = getElementById("opening");
const loadingLabel = requireValue(findElement(loadingOverlay, "p"));
const loadingBar = requireValue(loadingOverlay.querySelector("progress"));

onTopic("status", ({jobs: {opening}, busy}) => {
  const hasTable = Boolean(getPayload("state"));
  loadingOverlay.hidden = !opening && hasTable;
  loadingOverlay.classList.toggle("first", !hasTable);
  loadingBar.hidden = !opening && !busy.length;
  if (opening) loadingLabel.textContent = `Opening ${opening.text}…`;
  else if (!hasTable && !busy.length) loadingLabel.textContent = "No table is open.";
  setProgress(loadingBar, opening?.fraction);
});
