// The selection bar: its clauses, row count, scope and baseline.

import {createButton, createIconButton} from "../core/controls.js";
import {findEventAncestor, getElementById, h, replaceChildren} from "../core/dom.js";
import {formatCount, formatInteger, formatPercent} from "../core/format.js";
import {createIcon} from "../core/icons.js";
import {regions} from "../core/layout.js";
import {createClippedSegments} from "../core/text.js";
import {callCommand, onTopic, sendCommand} from "../core/transport.js";
import {createChip} from "./components/chip.js";
import {getSelectionMode, modeControl} from "./components/mode.js";
import {createClauseChips, describeConditionError, toConditionResult} from "./selection/clauses.js";
import {addShortcuts} from "./selection/shortcuts.js";

const ACTIONS = /** @type {const} */ ([
  ["Invert", "selection.invert", "invert", "Select the other rows (I)"],
  [
    "Focus",
    "selection.focus",
    "focus",
    "Make the selection the whole table for the next question (F)",
  ],
  ["Pin as B", "selection.pin", "pin", "Compare the next selection with these rows alone (B)"],
  ["Clear", "selection.clear", "close", "Select nothing (Escape)"],
]);

const chipContainer = h("div", {id: "chips"});
const errorMessage = h(".problem", {id: "condition-problem", role: "alert"});
const conditionInput = h("input", {
  id: "condition",
  placeholder: "Type a condition…",
  autocomplete: "off",
  spellcheck: "false",
  "aria-label": "Condition",
  "aria-describedby": errorMessage.id,
  oninput: clearConditionError,
  onblur: clearConditionError,
  onkeydown: handleConditionKey,
});
const countLabel = h("p", {id: "selection-count", role: "status", "data-feature": "selection"});
const contextRow = h(".row", {id: "context", hidden: true});
const undoButton = createIconButton("undo", "Undo", () => sendCommand("header.undo"), {
  title: "Undo (Ctrl+Z)",
});
const redoButton = createIconButton("redo", "Redo", () => sendCommand("header.redo"), {
  title: "Redo (Ctrl+Shift+Z)",
});
const actionButtons = ACTIONS.map(([label, command, icon, title]) =>
  createButton(label, () => sendCommand(command), {icon, title, class: "quiet", disabled: true}),
);

regions.tabTools.append(modeControl);
getElementById("selection-bar").append(
  h(
    ".row",
    h("div", {id: "clauses"}, chipContainer, conditionInput, errorMessage),
    countLabel,
    h("div", {id: "selection-actions"}, actionButtons, h("span.divider"), undoButton, redoButton),
  ),
  contextRow,
);

/** @param {KeyboardEvent} event */
async function handleConditionKey(event) {
  const text = conditionInput.value;
  if (event.key === "Escape" && text) {
    event.stopPropagation();
    conditionInput.value = "";
    clearConditionError();
  }
  if (event.key !== "Enter" || !text.trim()) return;
  const args = {text, mode: getSelectionMode(event)};
  const result = await callCommand("selection.condition", args).catch(toConditionResult);
  if (text !== conditionInput.value) return;
  showConditionResult(result);
  if (!result.error) conditionInput.value = "";
}

function clearConditionError() {
  showConditionResult({});
}

/** @param {Protocol.EditResult} result */
function showConditionResult(result) {
  replaceChildren(errorMessage, describeConditionError(result));
  conditionInput.ariaInvalid = String(Boolean(result.error));
  const [before = "", invalid] = result.parts ?? [];
  if (invalid) conditionInput.setSelectionRange(before.length, before.length + invalid.length);
}

/**
 * @param {Protocol.Segments[]} steps The conditions that narrow the scope.
 * @param {number} rowCount
 */
function createBreadcrumb(steps, rowCount) {
  const links = [["All rows"], ...steps.slice(0, -1)].map((segments, depth) => {
    const onclick = () => sendCommand("selection.unfocus", {depth});
    const attributes = {type: "button", onclick, title: segments.join("")};
    return [
      h("button.link.clip", attributes, createClippedSegments(segments)),
      createIcon("right"),
    ];
  });
  const lastStep = steps[steps.length - 1];
  return h(
    "nav.row",
    {"aria-label": "Focus"},
    links,
    h(
      "b.clip",
      {"aria-current": "location", title: lastStep.join("")},
      createClippedSegments(lastStep),
    ),
    h("span.muted", formatCount(rowCount, "row")),
  );
}

/** @param {NonNullable<Protocol.SelectionPayload["baseline"]>} baseline */
function createBaselineLabel({text, rows, both: overlapCount, compared}) {
  const overlapText = overlapCount ? ` · ${formatInteger(overlapCount)} in both, left out` : "";
  const isReduced = compared && (overlapCount > 0 || compared[1] !== rows);
  const comparedText = isReduced ? ` · ${compared.map(formatInteger).join(" against ")}` : "";
  return h(
    ".row",
    {id: "baseline"},
    h("span.muted", "Compared with B"),
    createChip(text, () => sendCommand("selection.unpin"), {className: "baseline"}),
    h("span.muted", formatCount(rows, "row") + overlapText + comparedText),
  );
}

/** @param {number} selectedCount @param {number} rowCount */
function describeCount(selectedCount, rowCount) {
  const percentText = formatPercent(rowCount && selectedCount / rowCount, 1);
  return [
    h("b", formatInteger(selectedCount)),
    ` of ${formatInteger(rowCount)} selected · ${percentText}`,
  ];
}

onTopic("selection", ({chips: rootClause, rows, focus_rows, selected, focus, baseline}) => {
  replaceChildren(chipContainer, rootClause && createClauseChips(rootClause));
  if (rootClause && "join" in rootClause) {
    requestAnimationFrame(() => (chipContainer.scrollTop = chipContainer.scrollHeight));
  }
  countLabel.title =
    rows < focus_rows ? `Not counting ${formatCount(focus_rows - rows, "row")} with no value` : "";
  countLabel.dataset.selected = String(selected ?? 0);
  replaceChildren(
    countLabel,
    selected === null ? "Nothing selected" : describeCount(selected, rows),
  );
  for (const button of actionButtons) button.disabled = selected === null;
  replaceChildren(
    contextRow,
    focus.length > 0 && createBreadcrumb(focus, focus_rows),
    baseline && createBaselineLabel(baseline),
  );
  contextRow.hidden = !contextRow.children.length;
});

onTopic("status", ({undo, redo}) => {
  undoButton.disabled = !undo;
  redoButton.disabled = !redo;
});

// Freeze the height during a histogram drag, since a new line of chips would shift the bars.
addEventListener("pointerdown", (event) => {
  if (!findEventAncestor(event, ".bars")) return;
  const {style} = chipContainer;
  style.maxHeight = `${Math.max(chipContainer.offsetHeight, 30)}px`;
  addEventListener("pointerup", () => (style.maxHeight = ""), {once: true, capture: true});
});

addShortcuts(conditionInput);
