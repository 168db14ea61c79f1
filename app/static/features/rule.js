// The collapsible rule section in the panel's footer.

import {createButton} from "../core/controls.js";
import {h, replaceChildren} from "../core/dom.js";
import {formatCount, formatInteger, formatPercent} from "../core/format.js";
import {createIcon} from "../core/icons.js";
import {regions} from "../core/layout.js";
import {getPayload, onTopic, sendCommand} from "../core/transport.js";
import {copyCode, LANGUAGE_LABELS} from "./components/code.js";

const toggleButton = h("button.row", {
  type: "button",
  id: "rule-toggle",
  onclick: () => sendCommand("rule.open", {on: !getPayload("state")?.rule}),
});
const copyButtons = h(".row", {hidden: true}, createCopyButton("sql"), createCopyButton("pandas"));
const body = h("div", {id: "rule-body", "data-feature": "rule", "aria-live": "polite"});
const section = h(
  "section",
  {id: "rule", "aria-label": "Rule", hidden: true},
  h(".row", toggleButton, copyButtons),
  body,
);
regions.panelFooter.append(section);

onTopic("state", ({rule: isExpanded = false}) => {
  toggleButton.ariaExpanded = String(isExpanded);
  const icon = createIcon(isExpanded ? "down" : "right");
  replaceChildren(toggleButton, icon, h("span", isExpanded ? "Rule" : "Describe with a rule"));
  body.hidden = !isExpanded;
});

onTopic("rule", (rule) => {
  section.hidden = !rule.offered;
  copyButtons.hidden = !rule.conditions;
  replaceChildren(
    body,
    rule.conditions ? describeRule(rule) : h("p.muted", rule.message ?? "Looking for a rule…"),
  );
});

/** @param {Protocol.Language} language */
function createCopyButton(language) {
  const label = LANGUAGE_LABELS[language];
  return createButton(label, () => copyCode("rule.code", language, "The rule"), {
    icon: "copy",
    class: "small",
    title: `Copy the rule as ${label}`,
  });
}

/** @param {string} name @param {number} fraction @param {string} title */
const createMetric = (name, fraction, title) =>
  h("span", {title}, `${name} `, h("b", formatPercent(fraction)));

/** @param {Protocol.RowFilter} filter @param {string} label @param {number} rowCount */
function createRowsLink(filter, label, rowCount) {
  const text = `${label} ${formatInteger(rowCount)}`;
  const onclick = () => sendCommand("rows.filter", {filter});
  const attributes = {type: "button", onclick, title: "List these rows", "data-key": filter};
  return rowCount ? h("button.link", attributes, text) : text;
}

/** @param {Protocol.RulePayload} rule */
function describeRule(rule) {
  const conditions = rule.conditions.map((text, i) => h("li", {title: rule.in_full[i]}, text));
  const selectButton = h(
    "button.link",
    {
      type: "button",
      onclick: () => sendCommand("rule.select"),
      title: "Make the rule the selection",
    },
    `Covers ${formatInteger(rule.covered)}`,
  );
  return [
    h("ul", conditions),
    h(
      "p",
      createMetric("Precision", rule.precision, "The share of the rule's rows that are selected"),
      h("span.muted", ` (base rate ${formatPercent(rule.base_rate, 1)})`),
      " · ",
      createMetric("recall", rule.recall, "The share of the selection that the rule covers"),
    ),
    h("p.muted", `Measured on ${formatCount(rule.held_out, "row")} that it was not fitted on.`),
    h(
      "p",
      selectButton,
      " · ",
      createRowsLink("missed", "misses", rule.missed),
      " · ",
      createRowsLink("wrongly_included", "wrongly includes", rule.wrongly_included),
    ),
  ];
}
