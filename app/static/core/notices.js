// Notifications of events and errors.

import {createButton, createIconButton} from "./controls.js";
import {findElements, getElementById, h} from "./dom.js";
import {getPayload, onTopic} from "./transport.js";

const MAX_NOTICE_COUNT = 4;
const TIMEOUT_MS = 6000;
const container = getElementById("notices");

/**
 * Show a notice and return its element. It replaces any notice with the same `text`.
 * @param {string} text
 * @param {{isError?: boolean, isPersistent?: boolean, action?: HTMLElement}} [options]
 *   A persistent notice has no timeout. Errors are persistent by default.
 */
export function showNotice(text, {isError = false, isPersistent = isError, action} = {}) {
  const notice = h(
    ".notice",
    {role: isError ? "alert" : "status", class: isError && "error"},
    h("span", text),
    createIconButton("close", "Dismiss", () => notice.remove(), {class: "small"}),
    action,
  );
  removeNotice(text);
  if (container.children.length === MAX_NOTICE_COUNT) container.firstChild?.remove();
  container.append(notice);
  container.scrollTop = container.scrollHeight;
  function expireNotice() {
    if (notice.matches(":hover, :focus-within")) setTimeout(expireNotice, TIMEOUT_MS);
    else notice.remove();
  }
  if (!isPersistent) setTimeout(expireNotice, TIMEOUT_MS);
  return notice;
}

/** @param {string} text */
export function removeNotice(text) {
  [...container.children].find((notice) => notice.firstChild?.textContent === text)?.remove();
}

/**
 * A rejection handler for requests: show `error` as a notice, and resolve to null.
 * @param {Error} error
 */
export function showErrorNotice(error) {
  showNotice(error.message, {isError: true});
  return null;
}

onTopic("notice", ({text, error, persistent}) =>
  showNotice(text, {isError: error, isPersistent: persistent}),
);

// Error notices refer to the analysis inputs at the time, so a change of inputs removes them.
let previousInputs = "";

onTopic("state", ({table, selection, focus, baseline, accepted}) => {
  const inputs = JSON.stringify([table, selection, focus, baseline, accepted]);
  if (previousInputs && inputs !== previousInputs) {
    for (const notice of findElements(container, ".error")) notice.remove();
  }
  previousInputs = inputs;
});

/** @type {HTMLElement | undefined} */
let connectionNotice;

onTopic("connection", (connection) => {
  connectionNotice?.remove();
  document.body.dataset.connection = connection;
  if (connection === "retrying") {
    connectionNotice = showNotice("The connection was lost. Reconnecting…", {isPersistent: true});
  } else if (connection === "closed") {
    const action = createButton("Reload", () => location.reload());
    connectionNotice = showNotice("The server cannot be reached.", {isError: true, action});
  }
});

onTopic("unsent", (name) => {
  // Before the first state, commands come from the page itself and not from the user.
  if (!getPayload("state")) return;
  const text = name
    ? "The server is not connected, so that change was not made."
    : "The connection was lost, so your last change may not have been made.";
  showNotice(text, {isPersistent: true});
});
