// DOM helpers. Strings are inserted as text nodes, so no name or value is parsed as markup.

/**
 * Create an HTML element, hyperscript style: `h("button.quiet", {onclick, title}, "text", [more])`.
 * Attributes that are null or undefined are skipped, as are false ones other than `aria-*`.
 * @template {string} Selector
 * @param {Selector} selector An optional tag, followed by any number of ".class" parts.
 * @param {Attributes<ElementOf<Selector>> | Child} [attributes] Or the first child.
 * @param {Child[]} children
 */
export function h(selector, attributes, ...children) {
  const [tag, ...classNames] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classNames.length) element.className = classNames.join(" ");
  populateElement(element, attributes, children);
  return /** @type {ElementOf<Selector>} */ (element);
}

/**
 * Create an SVG element. `attributes` and `children` are as for `h`.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes<SVGElement> | Child} [attributes]
 * @param {Child[]} children
 */
export function createSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  populateElement(element, attributes, children);
  return element;
}

/** @param {HTMLElement | SVGElement} element @param {unknown} first @param {Child[]} children */
function populateElement(element, first, children) {
  if (first?.constructor === Object) setAttributes(element, /** @type {Attributes} */ (first));
  else children.unshift(/** @type {Child} */ (first));
  element.append(...flattenChildren(children));
}

/** @param {HTMLElement | SVGElement} element @param {Attributes} attributes */
export function setAttributes(element, {class: className, style = {}, ...attributes}) {
  if (className) element.classList.add(...className.split(" ").filter(Boolean));
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, String(value));
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || (value === false && !name.startsWith("aria-"))) continue;
    if (!name.startsWith("on")) element.setAttribute(name, String(value));
    else element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
  }
}

/** @param {Child} child @returns {(Node | string)[]} */
function flattenChildren(child) {
  if (Array.isArray(child)) return child.flatMap(flattenChildren);
  if (child == null || child === false) return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Replace the children of `element`. Focus moves to the new descendant with the same `data-key`.
 * @param {Element} element
 * @param {Child[]} children
 */
export function replaceChildren(element, ...children) {
  const key = getFocusedDescendant(element)?.dataset.key;
  element.replaceChildren(...flattenChildren(children));
  if (key) findElement(element, `[data-key="${CSS.escape(key)}"]`)?.focus({preventScroll: true});
}

/**
 * Return `value`. Throws if it is null or undefined, which is a programming error.
 * @template T
 * @param {T | null | undefined} value
 */
export function requireValue(value) {
  if (value == null) throw new TypeError(`Expected a value, got ${value}.`);
  return value;
}

/** @param {string} id */
export const getElementById = (id) => requireValue(document.getElementById(id));

/** @param {ParentNode} root @param {string} selector @returns {HTMLElement | null} */
export const findElement = (root, selector) => root.querySelector(selector);

/** @param {ParentNode} root @param {string} selector */
export const findElements = (root, selector) =>
  /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
export const findEventAncestor = ({target}, selector) =>
  target instanceof Element ? target.closest(selector) : null;

/** @param {Event} event @param {string} selector */
export const isEventTarget = ({target}, selector) =>
  target instanceof Element && target.matches(selector);

/** @param {Element} root */
export function getFocusedDescendant(root) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  return root.contains(focused) ? focused : null;
}

/** @type {Record<string, string>} */
const designTokens = {};

/**
 * Return the value of a CSS custom property such as "--selected". It is cached, since each
 * `getComputedStyle` call can force a style recalculation.
 * @param {string} name
 */
export const getDesignToken = (name) =>
  (designTokens[name] ||= getComputedStyle(document.documentElement).getPropertyValue(name));

/**
 * Wrap `callback` to run `delayMs` after its last call. `cancel` discards the pending call.
 * @template {unknown[]} Args
 * @param {number} delayMs
 * @param {(...args: Args) => void} callback
 */
export function createDebounced(delayMs, callback) {
  /** @type {number | undefined} */
  let timer;
  const cancel = () => clearTimeout(timer);
  /** @param {Args} args */
  const scheduleCall = (...args) => {
    cancel();
    timer = setTimeout(callback, delayMs, ...args);
  };
  return Object.assign(scheduleCall, {cancel});
}
