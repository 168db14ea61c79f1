// Text inputs that stay editable while the server's replies render their container again.

import {
  findElement,
  getFocusedDescendant,
  h,
  replaceChildren,
  requireValue,
} from "../../core/dom.js";

/** @param {unknown} target */
const asTextInput = (target) =>
  target instanceof HTMLInputElement && target.type === "text" ? target : null;

/** @param {HTMLInputElement} input Its `change` listener must update `defaultValue`. */
const isEdited = (input) => input.value !== input.defaultValue;

/**
 * On Escape in an edited input, restore its committed value and keep the dialog open.
 * @param {KeyboardEvent} event
 */
export function cancelEditOnEscape(event) {
  const input = asTextInput(event.target);
  if (event.key !== "Escape" || event.isComposing || !input || !isEdited(input)) return;
  input.value = input.defaultValue;
  input.select();
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Replace the children of `container`, but keep a focused text input, with its text and caret, in
 * place of the new input that has the same `data-key`.
 * @param {HTMLElement} container
 * @param {Child} children
 * @param {boolean} isRejected Whether the server refused a change. An unedited input then takes
 *   the new input's value, which otherwise may be older than its own.
 */
export function replaceAroundInput(container, children, isRejected) {
  const input = asTextInput(getFocusedDescendant(container));
  const content = h("div", children);
  const selector = `[data-key="${CSS.escape(input?.dataset.key ?? "")}"]`;
  const newInput = asTextInput(findElement(content, selector));
  if (!input || !newInput) {
    if (!input || !isEdited(input)) replaceChildren(container, [...content.childNodes]);
    return;
  }
  if (isRejected && !isEdited(input) && input.value !== newInput.value) {
    input.value = input.defaultValue = newInput.value;
    input.select();
  }
  replaceSiblings(container, input, newInput);
}

/**
 * Give `element`, and each of its ancestors inside `container`, the siblings and attributes of its
 * counterpart. `element` is never detached, since that would blur it.
 * @param {HTMLElement} container
 * @param {HTMLElement} element
 * @param {HTMLElement} counterpart
 */
function replaceSiblings(container, element, counterpart) {
  for (const {name, value} of [...counterpart.attributes]) {
    if (name !== "value") element.setAttribute(name, value);
  }
  const parent = requireValue(element.parentElement);
  const newParent = requireValue(counterpart.parentElement);
  for (const node of [...parent.childNodes]) if (node !== element) node.remove();
  const nodes = [...newParent.childNodes];
  const index = nodes.indexOf(counterpart);
  element.before(...nodes.slice(0, index));
  element.after(...nodes.slice(index + 1));
  if (parent !== container) replaceSiblings(container, parent, newParent);
}
