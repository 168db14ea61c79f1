// The form that overrides a file's reading options. Each field shows its command-line flag.

import {createField, createSelectOptions} from "../../core/controls.js";
import {h} from "../../core/dom.js";

const SEPARATORS = {
  ",": "Comma",
  ";": "Semicolon",
  tab: "Tab",
  "|": "Bar",
  spaces: "Spaces",
  none: "None",
};
const DECIMAL_MARKS = {point: "1,234.5", comma: "1.234,5"};
const DATE_ORDERS = {
  "day-first": "Day first",
  "month-first": "Month first",
  "year-first": "Year first",
};
const TIME_FORMAT_HINT = "For times that are not recognized, such as %d.%m.%Y %Hh%M";
const COUNT_ATTRIBUTES = {type: "number", min: 0, max: 1e9, step: 1};

/**
 * @param {Protocol.FileOptions} options The initial values.
 * @param {(options: Protocol.FileOptions) => void} onSubmit Automatic options are left out.
 * @param {string[]} [sheets] With more than one, the form has a sheet field.
 */
export function createReadingOptionsForm(options, onSubmit, sheets = []) {
  /** @type {(HTMLInputElement | HTMLSelectElement)[]} */
  const controls = [];

  /** @param {string} label @param {HTMLInputElement | HTMLSelectElement} control */
  function addField(label, control) {
    controls.push(control);
    return createField(label, control, h("code", `--${control.name.replace("_", "-")}`));
  }

  /** @param {string} name @param {[value: string, label: string][]} entries */
  function createSelect(name, entries) {
    const value = String(options[name] ?? "");
    const labels = new Map([["", "Automatic"], ...entries]);
    if (!labels.has(value)) labels.set(value, value);
    return h("select", {name}, createSelectOptions(labels, value));
  }

  /** @param {string} name @param {Attributes<HTMLInputElement>} attributes */
  const createInput = (name, attributes) =>
    h("input", {name, value: options[name], placeholder: "Automatic", ...attributes});

  /** @param {SubmitEvent} event */
  function submitForm(event) {
    event.preventDefault();
    const newOptions = {...options};
    for (const {name, value, type} of controls) {
      if (value === "") delete newOptions[name];
      else newOptions[name] = type === "number" ? Number(value) : value;
    }
    onSubmit(newOptions);
  }

  const sheetSelect = createSelect(
    "sheet",
    sheets.map((sheet) => [sheet, sheet]),
  );
  const form = h(
    "form.reading-options",
    {onsubmit: submitForm, autocomplete: "off"},
    sheets.length > 1 && addField("Sheet", sheetSelect),
    addField("Separator", createSelect("separator", Object.entries(SEPARATORS))),
    addField("Encoding", createInput("encoding", {maxlength: 40})),
    addField("Rows to skip", createInput("skip_rows", COUNT_ATTRIBUTES)),
    addField("Header rows", createInput("header_rows", COUNT_ATTRIBUTES)),
    addField("Footer rows", createInput("footer_rows", COUNT_ATTRIBUTES)),
    addField("Numbers", createSelect("decimal", Object.entries(DECIMAL_MARKS))),
    addField("Dates", createSelect("dates", Object.entries(DATE_ORDERS))),
    addField("Time format", createInput("time_format", {maxlength: 80, title: TIME_FORMAT_HINT})),
    addField("Not missing", createInput("keep", {maxlength: 40, placeholder: "such as NA"})),
    h("button.button", "Read again"),
  );
  return h("details", h("summary", "Reading options"), form);
}
