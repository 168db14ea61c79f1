// The Export menu.

import {h, requireValue} from "../core/dom.js";
import {downloadFile} from "../core/downloads.js";
import {formatCount, formatInteger} from "../core/format.js";
import {regions} from "../core/layout.js";
import {showErrorNotice, showNotice} from "../core/notices.js";
import {createMenuButton} from "../core/overlays.js";
import {getPayload, onTopic, sendCommand, sendQuery} from "../core/transport.js";
import {copyCode} from "./components/code.js";

/** @type {[Protocol.PlotName, string][]} */
const PLOTS = [
  ["scatter", "Scatterplot"],
  ["top_two", "Top two"],
];
const PNG_SCALE = 2;
const OBJECT_URL_LIFETIME_MS = 60_000;

const menuButton = createMenuButton("Export", getMenuItems, {id: "export", icon: "download"});
const busyLabel = h("span.muted", {hidden: true, role: "status"}, "Exporting…");
regions.headerActions.append(busyLabel, menuButton);

onTopic("status", ({jobs}) => {
  busyLabel.hidden = !Object.keys(jobs).some((name) => name.startsWith("export "));
});

function getMenuItems() {
  const {selected = null, rows = 0} = getPayload("selection") ?? {};
  const disabled = selected === null;
  /** @param {Protocol.Language} language */
  const copyCondition = (language) => copyCode("export.condition", language, "The selection");
  return [
    disabled ? `All ${formatInteger(rows)} rows` : formatCount(selected, "selected row"),
    {label: "Rows as CSV", onSelect: () => sendCommand("export.rows", {format: "csv"})},
    {label: "Rows as Parquet", onSelect: () => sendCommand("export.rows", {format: "parquet"})},
    {label: "Copy condition as SQL", disabled, onSelect: () => copyCondition("sql")},
    {label: "Copy condition as pandas", disabled, onSelect: () => copyCondition("pandas")},
    null,
    {
      label: "Ranking as CSV",
      hint: "every column",
      disabled,
      onSelect: () => sendCommand("export.ranking"),
    },
    {
      label: "Report",
      hint: "HTML, aggregates only",
      onSelect: () => sendCommand("export.report", {rows: false}),
    },
    {
      label: "Report with rows",
      hint: "HTML, up to 1,000",
      disabled,
      onSelect: () => sendCommand("export.report", {rows: true}),
    },
    null,
    ...PLOTS.flatMap(([plot, label]) => {
      const isEmpty = disabled && plot === "top_two";
      return [
        {label: `${label} as PNG`, disabled: isEmpty, onSelect: () => downloadPng(plot)},
        {
          label: `${label} as SVG`,
          disabled: isEmpty,
          onSelect: () => sendCommand("export.plot", {plot}),
        },
      ];
    }),
  ];
}

/**
 * Rasterize the server's SVG of `plot` in the browser, which has the fonts.
 * @param {Protocol.PlotName} plot
 */
async function downloadPng(plot) {
  const result = await sendQuery("export.svg", {plot}).catch(showErrorNotice);
  if (!result) return;
  const svgUrl = URL.createObjectURL(new Blob([result.svg], {type: "image/svg+xml"}));
  try {
    const image = h("img", {src: svgUrl});
    await image.decode();
    const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
    requireValue(canvas.getContext("2d")).drawImage(image, 0, 0, canvas.width, canvas.height);
    const pngUrl = URL.createObjectURL(await canvas.convertToBlob());
    downloadFile(pngUrl, result.filename);
    setTimeout(() => URL.revokeObjectURL(pngUrl), OBJECT_URL_LIFETIME_MS);
  } catch {
    showNotice("This browser could not make a PNG. Export the plot as SVG.", {isError: true});
  } finally {
    URL.revokeObjectURL(svgUrl);
  }
}
