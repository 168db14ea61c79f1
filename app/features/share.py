"""Links that restore a session's state."""

from __future__ import annotations

from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.feature import Feature
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState


class LinkPayload(Payload):
    """The parts of a URL, whether only this machine can open it, and whether users have names."""

    query: dict[str, str]
    host: str | None
    private: bool
    named: bool


class ShareButton(Feature):
    name = "share"

    @command("link")
    async def create_link(self, resolved: ResolvedState, view: str | None = None) -> LinkPayload:
        """Link to the saved `view` or, by default, to the current state."""
        session, resolved = self.session, self.context.apply_partial_results(resolved)

        def store_snapshot() -> str:
            self.context.catalog.check_current(resolved.state.table or "", resolved.source_table)
            return session.links.create_link(resolved.create_snapshot().encode())

        return LinkPayload(
            query={"view": view} if view else {"link": await run_on_worker(store_snapshot)},
            host=session.public_host,
            private=not session.is_shared,
            named=bool(session.user.name),
        )
