// A scatterplot's layers: dots, a density image or a grid, and the shapes and text over them.

import {createColorArray, createRgbaImage, getPlotAreaSize} from "../../../core/bokeh.js";
import {requireValue} from "../../../core/dom.js";
import {clampValue} from "../../../core/math.js";

/** @typedef {(name: string) => Bokeh.Model} ModelGetter Returns a source or renderer by name. */

const CHARACTER_WIDTH_PIXELS = 6.5;
const LINE_HEIGHT_PIXELS = 12;

/**
 * Replace the data of a source, and hide its renderer if it is empty.
 * @param {Bokeh.Figure} figure
 * @param {Bokeh.Model} model
 * @param {Record<string, ArrayLike<unknown>>} data
 */
function setSourceData(figure, model, data) {
  const source = /** @type {Bokeh.DataSource} */ (model);
  const hasRows = Object.values(data)[0].length > 0;
  if (source.length || hasRows) source.setv({data}, {check_eq: false});
  const renderer = figure.renderers.find(({data_source}) => data_source === source);
  requireValue(renderer).visible = hasRows;
}

/**
 * Convert tuples to one array for each of `names`.
 * @param {unknown[][]} tuples
 * @param {string[]} names
 */
const toColumns = (tuples, names) =>
  Object.fromEntries(names.map((name, index) => [name, tuples.map((tuple) => tuple[index])]));

/**
 * Show the first alternative text that fits every label, or else the last wherever it fits.
 * @param {Bokeh.Figure} figure
 * @param {ModelGetter} getModel
 * @param {Protocol.PlotPayload} payload
 */
export function renderLabels(figure, getModel, {window: [left, right, bottom, top], marks}) {
  const {width, height} = getPlotAreaSize(figure) ?? {width: 0, height: 0};
  const [, , labelWidth = 0, labelHeight = 0, alternatives = []] = marks.labels[0] ?? [];
  const maxLength = ((labelWidth / (right - left)) * width) / CHARACTER_WIDTH_PIXELS;
  const maxLineCount = ((labelHeight / (top - bottom)) * height + 1) / LINE_HEIGHT_PIXELS;
  /** @param {string} text */
  const isFitting = (text) => {
    const lines = text.split("\n");
    return lines.length <= maxLineCount && lines.every(({length}) => length <= maxLength);
  };
  // The index -1, if no alternative fits every label, is that of the last.
  const index = alternatives.findIndex((_, i) =>
    marks.labels.every(([, , , , texts]) => isFitting(texts[i])),
  );
  const labels = marks.labels.flatMap(([x, y, , , texts]) => {
    const text = texts.at(index);
    return text && isFitting(text) ? [[x, y, text]] : [];
  });
  setSourceData(figure, getModel("labels"), toColumns(labels, ["x", "y", "text"]));
}

/**
 * @param {Bokeh.Figure} figure
 * @param {ModelGetter} getModel
 * @param {number} plotHeight In pixels.
 * @param {Protocol.PlotPayload} payload
 */
export function renderLayers(figure, getModel, plotHeight, payload) {
  /** @param {string} sourceName @param {Record<string, ArrayLike<unknown>>} data */
  const setData = (sourceName, data) => setSourceData(figure, getModel(sourceName), data);

  /** @param {string} rendererName @param {object} style */
  function setStyle(rendererName, style) {
    /** @type {Bokeh.Renderer} */ (getModel(rendererName)).glyph.setv(style);
  }

  const {marks, picked, window, image_size, outlines, areas = [], cuts} = payload;
  const {dots, image, tiles = [], rings, highlight, margins} = marks;
  const fill = dots ? createColorArray(dots.fill) : [];
  const edge = dots?.edge ? createColorArray(dots.edge) : fill;
  setData("dots", {x: dots?.x ?? [], y: dots?.y ?? [], group: dots?.group ?? [], fill, edge});
  if (dots) {
    const size = dots.size * clampValue(plotHeight / 450, 1, 1.5);
    setStyle("dots.scatter", {size, line_color: dots.edge ? {field: "edge"} : null});
  }
  setData("rings", rings ?? {x: [], y: [], size: [], color: []});
  setData("highlight", highlight ?? {x: [], y: []});
  setData("picked", picked);

  const [left, right, bottom, top] = window;
  const images = image ? [createRgbaImage(image, ...image_size)] : [];
  setData("density", {
    image: images,
    x: images.map(() => left),
    y: images.map(() => bottom),
    dw: images.map(() => right - left),
    dh: images.map(() => top - bottom),
  });
  setData("tiles", {
    ...toColumns(tiles, ["left", "right", "bottom", "top", "color"]),
    line_alpha: tiles.map((tile) => Number(tile[5])),
  });
  renderLabels(figure, getModel, payload);

  setData("x_margins", toColumns(margins[0], ["low", "high"]));
  setData("y_margins", toColumns(margins[1], ["low", "high"]));
  setData("outlines", toColumns(outlines, ["xs", "ys"]));
  setData("areas", toColumns(areas, ["xs", "ys", "color"]));
  // Areas that no dashed split lines delimit need a border and a stronger fill.
  setStyle(
    "areas.patches",
    cuts ? {fill_alpha: 0.07, line_alpha: 0} : {fill_alpha: 0.22, line_alpha: 0.9},
  );
  setData("x_cuts", {at: cuts?.[0] ?? []});
  setData("y_cuts", {at: cuts?.[1] ?? []});
}
