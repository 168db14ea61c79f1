// The persistent notice for columns that are unavailable after a worker failure.

import {removeNotice, showNotice} from "../core/notices.js";
import {onTopic} from "../core/transport.js";

/** @type {string | undefined} */
let noticeText;

onTopic("outage", (outage) => {
  // Remove by text, since a request that fails during the outage recreates the same notice.
  if (noticeText) removeNotice(noticeText);
  noticeText = outage?.text;
  if (outage) showNotice(outage.text, {isError: outage.error, isPersistent: true});
});
