// Buttons, inputs and the composite controls that features share.

import {getFocusedDescendant, h} from "./dom.js";
import {formatCount, formatInteger} from "./format.js";
import {createIcon} from "./icons.js";

/** @import {IconName} from "./icons.js" */
/** @typedef {Attributes<HTMLButtonElement> & {icon?: IconName}} ButtonOptions */

/**
 * @param {Child} label
 * @param {ClickListener | null} onclick
 * @param {ButtonOptions} [options] Keys other than `icon` become attributes.
 */
export function createButton(label, onclick, {icon, ...attributes} = {}) {
  const content = [icon && createIcon(icon), label];
  return h("button.button", {type: "button", onclick, ...attributes}, content);
}

/**
 * @param {IconName} icon
 * @param {string} label The accessible name and the default title.
 * @param {ClickListener} onclick
 * @param {Attributes<HTMLButtonElement>} [attributes]
 */
export function createIconButton(icon, label, onclick, attributes = {}) {
  const defaults = {type: "button", onclick, "aria-label": label, title: label};
  return h("button.button.quiet.square", {...defaults, ...attributes}, createIcon(icon));
}

/**
 * Create a row of mutually exclusive buttons. `setValue` does not call `onChange`.
 * @template {string} Value
 * @param {string} groupLabel
 * @param {{value: Value, label: string, icon?: IconName, title?: string}[]} options
 * @param {(value: Value) => void} onChange
 */
export function createSegmentedControl(groupLabel, options, onChange) {
  const buttons = options.map(({value, label, icon, title}) => {
    const onclick = () => {
      setValue(value);
      onChange(value);
    };
    const attributes = {"data-value": value, title: title ?? label};
    return icon
      ? createIconButton(icon, label, onclick, attributes)
      : createButton(label, onclick, attributes);
  });
  /** @param {Value} value */
  function setValue(value) {
    buttons.forEach((button, i) => (button.ariaPressed = String(options[i].value === value)));
  }
  setValue(options[0].value);
  const element = h(".segmented", {role: "group", "aria-label": groupLabel}, buttons);
  return Object.assign(element, {buttons, setValue});
}

/** @param {string} label @param {HTMLElement} input @param {Child} [hint] */
export function createField(label, input, hint) {
  return h("label.field", h("span", label), input, hint && h("small.muted", hint));
}

/**
 * Create a search input with an icon. The result's `input` is the input element.
 * @param {string} noun
 * @param {Attributes<HTMLInputElement>} attributes
 */
export function createSearchBox(noun, attributes) {
  const label = `Find a ${noun}`;
  const defaults = {type: "search", maxlength: 1000, placeholder: `${label}…`, "aria-label": label};
  const input = h("input", {...defaults, ...attributes});
  return Object.assign(h(".search", createIcon("search"), input), {input});
}

/**
 * Create a "1–50 of 300 rows" label with previous and next buttons.
 * @param {string} noun
 * @param {(start: number) => void} onPageChange Receives the requested page's first index.
 */
export function createPager(noun, onPageChange) {
  let page = {start: 0, size: 0, total: 0};
  const label = h("span.muted", {role: "status"});
  /** @param {number} step */
  const changePage = (step) => onPageChange(page.start + step * page.size);
  const previousButton = createIconButton("left", `Previous ${noun}s`, () => changePage(-1));
  const nextButton = createIconButton("right", `Next ${noun}s`, () => changePage(1));
  previousButton.hidden = nextButton.hidden = true;
  const element = h(".pager", label, previousButton, nextButton);

  /** @param {typeof page} newPage */
  function setPage(newPage) {
    page = newPage;
    const {start, size, total} = page;
    const stop = Math.min(start + size, total);
    const focused = getFocusedDescendant(element);
    const range = total > size ? `${formatInteger(start + 1)}–${formatInteger(stop)} of ` : "";
    label.textContent = range + formatCount(total, noun);
    previousButton.hidden = nextButton.hidden = total <= size;
    previousButton.disabled = start === 0;
    nextButton.disabled = stop === total;
    if (focused?.matches(":disabled")) (start ? previousButton : nextButton).focus();
  }
  return Object.assign(element, {setPage});
}

/** @param {Iterable<string[]>} entries [value, label] pairs. @param {string} selectedValue */
export function createSelectOptions(entries, selectedValue) {
  return [...entries].map(([value, label]) =>
    h("option", {value, selected: value === selectedValue}, label),
  );
}
