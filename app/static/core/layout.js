// The page regions that features populate: the header, the tabs and the panel's footer.

import {createButton} from "./controls.js";
import {findEventAncestor, getElementById, h, replaceChildren} from "./dom.js";
import {createIcon} from "./icons.js";
import {isOverlayOpen} from "./overlays.js";
import {emitTopic, getPayload, onTopic, sendCommand} from "./transport.js";

export const regions = {
  tableControls: getElementById("header-table"),
  headerActions: getElementById("header-actions"),
  tabTools: getElementById("tab-tools"),
  panelFooter: getElementById("panel-sections"),
};

const tabList = getElementById("tabs");

/** @type {Map<string, {tab: HTMLElement, page: HTMLElement}>} */
const tabs = new Map();

/**
 * Add a tab and return its empty page. The "tab" topic carries the name of the active tab.
 * @param {string} name
 * @param {string} label
 */
export function addTab(name, label) {
  const [id, pageId] = [`tab-${name}`, `page-${name}`];
  const onclick = () => {
    activateTab(name);
    sendCommand("header.tab", {name});
  };
  const tab = h("button", {id, role: "tab", "aria-controls": pageId, onclick}, label);
  const page = h(".tab-page", {id: pageId, role: "tabpanel", "aria-labelledby": id});
  tabs.set(name, {tab, page});
  tabList.append(tab);
  getElementById("workspace").append(page);
  activateTab(getPayload("tab") ?? name);
  return page;
}

/** @param {string} activeName */
function activateTab(activeName) {
  for (const [name, {tab, page}] of tabs) {
    const isActive = name === activeName;
    tab.ariaSelected = String(isActive);
    tab.tabIndex = isActive ? 0 : -1;
    page.hidden = !isActive;
  }
  if (activeName !== getPayload("tab")) emitTopic("tab", activeName);
}

onTopic("state", ({tab = "explore"}) => activateTab(tab));

tabList.addEventListener("keydown", (event) => {
  const tab = findEventAncestor(event, "button");
  const nextTab = {ArrowRight: tab?.nextSibling, ArrowLeft: tab?.previousSibling}[event.key];
  if (!(nextTab instanceof HTMLElement)) return;
  nextTab.focus();
  nextTab.click();
});

/** Create a toggle button that hides the header and the panel, so its tab fills the window. */
export function createEnlargeButton() {
  const isPageEnlarged = () => document.body.classList.contains("enlarged");
  const button = createButton(null, () => setEnlarged(!isPageEnlarged()), {
    title: "Give this view the whole window, or go back (Escape)",
  });
  /** @param {boolean} isEnlarged */
  function setEnlarged(isEnlarged) {
    document.body.classList.toggle("enlarged", isEnlarged);
    const icon = createIcon(isEnlarged ? "shrink" : "enlarge");
    replaceChildren(button, icon, isEnlarged ? "Back" : "Enlarge");
  }
  setEnlarged(false);
  onTopic("tab", () => setEnlarged(false));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.defaultPrevented || isOverlayOpen()) return;
    if (!isPageEnlarged() || !button.checkVisibility()) return;
    event.preventDefault();
    setEnlarged(false);
  });
  return button;
}
