"""The handler that creates a session. Each browser tab has one session."""

from __future__ import annotations

from gainscope.app.server.bokeh_adapter import BokehApplication
from gainscope.app.server.handlers import BaseHandler


class PageHandler(BaseHandler):
    """`GET /`. Always creates a session: unlike Bokeh's handler, it never reuses one."""

    application: BokehApplication

    async def get(self) -> None:
        max_sessions = self.services.settings.tab_limit
        if not self.application.ensure_session_capacity(max_sessions):
            return self.send_error_message(
                503,
                f"This server has reached its limit of {max_sessions} open tabs. "
                "Close one and reload.",
            )
        query = {name: self.get_query_argument(name) for name in self.request.query_arguments}
        context = self.services.create_session_context(self.user, query)
        self.finish(await self.application.create_session_page(context))
