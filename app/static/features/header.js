// The table menu and the table's size.

import {createButton} from "../core/controls.js";
import {getElementById, h, replaceChildren} from "../core/dom.js";
import {formatCount} from "../core/format.js";
import {createIcon} from "../core/icons.js";
import {regions} from "../core/layout.js";
import {openMenu} from "../core/overlays.js";
import {createClippedText} from "../core/text.js";
import {getPayload, onTopic, sendCommand} from "../core/transport.js";

const tableLabel = h("span.clip", "Table");
const menuButton = createButton(
  [tableLabel, createIcon("down")],
  () => sendCommand("header.tables"),
  {id: "table-chooser", icon: "table", title: "Choose a table", "aria-haspopup": "menu"},
);
regions.tableControls.append(menuButton);

onTopic("tables", (tables) => {
  const items = tables.map((table) => ({
    label: table,
    checked: table === getPayload("header")?.table,
    onSelect: () => sendCommand("header.open", {table}),
  }));
  const reloadItem = {
    label: "Reload",
    hint: "read the source again",
    onSelect: () => sendCommand("reload.start"),
  };
  openMenu(menuButton, getPayload("reload")?.can_reload ? [...items, null, reloadItem] : items);
});

onTopic("header", ({table, rows, columns}) => {
  replaceChildren(tableLabel, createClippedText(table));
  document.title = `${table} · Gainscope`;
  const rowsLabel = h("span", `${formatCount(rows, "row")} ·`);
  const columnsLabel = h("span", formatCount(columns, "column"));
  replaceChildren(getElementById("table-size"), rowsLabel, " ", columnsLabel);
});
