// A chip: a label with a remove button.

import {createIconButton} from "../../core/controls.js";
import {h} from "../../core/dom.js";
import {createClippedSegments} from "../../core/text.js";

/**
 * @param {Protocol.Segments} segments
 * @param {() => void} onRemove
 * @param {{onEdit?: ClickListener | null, className?: string}} [options]
 *   With `onEdit`, the label is a button.
 */
export function createChip(segments, onRemove, {onEdit, className} = {}) {
  const text = segments.join("");
  const content = createClippedSegments(segments);
  const label = onEdit
    ? h("button.clip", {type: "button", title: `Edit ${text}`, onclick: onEdit}, content)
    : h("span.clip", {title: text}, content);
  const removeButton = createIconButton("close", `Remove ${text}`, onRemove);
  return h("span.chip", {class: className}, label, removeButton);
}
