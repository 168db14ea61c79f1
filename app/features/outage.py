"""The notice that a failed cluster worker's columns are being rebuilt."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import Feature
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.engine import Table
from gainscope.engine.cluster import Outage, watch_outages


class OutagePayload(Payload):
    text: str
    error: bool


class OutageNotice(Feature):
    name = "outage"

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._watched_table: Table | None = None
        self._unsubscribe: Callable[[], None] | None = None
        self._displayed_outage: Outage | None = None

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        table = resolved.source_table
        if table is self._watched_table:
            return
        self.close()
        self._publish_outage(None)
        self._watched_table = table
        self._unsubscribe = watch_outages(
            table, lambda outage: self.scheduler.post(partial(self._on_outage, table, outage))
        )

    def close(self) -> None:
        if self._unsubscribe:
            self._unsubscribe()
        self._watched_table = self._unsubscribe = None

    def _on_outage(self, table: Table, outage: Outage | None) -> None:
        if table is not self._watched_table:
            return
        if outage is None and self._displayed_outage:
            self.publisher.notify("All columns are back.")
            # Nothing else would retry a view that timed out during the outage.
            self.context.view_updater.invalidate_all_views()
        self._publish_outage(outage)

    def _publish_outage(self, outage: Outage | None) -> None:
        if outage != self._displayed_outage:
            self._displayed_outage = outage
            payload = outage and OutagePayload(str(outage), error=outage.reason is not None)
            self.publisher.publish(self.name, payload)
