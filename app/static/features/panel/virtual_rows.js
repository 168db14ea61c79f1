// The ranking below its top rows. Only visible rows are rendered; spacers stand in for the others.

import {h, replaceChildren} from "../../core/dom.js";
import {showErrorNotice} from "../../core/notices.js";
import {isUpToDate} from "../../core/status.js";
import {onTopic, sendQuery} from "../../core/transport.js";
import {createAttributeRow} from "./attribute.js";

/** The estimated height of an unrendered row. A row with a long split is taller once rendered. */
const ROW_HEIGHT = 70;
const OVERSCAN_ROW_COUNT = 6;
const MAX_ROW_COUNT = 60;

/** @param {number} rowCount */
function createSpacer(rowCount) {
  const cell = h("td", {colspan: 3, style: {height: `${rowCount * ROW_HEIGHT}px`}});
  return rowCount > 0 && h("tr.gap", {"aria-hidden": true}, cell);
}

/** Row indices count from the first column after the panel's `n_head` top columns. */
export class VirtualRows {
  element = h("tbody.beyond");
  #scroller;
  /** @type {Protocol.RankingPayload | null} */
  #panel = null;
  #rowCount = 0;
  /** The loaded range is [start, stop). After a failed query it has no rendered rows. */
  #start = 0;
  #stop = 0;
  /** @type {HTMLElement[]} */
  #rows = [];
  #isLoading = false;

  /** @param {HTMLElement} scroller */
  constructor(scroller) {
    this.#scroller = scroller;
    scroller.addEventListener("scroll", () => this.loadVisibleRows(), {passive: true});
    onTopic("status", () => {
      if (this.#rowCount) requestAnimationFrame(() => this.loadVisibleRows());
    });
  }

  /** @param {Protocol.RankingPayload | null} panel Null removes all rows. */
  setPanel(panel) {
    this.#panel = panel;
    this.#rowCount = panel ? panel.n_columns - panel.n_head : 0;
    this.#renderRows(panel?.following ?? [], 0);
  }

  async loadVisibleRows() {
    const panel = this.#panel;
    if (!panel || !this.#rowCount || !isUpToDate("panel") || this.#isLoading) return;
    const {top, bottom} = this.#scroller.getBoundingClientRect();
    if (this.#getRowTop(0) >= bottom) return;
    const first = this.#findRowIndex(top);
    const last = Math.min(
      this.#findRowIndex(bottom) + 1,
      first + MAX_ROW_COUNT - OVERSCAN_ROW_COUNT,
    );
    if (this.#start <= first && last <= this.#stop) return;
    const start = Math.max(first - OVERSCAN_ROW_COUNT, 0);
    const stop = Math.min(last + OVERSCAN_ROW_COUNT, this.#rowCount, start + MAX_ROW_COUNT);
    this.#isLoading = true;
    const attributes = await sendQuery("panel.rows", {start, stop}).catch(showErrorNotice);
    this.#isLoading = false;
    if (panel === this.#panel) {
      this.#preserveScroll(() => this.#renderRows(attributes ?? [], start, stop));
    }
    this.loadVisibleRows();
  }

  /**
   * Return the viewport y of the top of a row, rendered or not.
   * @param {number} index
   */
  #getRowTop(index) {
    const renderedCount = Math.min(index - this.#start, this.#rows.length);
    if (renderedCount <= 0) return this.element.getBoundingClientRect().top + index * ROW_HEIGHT;
    const {bottom} = this.#rows[renderedCount - 1].getBoundingClientRect();
    return bottom + (index - this.#start - renderedCount) * ROW_HEIGHT;
  }

  /**
   * Return the index of the row nearest to the viewport coordinate `y`.
   * @param {number} y
   */
  #findRowIndex(y) {
    let [low, high] = [0, this.#rowCount - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#getRowTop(middle) <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * Call `render`, then scroll so that the visible rows stay put though those above change height.
   * @param {() => void} render
   */
  #preserveScroll(render) {
    const {scrollTop, scrollHeight, clientHeight} = this.#scroller;
    const isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
    const {top, bottom} = this.#scroller.getBoundingClientRect();
    const [first, last] = [this.#findRowIndex(top), this.#findRowIndex(bottom)];
    // A rendered row is preferred as the anchor, since its position is exact.
    const visibleIndex = first < this.#start && this.#start <= last ? this.#start : first;
    const anchorIndex = isAtEnd ? this.#rowCount : visibleIndex;
    const previousTop = this.#getRowTop(anchorIndex);
    render();
    const shift = this.#getRowTop(anchorIndex) - previousTop;
    if (Math.abs(shift) >= 1) this.#scroller.scrollTop += shift;
  }

  /** @param {Protocol.AttributeRow[]} attributes @param {number} start @param {number} [stop] */
  #renderRows(attributes, start, stop = start + attributes.length) {
    const panel = this.#panel;
    this.#start = start;
    this.#stop = stop;
    this.#rows = panel
      ? attributes.map((attribute, i) =>
          createAttributeRow(attribute, panel.ranked.length + start + i + 1, panel),
        )
      : [];
    const remainingCount = this.#rowCount - start - attributes.length;
    replaceChildren(this.element, createSpacer(start), this.#rows, createSpacer(remainingCount));
  }
}
