// A scatterplot's axis titles and tick labels, truncated to fit. Lengths are in characters.

import {setAxisTitle} from "../../../core/bokeh.js";
import {truncateMiddle} from "../../../core/text.js";

const CHARACTER_WIDTH_PIXELS = 6.4;
const MARGIN_PIXELS = 60;

/** `minDistance` is negative for rotated labels, whose boxes overlap where their glyphs do not. */
const HORIZONTAL_LABELS = {maxLength: Infinity, angle: 0, minDistance: 6};
const SLANTED_LABELS = {maxLength: 14, angle: 0.5, minDistance: -100};
const VERTICAL_LABELS = {maxLength: 14, angle: Math.PI / 2, minDistance: -4};

/** @param {Protocol.Tick[]} ticks */
const getMaxLabelLength = (ticks) => Math.max(0, ...ticks.map(([, label]) => label.length));

/**
 * Truncate or rotate a categorical x axis's labels, since Bokeh omits labels that collide.
 * @param {Protocol.Tick[]} ticks
 * @param {number} axisLength
 */
function chooseLabelStyle(ticks, axisLength) {
  const maxLength = axisLength / ticks.length - 1;
  if (maxLength >= Math.min(getMaxLabelLength(ticks), 8)) return {...HORIZONTAL_LABELS, maxLength};
  return maxLength < 4 ? VERTICAL_LABELS : SLANTED_LABELS;
}

/**
 * Return `column` with the longest suffix that fits. The scale is never dropped.
 * @param {string} column
 * @param {string | false} scale
 * @param {boolean} isChance
 * @param {number} maxLength
 */
function formatTitle(column, scale, isChance, maxLength) {
  const chance = isChance && "chance";
  const suffixes = [[scale && `${scale} scale`, chance], [scale, chance], [scale]]
    .map((parts) => parts.filter(Boolean).join(", "))
    .map((text) => text && ` (${text})`);
  const maxSuffixLength = maxLength - Math.min(column.length, 12);
  const suffix = suffixes.find(({length}) => length <= maxSuffixLength) ?? suffixes[2];
  return truncateMiddle(column, maxLength - suffix.length) + suffix;
}

/**
 * @param {Bokeh.Figure} figure
 * @param {{width: number, height: number}} size In pixels.
 * @param {Protocol.PlotPayload} payload
 */
export function renderAxes(figure, {width, height}, {x, y, ticks, kinds, chance = []}) {
  const xLength = (width - MARGIN_PIXELS) / CHARACTER_WIDTH_PIXELS - getMaxLabelLength(ticks[1]);
  const xStyle = ["category", "label"].includes(kinds[0])
    ? chooseLabelStyle(ticks[0], xLength)
    : HORIZONTAL_LABELS;
  const xLabelHeight =
    Math.sin(xStyle.angle) * Math.min(xStyle.maxLength, getMaxLabelLength(ticks[0]));
  const yLength = (height - MARGIN_PIXELS) / CHARACTER_WIDTH_PIXELS - xLabelHeight;
  [figure.below[0], figure.left[0]].forEach((axis, i) => {
    const {column, scale = "linear"} = [x, y][i];
    const namedScale = scale !== "linear" && kinds[i] === "number" && scale;
    const title = formatTitle(column, namedScale, chance[i], [xLength, yLength][i]);
    const {maxLength, angle, minDistance} = [xStyle, HORIZONTAL_LABELS][i];
    const labels = ticks[i].map(([position, label]) => [
      position,
      truncateMiddle(label, maxLength),
    ]);
    const cacheKey = JSON.stringify([title, labels, angle]);
    if (axis.tags[0] === cacheKey) return;
    axis.tags = [cacheKey];
    axis.major_label_orientation = angle || "horizontal";
    if (i === 0) axis.major_label_policy.min_distance = minDistance;
    axis.formatter.args = {texts: Object.fromEntries(labels)};
    axis.ticker.ticks = ticks[i].map(([position]) => position);
    setAxisTitle(axis, title);
  });
}
