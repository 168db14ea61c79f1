// The Columns dialog's table: a row of controls for each column.

import {createSelectOptions} from "../../core/controls.js";
import {h} from "../../core/dom.js";
import {formatInteger, formatNumber} from "../../core/format.js";
import {createClippedText} from "../../core/text.js";

const KIND_LABELS = {number: "Number", category: "Category", time: "Time", label: "Label"};
const KIND_HINT = "A label is text with very many values. It is never an axis.";
const ROLE_LABELS = {ranked: "Ranked", identifier: "Identifier", left_out: "Left out"};
const ROLE_HINT =
  "An identifier only names rows, so it is listed apart. Leave out an outcome that follows " +
  "from what you select. Neither is used in rankings, rules, trees or formulas.";

/**
 * Create an input for a list of values. The separator is a semicolon, since values can have commas.
 * @param {string[]} values
 * @param {(values: string[]) => void} onChange
 * @param {Attributes<HTMLInputElement>} attributes
 */
export function createMissingValuesInput(values, onChange, attributes) {
  return h("input", {
    value: values.join("; "),
    title: "Values that mean missing, separated by semicolons",
    ...attributes,
    onchange: ({currentTarget: input}) => {
      input.defaultValue = input.value;
      const newValues = input.value.split(";").map((value) => value.trim());
      onChange(newValues.filter(Boolean));
    },
  });
}

/**
 * @param {Protocol.ColumnRow} row
 * @param {typeof import("../../core/transport.js").sendCommand} sendChange
 */
export function createColumnRow(row, sendChange) {
  const {name: column, shown: alias, kind, used, missing, distinct, bounds, levels, note} = row;
  const useCheckbox = h("input", {
    type: "checkbox",
    checked: used,
    "aria-label": `Use ${alias}`,
    "data-key": `use ${column}`,
    onchange: ({currentTarget}) => sendChange("columns.use", {column, used: currentTarget.checked}),
  });
  const nameInput = h("input", {
    value: alias,
    placeholder: column,
    maxlength: 200,
    "aria-label": `Name of ${column}`,
    "data-key": `name ${column}`,
    onchange: ({currentTarget: input}) => {
      input.defaultValue = input.value;
      sendChange("columns.rename", {column, name: input.value});
    },
  });
  const kindSelect = h(
    "select",
    {
      disabled: !used,
      "aria-label": `Kind of ${alias}`,
      "data-key": `kind ${column}`,
      onchange: ({currentTarget}) =>
        sendChange("columns.kind", {column, kind: currentTarget.value}),
    },
    createSelectOptions(Object.entries(KIND_LABELS), kind),
  );
  const roleSelect = h(
    "select",
    {
      disabled: !used,
      "aria-label": `Role of ${alias}`,
      "data-key": `role ${column}`,
      onchange: ({currentTarget}) =>
        sendChange("columns.role", {column, role: currentTarget.value}),
    },
    createSelectOptions(Object.entries(ROLE_LABELS), row.role),
  );
  const missingInput = createMissingValuesInput(
    row.declared,
    (values) => sendChange("columns.missing", {column, values}),
    {disabled: !used, "aria-label": `Missing values of ${alias}`, "data-key": `missing ${column}`},
  );
  const valuesText = bounds ? bounds.map((bound) => formatNumber(bound)).join(" to ") : levels;
  return h(
    "tr",
    {"data-column": column, class: !used && "ignored"},
    h("td", useCheckbox),
    h("td", h(".renamer", {title: alias}, nameInput, h(".clip.name", createClippedText(alias)))),
    h("td", kindSelect),
    h("td", roleSelect),
    h(
      "td",
      h(".clip", {title: bounds?.join(" to ") ?? levels}, valuesText),
      note && h("small.muted.note", note),
    ),
    h("td.number", formatInteger(distinct)),
    h("td.number.missing", {class: !missing && "muted"}, formatInteger(missing)),
    h("td", missingInput),
  );
}

export function createHeaderRow() {
  return h(
    "tr",
    h("th", "Use"),
    h("th", "Column"),
    h("th", {title: KIND_HINT}, "Kind"),
    h("th", {title: ROLE_HINT}, "Role"),
    h("th", "Values and notes"),
    h("th.number", "Distinct"),
    h("th.number", "Missing"),
    h("th", "Also missing"),
  );
}
