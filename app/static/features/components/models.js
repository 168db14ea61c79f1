// The controls that the Tree and Formula tabs share.

import {createButton, createIconButton} from "../../core/controls.js";
import {h, replaceChildren} from "../../core/dom.js";
import {createIcon} from "../../core/icons.js";
import {openPopover} from "../../core/overlays.js";
import {createClippedText} from "../../core/text.js";
import {onTopic, requirePayload, sendCommand} from "../../core/transport.js";
import {openColumnPicker} from "./picker.js";

export const ZOOM_STEP = 1.3;

/**
 * Create a feature's Explain and Options buttons, and factories of inputs bound to its options.
 * @param {"tree" | "formula"} feature
 * @param {object} config
 * @param {(target: string | null) => void} config.onTargetChange Null stands for the selection.
 * @param {() => HTMLElement} config.createForm Builds the content of the Options popover.
 * @param {string} config.noMatchText Shown when the search matches no eligible target.
 */
export function createModelControls(feature, {onTargetChange, createForm, noMatchText}) {
  const getOptions = () => requirePayload(feature).options;
  /** @param {string} name @param {Protocol.OptionValue} value */
  const setOption = (name, value) => sendCommand(`${feature}.options`, {changes: {[name]: value}});

  const targetLabel = h("span.clip");
  const targetButton = createButton(
    [h("span.muted", "Explain"), targetLabel, createIcon("down")],
    ({currentTarget}) =>
      openColumnPicker(currentTarget, `${feature}.targets`, {
        current: getOptions().target,
        onSelect: onTargetChange,
        defaultItem: {label: "The selection", onSelect: () => onTargetChange(null)},
        noMatchText,
      }),
    {id: `${feature}-target`, class: "model-target", "aria-haspopup": "menu", disabled: true},
  );
  const optionsButton = createButton(
    "Options",
    ({currentTarget}) => openPopover(currentTarget, createForm()),
    {id: `${feature}-options`, icon: "sliders", "aria-haspopup": "dialog", disabled: true},
  );
  onTopic(feature, ({options}) => {
    replaceChildren(targetLabel, createClippedText(options.target ?? "the selection"));
    targetButton.disabled = optionsButton.disabled = false;
  });

  /**
   * @param {string} name
   * @param {Attributes<HTMLInputElement>} attributes
   * @param {number | null} [emptyValue] The option value that an empty input represents.
   */
  function createNumberInput(name, attributes, emptyValue = null) {
    const value = getOptions()[name];
    return h("input", {
      type: "number",
      name,
      value: value === emptyValue ? null : value,
      ...attributes,
      onchange: ({currentTarget: input}) => {
        if (input.reportValidity()) setOption(name, input.value ? Number(input.value) : emptyValue);
      },
    });
  }

  /** @param {string} name @param {Attributes<HTMLInputElement>} attributes */
  function createTextInput(name, attributes) {
    return h("input", {
      name,
      value: getOptions()[name],
      spellcheck: "false",
      autocomplete: "off",
      ...attributes,
      onchange: ({currentTarget}) => setOption(name, currentTarget.value),
    });
  }

  /** @param {string} name @param {string} label */
  function createCheckbox(name, label) {
    const checkbox = h("input", {
      type: "checkbox",
      name,
      checked: getOptions()[name],
      onchange: ({currentTarget}) => setOption(name, currentTarget.checked),
    });
    return h("label.row", checkbox, label);
  }

  return {targetButton, optionsButton, createNumberInput, createTextInput, createCheckbox};
}

/**
 * @param {string[]} columns
 * @param {(column: string) => void} onSelect
 * @param {Child} [firstButton]
 */
export function createTargetExamples(columns, onSelect, firstButton) {
  const buttons = columns.map((column) =>
    createButton(h("span.clip", createClippedText(column)), () => onSelect(column), {
      title: column,
    }),
  );
  return h(".model-examples", firstButton, buttons);
}

/**
 * Create an input for the picked row's index. `setRow` has no effect while the input has focus.
 * @param {string} id
 * @param {"selection.follow" | "tree.follow"} command
 */
export function createRowInput(id, command) {
  const input = h("input.row-field", {id, type: "number", min: 0, placeholder: "none"});
  input.addEventListener("change", () => {
    if (!input.reportValidity()) return;
    sendCommand(command, {row: input.value ? Number(input.value) : null});
  });
  /** @param {number | null} row */
  function setRow(row) {
    if (document.activeElement !== input) input.value = String(row ?? "");
  }
  return Object.assign(input, {setRow});
}

/** @param {(factor: number) => void} onZoom @param {() => void} onFit */
export function createZoomButtons(onZoom, onFit) {
  return h(
    ".zoom-buttons",
    createIconButton("minus", "Zoom out", () => onZoom(1 / ZOOM_STEP)),
    createIconButton("plus", "Zoom in", () => onZoom(ZOOM_STEP)),
    createIconButton("reset", "Fit to the room", () => onFit()),
  );
}
