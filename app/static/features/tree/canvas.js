// The tree's SVG, which the server renders, and pointer and keyboard interaction with its nodes.
// A node's key is its path from the root, as a string of "y" and "n" characters.

import {createSegmentedControl} from "../../core/controls.js";
import {
  findElement,
  findElements,
  findEventAncestor,
  getFocusedDescendant,
  h,
  requireValue,
} from "../../core/dom.js";
import {hideTooltip, showTooltip} from "../../core/tooltip.js";
import {getPayload, onTopic, sendCommand} from "../../core/transport.js";
import {getSelectionMode} from "../components/mode.js";
import {createZoomButtons, ZOOM_STEP} from "../components/models.js";
import {Viewport} from "./viewport.js";

const ROOT_KEY = "";
const LEGIBLE_SCALE = 0.66;
const PREFERRED_COMPACT_SCALE = 0.85;

const content = h(".tree-sheet");
export const canvas = h(".tree-canvas", {id: "tree-canvas"}, content);
const viewport = new Viewport(canvas, content);

/** @type {Protocol.GrownTree | null} The displayed tree. It remains while the next one grows. */
let tree = null;
/** @type {Protocol.TreeLayout} */
let layout = "cards";
let isLayoutAutomatic = true;
/** @type {string | null} */
let hoveredKey = null;
/** @type {string | null} The node whose collapse or expansion is pending. */
let toggledKey = null;

export const getLayout = () => layout;

const layoutControl = createSegmentedControl(
  "Layout",
  [
    {value: "cards", label: "Cards"},
    {value: "compact", label: "Compact"},
  ],
  (value) => {
    layout = value;
    isLayoutAutomatic = false;
    renderAndFit();
  },
);

export const viewControls = h(
  ".row.tree-view",
  layoutControl,
  createZoomButtons(
    (factor) => viewport.zoomBy(factor),
    () => viewport.fitContent(),
  ),
);

/** @param {string} key */
const findNode = (key) => findElement(content, `[data-node="${key}"]`);
/** @param {Event} event */
const getEventKey = (event) => findEventAncestor(event, "[data-node]")?.dataset.node ?? null;
const revealDecisionPath = () => viewport.fitElements(findElements(content, ".lit"));

function renderSvg() {
  const {layouts, descriptions} = requireValue(tree).drawings;
  const focusedKey = getFocusedDescendant(content)?.dataset.node;
  const svgDocument = new DOMParser().parseFromString(layouts[layout], "image/svg+xml");
  content.replaceChildren(svgDocument.documentElement);
  for (const node of findElements(content, "[data-node]")) {
    const key = requireValue(node.dataset.node);
    node.role = "button";
    node.tabIndex = key === ROOT_KEY ? 0 : -1;
    node.ariaLabel = descriptions[key].join(" ");
    if (node.matches(".question")) node.ariaExpanded = String(!node.matches(".collapsed"));
  }
  content.classList.toggle("following", Boolean(content.querySelector(".lit")));
  markSelectedNodes();
  if (focusedKey !== undefined) findNode(focusedKey)?.focus({preventScroll: true});
}

function markSelectedNodes() {
  const payload = getPayload("tree");
  const selectedKeys = payload?.phase === "grown" ? payload.chosen : [];
  for (const node of findElements(content, "[data-node]")) {
    node.ariaPressed = String(selectedKeys.includes(requireValue(node.dataset.node)));
  }
}

/** Choose the layout for the canvas size, unless the user has set one, then render and fit it. */
function renderAndFit() {
  const {clientWidth, clientHeight} = canvas;
  if (!tree || !clientWidth) return;
  const [minWidth, minHeight] = tree.drawings.cards_min_size;
  const hasSpaceForCards = clientWidth >= minWidth && clientHeight >= minHeight;
  if (isLayoutAutomatic) layout = hasSpaceForCards ? "cards" : "compact";
  layoutControl.setValue(layout);
  renderSvg();
  const widthScale = clientWidth / content.offsetWidth;
  const fitScale = Math.min(widthScale, clientHeight / content.offsetHeight);
  // The factor of 0.9 allows for the SVG's margins.
  if (fitScale > 0.9 * LEGIBLE_SCALE) return viewport.fitContent();
  // An expanded compact tree overflows vertically in preference to horizontally.
  const preferredScale = layout === "compact" ? Math.min(widthScale, PREFERRED_COMPACT_SCALE) : 0;
  viewport.fitContent(Math.max(LEGIBLE_SCALE, preferredScale), findNode(ROOT_KEY));
  revealDecisionPath();
}

/** Render, keeping the toggled node at its screen position (only its y, in the compact layout). */
function renderInPlace() {
  const getAnchorRect = () =>
    findNode(toggledKey ?? ROOT_KEY)
      ?.querySelector(".face")
      ?.getBoundingClientRect();
  const before = getAnchorRect();
  renderSvg();
  const after = getAnchorRect();
  if (before && after && (before.x !== after.x || before.y !== after.y)) {
    viewport.panBy(layout === "cards" ? before.x - after.x : 0, before.y - after.y);
  }
  toggledKey = null;
}

onTopic("tree", (payload) => {
  if (payload.phase !== "grown") return setHoveredNode(null);
  const previous = tree;
  tree = payload;
  const isNewPath = tree.decision_path.path?.leaf !== previous?.decision_path.path?.leaf;
  if (tree.number !== previous?.number) {
    renderAndFit();
  } else if (tree.drawings.layouts.cards !== previous.drawings.layouts.cards) {
    if (toggledKey !== null || (isNewPath && viewport.isMoved)) renderInPlace();
    else renderAndFit();
  }
  if (isNewPath) revealDecisionPath();
  markSelectedNodes();
});

new ResizeObserver(([{contentRect}]) => {
  // The server collapses nodes until the tree fits this size.
  const size = {
    width: contentRect.width / LEGIBLE_SCALE,
    height: contentRect.height / LEGIBLE_SCALE,
  };
  if (size.width) sendCommand("tree.resize", size);
  if (!viewport.isMoved || !content.firstChild) renderAndFit();
}).observe(canvas);

/** @param {string | null} key */
function setHoveredNode(key) {
  if (key === hoveredKey) return;
  hoveredKey = key;
  sendCommand("tree.hover", {key});
  if (key === null) return hideTooltip();
  const [title, ...lines] = requireValue(tree).drawings.descriptions[key];
  const paragraphs = lines.map((line) => h("p", line));
  showTooltip(requireValue(findNode(key)).getBoundingClientRect(), h("b", title), paragraphs);
}

/** @param {string} key */
function toggleNode(key) {
  if (!findNode(key)?.matches(".question")) return;
  toggledKey = key;
  sendCommand("tree.collapse", {key});
}

/** @param {string} key @param {ModifierKeys} modifiers */
function selectNode(key, modifiers) {
  const {number} = requireValue(tree);
  sendCommand("tree.select", {number, key, mode: getSelectionMode(modifiers)});
}

canvas.addEventListener("pointerover", (event) => setHoveredNode(getEventKey(event)));
canvas.addEventListener("pointerleave", () => setHoveredNode(null));
canvas.addEventListener("wheel", () => setHoveredNode(null), {passive: true});
onTopic("tab", () => setHoveredNode(null));

canvas.addEventListener("click", (event) => {
  const key = getEventKey(event);
  if (key === null) return;
  if (findEventAncestor(event, ".joint")) toggleNode(key);
  else selectNode(key, event);
});

canvas.addEventListener("keydown", (event) => {
  const key = getEventKey(event);
  if (key === null) return;
  const [focusParent, focusYes, focusNo] = [key.slice(0, -1), `${key}y`, `${key}n`].map(
    (targetKey) => () => findNode(targetKey)?.focus({preventScroll: true}),
  );
  /** @type {Partial<Record<string, () => void>>} */
  const actions = {
    ...(layout === "cards"
      ? {ArrowUp: focusParent, ArrowLeft: focusYes, ArrowRight: focusNo}
      : {ArrowLeft: focusParent, ArrowUp: focusYes, ArrowDown: focusNo}),
    Enter: () => selectNode(key, event),
    " ": () => toggleNode(key),
    "+": () => viewport.zoomBy(ZOOM_STEP),
    "-": () => viewport.zoomBy(1 / ZOOM_STEP),
  };
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

// These listeners are on the canvas, since a focus listener makes an SVG element a tab stop.
canvas.addEventListener("focusin", (event) => {
  const {target} = event;
  if (!(target instanceof Element) || !target.matches(":focus-visible")) return;
  viewport.revealElements([target]);
  setHoveredNode(getEventKey(event));
});
canvas.addEventListener("focusout", () => canvas.matches(":hover") || setHoveredNode(null));
