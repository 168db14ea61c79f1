// The Tree tab: its layout, and what is visible in each phase of growing a tree.

import {createButton, createIconButton} from "../core/controls.js";
import {h, replaceChildren} from "../core/dom.js";
import {downloadFile} from "../core/downloads.js";
import {formatCount} from "../core/format.js";
import {addTab, createEnlargeButton} from "../core/layout.js";
import {showErrorNotice} from "../core/notices.js";
import {createMenuButton} from "../core/overlays.js";
import {createJobProgress, isJobRunning, isUpToDate} from "../core/status.js";
import {createClippedText} from "../core/text.js";
import {getPayload, onTopic, sendCommand, sendQuery} from "../core/transport.js";
import {createTargetExamples} from "./components/models.js";
import {accuracySection} from "./tree/accuracy.js";
import {canvas, getLayout, viewControls} from "./tree/canvas.js";
import {decisionPathSection} from "./tree/decision_path.js";
import {optionsButton, setTarget, targetButton} from "./tree/options.js";

const EXPORT_FORMATS = /** @type {const} */ ([
  ["SVG drawing", "svg"],
  ["Graphviz DOT", "dot"],
  ["Leaves as SQL rules", "sql"],
]);

const saveButton = createMenuButton("Save", getExportItems, {icon: "download", id: "tree-save"});
const hint = h("p.empty", "The tree’s accuracy, and the path of any row that you pick, go here.");
const sidebar = h(
  ".tree-side",
  h(".tree-scatter", {"data-borrow": "scatter"}),
  h(".card.tree-details", {"data-feature": "tree"}, decisionPathSection, accuracySection, hint),
);
const sidebarButton = createIconButton(
  "right",
  "Hide or show the plot and details",
  toggleSidebar,
  {id: "tree-side-toggle", "aria-expanded": true},
);
const banner = h(".tree-banner.row", {hidden: true});
const emptyState = h(".empty.model-message", {id: "tree-message"});
const summary = h("p.muted", {id: "tree-summary"});
const noSplitCallout = h(
  "p.callout.tree-stump",
  {hidden: true},
  h("b", "The tree asks no question. "),
  "No split beats chance or fits the options, so every row gets the commonest answer.",
);
const card = h(
  ".card.model.tree-main",
  {id: "tree"},
  h(
    ".card-head",
    targetButton,
    optionsButton,
    h(".spacer"),
    saveButton,
    createEnlargeButton(),
    sidebarButton,
  ),
  h(".tree-stage", {"data-feature": "tree"}, canvas, noSplitCallout, emptyState),
  h(".model-foot", banner, summary, createJobProgress("tree"), viewControls),
);
addTab("tree", "Tree").append(h(".tree-page", card, sidebar));

function getExportItems() {
  return EXPORT_FORMATS.map(([label, form]) => ({
    label,
    hint: `.${form}`,
    async onSelect() {
      const url = await sendQuery("tree.export", {form, layout: getLayout()}).catch(
        showErrorNotice,
      );
      if (url) downloadFile(url);
    },
  }));
}

function toggleSidebar() {
  sidebar.hidden = !sidebar.hidden;
  sidebarButton.ariaExpanded = String(!sidebar.hidden);
}

/** @param {Protocol.Tree} payload @param {boolean} isStopped */
function createEmptyState(payload, isStopped) {
  if (payload.phase === "idle") {
    const {examples} = payload;
    return [
      h("h2", "Explain rows as a decision tree"),
      h("p", "Select some rows, and a tree of yes/no questions will tell them from the rest."),
      examples.length > 0 && [
        h("p", "Or explain the classes of a column:"),
        createTargetExamples(examples, setTarget),
      ],
    ];
  }
  if (payload.phase === "refused") {
    return [h("h2", "No tree can be grown"), h("p", {role: "alert"}, payload.error)];
  }
  if (payload.phase === "growing" && isStopped) {
    return [
      h("h2", "Growing was stopped"),
      createButton("Grow it again", () => sendCommand("tree.resume")),
    ];
  }
  return null;
}

/** @param {string} earlierText The explained selection, or "" if it is the current selection. */
function renderBanner(earlierText) {
  const label = [h("small.muted", "The tree still explains"), "\n", createClippedText(earlierText)];
  banner.hidden = !earlierText;
  replaceChildren(
    banner,
    h("span.clip", {title: earlierText}, label),
    createButton("Reselect", () => sendCommand("tree.release", {keep: "earlier"}), {
      class: "small",
      title: "Select those rows again",
    }),
    createButton("Regrow", () => sendCommand("tree.release", {keep: "current"}), {
      class: "small",
      title: "Explain the new selection",
    }),
  );
}

/** @param {Protocol.GrownTree} tree */
function createSummaryActions({can_plot, drawings: {n_hidden}}) {
  const expandText = `Unfold ${formatCount(n_hidden, "more node")}`;
  const expandTree = () => sendCommand("tree.expand");
  const plotRegions = () => sendCommand("tree.plot");
  return [
    n_hidden > 0 && [h("button.link.tree-unfold", {onclick: expandTree}, expandText), " · "],
    can_plot && [h("button.link.tree-plot", {onclick: plotRegions}, "Plot its regions"), " · "],
  ];
}

/** @type {Protocol.Tree | undefined} */
let renderedPayload;

function renderPhase() {
  const payload = getPayload("tree");
  if (!payload) return;
  const tree = payload.phase === "grown" ? payload : null;
  const isStopped = !isJobRunning("tree") && isUpToDate("tree");
  const phase = payload.phase === "growing" && isStopped ? "stopped" : payload.phase;
  card.dataset.judged = String(Boolean(tree?.evaluation));
  accuracySection.classList.toggle("stopped", isStopped);
  if (phase === card.dataset.phase && payload === renderedPayload) return;
  renderedPayload = payload;
  card.dataset.phase = phase;

  const emptyContent = createEmptyState(payload, isStopped);
  replaceChildren(emptyState, emptyContent);
  emptyState.hidden = !emptyContent;
  noSplitCallout.hidden = !tree?.drawings.is_stump;
  saveButton.disabled = !tree;
  summary.title = payload.summary ?? "";
  // The actions come first, since a long summary is truncated.
  replaceChildren(summary, tree && createSummaryActions(tree), payload.summary);
  renderBanner(payload.earlier ?? "");
}

onTopic("status", renderPhase);
