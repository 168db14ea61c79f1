// The page's single tooltip.

import {h, replaceChildren} from "./dom.js";
import {positionOverlay} from "./overlays.js";

const tooltip = document.body.appendChild(h(".tooltip", {role: "tooltip", hidden: true}));

/**
 * Show the tooltip below a rectangle, next to a point, or with its right edge at `leftOf`.
 * @param {Pick<DOMRect, "left" | "top" | "bottom"> | ClientPoint
 *   | {leftOf: number, top: number}} anchor
 * @param {Child[]} children
 */
export function showTooltip(anchor, ...children) {
  // A modal dialog covers everything outside it, whatever the z-index.
  const parent = document.querySelector("dialog[open]") ?? document.body;
  if (tooltip.parentElement !== parent) parent.append(tooltip);
  replaceChildren(tooltip, children);
  tooltip.hidden = false;
  if ("leftOf" in anchor) {
    const top = Math.min(anchor.top, innerHeight - tooltip.offsetHeight - 9);
    positionOverlay(tooltip, {left: anchor.leftOf - tooltip.offsetWidth - 8, top, bottom: top}, 0);
  } else if ("clientX" in anchor) {
    const {clientX, clientY} = anchor;
    positionOverlay(tooltip, {left: clientX + 12, top: clientY, bottom: clientY}, 12);
  } else {
    positionOverlay(tooltip, anchor, 12);
  }
}

export function hideTooltip() {
  tooltip.hidden = true;
}

/** @param {string[][]} entries [name, value] pairs. */
export function createDefinitionList(entries) {
  const items = entries.map(([name, value]) => [h("dt", name), h("dd", value)]);
  return h("dl.facts", items);
}
