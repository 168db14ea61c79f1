// One column's histogram: its bars, and their selection by pointer and keyboard.

import {h, replaceChildren, setAttributes} from "../../core/dom.js";
import {formatInteger, formatPercent} from "../../core/format.js";
import {sumValues} from "../../core/math.js";
import {createClippedText} from "../../core/text.js";
import {createDefinitionList, hideTooltip, showTooltip} from "../../core/tooltip.js";
import {createRatePlot, formatRate, getRates} from "./histogram/rates.js";
import {getSelectionMode} from "./mode.js";

/** @import {ZoomControls} from "./histogram/zoom.js" */

const MAGNIFY_BELOW_FRACTION = 0.04;
const TRUNCATE_ABOVE_RATIO = 6;
const DENSE_ABOVE_BAR_COUNT = 60;
const KEY_PAGE_STEP = 10;
const KEY_ZOOM_FACTOR = 4;

/** @typedef {{column: string, first: number, last: number, mode: Protocol.Mode}} BarRange */

/**
 * @typedef {object} HistogramOptions
 * @property {(range: BarRange) => void} onSelect Called at the end of a gesture.
 * @property {(range: BarRange) => void} [onDragStep] Called as a selecting drag reaches a bar.
 * @property {() => void} [onDragEnd]
 * @property {Child} [controls] If defined, the histogram is a card with these in its header.
 * @property {ZoomControls} [zoomControls] If defined, a number or a time can be zoomed.
 */

/**
 * Return a key that is equal for two cards if one `Histogram` can show both.
 * @param {Protocol.HistogramCard} card
 */
export const getBinsKey = ({name, kind, labels, ticks, totals, window}) =>
  JSON.stringify([name, kind, labels, ticks, totals, window]);

/**
 * Return true if the selection is so small that its distribution is also drawn at full scale.
 * @param {Protocol.HistogramCard} card
 */
export function isMagnified({selected, totals, intervals}) {
  const selectedCount = intervals ? 0 : sumValues(selected ?? []);
  return selectedCount > 0 && selectedCount < MAGNIFY_BELOW_FRACTION * sumValues(totals);
}

/**
 * Return the count of a full-length bar. A bar far longer than all others is truncated.
 * @param {number[]} totals
 */
function getAxisMaximum(totals) {
  const [largest = 1, second = 0] = totals.toSorted((a, b) => b - a);
  const isOutlier = totals.length > 4 && second > 0 && largest > TRUNCATE_ABOVE_RATIO * second;
  return isOutlier ? 1.5 * second : largest;
}

/**
 * Return a CSS length, of at least `minPixels` unless `count` is zero.
 * @param {number} count
 * @param {number} maxCount
 * @param {number} [minPixels]
 */
const formatBarLength = (count, maxCount, minPixels = 2) =>
  count ? `max(${minPixels}px, ${((100 * count) / maxCount).toFixed(2)}%)` : "0px";

export class Histogram {
  #card;
  #options;
  #hasHorizontalAxis;
  /** The number of bars, less that of missing values. */
  #binCount;
  #tracks;
  #numbers;
  #bars;
  #barContainer;
  #rateLayer = h(".rate-layer", {"aria-hidden": true});
  #splitLayer = h(".split-layer", {"aria-hidden": true});
  /** @type {string[]} */
  #trackStyles = [];
  #showsRate = false;
  /** @type {{start: number, end: number, mode: Protocol.Mode} | null} */
  #drag = null;
  /** @type {number | null} The focused bar's index when Shift was first held. */
  #anchorIndex = null;

  /** @param {Protocol.HistogramCard} card @param {HistogramOptions} options */
  constructor(card, options) {
    const {name, kind, labels, names, totals, ticks, note, has_missing, window} = card;
    const hasHorizontalAxis = kind === "number" || kind === "time";
    const binCount = labels.length - Number(has_missing);
    this.#card = card;
    this.#options = hasHorizontalAxis ? options : {...options, zoomControls: undefined};
    this.#hasHorizontalAxis = hasHorizontalAxis;
    this.#binCount = binCount;
    this.#tracks = labels.map(() => h("span.track", h("i")));
    this.#numbers = hasHorizontalAxis ? [] : totals.map((n) => h("span.number", formatInteger(n)));
    this.#bars = labels.map((label, i) =>
      h(
        "button.bar",
        {
          type: "button",
          tabindex: i ? -1 : 0,
          "data-label": label,
          "data-key": !i && `bar ${name}`,
        },
        !hasHorizontalAxis && [h("span.clip", names[i]), this.#numbers[i]],
        this.#tracks[i],
      ),
    );
    if (has_missing) this.#bars.at(-1)?.classList.add("missing");
    const layers = hasHorizontalAxis && [this.#splitLayer, this.#rateLayer];
    this.#barContainer = h(".bars", {role: "group", "aria-label": name}, this.#bars, layers);
    const tickLabels = ticks.map(([position, text]) =>
      h("span", {style: {"--at": position / binCount}}, text),
    );
    const isCard = options.controls !== undefined;
    const title = isCard && h("h3.clip", {title: name}, createClippedText(name));
    const noteText = [window && `zoomed to ${window}`, note || (kind === "label" && "label")]
      .filter(Boolean)
      .join(" · ");
    const classNames = [
      isCard && "card",
      hasHorizontalAxis ? "across" : "down",
      has_missing && "gaps",
      binCount > DENSE_ABOVE_BAR_COUNT && "dense",
    ];
    this.element = h(
      ".histogram",
      {"data-column": name, class: classNames.filter(Boolean).join(" ")},
      (isCard || noteText) && h("header", title, h("small.muted", noteText), options.controls),
      this.#barContainer,
      hasHorizontalAxis && h(".ticks", {"aria-hidden": true}, tickLabels),
    );
    this.#addListeners();
  }

  get isDragging() {
    return this.#drag !== null;
  }

  /** @param {Protocol.HistogramCard} card It must have the same bins as the constructor's. */
  renderCounts(card) {
    this.#card = card;
    const {labels, totals, selected, baseline, left_out, counted = totals} = card;
    const rates = getRates(card);
    const minPixels = rates ? 0 : 2; // In the low strip below rates, a minimum would distort.
    const axisMaximum = getAxisMaximum(totals);
    const magnifiedMaximum = selected && isMagnified(card) ? Math.max(...selected) : 0;
    this.#barContainer.classList.toggle("magnified", magnifiedMaximum > 0);
    this.#bars.forEach((bar, i) => {
      const total = totals[i];
      const selectedCount = selected?.[i] ?? 0;
      const leftOutCount = left_out?.[i] ?? 0;
      const rateBars = this.#hasHorizontalAxis ? null : rates;
      const style = rateBars
        ? `--total: ${formatBarLength(rateBars.values[i] ?? 0, rateBars.maximum)};
          --base: ${rateBars.baseRate / rateBars.maximum}`
        : `--total: ${formatBarLength(Math.min(total, axisMaximum), axisMaximum)};
          --chosen: ${formatBarLength(selectedCount, total, minPixels)};
          --pinned: ${formatBarLength(baseline?.[i] ?? 0, total, minPixels)};
          --omitted: ${formatBarLength(leftOutCount, total, minPixels)};
          --shape: ${formatBarLength(magnifiedMaximum && selectedCount, magnifiedMaximum)}`;
      if (style !== this.#trackStyles[i]) this.#tracks[i].style.cssText = style;
      this.#trackStyles[i] = style;
      bar.classList.toggle("cut", !rates && total > axisMaximum);
      const countText = `${formatInteger(selectedCount)} of ${formatInteger(counted[i])}`;
      const leftOutText = leftOutCount ? `, ${formatInteger(leftOutCount)} left out` : "";
      bar.ariaLabel = `${labels[i]}: ${countText} selected${leftOutText}`;
    });
    if (rates || this.#showsRate) this.#renderRates(rates);
  }

  /** @param {ReturnType<typeof getRates>} rates Null restores the counts. */
  #renderRates(rates) {
    const {totals, counted = totals, has_missing, spans = []} = this.#card;
    this.#showsRate = rates !== null;
    this.element.classList.toggle("rates", this.#showsRate);
    this.#numbers.forEach((number, i) => {
      const rate = rates?.values[i] ?? null;
      const rateText = rate === null ? "–" : `${formatRate(rate)} of ${formatInteger(counted[i])}`;
      number.textContent = rates ? rateText : formatInteger(totals[i]);
    });
    if (!this.#hasHorizontalAxis) return;
    replaceChildren(this.#rateLayer, rates && createRatePlot(rates, has_missing));
    const binCount = this.#binCount;
    replaceChildren(
      this.#splitLayer,
      spans.map(([start, end]) =>
        start >= binCount
          ? h("i.of-missing")
          : h("i", {
              class: `${start > 0 ? "has-start" : ""} ${end < binCount ? "has-end" : ""}`,
              style: {"--start": start / binCount, "--end": end / binCount},
            }),
      ),
    );
  }

  #addListeners() {
    setAttributes(this.#barContainer, {
      onpointerdown: (event) => this.#startDrag(event),
      onpointermove: (event) => this.#handlePointerMove(event),
      onpointerup: () => this.#endDrag(),
      onpointercancel: () => this.#endDrag(),
      onpointerleave: hideTooltip,
      onfocusin: ({target}) => this.#setTabStop(target),
      onfocusout: hideTooltip,
      onkeydown: (event) => this.#handleKey(event),
    });
  }

  /**
   * Make `target` the bar that receives focus on Tab, and after a re-render.
   * @param {EventTarget | null} target
   */
  #setTabStop(target) {
    for (const bar of this.#bars) {
      bar.tabIndex = bar === target ? 0 : -1;
      if (bar === target) bar.dataset.key = `bar ${this.#card.name}`;
      else delete bar.dataset.key;
    }
  }

  /** @param {PointerEvent} event */
  #startDrag(event) {
    const container = this.#barContainer;
    const isOnScrollbar = event.target === container && event.offsetX > container.clientWidth;
    if (event.button || !this.#bars.length || isOnScrollbar) return;
    container.setPointerCapture(event.pointerId);
    const start = this.#findBarIndex(event);
    this.#drag = {start, end: start, mode: getSelectionMode(event)};
    this.#highlightRange(this.#createRange(this.#drag));
    hideTooltip();
  }

  /** @param {PointerEvent} event */
  #handlePointerMove(event) {
    const index = this.#findBarIndex(event);
    if (!this.#drag) return this.#showBarTooltip(index);
    if (index === this.#drag.end) return;
    this.#drag.end = index;
    const range = this.#createRange(this.#drag);
    this.#highlightRange(range);
    if (!this.#options.zoomControls?.isZooming) this.#options.onDragStep?.(range);
  }

  #endDrag() {
    if (!this.#drag) return;
    const {zoomControls, onSelect, onDragEnd} = this.#options;
    const range = this.#createRange(this.#drag);
    this.#drag = null;
    this.#highlightRange(null);
    if (!zoomControls?.isZooming) onSelect(range);
    else if (range.first === range.last) this.#zoomAround(range.first);
    else zoomControls.zoomIn(range);
    onDragEnd?.();
  }

  /** @param {number} index */
  #zoomAround(index) {
    const radius = Math.floor(this.#binCount / KEY_ZOOM_FACTOR / 2);
    const [first, last] = [Math.max(index - radius, 0), index + radius];
    this.#options.zoomControls?.zoomIn({column: this.#card.name, first, last});
  }

  /** @param {ClientPoint} point */
  #findBarIndex({clientX, clientY}) {
    const lastLeft = this.#bars.at(-1)?.getBoundingClientRect().left ?? 0;
    const index = this.#bars.findIndex((bar, i) => {
      const {left, right, bottom} = bar.getBoundingClientRect();
      if (this.#hasHorizontalAxis) return clientX < right;
      // The bars of a wide card wrap into columns. Find the column, then the bar in it.
      const nextLeft = this.#bars[i + 1]?.getBoundingClientRect().left ?? Infinity;
      const isInColumn = clientX < right || right > lastLeft;
      return isInColumn && (clientY < bottom || nextLeft > left);
    });
    return index < 0 ? this.#bars.length - 1 : index;
  }

  /** @param {{start: number, end: number, mode: Protocol.Mode}} gesture @returns {BarRange} */
  #createRange({start, end, mode}) {
    return {column: this.#card.name, first: Math.min(start, end), last: Math.max(start, end), mode};
  }

  /** @param {BarRange | null} range */
  #highlightRange(range) {
    this.#bars.forEach((bar, i) => {
      bar.classList.toggle("dragged", range !== null && range.first <= i && i <= range.last);
    });
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const index = this.#bars.findIndex((bar) => bar === event.target);
    if (index < 0) return;
    const nextIndex = {
      ArrowLeft: index - 1,
      ArrowUp: index - 1,
      ArrowRight: index + 1,
      ArrowDown: index + 1,
      Home: 0,
      End: this.#bars.length - 1,
      PageUp: Math.max(index - KEY_PAGE_STEP, 0),
      PageDown: Math.min(index + KEY_PAGE_STEP, this.#bars.length - 1),
    }[event.key];
    const {zoomControls, onSelect} = this.#options;
    const isZoomKey = ["+", "=", "-"].includes(event.key) && !event.ctrlKey && !event.metaKey;
    if (isZoomKey && zoomControls) {
      if (event.key === "-") zoomControls.zoomOut();
      else this.#zoomAround(index);
    } else if (event.key === "Enter" || event.key === " ") {
      onSelect(this.#createRange({start: index, end: index, mode: getSelectionMode(event)}));
    } else if (nextIndex !== undefined && this.#bars[nextIndex]) {
      this.#anchorIndex = event.shiftKey ? (this.#anchorIndex ?? index) : null;
      if (this.#anchorIndex !== null) {
        const gesture = {start: this.#anchorIndex, end: nextIndex, mode: getSelectionMode({})};
        onSelect(this.#createRange(gesture));
      }
      this.#bars[nextIndex].focus();
      this.#showBarTooltip(nextIndex);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {number} index */
  #showBarTooltip(index) {
    if (index < 0) return;
    const {labels, totals, selected, baseline, left_out, intervals} = this.#card;
    const {counted = totals, base_rate = 0} = this.#card;
    /** @param {number[]} counts @param {number} baseRate */
    const formatRates = (counts, baseRate) => {
      if (!counted[index]) return "0";
      const rate = formatRate(counts[index] / counted[index]);
      return `${formatInteger(counts[index])} (${rate}; ${formatPercent(baseRate, 1)} overall)`;
    };
    const entries = [["Rows", formatInteger(totals[index])]];
    if (selected) entries.push(["Selected", formatRates(selected, base_rate)]);
    if (intervals && counted[index]) {
      const [low, high] = intervals[index];
      entries.push(["95% range", `${formatRate(low)} to ${formatRate(high)}`]);
    }
    if (baseline) entries.push(["In B", formatRates(baseline, 1 - base_rate)]);
    if (left_out?.[index]) entries.push(["Left out", formatInteger(left_out[index])]);
    const {left} = this.#bars[index].getBoundingClientRect();
    const {top, bottom} = this.element.getBoundingClientRect();
    const anchor = {left, top: top + 8, bottom: bottom - 8};
    showTooltip(anchor, h("b", labels[index]), createDefinitionList(entries));
  }
}
