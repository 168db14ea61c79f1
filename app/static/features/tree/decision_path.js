// One row's decision path and prediction, with inputs that override its values.

import {createButton, createIconButton} from "../../core/controls.js";
import {h, replaceChildren} from "../../core/dom.js";
import {formatNumber} from "../../core/format.js";
import {createClippedText} from "../../core/text.js";
import {onTopic, sendCommand} from "../../core/transport.js";
import {createRowInput} from "../components/models.js";

const rowInput = createRowInput("tree-row", "tree.follow");
const clearButton = createIconButton(
  "close",
  "Stop following",
  () => sendCommand("tree.follow", {row: null}),
  {class: "small"},
);
const pathContainer = h("div", {id: "tree-path", "aria-live": "polite"});
const fieldContainer = h(".tree-fields", {hidden: true});
const fieldsButton = createButton("Type values", toggleFields, {
  class: "small",
  "aria-expanded": false,
});
const rowField = h("label.row", h("h3", "Follow row"), rowInput);

export const decisionPathSection = h(
  "section.tree-follow",
  {"aria-label": "Follow a row", hidden: true},
  h(".row", rowField, clearButton, h(".spacer"), fieldsButton),
  fieldContainer,
  pathContainer,
);

/** @type {number | undefined} The `number` of the tree that the fields were created for. */
let fieldsTreeNumber;

function toggleFields() {
  fieldContainer.hidden = !fieldContainer.hidden;
  fieldsButton.ariaExpanded = String(!fieldContainer.hidden);
  fieldContainer.querySelector("input")?.focus();
}

/**
 * Round a numeric value without crossing a split threshold. Other values have no `thresholds`.
 * @param {string} text
 * @param {string[] | null | undefined} thresholds
 */
const formatValue = (text, thresholds) =>
  thresholds ? formatNumber(text, thresholds.map(Number)) : text;

onTopic("tree", (payload) => {
  if (payload.phase === "growing") return;
  decisionPathSection.hidden = payload.phase !== "grown";
  if (payload.phase !== "grown") return;
  const {row, changed, fields} = payload.decision_path;
  rowInput.setRow(row);
  clearButton.hidden = row === null && !changed;
  fieldsButton.disabled = !fields.length;
  // The inputs are reused for as long as the tree is, so that typing is not interrupted.
  if (fieldsTreeNumber !== payload.number) {
    replaceChildren(fieldContainer, fields.map(createValueField));
  }
  fieldsTreeNumber = payload.number;
  fieldContainer.querySelectorAll("input").forEach((input, i) => {
    const {text = "", is_typed, thresholds} = fields.at(i) ?? {};
    if (document.activeElement === input) return;
    input.value = is_typed ? text : formatValue(text, thresholds);
  });
  replaceChildren(pathContainer, describePath(payload.decision_path));
});

/** @param {Protocol.ValueField} field @param {number} index */
function createValueField({name: column, levels}, index) {
  const listId = `tree-levels-${index}`;
  const input = h("input", {
    "data-column": column,
    placeholder: "missing",
    autocomplete: "off",
    list: levels.length > 0 && listId,
    onchange: ({currentTarget}) =>
      sendCommand("tree.set_value", {column, text: currentTarget.value}),
  });
  const label = h("span.clip", {title: column}, createClippedText(column));
  const options = levels.map((value) => h("option", {value}));
  return h("label", label, input, h("datalist", {id: listId}, options));
}

/** @param {Protocol.DecisionPathPayload} decisionPath */
function formatSource({row, changed, path, held_out}) {
  if (changed) return row === null ? "Typed values." : `Row ${row}, with typed values.`;
  return path?.actual && `Actual: ${path.actual}${held_out ? " (held out)" : ""}`;
}

/** @param {Protocol.DecisionPathPayload} decisionPath */
function describePath(decisionPath) {
  const {path, fields, color = "", error} = decisionPath;
  if (error) return h("p.problem", {role: "alert"}, error);
  if (!path) return h("p.muted", "Click a point in a plot, or a row in Rows.");
  const steps = path.steps.map(({question, column, answer, value_text}) => {
    const thresholds = fields.find(({name}) => name === column)?.thresholds;
    const value = h("span.value", {title: value_text}, formatValue(value_text, thresholds));
    return h(
      "li",
      h("span.question", question),
      h("b.answer", answer ? "yes" : "no"),
      h("small.muted", "It is ", value),
    );
  });
  const source = h("small.muted", formatSource(decisionPath));
  const prediction = h("p.verdict", {style: {"--class": color}}, h("b", path.verdict), source);
  return [h("ol", steps), prediction];
}
