// The adapter for BokehJS internals: its WebSocket session, root models and figure views.

import {h, requireValue} from "./dom.js";
import {closeConnection, openConnection, receiveMessage} from "./transport.js";

const CHANNEL = "gainscope";

/** @type {Map<string, HTMLElement>} */
const figureContainers = new Map();

/**
 * Return the element in which Bokeh renders the root model `name`.
 * @param {string} name
 */
export function getFigureContainer(name) {
  const container = figureContainers.get(name) ?? h(".figure", {"data-figure": name});
  figureContainers.set(name, container);
  return container;
}

/**
 * Return the figure `name`, subscribed to its UI events. A reconnection replaces every figure.
 * @param {string} name
 */
export function getFigure(name) {
  const figure = /** @type {Bokeh.Figure} */ (Bokeh.documents[0].get_model_by_name(name));
  figure.document.event_manager.subscribed_models.add(figure);
  return figure;
}

/**
 * Return the viewport rectangle inside the axes of a rendered `figure`.
 * @param {Bokeh.Figure} figure
 * @returns {ClientRectangle}
 */
export function getPlotArea(figure) {
  const {frame, canvas_view} = requireValue(Bokeh.index.find_one(figure));
  const {left, top} = canvas_view.el.getBoundingClientRect();
  const {x, y, width, height} = frame.bbox;
  return {x: left + x, y: top + y, width, height};
}

/**
 * Remove Bokeh's own tab stop, which has no accessible name and no key bindings.
 * @param {Bokeh.Figure} figure
 */
export function removeTabStop(figure) {
  Bokeh.index.find_one(figure)?.canvas_view.events_el.removeAttribute("tabindex");
}

/** @param {Bokeh.Axis} axis @param {string} text */
export function setAxisTitle(axis, text) {
  axis.axis_label.text = text;
  // The axis does not observe the properties of its label.
  axis.properties.axis_label.change.emit();
  axis.change.emit();
}

/**
 * Return the size in pixels inside the axes, or null before the first layout.
 * @param {Bokeh.Figure} figure
 */
export function getPlotAreaSize(figure) {
  const size = Bokeh.index.find_one(figure)?.frame.bbox;
  return size && size.width > 0 && size.height > 0 ? size : null;
}

/** @param {Bokeh.Figure} figure @param {() => void} listener Called after the layout ends. */
export function onPlotAreaResize(figure, listener) {
  for (const property of [figure.properties.inner_width, figure.properties.inner_height]) {
    property.change.connect(() => queueMicrotask(listener));
  }
}

/** @param {Uint8Array} pixels RGBA. @param {number} width @param {number} height */
export function createRgbaImage(pixels, width, height) {
  const {Uint32NDArray} = Bokeh.require("core/util/ndarray");
  return new Uint32NDArray(pixels.slice().buffer, [height, width]);
}

/** @param {Uint8Array} colors RGBA. */
export function createColorArray(colors) {
  const {Uint8NDArray} = Bokeh.require("core/util/ndarray");
  return new Uint8NDArray(colors.slice().buffer, [colors.length / 4, 4]);
}

/**
 * Open the Bokeh session of `token`, and attach the transport to it.
 * @param {string} token
 */
export async function connectSession(token) {
  const url = new URL("ws", location.href).href.replace(/^http/, "ws");
  // Bokeh looks up each root's element by index, including roots that are added later.
  /** @type {HTMLElement[]} */
  const rootElements = new Proxy([], {
    get(_, index) {
      const name = typeof index === "string" && Bokeh.documents[0].all_roots[Number(index)]?.name;
      return name ? getFigureContainer(name) : undefined;
    },
  });
  Bokeh.set_log_level("warn");
  try {
    await Bokeh.embed.add_document_from_session(url, token, document.body, rootElements);
  } catch (error) {
    closeConnection("closed");
    throw error;
  }
  const [bokehDocument] = Bokeh.documents;
  // On reconnection, Bokeh would otherwise echo the received roots back to the server.
  const addRoot = bokehDocument.add_root.bind(bokehDocument);
  bokehDocument.add_root = (root) => addRoot(root, {sync: false});

  const {MessageSentEvent} = Bokeh.require("document/events");
  /** @param {string} text */
  const sendText = (text) =>
    bokehDocument._trigger_on_change(new MessageSentEvent(bokehDocument, CHANNEL, text));
  bokehDocument.on_message(CHANNEL, ([text, buffer]) => receiveMessage(text, buffer));
  bokehDocument.on_event("connection_lost", (_, {timeout}) => {
    closeConnection(timeout === null ? "closed" : "retrying");
  });
  bokehDocument.on_event("client_reconnected", () => openConnection(sendText));
  openConnection(sendText);
}
