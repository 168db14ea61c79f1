// The persistent notice that the open table was reloaded, replaced or removed by someone else.

import {createButton} from "../core/controls.js";
import {showNotice} from "../core/notices.js";
import {onTopic, sendCommand} from "../core/transport.js";

/** @type {HTMLElement | undefined} */
let notice;

onTopic("reload", ({can_reload, warning}) => {
  notice?.remove();
  if (!warning) return;
  const action = can_reload ? createButton("Reload", () => sendCommand("reload.start")) : undefined;
  notice = showNotice(warning, {isPersistent: true, action});
});
