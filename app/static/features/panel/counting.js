// The panel's statements of how rows are counted: in groups, and where the condition is unknown.

import {h} from "../../core/dom.js";
import {formatCount} from "../../core/format.js";
import {createIcon} from "../../core/icons.js";
import {getPayload, sendCommand} from "../../core/transport.js";
import {openColumnPicker} from "../components/picker.js";

const GROUPS_HINT =
  "Rows of one order, person or day are not separate evidence. " +
  "Counting them together changes what beats chance, and no score.";

/** @param {HTMLElement} anchor @param {string | undefined} currentLabel */
function openGroupPicker(anchor, currentLabel) {
  const {use_groups = true, group_key} = getPayload("state") ?? {};
  openColumnPicker(anchor, "panel.groups", {
    current: currentLabel,
    onSelect: (label) => sendCommand("panel.group_by", {label}),
    leadingItems: [
      {
        label: "Find groups automatically",
        checked: use_groups && !group_key,
        onSelect: () => sendCommand("panel.use_groups", {on: true}),
      },
      {
        label: "Count each row separately",
        checked: !use_groups,
        onSelect: () => sendCommand("panel.use_groups", {on: false}),
      },
      null,
      "Count together the rows with the same",
    ],
    footer: h("footer.muted.picker-hint", GROUPS_HINT),
  });
}

/** @param {Protocol.RankingPayload} panel */
export function createGroupStatement({counted_as, chosen_group, rows}) {
  const text = counted_as ?? `Counted as ${formatCount(rows, "separate row")}`;
  return h(
    "button.row",
    {
      type: "button",
      id: "counted-as",
      title: text,
      "aria-haspopup": "menu",
      "data-key": "counted as",
      onclick: ({currentTarget}) => openGroupPicker(currentTarget, chosen_group),
    },
    h("span.clip", text),
    createIcon("down"),
  );
}

/** @param {Protocol.UnknownRows} unknown */
export function createUnknownStatement({text, excluded, included_by_user}) {
  const onclick = () => sendCommand("panel.include_unknown", {on: excluded});
  const button = h(
    "button.link",
    {type: "button", "data-key": "unknown rows", onclick},
    excluded ? "Put back" : "Leave out",
  );
  return h("p", {id: "unknown-rows"}, `${text}. `, (excluded || included_by_user) && button);
}
