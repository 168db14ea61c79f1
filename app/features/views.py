"""The Views menu: the named views that all users of a server share."""

from __future__ import annotations

from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.feature import Feature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.storage.views import MAX_NAME_LENGTH, MAX_NOTE_LENGTH, SavedView


class LengthLimits(Payload):
    name: int
    note: int


class ViewList(Payload):
    """`missing_tables` are the tables of `views` that the server no longer has."""

    views: list[SavedView]
    missing_tables: list[str]
    read_only: bool
    user: str
    limits: LengthLimits


class ViewsMenu(Feature):
    name = "views"

    @query("all")
    def list_views(self) -> ViewList:
        views = self.session.views.list_views()
        table_names = {view.table for view in views}
        return ViewList(
            views=views,
            missing_tables=[
                name for name in table_names if not self.context.catalog.has_table(name)
            ],
            read_only=self.session.read_only,
            user=self.session.user.name,
            limits=LengthLimits(MAX_NAME_LENGTH, MAX_NOTE_LENGTH),
        )

    @command("save")
    async def save_view(
        self, resolved: ResolvedState, name: str, note: str, author: str
    ) -> SavedView:
        """A user name from the sign-on proxy overrides `author`."""
        author = self.session.user.name[:MAX_NAME_LENGTH] or author
        resolved = self.context.apply_partial_results(resolved)

        def store_snapshot() -> SavedView:
            table_name, snapshot = resolved.state.table or "", resolved.create_snapshot().encode()
            self.context.catalog.check_current(table_name, resolved.source_table)
            return self.session.views.save_view(name, note, author, table_name, snapshot)

        return await run_on_worker(store_snapshot)

    @command("rename")
    async def rename_view(self, id: str, name: str) -> bool:
        await run_on_worker(self.session.views.rename_view, id, name)
        return True

    @command("delete")
    async def delete_view(self, id: str) -> bool:
        await run_on_worker(self.session.views.delete_view, id)
        return True
