// The Help dialog: a list of gestures and keyboard shortcuts.

import {createIconButton} from "../core/controls.js";
import {findEventAncestor, h} from "../core/dom.js";
import {regions} from "../core/layout.js";
import {openDialog} from "../core/overlays.js";

// Text in square brackets is rendered as a key.
const SECTIONS = {
  Select: [
    ["Click or drag on bars", "Select their rows"],
    ["Drag on a scatterplot", "Lasso or box the rows"],
    ["Click a cell or a margin", "Select its rows"],
    ["Scroll or click on it", "Zoom, or pick one row"],
    ["Hold [Shift], [Ctrl] or [Alt]", "Add, intersect or subtract"],
    ["Click a chip", "Edit its bounds"],
    ["[/]", "Type SQL, such as year >= 80 AND mpg < 30"],
  ],
  Refine: [
    ["[I]", "Invert the selection"],
    ["[Esc]", "Clear it"],
    ["[F]", "Focus: make it the whole table"],
    ["[B]", "Pin as B: compare the next selection with it"],
    ["[Ctrl] [Z]", "Undo"],
    ["[Ctrl] [Shift] [Z]", "Redo"],
  ],
  "Read the ranking": [
    ["Gain ratio", "How cleanly one split sets the rows apart, 0 to 1"],
    ["Chance", "No stronger than in a random selection this size"],
    ["Click a row, or its split", "Plot the column, or select that side"],
    ["The arrow by a name", "Open its values, or the rate along it"],
    ["What else?", "Accept the top split, and rank what others add"],
  ],
  "Tree, Formula and Rows": [
    ["Click a tree’s node", "Select its rows. Drag to pan, scroll to zoom."],
    ["Drag on a formula’s chart", "Lasso its rows. Click its title to enlarge it."],
    ["Edges", "A formula’s size: the arrows in its graph"],
    ["Click in Rows", "Follow that row through the tree and formula"],
  ],
  "Keys on bars and plots": [
    ["Arrows, and with [Shift]", "Move, and stretch over a run or a box"],
    ["[Enter], [Space]", "Select, or pick a plot’s nearest row"],
    ["[+] [−]", "Zoom a scatterplot, or enlarged bars"],
  ],
  "Keys in a tree and in Rows": [
    ["Arrows", "Move among the nodes or rows"],
    ["[Enter], [Space] on a node", "Select its rows, or fold it"],
    ["[Space] on a row", "Select it, or let it go"],
  ],
};

/** @param {string} text */
const markUpKeys = (text) =>
  text.split(/\[(.+?)\]/).map((part, i) => (i % 2 ? h("kbd", part) : part));

function openHelp() {
  const sections = Object.entries(SECTIONS).map(([title, entries]) => {
    const items = entries.map(([gesture, effect]) => [
      h("dt", markUpKeys(gesture)),
      h("dd", effect),
    ]);
    return h("section", h("h3", title), h("dl", items));
  });
  openDialog("Gestures and keys", h(".sections", sections)).id = "help";
}

regions.headerActions.append(
  createIconButton("help", "Help", openHelp, {id: "help-button", title: "Help (?)"}),
);

addEventListener("keydown", (event) => {
  if (event.key === "?" && !findEventAncestor(event, "input, textarea, dialog")) openHelp();
});
