// The Explore tab: two scatterplots above the histograms.

import {h} from "../core/dom.js";
import {addTab} from "../core/layout.js";

export const plotContainer = h("div", {id: "plots"});
export const explorePage = addTab("explore", "Explore");
explorePage.append(plotContainer);
