// A scatterplot card: it renders payloads into a Bokeh figure, and sends gestures to the server.
// A box or window is [left, right, bottom, top].

import {
  getFigure,
  getFigureContainer,
  getPlotArea,
  getPlotAreaSize,
  onPlotAreaResize,
  removeTabStop,
} from "../../core/bokeh.js";
import {createButton, createSegmentedControl} from "../../core/controls.js";
import {createDebounced, h, replaceChildren, requireValue, setAttributes} from "../../core/dom.js";
import {formatInteger, formatNumber} from "../../core/format.js";
import {truncateMiddle} from "../../core/text.js";
import {createDefinitionList, hideTooltip, showTooltip} from "../../core/tooltip.js";
import {callCommand, getPayload, onTopic, sendCommand, sendQuery} from "../../core/transport.js";
import {addKeyboardCursor, KEYBOARD_CHART_ATTRIBUTES} from "./cursor.js";
import {getSelectionMode} from "./mode.js";
import {renderAxes} from "./plot/axes.js";
import {renderLabels, renderLayers} from "./plot/layers.js";
import {createNotes} from "./plot/notes.js";
import {fitAspectRatio} from "./plot/window.js";

/** @import {KeyboardChart} from "./cursor.js" */

const HIT_RADIUS_PIXELS = 10;
const HOVER_DELAY_MS = 40;
const ZOOM_DELAY_MS = 60;
const MAX_NAME_LENGTH = 32;

/** @type {Plot[]} */
const plots = [];
let activeTool = "lasso";

export const toolControl = createSegmentedControl(
  "What dragging on a scatterplot does",
  [
    {value: "lasso", label: "Lasso", icon: "lasso", title: "Lasso: draw around rows"},
    {value: "box", label: "Box", icon: "box", title: "Box: drag a rectangle over rows"},
    {value: "pan", label: "Pan", icon: "pan", title: "Pan: drag the plot. The wheel zooms."},
  ],
  (tool) => {
    activeTool = tool;
    for (const plot of plots) plot.activateTool();
  },
);

export class Plot {
  #name;
  #figureContainer;
  #searchProgress;
  #emptyState = h(".empty.plot-cover");
  #notes = h("p.plot-notes.muted");
  #resetButton = createButton("Reset zoom", () => this.#sendZoom(null), {
    class: "small plot-reset",
    hidden: true,
  });
  /** @type {Bokeh.Figure | null} Null until the first connection. */
  #attachedFigure = null;
  /** @type {Map<string | null, Bokeh.Model>} */
  #modelsByName = new Map();
  /** The `frame` of the rendered payload, or -1 if the figure is new. */
  #frame = -1;
  #size = {width: 480, height: 300};
  #isResettingZoom = false;
  /** @type {(ClientPoint & ModifierKeys) | null} */
  #pointer = null;

  /**
   * @param {Protocol.PlotName} name The feature, its topic and its Bokeh figure share this name.
   * @param {string} label
   * @param {Child} heading
   * @param {Child} [searchProgress] Shown while a payload has `searching` set.
   */
  constructor(name, label, heading, searchProgress) {
    this.#name = name;
    this.#searchProgress = searchProgress;
    this.#figureContainer = getFigureContainer(name);
    setAttributes(this.#figureContainer, KEYBOARD_CHART_ATTRIBUTES);
    const body = h(
      ".plot-body",
      {"data-feature": name},
      this.#figureContainer,
      this.#resetButton,
      this.#emptyState,
    );
    this.element = h(
      "section.card.plot",
      {"aria-label": label},
      h(".card-head", heading),
      body,
      this.#notes,
    );
    plots.push(this);
    onTopic("connection", (connection) => connection === "open" && this.#attachFigure());
    onTopic(name, (payload) => this.#renderPayload(payload));
    this.#addPointerListeners();
    addKeyboardCursor(this.#figureContainer, () => this.#createKeyboardChart());
    new ResizeObserver(([{contentRect}]) => {
      if (!contentRect.width) return;
      this.#size = contentRect;
      const payload = getPayload(name);
      if (payload?.window) renderAxes(this.#figure, this.#size, payload);
    }).observe(body);
  }

  get #figure() {
    return requireValue(this.#attachedFigure);
  }

  activateTool() {
    if (this.#attachedFigure) /** @type {Bokeh.Tool} */ (this.#getModel(activeTool)).active = true;
    this.#figureContainer.style.cursor = activeTool === "pan" ? "grab" : "crosshair";
  }

  #attachFigure() {
    const figure = getFigure(this.#name);
    this.#attachedFigure = figure;
    this.#modelsByName = new Map([...figure.references()].map((model) => [model.name, model]));
    this.#frame = -1;
    figure.on_event(
      "selectiongeometry",
      ({final, geometry}) => final && this.#selectShape(geometry),
    );
    figure.on_event(
      "rangesupdate",
      createDebounced(ZOOM_DELAY_MS, () => this.#sendZoom(this.#getWindow())),
    );
    figure.on_event("tap", () => this.#identifyRow(this.#pointer, {isPicking: true}));
    onPlotAreaResize(figure, () => this.#fitToPlotArea());
    this.activateTool();
  }

  /** Update what depends on the size of the area inside the axes. */
  #fitToPlotArea() {
    const payload = getPayload(this.#name);
    if (!payload?.window || payload.frame !== this.#frame) return;
    if (payload.aspect_ratio) this.#showWindow(payload);
    renderLabels(this.#figure, (name) => this.#getModel(name), payload);
  }

  /** @param {Protocol.PlotPayload} payload */
  #showWindow({window, aspect_ratio}) {
    const size = getPlotAreaSize(this.#figure);
    this.#setWindow(aspect_ratio && size ? fitAspectRatio(window, aspect_ratio, size) : window);
  }

  /** @param {string} name */
  #getModel(name) {
    return requireValue(this.#modelsByName.get(`${this.#name}.${name}`));
  }

  #getWindow() {
    const {x_range, y_range} = this.#figure;
    return [x_range.start, x_range.end, y_range.start, y_range.end];
  }

  /** @param {number[]} window */
  #setWindow([left, right, bottom, top]) {
    this.#isResettingZoom = false;
    this.#figure.x_range.setv({start: left, end: right});
    this.#figure.y_range.setv({start: bottom, end: top});
  }

  /** @param {number[] | null} window Null resets the zoom. */
  #sendZoom(window) {
    sendCommand(`${this.#name}.zoom`, {frame: this.#frame, window});
    this.#isResettingZoom = !window;
  }

  /** @param {number[]} box In fractions of the plot area. */
  #toDataBox([left, right, bottom, top]) {
    const [x0, x1, y0, y1] = this.#getWindow();
    const [width, height] = [x1 - x0, y1 - y0];
    return [x0 + left * width, x0 + right * width, y0 + bottom * height, y0 + top * height];
  }

  #addPointerListeners() {
    const container = this.#figureContainer;
    const scheduleHover = createDebounced(HOVER_DELAY_MS, () => this.#identifyRow(this.#pointer));
    const endHover = () => {
      this.#pointer = null;
      scheduleHover.cancel();
      hideTooltip();
    };
    /** @param {PointerEvent} event Unlike Bokeh's selection event, it has the modifier keys. */
    const recordPress = (event) => {
      endHover();
      this.#pointer = event;
    };
    /** @param {PointerEvent} event */
    const recordMove = (event) => {
      this.#pointer = event;
      if (!event.buttons) scheduleHover();
    };
    container.addEventListener("pointerdown", recordPress, {capture: true});
    container.addEventListener("pointerup", recordPress, {capture: true});
    container.addEventListener("pointermove", recordMove, {capture: true});
    container.addEventListener("pointerleave", ({buttons}) => buttons || endHover());
    container.addEventListener("blur", () => container.matches(":hover") || endHover());
    container.addEventListener("wheel", endHover, {capture: true, passive: true});
  }

  /** @returns {KeyboardChart} */
  #createKeyboardChart() {
    /** @param {number[]} box In fractions of the plot area. */
    const zoomToBox = (box) => {
      this.#setWindow(this.#toDataBox(box));
      this.#sendZoom(this.#getWindow());
    };
    /** @param {number} center @param {number} factor */
    const scaleRange = (center, factor) => [
      center - center / factor,
      center + (1 - center) / factor,
    ];
    return {
      getArea: () => getPlotArea(this.#figure),
      selectBox: (box, mode) =>
        sendCommand(`${this.#name}.box`, {frame: this.#frame, mode, box: this.#toDataBox(box)}),
      hoverPoint: (point) => this.#identifyRow(point),
      pickPoint: (point) => this.#identifyRow(point, {isPicking: true}),
      zoomBy: (factor, x, y) => zoomToBox([...scaleRange(x, factor), ...scaleRange(y, factor)]),
      panBy: (dx, dy) => this.#resetButton.hidden || zoomToBox([dx, 1 + dx, dy, 1 + dy]),
    };
  }

  /** @param {Bokeh.Geometry} geometry */
  #selectShape(geometry) {
    const args = {frame: this.#frame, mode: getSelectionMode(this.#pointer ?? {})};
    if (geometry.type === "rect") {
      const {x0, x1, y0, y1} = geometry;
      sendCommand(`${this.#name}.box`, {...args, box: [x0, x1, y0, y1]});
    } else if (geometry.x.length > 1) {
      sendCommand(`${this.#name}.lasso`, {...args, xs: [...geometry.x], ys: [...geometry.y]});
    }
  }

  /**
   * Show a tooltip for the cell or the row at `pointer`. With `isPicking`, select the cell or the
   * margin there, or else make the row the picked row.
   * @param {(ClientPoint & ModifierKeys) | null} pointer
   */
  async #identifyRow(pointer, {isPicking = false} = {}) {
    const payload = getPayload(this.#name);
    if (!pointer || !payload?.window) return;
    this.#pointer = pointer;
    const area = getPlotArea(this.#figure);
    const x = (pointer.clientX - area.x) / area.width;
    const y = 1 - (pointer.clientY - area.y) / area.height;
    if (Math.min(x, y) < 0 || Math.max(x, y) > 1) return hideTooltip();
    const hitBox = [x, x + HIT_RADIUS_PIXELS / area.width, y, y + HIT_RADIUS_PIXELS / area.height];
    const [x0, x1, y0, y1] = this.#toDataBox(hitBox);
    const args = {point: [x0, y0], radius: [x1 - x0, y1 - y0]};
    const request = isPicking
      ? callCommand(`${this.#name}.pick`, {
          ...args,
          frame: this.#frame,
          mode: getSelectionMode(pointer),
        })
      : sendQuery(`${this.#name}.row`, args);
    const row = await request.catch(() => null);
    if (this.#pointer !== pointer) return;
    if (row) showTooltip(pointer, describeRow(row, payload));
    else hideTooltip();
  }

  /** @param {Protocol.Plot} payload */
  #renderPayload(payload) {
    this.#emptyState.hidden = Boolean(payload.window);
    this.#figureContainer.style.visibility = payload.window ? "" : "hidden";
    this.#resetButton.hidden = !(payload.window && payload.zoomed);
    replaceChildren(this.#notes, payload.window && createNotes(payload));
    const isLong = Boolean(payload.window && (payload.note || payload.marks.legend));
    this.#notes.title = isLong ? "" : this.#notes.textContent;
    this.#notes.classList.toggle("long", isLong);
    replaceChildren(
      this.#emptyState,
      !payload.window && [h("p", payload.message), payload.searching && this.#searchProgress],
    );
    if (payload.window) this.#renderFigure(payload);
    this.#frame = payload.frame;
  }

  /** @param {Protocol.PlotPayload} payload */
  #renderFigure(payload) {
    const {frame, zoomed, x, y} = payload;
    const hasNewAxes = frame !== this.#frame;
    if (hasNewAxes || (this.#isResettingZoom && !zoomed)) this.#showWindow(payload);
    this.#figureContainer.ariaLabel = `Scatterplot of ${y.column} against ${x.column}`;
    renderAxes(this.#figure, this.#size, payload);
    renderLayers(this.#figure, (name) => this.#getModel(name), this.#size.height, payload);
    if (hasNewAxes) removeTabStop(this.#figure);
  }
}

/** @param {Protocol.RowTooltip} row @param {Protocol.PlotPayload} payload */
function describeRow({title, number, cells}, {x, y, kinds}) {
  const entries = cells.map(([name, text]) => {
    const isNumber = kinds[[x.column, y.column].indexOf(name)] === "number";
    return [truncateMiddle(name, MAX_NAME_LENGTH), isNumber ? formatNumber(text) : text];
  });
  if (number === null) return [h("b", title), createDefinitionList(entries)];
  return [
    h("b", title ?? `Row ${formatInteger(number)}`),
    title && h("span.muted", ` · row ${formatInteger(number)}`),
    createDefinitionList(entries),
  ];
}
