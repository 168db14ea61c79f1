// The detail of a number or a time: the selected rate along it.

import {h, replaceChildren} from "../../core/dom.js";
import {formatCount, formatInteger} from "../../core/format.js";
import {sumValues} from "../../core/math.js";
import {sendCommand} from "../../core/transport.js";
import {Histogram, getBinsKey} from "../components/histogram.js";
import {formatRate} from "../components/histogram/rates.js";
import {ZoomControls} from "../components/histogram/zoom.js";
import {getSelectionMode} from "../components/mode.js";

const MAX_PEAK_COUNT = 2;

/**
 * List the bins whose rate is most surely high, since one can be too narrow to point at.
 * @param {Protocol.HistogramCard} card
 */
function createPeakList({name, labels, selected, counted, intervals, base_rate = 0}) {
  if (!selected || !counted || !intervals) return null;
  const indices = [...intervals.keys()]
    .filter((i) => intervals[i][0] > base_rate)
    .sort((a, b) => intervals[b][0] - intervals[a][0])
    .slice(0, MAX_PEAK_COUNT);
  const items = indices.map((i) => {
    /** @type {ClickListener} */
    const onclick = (event) => {
      const mode = getSelectionMode(event);
      sendCommand("detail.select", {column: name, first: i, last: i, mode});
    };
    const attributes = {type: "button", title: "Select these rows", "data-key": `peak ${i}`};
    return h(
      "li",
      h("button.link", {...attributes, onclick}, labels[i]),
      h("span", h("b", formatRate(selected[i] / counted[i])), ` of ${formatInteger(counted[i])}`),
    );
  });
  return items.length > 0 && [h("span.muted", "High at"), h("ul", items)];
}

/** @param {string} className @param {string} label */
const createLegendItem = (className, label) =>
  h("span.clip", {title: label}, h("i", {class: className}), label);

export class RateChart {
  zoomControls = new ZoomControls("detail");
  #plot = h(".rate-plot");
  #legend = h(".bar-legend.muted");
  #peaks = h(".peaks");
  element = h(".rate-chart", this.#plot, this.#legend, this.#peaks);
  /** @type {Histogram | undefined} */
  #histogram;
  #binsKey = "";

  /** @param {Protocol.HistogramCard} card @param {string | undefined} split */
  render(card, split) {
    const binsKey = getBinsKey(card);
    if (!this.#histogram || binsKey !== this.#binsKey) {
      this.#binsKey = binsKey;
      this.#histogram = new Histogram(card, {
        zoomControls: this.zoomControls,
        onSelect: (range) => sendCommand("detail.select", range),
      });
      replaceChildren(this.#plot, this.#histogram.element);
    }
    this.#histogram.renderCounts(card);
    const leftOutCount = sumValues(card.left_out ?? []);
    replaceChildren(
      this.#legend,
      createLegendItem("rate", "Rate, 95% range"),
      createLegendItem("rest", "Rows"),
      leftOutCount > 0 &&
        createLegendItem("left-out", `${formatCount(leftOutCount, "row")} left out`),
      split && createLegendItem("split-side", `Split: ${split}`),
    );
    replaceChildren(this.#peaks, createPeakList(card));
  }
}
