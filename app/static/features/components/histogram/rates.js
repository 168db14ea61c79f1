// The selected rate of each bin of a histogram, and its drawing along a horizontal axis.

import {createSvg, h} from "../../../core/dom.js";
import {formatPercent} from "../../../core/format.js";

const RELIABLE_ROW_COUNT = 30;
const AXIS_MANTISSAS = [1, 1.5, 2, 3, 4, 5, 6, 8, 10];

/**
 * @typedef {object} Rates
 * @property {(number | null)[]} values Null for a bin with no counted rows.
 * @property {number[][]} intervals
 * @property {number} baseRate
 * @property {number} maximum The rate at the end of the axis.
 */

/**
 * Format `rate` with a decimal below 10%, where one percentage point is a large difference.
 * @param {number} rate
 */
export const formatRate = (rate) => formatPercent(rate, rate < 0.1 ? 1 : 0);

/**
 * Return the smallest round rate that is at least `rate`.
 * @param {number} rate
 */
export function roundUpRate(rate) {
  if (!rate) return 1;
  const power = 10 ** Math.floor(Math.log10(rate));
  const ends = AXIS_MANTISSAS.map((mantissa) => Number((mantissa * power).toPrecision(2)));
  return Math.min(ends.find((end) => end >= rate) ?? 1, 1);
}

/**
 * Return the rates of `card`, or null if it shows counts. On a horizontal axis, a bin of few rows
 * extends the scale only to the lower end of its interval, so that it cannot flatten the others.
 * @param {Protocol.HistogramCard} card
 * @returns {Rates | null}
 */
export function getRates({kind, selected, counted, intervals, base_rate: baseRate = 0}) {
  if (!selected || !counted || !intervals) return null;
  const values = counted.map((count, i) => (count ? selected[i] / count : null));
  const isOrdered = kind === "number" || kind === "time";
  const minCount = isOrdered ? Math.min(RELIABLE_ROW_COUNT, Math.max(...counted) / 8) : 0;
  const extents = values.map((rate, i) => (counted[i] >= minCount ? (rate ?? 0) : intervals[i][0]));
  return {values, intervals, baseRate, maximum: roundUpRate(Math.max(1.2 * baseRate, ...extents))};
}

/**
 * Draw the bins from `start` to before `stop`: steps for the rates, and a band for the intervals.
 * @param {Rates} rates
 * @param {number} start
 * @param {number} stop
 */
function createSteps({values, intervals, maximum}, start, stop) {
  /** @param {number} rate */
  const toY = (rate) => (100 - (100 * rate) / maximum).toFixed(2);
  let [band, line] = ["", ""];
  for (let i = start; i < stop; i++) {
    const [rate, [low, high]] = [values[i], intervals[i]];
    if (rate === null) continue;
    band += `M${i} ${toY(low)}V${toY(high)}h1V${toY(low)}z`;
    line += `${i > start && values[i - 1] !== null ? "L" : "M"}${i} ${toY(rate)}h1`;
  }
  return createSvg(
    "svg",
    {viewBox: `${start} 0 ${stop - start} 100`, preserveAspectRatio: "none"},
    createSvg("path", {class: "band", d: band}),
    createSvg("path", {class: "steps", d: line}),
  );
}

/**
 * Create the content of the layer that covers the bars: the rates, their scale and the base rate.
 * @param {Rates} rates
 * @param {boolean} hasMissing Whether the last bin is that of missing values.
 */
export function createRatePlot(rates, hasMissing) {
  const {values, baseRate, maximum} = rates;
  const binCount = values.length - Number(hasMissing);
  const baseFraction = baseRate / maximum;
  /** @param {number} fraction @param {string} text */
  const createLabel = (fraction, text) => h("span.rate-label", {style: {"--at": fraction}}, text);
  return [
    h(".rate-bins", binCount > 0 && createSteps(rates, 0, binCount)),
    hasMissing && h(".rate-missing", createSteps(rates, binCount, binCount + 1)),
    h(".base-rate", {style: {"--at": baseFraction}}),
    createLabel(baseFraction, formatRate(baseRate)),
    baseFraction < 0.82 && createLabel(1, `${Number((100 * maximum).toPrecision(2))}%`),
    baseFraction > 0.18 && createLabel(0, "0%"),
  ];
}
