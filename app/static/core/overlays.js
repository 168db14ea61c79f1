// Popovers, menus and dialogs.

import {createButton, createIconButton} from "./controls.js";
import {findElement, findElements, findEventAncestor, h, replaceChildren} from "./dom.js";
import {createIcon} from "./icons.js";
import {createClippedText} from "./text.js";

/** @import {ButtonOptions} from "./controls.js" */

/**
 * @typedef {object} MenuAction
 * @property {string} label
 * @property {() => void} onSelect
 * @property {string} [hint]
 * @property {boolean} [checked] If defined, the item is a checkbox.
 * @property {boolean} [disabled]
 */

/** @typedef {MenuAction | string | null} MenuItem A string is a heading; null is a separator. */

const VIEWPORT_MARGIN = 8;

export const isOverlayOpen = () => document.querySelector("dialog[open], :popover-open") !== null;

/**
 * Position a fixed `element` `gap` pixels below `anchorRect`, or above it if it would overflow.
 * @param {HTMLElement} element
 * @param {Pick<DOMRect, "left" | "top" | "bottom">} anchorRect
 * @param {number} gap
 */
export function positionOverlay(element, anchorRect, gap) {
  const {width, height} = element.getBoundingClientRect();
  const fitsBelow = anchorRect.bottom + gap + height < innerHeight - VIEWPORT_MARGIN;
  const left = Math.min(anchorRect.left, innerWidth - width - VIEWPORT_MARGIN);
  const top = fitsBelow ? anchorRect.bottom + gap : anchorRect.top - gap - height;
  element.style.left = `${Math.max(VIEWPORT_MARGIN, left)}px`;
  element.style.top = `${Math.max(VIEWPORT_MARGIN, top)}px`;
}

/**
 * Open a popover below `anchor`. Escape, an outside click or `closePopover` removes it.
 * @param {HTMLElement} anchor
 * @param {Child[]} children
 */
export function openPopover(anchor, ...children) {
  const popover = h(".popover", {popover: "auto"}, children);
  popover.addEventListener("toggle", ({newState}) => {
    anchor.ariaExpanded = String(newState === "open");
    if (newState === "closed") popover.remove();
  });
  (anchor.closest("dialog") ?? document.body).append(popover);
  anchor.focus({preventScroll: true});
  popover.showPopover();
  const anchorRect = anchor.getBoundingClientRect();
  const updatePosition = () => positionOverlay(popover, anchorRect, 4);
  updatePosition();
  new ResizeObserver(updatePosition).observe(popover);
  findElement(popover, "input, textarea, select, button:enabled")?.focus();
  popover.addEventListener("keydown", (event) => moveMenuFocus(popover, event));
  popover.addEventListener("focusout", ({relatedTarget}) => {
    if (!(relatedTarget instanceof Node) || relatedTarget === anchor) return;
    if (!popover.contains(relatedTarget)) closePopover(popover);
  });
  return popover;
}

/** @param {HTMLElement | null} popover */
export function closePopover(popover) {
  if (popover?.isConnected) popover.hidePopover();
}

/** @param {HTMLElement} popover @param {KeyboardEvent} event */
function moveMenuFocus(popover, event) {
  const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
  const items = findElements(popover, "[type=search], .menu-item:enabled");
  if (!step || !items.length) return;
  event.preventDefault();
  const index = items.findIndex((item) => item === document.activeElement);
  items.at((index + step) % items.length)?.focus();
}

/** @param {MenuItem} item */
export function createMenuItem(item) {
  if (item === null) return h("hr");
  if (typeof item === "string") return h(".menu-heading", item);
  const {label, onSelect, hint, checked, disabled} = item;
  const role = checked === undefined ? "menuitem" : "menuitemcheckbox";
  /** @type {ClickListener} */
  const onclick = (event) => {
    closePopover(findEventAncestor(event, ".popover"));
    onSelect();
  };
  return h(
    "button.menu-item",
    {type: "button", role, "aria-checked": checked, disabled, onclick, title: label},
    checked !== undefined && createIcon("check"),
    h("span.clip", createClippedText(label)),
    hint && h("span.hint", hint),
  );
}

/** @param {HTMLElement} anchor @param {MenuItem[]} items */
export function openMenu(anchor, items) {
  const attributes = {role: "menu", "aria-label": anchor.ariaLabel ?? anchor.textContent};
  openPopover(anchor, h(".menu", attributes, items.map(createMenuItem)));
}

/** @param {Child} label @param {() => MenuItem[]} getItems @param {ButtonOptions} options */
export function createMenuButton(label, getItems, options) {
  return createButton(
    [label, createIcon("down")],
    ({currentTarget}) => openMenu(currentTarget, getItems()),
    {"aria-haspopup": "menu", ...options},
  );
}

/**
 * Open a modal dialog. Escape, its close button or its `close()` method removes it.
 * @param {string} title
 * @param {Child} body
 * @param {{actions?: HTMLElement[], isWide?: boolean}} [options]
 */
export function openDialog(title, body, {actions = [], isWide = false} = {}) {
  const closeButton = createIconButton("close", "Close", () => dialog.close());
  const dialog = h(
    "dialog",
    {"aria-label": title, class: isWide && "wide", tabindex: -1, onclose: () => dialog.remove()},
    h("header", h("h2", title), closeButton),
    h(".dialog-body", body),
    actions.length > 0 && h("footer", actions),
  );
  document.body.append(dialog);
  dialog.showModal();
  const input = dialog.querySelector("[autofocus]");
  if (input instanceof HTMLInputElement) input.select();
  else dialog.focus();
  return dialog;
}

/**
 * Open a form dialog that closes only when `onSubmit` succeeds, so that input is not lost.
 * @param {string} title
 * @param {string} submitLabel
 * @param {Child} body
 * @param {() => Promise<unknown>} onSubmit A rejection's message is shown in the dialog.
 * @param {{isDestructive?: boolean}} [options]
 */
export function openConfirmDialog(title, submitLabel, body, onSubmit, {isDestructive} = {}) {
  const errorMessage = h("p.problem", {role: "alert"});
  const attributes = {form: "confirm", class: isDestructive && "danger"};
  const submitButton = h("button.button.primary", attributes, submitLabel);
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    submitButton.disabled = true;
    await onSubmit().then(
      () => dialog.close(),
      ({message}) => replaceChildren(errorMessage, message),
    );
    submitButton.disabled = false;
  };
  const form = h("form.stack", {id: "confirm", onsubmit}, body, errorMessage);
  const cancelButton = createButton("Cancel", () => dialog.close());
  const dialog = openDialog(title, form, {actions: [cancelButton, submitButton]});
}
