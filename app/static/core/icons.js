// Line icons on a 16-pixel grid.

import {createSvg} from "./dom.js";

const PATHS = {
  bin: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9M6.7 7v4M9.3 7v4",
  box: "M2.5 5V2.5H5M11 2.5h2.5V5M13.5 11v2.5H11M5 13.5H2.5V11M7 2.5h2M7 13.5h2M2.5 7v2M13.5 7v2",
  check: "M3 8.5l3.2 3.2L13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  down: "M4 6l4 4 4-4",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  enlarge: "M9.5 2.5h4v4M13.5 2.5L9 7M6.5 13.5h-4v-4M2.5 13.5L7 9",
  focus: "M8 1.5v3M8 11.5v3M1.5 8h3M11.5 8h3M8 3.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9z",
  help: "M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM6.2 6.4a1.8 1.8 0 113 1.3c-.7.5-1.2.8-1.2 1.6M8 11.4v.1",
  hide: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM2.5 2.5l11 11",
  invert: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 2v12M8 5h4.8M8 8h6M8 11h4.8",
  lasso:
    "M4.5 10.3C3 9.5 2 8.3 2 6.8 2 4.4 4.7 2.5 8 2.5s6 1.9 6 4.3S11.3 11 8 11H7M5.6 9.6a1.4 1.4 0 100 2.8 1.4 1.4 0 000-2.8zM5.6 12.4c0 1-.6 1.8-1.8 2",
  left: "M10 4L6 8l4 4",
  link: "M6.5 9.5l3-3M7 4.5l1-1a3.1 3.1 0 014.5 4.5l-1 1M9 11.5l-1 1A3.1 3.1 0 013.5 8l1-1",
  minus: "M3.5 8h9",
  next: "M3.5 2.5v5a2 2 0 002 2H13M10 6.5l3 3-3 3",
  pan: "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2",
  pencil: "M2.5 13.5l.7-3 7.6-7.6 2.3 2.3-7.6 7.6zM9.3 4.4l2.3 2.3",
  pin: "M6 2h4v4.5l2 3H4l2-3zM8 9.5V14M5 2h6",
  plus: "M3.5 8h9M8 3.5v9",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h3",
  reset: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  right: "M6 4l4 4-4 4",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3.5 3.5",
  shrink: "M13 7H9V3M9 7l4.5-4.5M3 9h4v4M7 9l-4.5 4.5",
  sliders:
    "M2 5h6M11 5h3M2 11h3M8 11h6M9.5 3.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3zM6.5 9.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3z",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  undo: "M5.5 3l-3 3 3 3M2.5 6H10a3.5 3.5 0 010 7H7",
  upload: "M8 10.5v-8M4.5 6L8 2.5 11.5 6M2.5 13.5h11",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function createIcon(name) {
  const attributes = {class: "icon", viewBox: "0 0 16 16", "aria-hidden": true};
  return createSvg("svg", attributes, createSvg("path", {d: PATHS[name]}));
}
