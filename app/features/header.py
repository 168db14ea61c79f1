"""The header: choosing a table and a tab, undo and redo."""

from __future__ import annotations

from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState


class HeaderPayload(Payload):
    table: str | None
    rows: int
    columns: int


class Header(ViewFeature[HeaderPayload]):
    name = "header"
    watched_fields = ()

    def compute_payload(self, resolved: ResolvedState) -> HeaderPayload:
        table = resolved.user_table
        return HeaderPayload(resolved.state.table, rows=table.n_rows, columns=len(table.names))

    @command("tables")
    def publish_table_names(self) -> None:
        self.publisher.publish("tables", list(self.context.catalog.list_names()))

    @command("open")
    def open_table(self, table: str) -> None:
        if table != self.store.state.table:
            self.store.open_table(table)

    @command("tab")
    def set_tab(self, name: str) -> None:
        if name in self.context.tab_names:
            self.store.update_state(tab=name, undoable=False)

    @command("undo")
    def undo(self) -> None:
        self.store.undo()

    @command("redo")
    def redo(self) -> None:
        self.store.redo()

    @command("cancel")
    def cancel_job(self, job: str) -> None:
        self.scheduler.cancel_job(job)
