// The selection mode: how a gesture combines with the current selection.

import {createSegmentedControl} from "../../core/controls.js";

/** @type {Protocol.Mode} */
let defaultMode = "replace";

export const modeControl = createSegmentedControl(
  "How a new selection joins the current one",
  [
    {value: "replace", label: "New", title: "Replace the selection"},
    {value: "add", label: "Add", title: "Add to the selection (Shift)"},
    {value: "intersect", label: "Intersect", title: "Keep only the rows in both (Ctrl or ⌘)"},
    {value: "subtract", label: "Subtract", title: "Take rows out (Alt, or Shift+Ctrl)"},
  ],
  (mode) => (defaultMode = mode),
);

/**
 * Return the mode of the modifier keys or, if none is held, that of `modeControl`.
 * @param {ModifierKeys} modifiers
 * @returns {Protocol.Mode}
 */
export function getSelectionMode({shiftKey, ctrlKey, metaKey, altKey}) {
  const hasControl = ctrlKey || metaKey;
  if (altKey || (shiftKey && hasControl)) return "subtract";
  if (hasControl) return "intersect";
  return shiftKey ? "add" : defaultMode;
}
