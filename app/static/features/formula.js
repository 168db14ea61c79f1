// The Formula tab: its layout, and what is visible in each phase of a search.

import {createButton} from "../core/controls.js";
import {findElements, h, replaceChildren} from "../core/dom.js";
import {addTab, createEnlargeButton} from "../core/layout.js";
import {createJobProgress, isJobRunning} from "../core/status.js";
import {createClippedText} from "../core/text.js";
import {getPayload, onTopic, sendCommand} from "../core/transport.js";
import {createTargetExamples} from "./components/models.js";
import {canvas, legend, viewControls} from "./formula/canvas.js";
import {exportButton} from "./formula/exports.js";
import {optionsButton, setTarget, targetButton} from "./formula/options.js";
import "./formula/gestures.js";

const searchLabel = document.createTextNode("Search");
const searchButton = createButton(searchLabel, () => sendCommand("formula.search"), {
  id: "formula-search",
  class: "primary",
  icon: "search",
});
const stopButton = createButton("Stop", () => sendCommand("formula.stop"), {
  id: "formula-stop",
  title: "End the search and keep the best so far",
  hidden: true,
});

const candidateList = h(".formula-list", {role: "group", "aria-label": "Formulas, simplest first"});
const equation = h("p", {id: "formula-equation"});
const symbols = h("p.muted", {id: "formula-symbols"});
const errorMessage = h("p.problem.formula-problem", {role: "alert"});
const emptyState = h(".empty.model-message", {id: "formula-message"});
const staleLabel = h("p", {id: "formula-remark", role: "status", hidden: true});
const resultSection = h(
  ".formula-found",
  {"data-feature": "formula", hidden: true},
  staleLabel,
  candidateList,
  h(
    ".formula-written",
    {tabindex: 0, role: "group", "aria-label": "The formula"},
    equation,
    symbols,
  ),
  canvas,
  h(".model-foot", legend, h(".spacer"), viewControls),
);
const toolbar = h(
  ".card-head",
  targetButton,
  optionsButton,
  searchButton,
  stopButton,
  createJobProgress("formula", {isCancelable: false}),
  h(".spacer"),
  exportButton,
  createEnlargeButton(),
);
const card = h(
  ".card.model.formula",
  {id: "formula"},
  toolbar,
  errorMessage,
  emptyState,
  resultSection,
);
addTab("formula", "Formula").append(card);

/** @param {Protocol.Formula} payload */
function createIntroduction({examples, has_selection}) {
  const selectionButton =
    has_selection && createButton("The selection", () => setTarget(null), {class: "primary"});
  return [
    h("h2", "Find a formula small enough to see"),
    h("p", "A few columns, a few steps, and a chart of every step. ", [
      has_selection ? "Explain the selected rows" : "Select some rows to explain them",
      examples.length ? ", or predict a column." : ".",
    ]),
    createTargetExamples(examples, setTarget, selectionButton),
  ];
}

/** @param {Protocol.SearchPayload} payload */
function renderCandidates({candidates, chosen, baselines, measure, notes, above_chance, subject}) {
  const heading = h(
    ".formula-about",
    {title: [subject, ...notes].join("\n")},
    h("b.clip", {id: "formula-subject"}, createClippedText(subject)),
    above_chance
      ? h("small.muted", `${measure} on held-out rows`)
      : h("small.problem", "No better than chance"),
  );
  const buttons = candidates.map(({edges, score, shape}, i) =>
    h(
      "button.formula-score",
      {
        type: "button",
        title: shape,
        "aria-pressed": i === chosen,
        "data-key": edges,
        onclick: () => sendCommand("formula.choose", {edges}),
      },
      h("b", score),
      h("small", `${edges} edges`),
    ),
  );
  const baselineScores = baselines.map(([name, score]) =>
    h(".formula-score.baseline", h("b", score), h("small", name)),
  );
  replaceChildren(candidateList, heading, h(".formula-candidates", buttons), baselineScores);
}

/** @param {Protocol.SearchPayload} payload */
function renderEquation(payload) {
  // The server has escaped the column names in this HTML.
  equation.innerHTML = payload.equation;
  symbols.innerHTML = payload.symbols.map((html) => `<span>${html}</span>`).join("");
  for (const variable of findElements(resultSection, "var")) {
    variable.title = variable.textContent;
    replaceChildren(variable, createClippedText(variable.title));
  }
  symbols.append(...payload.notes.map((note) => h("span", note)));
}

/** @type {Protocol.Formula | undefined} */
let renderedPayload;

function renderPhase() {
  const payload = getPayload("formula");
  if (!payload) return;
  const isRunning = isJobRunning("formula");
  const phase = isRunning ? "searching" : payload.candidates ? "found" : "idle";
  if (phase === card.dataset.phase && payload === renderedPayload) return;
  renderedPayload = payload;
  card.dataset.phase = phase;
  card.dataset.final = String(Boolean(payload.candidates && payload.is_final));
  searchButton.disabled = payload.options.target === null && !payload.has_selection;
  searchButton.hidden = isRunning;
  stopButton.hidden = !isRunning;
  searchLabel.textContent = payload.options.shape.trim() ? "Fit" : "Search";
  exportButton.disabled = resultSection.hidden = !payload.candidates;
  errorMessage.textContent = payload.error ?? "";
  emptyState.hidden = !resultSection.hidden;
  replaceChildren(emptyState, isRunning ? h("p", "Searching…") : createIntroduction(payload));
  if (!payload.candidates) return;
  staleLabel.hidden = !payload.stale_label;
  staleLabel.textContent = staleLabel.title = payload.stale_label ?? "";
  renderCandidates(payload);
  renderEquation(payload);
}

onTopic("status", renderPhase);
