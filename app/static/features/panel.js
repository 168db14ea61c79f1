// The panel: the ranking, its inputs and its options.

import {createButton, createIconButton} from "../core/controls.js";
import {findEventAncestor, getElementById, h, replaceChildren} from "../core/dom.js";
import {formatCount, formatInteger} from "../core/format.js";
import {createIcon} from "../core/icons.js";
import {regions} from "../core/layout.js";
import {openMenu} from "../core/overlays.js";
import {createClippedSegments, truncateMiddle} from "../core/text.js";
import {hideTooltip} from "../core/tooltip.js";
import {getPayload, onTopic, sendCommand} from "../core/transport.js";
import {createChip} from "./components/chip.js";
import {MEASURE_LABELS} from "./components/measures.js";
import {acceptSplit, createAttributeRow} from "./panel/attribute.js";
import {createGroupStatement, createUnknownStatement} from "./panel/counting.js";
import {createFooterLine} from "./panel/footer.js";
import {VirtualRows} from "./panel/virtual_rows.js";

const MAX_LISTED_NAMES = 3;
const MAX_NAME_LENGTH = 32;
const SHIFT_TEST_HINT =
  "The selection was moved to other stretches of time, and these columns set some of those apart " +
  "about as well.";
const LIST_FORMAT = new Intl.ListFormat("en-GB");

const notes = h("div", {id: "panel-notes"});
const emptyState = h("div", {id: "panel-guide"});
const scroller = h("div", {id: "ranking"});
const footer = h("div", {id: "panel-foot", "data-feature": "panel"});
const topRows = h("tbody");
const virtualRows = new VirtualRows(scroller);
const scoreHeader = h("th", {scope: "col"});
const headerRow = h(
  "tr",
  h("th", {scope: "col"}, "#"),
  h("th", {scope: "col"}, "Column and split"),
  scoreHeader,
);
scroller.append(
  h("table", {"aria-label": "Ranking"}, h("thead", headerRow), topRows, virtualRows.element),
);
const panelBody = getElementById("panel-body");
panelBody.dataset.feature = "panel";
panelBody.append(notes, emptyState, scroller);
regions.panelFooter.append(footer);

const whatElseButton = createButton("What else?", acceptTopSplit, {disabled: true});
const optionsButton = createIconButton("sliders", "Ranking options", openOptionsMenu, {
  "aria-haspopup": "menu",
});
getElementById("panel-head").append(whatElseButton, optionsButton);

/** @type {Set<string>} The columns whose near-duplicates are expanded. */
const expandedColumns = new Set();
/** Whether the below-chance section differs from its default, which is expanded if it is alone. */
let isChanceSectionToggled = false;
/** It is tracked by events, since reading `scrollTop` while rendering would force a layout. */
let isScrolled = false;
scroller.addEventListener("scroll", () => (isScrolled = scroller.scrollTop > 0), {passive: true});

// A command can finish between the two clicks of a double click. The second would then act on the
// next split, column or chip, which has taken the first one's position.
for (const element of [whatElseButton, notes, scroller, footer]) {
  element.addEventListener("click", ignoreRepeatedClick, {capture: true});
}

/** @param {Event} event */
function ignoreRepeatedClick(event) {
  if (!(event instanceof MouseEvent) || event.detail < 2) return;
  const isCommand = event.currentTarget !== scroller || findEventAncestor(event, ".attribute");
  if (isCommand && !findEventAncestor(event, "[aria-expanded]")) event.stopImmediatePropagation();
}

function acceptTopSplit() {
  const topAttribute = getPayload("panel")?.ranked?.[0];
  if (topAttribute) acceptSplit(topAttribute.name);
}

function openOptionsMenu() {
  const {measure = "gain_ratio", fold = true, time_parts = false} = getPayload("state") ?? {};
  openMenu(optionsButton, [
    "Score by",
    ...Object.entries(MEASURE_LABELS).map(([value, label]) => ({
      label,
      checked: value === measure,
      onSelect: () => sendCommand("panel.measure", {measure: value}),
    })),
    null,
    {
      label: "Fold near-copies",
      checked: fold,
      onSelect: () => sendCommand("panel.fold", {on: !fold}),
    },
    {
      label: "Hour, weekday and month of times",
      checked: time_parts,
      disabled: !getPayload("panel")?.has_times,
      onSelect: () => sendCommand("panel.time_parts", {on: !time_parts}),
    },
  ]);
}

/** @param {string[]} names The first of `count` names. @param {number} [count] */
function formatNames(names, count = names.length) {
  const listedNames = count > MAX_LISTED_NAMES + 1 ? names.slice(0, MAX_LISTED_NAMES) : names;
  const items = listedNames.map((name) => truncateMiddle(name, MAX_NAME_LENGTH));
  if (items.length < count) items.push(`${formatInteger(count - items.length)} more`);
  return LIST_FORMAT.format(items);
}

/**
 * Create a table row with a button that expands or collapses the rows after it.
 * @param {Protocol.RankingPayload} panel
 * @param {{key: string, className: string, text: string, isExpanded: boolean}} disclosure
 * @param {() => void} onToggle
 */
function createDisclosureRow(panel, {key, className, text, isExpanded}, onToggle) {
  const onclick = () => {
    onToggle();
    renderRows(panel);
    virtualRows.loadVisibleRows();
  };
  const attributes = {type: "button", "aria-expanded": isExpanded, "data-key": key, onclick};
  const icon = createIcon(isExpanded ? "down" : "right");
  const button = h("button.row", attributes, icon, h("span", text));
  return h("tr.disclosure", {class: className}, h("td", {colspan: 3}, button));
}

/**
 * @param {Protocol.DuplicateGroup} group
 * @param {string} label
 * @param {Protocol.RankingPayload} panel
 */
function createDuplicateRows({name, copies: duplicates, n_copies}, label, panel) {
  if (!duplicates.length) return null;
  const isExpanded = expandedColumns.has(name);
  const names = duplicates.map((duplicate) => duplicate.name);
  const text = `${label}: ${formatNames(names, n_copies)}`;
  const omittedCount = n_copies - duplicates.length;
  const omittedText = `And ${formatInteger(omittedCount)} more. Turn off folding to list them all.`;
  const disclosure = {key: `copies ${name}`, className: "copies", text, isExpanded};
  const toggleGroup = () => (isExpanded ? expandedColumns.delete(name) : expandedColumns.add(name));
  return [
    createDisclosureRow(panel, disclosure, toggleGroup),
    isExpanded && duplicates.map((duplicate) => createAttributeRow(duplicate, null, panel)),
    isExpanded && omittedCount > 0 && h("tr.more-copies", h("td", {colspan: 3}, omittedText)),
  ];
}

/** @param {string} text */
const createShiftTestHeading = (text) =>
  h("tr.any-period-heading", h("td", {colspan: 3, title: SHIFT_TEST_HINT}, text));

/** @param {Protocol.RankingPayload} panel */
function renderRows(panel) {
  const {ranked, selected_on, n_head, n_columns, rest_is_chance} = panel;
  const isExpanded = isChanceSectionToggled !== (n_head === 0);
  const text = `No better than chance (${formatInteger(n_columns - n_head)})`;
  const disclosure = {key: "chance", className: "by-chance", text, isExpanded};
  const toggleSection = () => (isChanceSectionToggled = !isChanceSectionToggled);
  const firstFailingIndex = ranked.findIndex((attribute) => attribute.any_period);
  replaceChildren(
    topRows,
    ranked.map((attribute, i) => [
      i === firstFailingIndex && createShiftTestHeading(panel.any_period_heading),
      createAttributeRow(attribute, i + 1, panel),
      createDuplicateRows(attribute, "Same story", panel),
    ]),
    selected_on.map((group) =>
      createDuplicateRows(group, `Same story as ${formatNames([group.name])}`, panel),
    ),
    rest_is_chance && n_columns > n_head && createDisclosureRow(panel, disclosure, toggleSection),
  );
  virtualRows.setPanel(isExpanded || !rest_is_chance ? panel : null);
}

/** @param {string} title @param {string} [detail] */
const createCallout = (title, detail) => h("p.callout", h("b", title), detail && ` ${detail}`);

/** @param {Protocol.RankingPayload} panel */
function createCaveats(panel) {
  const {ranked, n_head, n_columns, too_few_rows, given, inverted, described, tied} = panel;
  if (!n_columns) return createCallout("No other column is left to rank.");
  if (too_few_rows) {
    return createCallout("Too few rows to tell.", "Even a perfect split could be chance.");
  }
  if (!n_head) {
    const title = given.length ? "Nothing else beats chance." : "Nothing beats chance.";
    const sample = panel.counted_as ? "whole groups" : "this many rows";
    return createCallout(title, `No column is stronger than in a random selection of ${sample}.`);
  }
  const invertedText = `So this describes the ${formatCount(described, "row")} left unselected.`;
  return [
    inverted && createCallout("Nearly all rows are selected.", invertedText),
    ranked[0]?.any_period && createCallout("Nothing is particular to this period."),
    tied.length > 0 && createCallout("Tied at the top:", `${formatNames(tied)}.`),
  ];
}

/** @param {Protocol.Segments[]} examples @param {boolean} hasBaseline */
function createIntroduction(examples, hasBaseline) {
  const buttons = examples.map((segments, index) => {
    const label = h("span.clip", createClippedSegments(segments));
    const selectExample = () => sendCommand("panel.example", {index});
    return createButton(label, selectExample, {title: segments.join("")});
  });
  return h(
    ".empty",
    h(".emblem", createIcon("lasso")),
    h("h3", hasBaseline ? "Now select the rows to compare with B" : "Select some rows"),
    h(
      "p",
      "Click or drag across the bars of a histogram, or draw around points. " +
        "Every column is then ranked by how well it sets those rows apart.",
    ),
    buttons.length > 0 && [h("small", "Or try"), h(".stack", buttons)],
  );
}

/** @param {Protocol.Panel} panel */
function formatTitle({given, against}) {
  if (given.length) return against ? "What else tells A from B" : "What else sets them apart";
  return against ? "What sets A apart from B" : "What sets these rows apart";
}

/** @param {Protocol.Segments[]} given @param {number[]} setAsideIndices */
function createGivenChips(given, setAsideIndices) {
  const chips = given.map((segments, index) =>
    createChip(segments, () => sendCommand("panel.remove_given", {index})),
  );
  return ["Set aside", "Given"].map((label) => {
    const isSetAside = label === "Set aside";
    const members = chips.filter((_, index) => setAsideIndices.includes(index) === isSetAside);
    return members.length > 0 && h(".chips", h("span.muted", label), members);
  });
}

onTopic("state", ({measure = "gain_ratio"}) => (scoreHeader.textContent = MEASURE_LABELS[measure]));

onTopic("panel", (panel) => {
  const {ranked, given, examples, message, against, unknown} = panel;
  hideTooltip();
  if (isScrolled) scroller.scrollTop = 0;
  getElementById("panel-title").textContent = formatTitle(panel);
  getElementById("panel").classList.toggle("against", against);
  whatElseButton.disabled = !ranked?.length;
  whatElseButton.title = ranked?.[0]?.exact
    ? "Set this exact match aside, and rank the other columns"
    : "Accept the top split, and rank by what each column adds to it";
  replaceChildren(
    notes,
    (ranked || unknown) &&
      h(
        "div",
        {id: "counting"},
        ranked && createGroupStatement(panel),
        unknown && createUnknownStatement(unknown),
      ),
    createGivenChips(given, ranked ? panel.set_aside : []),
    ranked && createCaveats(panel),
  );
  replaceChildren(
    emptyState,
    examples && createIntroduction(examples, against),
    message && h("p.empty", message),
  );
  scroller.hidden = !ranked;
  if (ranked) {
    renderRows(panel);
  } else {
    replaceChildren(topRows);
    virtualRows.setPanel(null);
  }
  replaceChildren(footer, panel.unranked.map(createFooterLine));
});
