// One row of the ranking.

import {createIconButton} from "../../core/controls.js";
import {createDebounced, createSvg, findEventAncestor, h, isEventTarget} from "../../core/dom.js";
import {formatInteger, formatNumber, formatPercent} from "../../core/format.js";
import {sumValues} from "../../core/math.js";
import {isUpToDate} from "../../core/status.js";
import {createClippedText} from "../../core/text.js";
import {createDefinitionList, hideTooltip, showTooltip} from "../../core/tooltip.js";
import {sendCommand, sendQuery} from "../../core/transport.js";
import {createDetailToggle} from "../components/detail_toggle.js";
import {getSelectionMode} from "../components/mode.js";

const [CHART_WIDTH, CHART_HEIGHT] = [84, 30];
const TOOLTIP_DELAY_MS = 150;
const EXACT_MATCH_HINT =
  "This split picks out the selected rows, or very nearly. It may only restate the selection.";

/** @param {number} score */
const formatScore = (score) =>
  score > 0 && score < 0.0095 ? score.toPrecision(1) : score.toFixed(2);

/**
 * Add the split of `column` to the given splits, unless the displayed ranking is stale.
 * @param {string} column
 */
export function acceptSplit(column) {
  if (isUpToDate("panel")) sendCommand("panel.accept", {column});
}

/** @param {string} column @param {ModifierKeys} modifiers */
function selectSplit(column, modifiers) {
  if (isUpToDate("panel")) sendCommand("panel.select", {column, mode: getSelectionMode(modifiers)});
}

/**
 * Plot the distributions of the selected rows and the others, each normalized to its own total.
 * @param {Protocol.AttributeRow} attribute
 */
function createDistributionChart({selected, others}) {
  const layers = [others, selected].map((counts) => {
    const total = sumValues(counts) || 1;
    return counts.map((count) => count / total);
  });
  const maxFraction = Math.max(...layers.flat()) || 1;
  const binWidth = Math.min(CHART_WIDTH / selected.length, 16);
  const left = CHART_WIDTH - binWidth * selected.length;
  const paths = layers.map((fractions, layer) => {
    // With few bins, the two layers' bars are side by side. Both values are in bin widths.
    const [offset, barWidth] = selected.length > 8 ? [0, 1] : [0.08 + 0.42 * layer, 0.42];
    const bars = fractions.map((fraction, bin) => {
      const x = left + (bin + offset) * binWidth;
      const height = Math.max((CHART_HEIGHT * fraction) / maxFraction, 1);
      return fraction ? `M${x} ${CHART_HEIGHT}v${-height}h${barWidth * binWidth}v${height}z` : "";
    });
    return createSvg("path", {d: bars.join(""), class: layer ? "selected" : "others"});
  });
  const viewBox = `0 0 ${CHART_WIDTH} ${CHART_HEIGHT}`;
  return createSvg("svg", {class: "miniature", viewBox, "aria-hidden": true}, paths);
}

/**
 * Describe the precision and recall of a split's side.
 * @param {Protocol.AttributeRow} attribute
 * @param {Protocol.RankingPayload} panel
 */
function describeSplit({side_rows, side_described}, {inverted, described, rows}) {
  const precision = side_described / side_rows;
  const baseRate = described / rows;
  const decimals = Math.abs(precision - baseRate) < 0.05 ? 1 : 0;
  const precisionText = precision === 1 ? "all" : formatPercent(precision, decimals);
  const recallText = formatPercent(side_described / described);
  const [adjective, noun] = inverted
    ? ["unselected", "the unselected"]
    : ["selected", "the selection"];
  return [
    h("span", h("b", precisionText), ` are ${adjective} (${formatPercent(baseRate, 1)} overall)`),
    h("span", "and they are ", h("b", recallText), ` of ${noun}`),
  ];
}

/**
 * @param {Element} row
 * @param {Protocol.AttributeRow} attribute
 * @param {Protocol.RankingPayload} panel
 */
async function showDetails(row, attribute, panel) {
  const {name, kind, split, side_rows, side_described} = attribute;
  const entries = [
    ["Score", attribute.score.toFixed(6)],
    ["Gain", `${attribute.gain.toFixed(6)} bits`],
    ["Plain gain ratio", attribute.gain_ratio.toFixed(6)],
  ];
  if (split) {
    const adjective = panel.inverted ? "unselected" : "selected";
    /** @param {number} count @param {number} total */
    const formatSide = (count, total) =>
      `${formatInteger(count)} of ${formatInteger(total)} ${adjective}`;
    entries.push(
      ["This side", formatSide(side_described, side_rows)],
      ["Other side", formatSide(panel.described - side_described, panel.rows - side_rows)],
    );
  }
  function renderTooltip() {
    if (!row.matches(":hover, :focus-within")) return;
    const {left, top} = row.getBoundingClientRect();
    const content = [h("b", name), split && ` ${split}`, createDefinitionList(entries)];
    showTooltip({leftOf: left, top}, content);
  }
  renderTooltip();
  if (kind !== "number" && kind !== "time") return;
  const medians = await sendQuery("panel.medians", {column: name}).catch(() => null);
  if (!medians) return;
  entries.push(
    ["Median, selected", formatNumber(medians[0] ?? "none")],
    [`Median, ${panel.against ? "B" : "rest"}`, formatNumber(medians[1] ?? "none")],
  );
  renderTooltip();
}

const scheduleDetails = createDebounced(TOOLTIP_DELAY_MS, showDetails);

function hideDetails() {
  scheduleDetails.cancel();
  hideTooltip();
}

/** @param {Protocol.AttributeRow} attribute */
function createScoreCell(attribute) {
  const {name: column, split, score, chance, exact} = attribute;
  const acceptLabel = exact
    ? "Set this aside and ask what else"
    : "Accept this split and ask what else";
  const scoreBar = chance
    ? h("span.badge", "chance")
    : h("span.score-bar", h("i", {style: {width: `${100 * Math.min(score, 1)}%`}}));
  const acceptButton =
    split &&
    createIconButton("next", acceptLabel, () => acceptSplit(column), {
      "data-key": `accept ${column}`,
    });
  const excludeButton = createIconButton("hide", "Leave this column out", () =>
    sendCommand("panel.leave_out", {column}),
  );
  return h(
    "td.score",
    h(".row", scoreBar, h("b.number", formatScore(score))),
    createDistributionChart(attribute),
    h(".tools", acceptButton, excludeButton),
  );
}

/**
 * @param {Protocol.AttributeRow} attribute
 * @param {number | null} rank From 1, or null for a near-duplicate.
 * @param {Protocol.RankingPayload} panel The payload that `attribute` belongs to.
 */
export function createAttributeRow(attribute, rank, panel) {
  const {name: column, kind, split, chance, exact, any_period} = attribute;
  const nameButton = h(
    "button.name.clip",
    {type: "button", "data-key": `name ${column}`},
    createClippedText(column),
  );
  const splitButton =
    split &&
    h(
      "button.split",
      {
        type: "button",
        title: "Select these rows",
        "data-key": `split ${column}`,
        onclick: (event) => selectSplit(column, event),
      },
      h("span", split),
    );
  const noSplitReason = kind === "label" ? "no value is common enough" : "it does not vary here";
  const description = split ? describeSplit(attribute, panel) : `No split: ${noSplitReason}.`;
  // Rows past the top have no heading above them.
  const hasHeading = rank === null || rank <= panel.ranked.length;
  const badges = [
    exact && h("span.badge.exact", {title: EXACT_MATCH_HINT}, "exact match"),
    any_period && !hasHeading && h("span.badge", {title: panel.any_period_heading}, "any period"),
  ];
  return h(
    "tr.attribute",
    {
      "data-attribute": column,
      class: `${chance ? "chance" : ""} ${any_period ? "any-period" : ""} ${rank ? "" : "copy"}`,
      onclick: (event) => {
        if (kind === "label" || findEventAncestor(event, "button:not(.name)")) return;
        sendCommand("scatter.plot", {column});
      },
      onpointerenter: ({currentTarget}) => scheduleDetails(currentTarget, attribute, panel),
      onpointerleave: hideDetails,
      onfocusin: (event) => {
        if (!isEventTarget(event, ":focus-visible")) return;
        scheduleDetails(event.currentTarget, attribute, panel);
      },
      onfocusout: hideDetails,
    },
    h("td.place", rank ? formatInteger(rank) : "↳"),
    h(
      "th",
      {scope: "row"},
      h(
        ".finding",
        createDetailToggle(column),
        nameButton,
        splitButton,
        badges,
        h("p.purity", description),
      ),
    ),
    createScoreCell(attribute),
  );
}
