// The button in a row of the ranking that expands it. The detail feature inserts the content.

import {h} from "../../core/dom.js";
import {createIcon} from "../../core/icons.js";
import {getPayload, sendCommand} from "../../core/transport.js";

/** @param {string} column */
export function createDetailToggle(column) {
  const isExpanded = () => getPayload("state")?.detail?.column === column;
  const attributes = {
    type: "button",
    title: "Show or hide the detail",
    "aria-label": `Detail of ${column}`,
    "aria-expanded": isExpanded(),
    "data-key": `detail ${column}`,
    "data-detail": column,
    onclick: () => sendCommand("detail.open", {column: isExpanded() ? null : column}),
  };
  return h("button.detail-toggle", attributes, createIcon("right"));
}
