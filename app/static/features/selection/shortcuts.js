// Global keyboard shortcuts for the selection and the history.

import {isEventTarget} from "../../core/dom.js";
import {isOverlayOpen} from "../../core/overlays.js";
import {sendCommand} from "../../core/transport.js";

/** @type {Map<string, `selection.${"clear" | "invert" | "focus" | "pin"}`>} */
const KEY_COMMANDS = new Map([
  ["escape", "selection.clear"],
  ["i", "selection.invert"],
  ["f", "selection.focus"],
  ["b", "selection.pin"],
]);

/** @param {string} key In lowercase. @param {KeyboardEvent} event */
function getCommand(key, {ctrlKey, metaKey, shiftKey, altKey, repeat}) {
  if (!ctrlKey && !metaKey) return !altKey && !repeat && KEY_COMMANDS.get(key);
  if (key === "z") return shiftKey ? "header.redo" : "header.undo";
  return key === "y" && "header.redo";
}

/**
 * Shortcuts are off in form fields, except for non-printing keys in an empty `conditionInput`.
 * @param {HTMLInputElement} conditionInput
 */
export function addShortcuts(conditionInput) {
  addEventListener("keydown", (event) => {
    // Chrome's autofill dispatches keydown events that have no key.
    const key = event.key?.toLowerCase();
    if (event.defaultPrevented || isOverlayOpen()) return;
    const isNonPrinting = event.ctrlKey || event.metaKey || key === "escape";
    const isExempt = event.target === conditionInput && !conditionInput.value && isNonPrinting;
    if (isEventTarget(event, "input:not([type=checkbox]), textarea, select") && !isExempt) return;
    const command = getCommand(key, event);
    if (command) sendCommand(command);
    else if (key === "/") conditionInput.focus();
    else return;
    event.preventDefault();
  });
}
