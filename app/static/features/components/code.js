// Copying code that the server generates.

import {createButton} from "../../core/controls.js";
import {h} from "../../core/dom.js";
import {copyText} from "../../core/downloads.js";
import {showErrorNotice, showNotice} from "../../core/notices.js";
import {openDialog} from "../../core/overlays.js";
import {sendQuery} from "../../core/transport.js";

export const LANGUAGE_LABELS = {sql: "SQL", pandas: "pandas"};

/** @param {string} title @param {string} code */
export function openCodeDialog(title, code) {
  const label = document.createTextNode("Copy");
  const onclick = async () => {
    await copyText(code);
    label.textContent = "Copied";
  };
  const copyButton = createButton(label, onclick, {icon: "copy", class: "primary"});
  openDialog(title, h("pre.code", code), {actions: [copyButton], isWide: true});
}

/**
 * Copy the result of `query` to the clipboard, or show it in a dialog if that is denied.
 * @param {"export.condition" | "rule.code"} query
 * @param {Protocol.Language} language
 * @param {string} subject What the code describes, as the start of a sentence.
 */
export async function copyCode(query, language, subject) {
  const code = await sendQuery(query, {language}).catch(showErrorNotice);
  if (!code) return;
  await copyText(code).then(
    () => showNotice(`${subject} was copied as ${LANGUAGE_LABELS[language]}.`),
    () => openCodeDialog(`${subject} as ${LANGUAGE_LABELS[language]}`, code),
  );
}
