// The controls that zoom a histogram of a number or a time.

import {createIconButton, createSegmentedControl} from "../../../core/controls.js";
import {h} from "../../../core/dom.js";
import {sendCommand} from "../../../core/transport.js";

/** They outlive a histogram, since each zoom replaces its bins. */
export class ZoomControls {
  /** Whether a drag zooms instead of selecting. */
  isZooming = false;
  #feature;
  #tools;
  #zoomOutButton;

  /** @param {"histograms" | "detail"} feature */
  constructor(feature) {
    this.#feature = feature;
    this.#tools = createSegmentedControl(
      "What a drag does",
      [
        {value: "select", label: "Select", title: "Drag to select a range"},
        {value: "zoom", label: "Zoom", title: "Drag to zoom to a range (or press +)"},
      ],
      (tool) => (this.isZooming = tool === "zoom"),
    );
    this.#zoomOutButton = createIconButton("minus", "Zoom out", () => this.zoomOut());
    this.element = h(".row.zoom-controls", {hidden: true}, this.#tools, this.#zoomOutButton);
  }

  /** @param {Protocol.HistogramCard | undefined} card The card that fills the view, if any. */
  setCard(card) {
    this.element.hidden = card?.kind !== "number" && card?.kind !== "time";
    if (this.element.hidden) {
      this.isZooming = false;
      this.#tools.setValue("select");
    }
    if (!card?.window && document.activeElement === this.#zoomOutButton) {
      this.#tools.buttons[0].focus();
    }
    this.#zoomOutButton.disabled = !card?.window;
  }

  /** @param {{column: string, first: number, last: number}} range */
  zoomIn({column, first, last}) {
    sendCommand(`${this.#feature}.zoom`, {column, first, last});
  }

  zoomOut() {
    sendCommand(`${this.#feature}.zoom_out`);
  }
}
