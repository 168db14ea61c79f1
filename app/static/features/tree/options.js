// The tree's target and growth options.

import {createField, createSelectOptions} from "../../core/controls.js";
import {h} from "../../core/dom.js";
import {requirePayload, sendCommand} from "../../core/transport.js";
import {MEASURE_LABELS} from "../components/measures.js";
import {createModelControls} from "../components/models.js";

const controls = createModelControls("tree", {
  onTargetChange: setTarget,
  createForm,
  noMatchText: "No such column of a few classes",
});

export const {optionsButton, targetButton} = controls;

/** @param {string | null} target A column name, or null for the selection. */
export function setTarget(target) {
  sendCommand("tree.options", {changes: {target}});
}

/** @returns {HTMLElement} */
function createForm() {
  const {createNumberInput, createTextInput, createCheckbox} = controls;
  const depthInput = createNumberInput("depth", {min: 1, max: 64, placeholder: "any"});
  const minLeafInput = createNumberInput(
    "min_leaf",
    {min: 1, max: 2 ** 31, placeholder: "1 row"},
    1,
  );
  const maxLeavesInput = createNumberInput("max_leaves", {min: 1, max: 256, placeholder: "auto"});
  const heldOutInput = createTextInput("held_out", {placeholder: "0, 50, 100 or a condition"});
  const measureSelect = h(
    "select",
    {
      name: "measure",
      onchange: ({currentTarget}) =>
        sendCommand("tree.options", {changes: {measure: currentTarget.value}}),
    },
    createSelectOptions(Object.entries(MEASURE_LABELS), requirePayload("tree").measure),
  );
  return h(
    "form.stack.model-options",
    {"aria-label": "Tree options", onsubmit: (event) => event.preventDefault()},
    h(
      ".row",
      createField("Depth", depthInput),
      createField("Smallest leaf", minLeafInput),
      createField("Most leaves", maxLeavesInput),
    ),
    createField("Choose splits by", measureSelect),
    createCheckbox("chance", "Stop where no split beats chance"),
    createCheckbox("use_selected_on", "Use the columns that were selected on"),
    createCheckbox("plotted_only", "Use only the scatterplot’s two columns"),
    createField("Held-out rows", heldOutInput, "With none named, the tree is cross-validated."),
  );
}
