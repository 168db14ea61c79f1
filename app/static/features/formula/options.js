// The target and the options of the next formula search.

import {createButton, createField} from "../../core/controls.js";
import {findEventAncestor, h} from "../../core/dom.js";
import {closePopover} from "../../core/overlays.js";
import {requirePayload, sendCommand} from "../../core/transport.js";
import {createModelControls} from "../components/models.js";

const controls = createModelControls("formula", {
  onTargetChange: setTarget,
  createForm,
  noMatchText: "No such number or two-class column",
});

export const {optionsButton, targetButton} = controls;

/**
 * Set the target and start a search for it.
 * @param {string | null} target A column name, or null for the selection.
 */
export function setTarget(target) {
  sendCommand("formula.options", {changes: {target}});
  if (target !== null || requirePayload("formula").has_selection) sendCommand("formula.search");
}

/** @param {SubmitEvent} event */
function submitForm(event) {
  event.preventDefault();
  closePopover(findEventAncestor(event, ".popover"));
  sendCommand("formula.search");
}

/** @returns {HTMLElement} */
function createForm() {
  const payload = requirePayload("formula");
  const {createNumberInput, createTextInput, createCheckbox} = controls;
  const shapeInput = createTextInput("shape", {
    maxlength: 10000,
    placeholder: payload.candidates?.[payload.chosen].shape ?? "tanh(weight, log(year))",
  });
  return h(
    "form.stack.model-options",
    {"aria-label": "Formula options", onsubmit: submitForm},
    h(
      ".row",
      createField("Seconds", createNumberInput("seconds", {min: 1, max: 300, required: true})),
      createField(
        "Most rounds",
        createNumberInput("rounds", {min: 1, max: 20000, placeholder: "any"}),
      ),
      createField("Seed", createNumberInput("seed", {min: 0, max: 2 ** 31, required: true})),
    ),
    h(
      ".row",
      createField("Most edges", createNumberInput("max_edges", {min: 2, max: 20, required: true})),
      createField(
        "Most columns",
        createNumberInput("max_columns", {min: 1, max: 20, placeholder: "any"}),
      ),
    ),
    createCheckbox("use_selected_on", "Use the columns that were selected on"),
    createField(
      "Fit this graph instead of searching",
      shapeInput,
      "Two inputs: tanh, add, multiply, gaussian. " +
        "One: linear, tanh, gaussian, exp, log, square, inverse.",
    ),
    h(".row", h(".spacer"), createButton("Run", null, {type: "submit", class: "primary"})),
  );
}
