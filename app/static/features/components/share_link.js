// Copying a share link, and describing who can open it.

import {createButton} from "../../core/controls.js";
import {h} from "../../core/dom.js";
import {copyText} from "../../core/downloads.js";
import {createIcon} from "../../core/icons.js";
import {showErrorNotice} from "../../core/notices.js";
import {openPopover} from "../../core/overlays.js";
import {callCommand} from "../../core/transport.js";

const LOOPBACK_PATTERN = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * @param {HTMLElement} anchor
 * @param {string | null} [view] A saved view's ID, or null for the current state.
 */
export async function copyShareLink(anchor, view = null) {
  const link = await callCommand("share.link", {view}).catch(showErrorNotice);
  if (!link) return;
  const url = new URL(`?${new URLSearchParams(link.query)}`, location.href);
  // A user on the server's machine may be using a loopback address, which others cannot reach.
  if (link.host && LOOPBACK_PATTERN.test(url.hostname)) url.hostname = link.host;

  const input = h("input", {id: "share-link", readonly: true, value: url, "aria-label": "Link"});
  const heading = h("h3.row", {role: "status"}, "Link to this view");
  async function copyUrl() {
    await copyText(url.href).then(
      () => heading.replaceChildren(createIcon("check"), "Link copied"),
      () => heading.replaceChildren("Copy this link"),
    );
    input.select();
  }
  const row = h(".row", input, createButton("Copy", copyUrl, {icon: "copy"}));
  openPopover(anchor, h(".stack.share", heading, row, h("p.muted", describeAccess(link))));
  copyUrl();
}

/** @param {Protocol.LinkPayload} link */
function describeAccess({private: isPrivate, named: hasUserNames}) {
  if (isPrivate) {
    return [
      "It opens only on this computer. For a team, save it in Views, then add ",
      h("code", '--host 0.0.0.0 --publish "its name"'),
      " to the command that started this server.",
    ];
  }
  const condition = hasUserNames
    ? "once they have signed in"
    : "and are asked for the token if they are new";
  return `Colleagues get their own copy of this view, ${condition}.`;
}
