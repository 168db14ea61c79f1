// The scatterplot whose axes are the top two columns, or the best pair.

import {createSegmentedControl} from "../core/controls.js";
import {h, replaceChildren} from "../core/dom.js";
import {createClippedSegments} from "../core/text.js";
import {onTopic, sendCommand} from "../core/transport.js";
import {Plot} from "./components/plot.js";
import {plotContainer} from "./explore.js";

const pairControl = createSegmentedControl(
  "Which two columns to plot",
  [
    {value: "top_two", label: "Top two", title: "The two columns that rank highest alone"},
    {value: "best_pair", label: "Best pair", title: "The two columns that separate best together"},
  ],
  (pair) => sendCommand("top_two.pair", {pair}),
);
const title = h("h3.clip", {id: "top-two-title"});
const chanceBadge = h("span.badge", {hidden: true});
const progressBar = h("progress", {max: 1, "aria-label": "Search for the best pair"});

const heading = [title, chanceBadge, h(".spacer"), pairControl];
plotContainer.append(new Plot("top_two", "Top two", heading, progressBar).element);

onTopic("state", ({pair = "top_two"}) => pairControl.setValue(pair));
onTopic("status", ({jobs}) => (progressBar.value = jobs.best_pair?.fraction ?? 0));

onTopic("top_two", (payload) => {
  const segments = payload.window
    ? ["", payload.x.column, " × ", payload.y.column]
    : [payload.searching ? "Best pair" : "Top two"];
  replaceChildren(title, createClippedSegments(segments));
  title.title = segments.join("");
  const chanceFlags = (payload.window && payload.chance) ?? [];
  chanceBadge.hidden = !chanceFlags.includes(true);
  const partialText = chanceFlags[0] ? "first is chance" : "second is chance";
  chanceBadge.textContent = chanceFlags.includes(false) ? partialText : "chance";
});
