// The line under a scatterplot: its color legend, and how to read its marks.

import {h} from "../../../core/dom.js";
import {formatCount, formatInteger} from "../../../core/format.js";
import {truncateMiddle} from "../../../core/text.js";

const MAX_LABEL_LENGTH = 24;

/** @param {string} label @param {string} color */
function createKey(label, color) {
  const swatch = h("i");
  swatch.style.background = color;
  return h("span.plot-key", {title: label}, swatch, truncateMiddle(label, MAX_LABEL_LENGTH));
}

/** @param {Protocol.ColorLegend} legend */
function createRamp({ramp, ticks}) {
  const labels = ticks.map(([fraction, text]) => {
    const label = h("span", text);
    label.style.left = `${100 * fraction}%`;
    return label;
  });
  const element = h("span.plot-ramp", labels);
  element.style.backgroundImage = `linear-gradient(to right, ${[ramp[0], ...ramp].join(", ")})`;
  return element;
}

/** @param {Protocol.PlotPayload} payload */
export function createNotes({note, marks}) {
  const {legend, left_out_count, unplotted_count, image, tiles, rings, is_faded} = marks;
  const sentences = [
    note,
    unplotted_count > 0 && `${formatCount(unplotted_count, "row")} not drawn: infinite.`,
    is_faded && "Unselected rows are pale.",
    rings && "Rings locate a small selection.",
    !legend && image && "Stronger colour, more rows.",
    tiles &&
      marks.labels.some(([, , , , texts]) => texts[0].includes("%")) &&
      "Cells show % selected.",
    !legend && tiles && "Larger cell, more rows.",
  ];
  return [
    legend && legend.ramp.length > 0 && createRamp(legend),
    legend?.swatches.map(([label, color]) => createKey(label, color)),
    left_out_count > 0 && createKey(`${formatInteger(left_out_count)} left out`, "var(--left-out)"),
    sentences.filter(Boolean).join(" "),
  ];
}
