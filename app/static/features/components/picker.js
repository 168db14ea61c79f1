// A column picker with server-side search, for tables with thousands of columns.

import {createSearchBox} from "../../core/controls.js";
import {h, replaceChildren} from "../../core/dom.js";
import {formatInteger} from "../../core/format.js";
import {showErrorNotice} from "../../core/notices.js";
import {createMenuItem, openPopover} from "../../core/overlays.js";
import {sendQuery} from "../../core/transport.js";

/** @import {MenuItem} from "../../core/overlays.js" */

/**
 * @param {HTMLElement} anchor
 * @param {Protocol.ColumnQuery} query
 * @param {object} config
 * @param {string | null | undefined} config.current The checked column, or null for `defaultItem`.
 * @param {(column: string) => void} config.onSelect
 * @param {{label: string, onSelect: () => void}} [config.defaultItem]
 *   Listed first if the search is empty.
 * @param {MenuItem[]} [config.leadingItems] Listed next if the search is empty.
 * @param {{reason?: Protocol.UnrankedReason}} [config.args] Further arguments of `query`.
 * @param {string} [config.noMatchText]
 * @param {Child} [config.footer]
 */
export function openColumnPicker(anchor, query, config) {
  const {current, onSelect, defaultItem, noMatchText = "No such column", footer} = config;
  const menu = h(".menu", {role: "menu", "aria-label": "Columns"});

  async function loadColumns() {
    const args = {...config.args, search: searchBox.input.value};
    const result = await sendQuery(query, args).catch(showErrorNotice);
    if (!result) return;
    const {listed, more} = result;
    replaceChildren(
      menu,
      defaultItem &&
        !searchBox.input.value &&
        createMenuItem({...defaultItem, checked: current === null}),
      !searchBox.input.value && config.leadingItems?.map(createMenuItem),
      listed.map(([name, hint]) =>
        createMenuItem({
          label: name,
          hint,
          checked: name === current,
          onSelect: () => onSelect(name),
        }),
      ),
      more > 0 && createMenuItem(`${formatInteger(more)} more: type to find them`),
      !listed.length && createMenuItem(noMatchText),
    );
    // The picker may widen for long names, but must not shrink from under the pointer.
    picker.style.minWidth = `${picker.offsetWidth}px`;
  }

  /** @param {KeyboardEvent} event */
  async function selectFirstOnEnter(event) {
    if (event.key !== "Enter") return;
    // The default action would activate `anchor` once it regains focus.
    event.preventDefault();
    await pendingLoad;
    menu.querySelector("button")?.click();
  }

  const searchBox = createSearchBox("column", {
    oninput: () => {
      pendingLoad = loadColumns();
    },
    onkeydown: selectFirstOnEnter,
  });
  const picker = h(".picker", searchBox, menu, footer);
  let pendingLoad = loadColumns();
  openPopover(anchor, picker);
}
