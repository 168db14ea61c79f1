// The tree's held-out accuracy, the majority-class baseline and the confusion matrix.

import {createButton} from "../../core/controls.js";
import {h, replaceChildren} from "../../core/dom.js";
import {formatCount, formatInteger, formatPercent} from "../../core/format.js";
import {sumValues} from "../../core/math.js";
import {openDialog} from "../../core/overlays.js";
import {onTopic, sendCommand} from "../../core/transport.js";

// Above either limit, the sidebar shows the matrix as a heatmap without counts.
const MAX_CLASS_COUNT = 5;
const MAX_ROW_CHARACTERS = 22;

export const accuracySection = h("section.tree-accuracy", {
  "aria-label": "Held-out accuracy",
  hidden: true,
});

onTopic("tree", (payload) => {
  if (payload.phase === "growing") return;
  accuracySection.hidden = payload.phase !== "grown";
  const evaluation = payload.phase === "grown" && payload.evaluation;
  const content = evaluation ? describeEvaluation(evaluation) : createPendingState();
  replaceChildren(accuracySection, h("h3", "On held-out rows"), content);
});

function createPendingState() {
  return [
    h("p.muted.working", "Trying the tree on rows that it has not seen…"),
    createButton("Work it out", () => sendCommand("tree.resume"), {class: "small resume"}),
  ];
}

/** @param {string} id @param {number} fraction @param {string} label */
const createMetric = (id, fraction, label) =>
  h("div", h("b", {id}, formatPercent(fraction, 1)), h("small.muted", label));

/** @param {Protocol.EvaluationPayload} evaluation */
function describeEvaluation(evaluation) {
  const {accuracy, baseline, method, classes, confusion} = evaluation;
  const columnWidths = classes.map((_, column) =>
    Math.max(...confusion.map((row) => formatInteger(row[column]).length)),
  );
  const rowWidth = sumValues(columnWidths) + classes.length;
  const isHeatmap = classes.length > MAX_CLASS_COUNT || rowWidth > MAX_ROW_CHARACTERS;
  const showCounts = () =>
    openDialog("Confusion matrix", createConfusionMatrix(evaluation, false), {isWide: true});
  return [
    h(
      ".tree-figures",
      createMetric("tree-accuracy", accuracy, "accuracy"),
      createMetric("tree-baseline", baseline, "majority class"),
    ),
    accuracy <= baseline &&
      h("p.callout", "The tree does no better than guessing the majority class."),
    createConfusionMatrix(evaluation, isHeatmap),
    isHeatmap && h("button.link", {onclick: showCounts}, "Show the counts"),
    h("small.muted", `${method}.`),
  ];
}

/** @param {string} color */
const createSwatch = (color) => h("i.swatch", {style: {"--class": color}});

/** @param {Protocol.EvaluationPayload} evaluation @param {boolean} isHeatmap Omits the counts. */
function createConfusionMatrix({classes, names, confusion}, isHeatmap) {
  const isNumbered = classes.length > MAX_CLASS_COUNT && !isHeatmap;
  const headerCells = classes.map(({name, color}, i) =>
    h(
      "th",
      {scope: "col", title: name, "aria-label": name},
      isNumbered ? i + 1 : createSwatch(color),
    ),
  );
  const rows = confusion.map((counts, actual) => {
    const {name, color} = classes[actual];
    const total = sumValues(counts) || 1;
    const label = h(
      ".row",
      isNumbered && h("span.muted", actual + 1),
      createSwatch(color),
      h("span.clip", names[actual]),
    );
    const cells = counts.map((count, predicted) => {
      const attributes = {
        class: count === 0 ? "none" : actual === predicted ? "right" : "wrong",
        style: {"--share": Math.sqrt(count / total)},
        title: `${formatCount(count, "row")} of ${name}, predicted as ${classes[predicted].name}`,
      };
      return h("td", attributes, !isHeatmap && formatInteger(count));
    });
    return h("tr", h("th", {scope: "row", title: name}, label), cells);
  });
  return h(
    "table.confusion",
    {"aria-label": "Confusion matrix", class: isHeatmap && "map"},
    h("tr", h("th.muted", {scope: "col"}, "actual ↓ predicted →"), headerCells),
    rows,
  );
}
