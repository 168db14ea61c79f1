// Restoring the session: the URL identifies its state on the server, so a reload recovers it.

import {getPayload, onTopic} from "../core/transport.js";

const POLL_INTERVAL_MS = 1000;
let failureCount = 0;

onTopic("address", (url) => history.replaceState(null, "", url));

// A page restored from the back/forward cache has lost its WebSocket.
addEventListener("pageshow", ({persisted}) => persisted && location.reload());

// Bokeh reconnects by itself while the server has the session, but with growing delays. If the
// server was down, or is healthy while a reconnection fails, the session may be gone: reload.
onTopic("connection", (connection) => {
  failureCount = connection === "open" ? 0 : failureCount + 1;
  if (failureCount === 1 && getPayload("state")) reloadWhenServerReturns();
});

async function reloadWhenServerReturns() {
  let wasUnreachable = false;
  while (getPayload("connection") !== "open") {
    const isHealthy = await fetch("healthz").then(
      async (response) => (await response.text()) === "ok",
      () => false,
    );
    const isSessionLost =
      wasUnreachable || failureCount > 1 || getPayload("connection") === "closed";
    if (isHealthy && isSessionLost && getPayload("connection") !== "open") return location.reload();
    wasUnreachable ||= !isHealthy;
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  }
}
