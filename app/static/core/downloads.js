// File downloads and clipboard writes.

import {h} from "./dom.js";
import {onTopic} from "./transport.js";

/** @param {string} url @param {string} [filename] Defaults to the name in the response. */
export function downloadFile(url, filename = "") {
  h("a", {href: url, download: filename}).click();
}

onTopic("download", downloadFile);

/**
 * Copy `text` to the clipboard, with a fallback for insecure contexts, which lack that API.
 * @param {string} text
 */
export async function copyText(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const textArea = h("textarea.unseen", text);
  (document.querySelector("dialog[open]") ?? document.body).append(textArea);
  textArea.select();
  document.execCommand("copy");
  textArea.remove();
}
