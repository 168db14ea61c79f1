// The selection's clauses as chips, and the forms that edit them.

import {createButton} from "../../core/controls.js";
import {h, replaceChildren} from "../../core/dom.js";
import {showErrorNotice} from "../../core/notices.js";
import {closePopover, openPopover} from "../../core/overlays.js";
import {createClippedText} from "../../core/text.js";
import {callCommand, sendCommand, sendQuery} from "../../core/transport.js";
import {createChip} from "../components/chip.js";

/** @param {string} text */
const createOperator = (text) => h("span.joiner", text);

/** @param {Protocol.ClauseNode} node @returns {Child} */
export function createClauseChips(node, isNested = false) {
  if (!("join" in node)) {
    const {text, path, editable} = node;
    return createChip(text, () => sendCommand("selection.remove", {path}), {
      onEdit: editable ? ({currentTarget}) => openClauseEditor(currentTarget, path) : null,
      className: "selected",
    });
  }
  const operands = node.parts.map((part) => createClauseChips(part, true));
  if (node.join === "not") return [createOperator("not"), operands];
  const chips = operands.map((operand, i) => [i > 0 && createOperator(node.join), operand]);
  return isNested ? [createOperator("("), chips, createOperator(")")] : chips;
}

/** @param {Error} error @returns {Protocol.EditResult} */
export const toConditionResult = (error) => ({error: error.message});

/**
 * Return the error message, if any, and an excerpt of the condition with the invalid part marked.
 * @param {Protocol.EditResult} result
 */
export function describeConditionError({error, parts}) {
  if (!parts) return error;
  const [before, invalid, after] = parts;
  const excerpt = h(
    "pre",
    before.replace(/^.+(.{40})$/s, "…$1"),
    h("mark", invalid.slice(0, 80) || " "),
    after.replace(/^(.{40}).+$/s, "$1…"),
  );
  return [error, excerpt];
}

/** @param {HTMLElement} anchor @param {number[]} path The child indices that lead to the clause. */
async function openClauseEditor(anchor, path) {
  const clause = await sendQuery("selection.clause", {path}).catch(showErrorNotice);
  if (!clause || !anchor.isConnected) return;
  const {inputs, submitClause} =
    "bounds" in clause ? createBoundsEditor(clause, path) : createTextEditor(clause.text, path);
  const errorMessage = h(".problem", {role: "alert"});
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const result = await submitClause().catch(toConditionResult);
    if (result.error) replaceChildren(errorMessage, describeConditionError(result));
    else closePopover(popover);
  };
  const row = h(".row", inputs, createButton("Apply", null, {type: "submit", class: "primary"}));
  const popover = openPopover(anchor, h("form.stack.clause-editor", {onsubmit}, row, errorMessage));
  popover.querySelector("input")?.select();
}

/** @param {boolean} isOpen @param {string} label */
const createComparisonSelect = (isOpen, label) =>
  h("select", {"aria-label": label}, h("option", "≤"), h("option", {selected: isOpen}, "<"));

/** @param {Protocol.RangeForm} clause @param {number[]} path */
function createBoundsEditor({column, bounds}, path) {
  const attributes = {size: Math.max(7, bounds.low.length, bounds.high.length), placeholder: "any"};
  const lowInput = h("input", {...attributes, value: bounds.low, "aria-label": "Lower bound"});
  const highInput = h("input", {...attributes, value: bounds.high, "aria-label": "Upper bound"});
  const lowSelect = createComparisonSelect(bounds.low_open, "Lower comparison");
  const highSelect = createComparisonSelect(bounds.high_open, "Upper comparison");
  const label = h("b.clip", {title: column}, createClippedText(column));
  const submitClause = () =>
    callCommand("selection.bounds", {
      path,
      low: lowInput.value,
      high: highInput.value,
      low_open: lowSelect.value === "<",
      high_open: highSelect.value === "<",
    });
  return {inputs: [lowInput, lowSelect, label, highSelect, highInput], submitClause};
}

/** @param {string} text @param {number[]} path */
function createTextEditor(text, path) {
  const input = h("input", {value: text, size: 44, spellcheck: "false", "aria-label": "Condition"});
  const submitClause = () => callCommand("selection.condition", {text: input.value, path});
  return {inputs: [input], submitClause};
}
