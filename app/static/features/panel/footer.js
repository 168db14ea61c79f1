// The panel's footer: a line for each reason that a column is not ranked.

import {createButton} from "../../core/controls.js";
import {findEventAncestor, h} from "../../core/dom.js";
import {formatInteger} from "../../core/format.js";
import {closePopover} from "../../core/overlays.js";
import {truncateMiddle} from "../../core/text.js";
import {sendCommand} from "../../core/transport.js";
import {createChip} from "../components/chip.js";
import {openColumnPicker} from "../components/picker.js";

const MAX_NAME_LENGTH = 32;
/** About as many characters as one line holds, besides its button. */
const MAX_LINE_LENGTH = 44;

/** @param {string} column */
const restoreColumn = (column) => sendCommand("panel.leave_out", {column, out: false});
/** @param {string} column */
const rankColumn = (column) => sendCommand("panel.rank_identifier", {column});

/** @type {Partial<Record<Protocol.UnrankedReason, [string, (column: string) => void]>>} */
const LIST_ACTIONS = {
  left_out: ["Click one to put it back.", restoreColumn],
  identifier: ["Click one to rank it.", rankColumn],
  weight: ["Click one to rank it.", rankColumn],
};

/** @param {HTMLElement} anchor @param {Protocol.UnrankedReason} reason */
function openColumnList(anchor, reason) {
  /** @type {ClickListener} */
  const restoreAll = (event) => {
    closePopover(findEventAncestor(event, ".popover"));
    sendCommand("panel.restore_all");
  };
  const [hint, onSelect] = LIST_ACTIONS[reason] ?? [null, () => {}];
  openColumnPicker(anchor, "panel.unranked", {
    args: {reason},
    current: undefined,
    onSelect,
    footer:
      hint &&
      h(
        "footer.row.picker-hint",
        h("span.muted", hint),
        reason === "left_out" && createButton("Put all back", restoreAll, {class: "small"}),
      ),
  });
}

/**
 * Return the first of `names` that fit on a line after `label`: at least one.
 * @param {string[]} names
 * @param {string} label
 */
function getFittingNames(names, label) {
  let length = label.length;
  return names.filter((name, index) => {
    length += name.length + 2;
    return index === 0 || length <= MAX_LINE_LENGTH;
  });
}

/** @param {Protocol.UnrankedColumns} columns */
export function createFooterLine({reason, label, names, count}) {
  const listedNames = getFittingNames(names, label);
  const moreButton =
    count > listedNames.length &&
    h(
      "button.link",
      {
        type: "button",
        "aria-haspopup": "menu",
        "data-key": `more ${reason}`,
        onclick: ({currentTarget}) => openColumnList(currentTarget, reason),
      },
      `${formatInteger(count - listedNames.length)} more`,
    );
  if (reason === "left_out") {
    const chips = listedNames.map((column) => createChip([column], () => restoreColumn(column)));
    return h(".row", {"data-reason": reason}, h("span.muted", label), chips, moreButton);
  }
  const text = listedNames.map((name) => truncateMiddle(name, MAX_NAME_LENGTH)).join(", ");
  return h(
    "p.row",
    {"data-reason": reason},
    h("span.muted", `${label}: `),
    h("span.clip", {title: listedNames.join(", ")}, text),
    moreButton && [h("span", " and "), moreButton],
  );
}
