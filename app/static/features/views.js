// Saved views: their list, and the dialogs that save, rename and delete one.

import {createButton, createField, createIconButton, createSearchBox} from "../core/controls.js";
import {findEventAncestor, h, replaceChildren} from "../core/dom.js";
import {createIcon} from "../core/icons.js";
import {regions} from "../core/layout.js";
import {showErrorNotice, showNotice} from "../core/notices.js";
import {closePopover, openConfirmDialog, openPopover} from "../core/overlays.js";
import {callCommand, sendCommand, sendQuery} from "../core/transport.js";
import {copyShareLink} from "./components/share_link.js";

const MIN_SEARCHABLE_COUNT = 8;
const AUTHOR_STORAGE_KEY = "gainscope.author";
const DATE_FORMAT = new Intl.DateTimeFormat(undefined, {dateStyle: "medium", timeStyle: "short"});

const viewsButton = createButton(["Views", createIcon("down")], openViewList, {
  id: "views",
  "aria-haspopup": "dialog",
});
regions.headerActions.append(viewsButton);

/**
 * Return a click listener that closes the popover, then calls `action`.
 * @param {() => void} action
 * @returns {ClickListener}
 */
const createMenuListener = (action) => (event) => {
  closePopover(findEventAncestor(event, ".popover"));
  action();
};

async function openViewList() {
  const listing = await sendQuery("views.all").catch(showErrorNotice);
  if (!listing) return;
  const {views, read_only} = listing;
  const list = h("ul", {"aria-label": "Saved views"});
  /** @param {string} search */
  const renderList = (search) => {
    const matches = views.filter(({name, note, author, table}) =>
      [name, note, author, table].join("\n").toLowerCase().includes(search.toLowerCase()),
    );
    const items = matches.map((view) => createViewItem(view, listing));
    const emptyText = views.length ? "No view matches." : "No views have been saved yet.";
    replaceChildren(list, items.length ? items : h("li.empty", emptyText));
  };
  renderList("");
  const searchBox =
    views.length >= MIN_SEARCHABLE_COUNT &&
    createSearchBox("view", {oninput: ({currentTarget}) => renderList(currentTarget.value)});
  const onSave = createMenuListener(() => openSaveDialog(listing));
  const footer = read_only
    ? h("p.muted", "This server is read-only, so views cannot be changed.")
    : createButton("Save this view…", onSave, {id: "save-view", class: "primary"});
  openPopover(viewsButton, h(".views", searchBox, list, h("footer", footer)));
}

/** @param {Protocol.SavedView} view @param {Protocol.ViewList} listing */
function createViewItem(view, listing) {
  const {id, name, note, author, table, saved} = view;
  const isTableMissing = listing.missing_tables.includes(table);
  const onOpen = createMenuListener(() => sendCommand("restore.view", {id}));
  const onCopy = createMenuListener(() => copyShareLink(viewsButton, id));
  const onRename = createMenuListener(() => openRenameDialog(view, listing));
  const onDelete = createMenuListener(() => openDeleteDialog(view));
  return h(
    "li.row",
    {"data-view": name},
    h(
      "button.open",
      {type: "button", onclick: onOpen, disabled: isTableMissing},
      h("strong", name),
      isTableMissing && h("small.problem", "Its table is no longer on this server."),
      note && h("span.note", {title: note}, note),
      h(
        "small.muted",
        [author, table, DATE_FORMAT.format(saved * 1000)].filter(Boolean).join(" · "),
      ),
    ),
    createIconButton("link", "Copy a link", onCopy),
    !listing.read_only && [
      createIconButton("pencil", "Rename", onRename),
      createIconButton("bin", "Delete", onDelete),
    ],
  );
}

/** @param {number} maxlength @param {string} [value] */
const createNameInput = (maxlength, value) =>
  h("input", {
    name: "name",
    required: true,
    maxlength,
    autocomplete: "off",
    autofocus: true,
    value,
  });

/** @param {Protocol.ViewList} listing */
function openSaveDialog({user, limits}) {
  const nameInput = createNameInput(limits.name);
  const noteInput = h("textarea", {name: "note", rows: 3, maxlength: limits.note});
  const authorInput = h("input", {
    name: "author",
    required: true,
    maxlength: limits.name,
    value: user || localStorage.getItem(AUTHOR_STORAGE_KEY),
    readonly: Boolean(user),
  });
  const fields = [
    createField("Name", nameInput),
    createField("Note (optional)", noteInput),
    createField("Author", authorInput),
  ];
  openConfirmDialog("Save this view", "Save", fields, async () => {
    const args = {name: nameInput.value, note: noteInput.value, author: authorInput.value};
    const view = await callCommand("views.save", args);
    localStorage.setItem(AUTHOR_STORAGE_KEY, args.author);
    showNotice(`Saved as “${view.name}”.`);
  });
}

/** @param {Protocol.SavedView} view @param {Protocol.ViewList} listing */
function openRenameDialog({id, name}, {limits}) {
  const nameInput = createNameInput(limits.name, name);
  const renameView = () => callCommand("views.rename", {id, name: nameInput.value});
  openConfirmDialog("Rename this view", "Rename", createField("Name", nameInput), renameView);
}

/** @param {Protocol.SavedView} view */
function openDeleteDialog({id, name}) {
  const warning = h("p", `“${name}” will be deleted for everyone. This cannot be undone.`);
  const deleteView = () => callCommand("views.delete", {id});
  openConfirmDialog("Delete this view?", "Delete", warning, deleteView, {isDestructive: true});
}
