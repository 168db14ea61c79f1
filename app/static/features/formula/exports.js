// The Save menu, which exports the chosen formula.

import {downloadFile} from "../../core/downloads.js";
import {showErrorNotice} from "../../core/notices.js";
import {createMenuButton} from "../../core/overlays.js";
import {sendQuery} from "../../core/transport.js";
import {openCodeDialog} from "../components/code.js";

const TEXT_FORMATS = /** @type {const} */ ([
  ["Text", "text"],
  ["LaTeX", "latex"],
  ["NumPy function", "numpy"],
]);
const VIEWS = /** @type {const} */ ([
  ["Charts", "charts"],
  ["Graph", "graph"],
]);

function getMenuItems() {
  const textItems = TEXT_FORMATS.map(([label, form]) => ({
    label,
    async onSelect() {
      const text = await sendQuery("formula.text", {form}).catch(showErrorNotice);
      if (text) openCodeDialog(label, text);
    },
  }));
  const svgItems = VIEWS.map(([label, view]) => ({
    label,
    hint: ".svg",
    async onSelect() {
      const url = await sendQuery("formula.svg", {view}).catch(showErrorNotice);
      if (url) downloadFile(url);
    },
  }));
  return ["Copy the formula as", ...textItems, "Download", ...svgItems];
}

export const exportButton = createMenuButton("Save", getMenuItems, {
  icon: "download",
  id: "formula-save",
  disabled: true,
});
