// The scatterplot with user-selected axes. It moves into any tab that has a container for it.

import {createButton, createSegmentedControl} from "../core/controls.js";
import {h, replaceChildren} from "../core/dom.js";
import {createIcon} from "../core/icons.js";
import {regions} from "../core/layout.js";
import {createClippedText} from "../core/text.js";
import {getPayload, onTopic, sendCommand} from "../core/transport.js";
import {openColumnPicker} from "./components/picker.js";
import {Plot, toolControl} from "./components/plot.js";
import {plotContainer} from "./explore.js";

/** @type {{value: Protocol.Scale, label: string, title?: string}[]} */
const SCALES = [
  {value: "linear", label: "Linear"},
  {value: "log", label: "Log", title: "Logarithmic, for positive values only"},
  {value: "symlog", label: "Symlog", title: "Logarithmic in both directions, through zero"},
];

/** @param {"x" | "y"} side */
function getAxis(side) {
  const payload = getPayload("scatter");
  return payload?.window && {...payload[side], kind: payload.kinds[side === "x" ? 0 : 1]};
}

/** @param {HTMLElement} anchor @param {"x" | "y"} side */
function openAxisPicker(anchor, side) {
  const axis = getAxis(side);
  const scaleControl = createSegmentedControl("Scale", SCALES, (scale) =>
    sendCommand("scatter.scale", {side, scale}),
  );
  scaleControl.setValue(axis?.scale ?? "linear");
  openColumnPicker(anchor, "scatter.columns", {
    current: axis?.column,
    onSelect: (column) => sendCommand("scatter.plot", {column, side}),
    footer: axis?.kind === "number" && h("footer.row", h("span.muted", "Scale"), scaleControl),
  });
}

/** @param {"x" | "y"} side */
function createAxisButton(side) {
  const label = h("span.clip");
  const button = createButton(
    [h("span.muted", side), label, createIcon("down")],
    ({currentTarget}) => openAxisPicker(currentTarget, side),
    {id: `${side}-axis`, class: "axis-button", "aria-haspopup": "menu"},
  );
  onTopic("scatter", () => {
    button.title = getAxis(side)?.column ?? "none";
    replaceChildren(label, createClippedText(button.title));
  });
  return button;
}

function createColorButton() {
  const label = h("span.clip");
  const getColumn = () => {
    const payload = getPayload("scatter");
    return (payload?.window && payload.marks.legend?.column) ?? null;
  };
  /** @param {string | null} column */
  const setColumn = (column) => sendCommand("scatter.color", {column});
  const button = createButton(
    [h("span.muted", "colour"), label, createIcon("down")],
    ({currentTarget}) =>
      openColumnPicker(currentTarget, "scatter.color_columns", {
        current: getColumn(),
        onSelect: setColumn,
        defaultItem: {label: "The selection", onSelect: () => setColumn(null)},
      }),
    {id: "color-axis", class: "axis-button", "aria-haspopup": "menu"},
  );
  onTopic("scatter", () => {
    const column = getColumn();
    button.title = column === null ? "Colour the rows by a column" : `Coloured by ${column}`;
    label.hidden = column === null;
    replaceChildren(label, createClippedText(column ?? ""));
  });
  return button;
}

const heading = [createAxisButton("x"), createAxisButton("y"), createColorButton()];
const plot = new Plot("scatter", "Scatterplot", heading);
plotContainer.prepend(plot.element);
regions.tabTools.append(toolControl);

onTopic("tab", (tab) => {
  const tabContainer = document.querySelector(`#page-${CSS.escape(tab)} [data-borrow="scatter"]`);
  const container = tabContainer ?? plotContainer;
  if (plot.element.parentNode !== container) container.prepend(plot.element);
  toolControl.hidden = !tabContainer && tab !== "explore";
});
