"""The event loop of one session: it routes requests and keeps the views up to date."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from functools import partial

import msgspec

from gainscope.app.dashboard.commands import CommandQueue
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import Feature, ViewFeature
from gainscope.app.dashboard.handlers import Handler, command, get_handlers
from gainscope.app.dashboard.messages import Request, Status
from gainscope.app.dashboard.publisher import Publisher
from gainscope.app.dashboard.scheduler import Scheduler
from gainscope.app.dashboard.store import Store
from gainscope.app.dashboard.transport import Transport
from gainscope.app.dashboard.view_updater import ViewUpdater
from gainscope.app.state import State
from gainscope.app.storage.catalog import Catalog
from gainscope.app.storage.rate_limit import RateLimit
from gainscope.app.storage.session_context import SessionContext
from gainscope.engine import InputError

MESSAGES_PER_SECOND = 300
MESSAGE_BURST = 3_000
"""The limit for each session. A drag sends about one message per frame."""


class Coordinator:
    """Connects one session's store, scheduler and features to the browser.

    Call its methods under the document lock; from any other thread, go through `post`.
    `executor`, if given, replaces the scheduler's thread pools.
    """

    def __init__(
        self,
        transport: Transport,
        catalog: Catalog,
        session: SessionContext,
        feature_types: Sequence[type[Feature]],
        executor: Executor | None = None,
    ) -> None:
        self._transport = transport
        self._publisher = Publisher(transport)
        self.scheduler = Scheduler(self.post, executor)
        self.store = Store(catalog, self.scheduler, self._report_rejected_state)
        self._view_updater = ViewUpdater(self.scheduler)
        self._commands = CommandQueue(self.store, self.scheduler, self._publisher)
        self._last_request_number = 0
        self._rate_limit = RateLimit(MESSAGES_PER_SECOND, MESSAGE_BURST)
        context = PageContext(
            catalog=catalog,
            session=session,
            transport=transport,
            publisher=self._publisher,
            scheduler=self.scheduler,
            store=self.store,
            view_updater=self._view_updater,
            tab_names=frozenset(tab for feature_type in feature_types for tab in feature_type.tabs),
        )
        self._features = [feature_type(context) for feature_type in feature_types]
        self._handlers = get_handlers(self)
        self.store.subscribe(lambda resolved: self._publisher.publish("state", resolved.state))
        for feature in self._features:
            self._handlers |= get_handlers(feature, f"{feature.name}.")
            self.store.subscribe(feature.on_state_resolved)

    def receive_message(self, text: str) -> None:
        """Handle one JSON-encoded `Request`."""
        self._handle_event(lambda: self._route_request(msgspec.json.decode(text, type=Request)))

    def post(self, callback: Callable[[], None]) -> None:
        """Run `callback` under the document lock, and send what it publishes. Thread-safe."""
        self._transport.post(partial(self._handle_event, callback))

    def close(self) -> None:
        self.scheduler.cancel_all_jobs()
        for feature in self._features:
            feature.close()
        self.store.close()

    @command("hello")
    def _resend_page(self) -> None:
        """Send everything, since the browser has connected or reconnected."""
        self._view_updater.invalidate_all_views()
        self.store.set_state(self.store.state, undoable=False)

    def _route_request(self, request: Request) -> None:
        self._last_request_number = request.number
        handler = self._handlers.get(request.name)
        if not self._rate_limit.try_acquire():
            self._reject_request(request, "This tab sent too many requests. Wait a moment.")
        elif handler is None:
            self._reject_request(request, "The page is older than the server. Reload it.")
        elif handler.kind == "command":
            self._commands.append(request, handler)
        else:
            self._submit_query(request, handler)

    def _reject_request(self, request: Request, message: str) -> None:
        if request.expects_reply:
            self._publisher.send_error(request, InputError(message))
        else:
            self._publisher.notify_error(InputError(message))

    def _submit_query(self, request: Request, handler: Handler) -> None:
        resolved = self.store.resolved

        def run_query() -> object:
            if handler.needs_resolved_state and resolved is None:
                return None
            return handler(request.arguments, resolved)

        def send_reply(future: Future[object], is_latest: bool) -> None:
            if error := future.exception():
                self._publisher.send_error(request, error)
            else:
                self._publisher.send_result(request, future.result())

        self.scheduler.submit_request(request.name, run_query, send_reply)

    def _report_rejected_state(self, state: State, error: BaseException) -> None:
        if not any(feature.on_state_rejected(state, error) for feature in self._features):
            self._publisher.notify_error(error)

    def _handle_event(self, callback: Callable[[], None]) -> None:
        """Run `callback` and the commands that it unblocks, update views, and send the output."""
        for step in (callback, self._commands.run_ready_commands, self._update_views):
            try:
                step()
            except Exception as error:
                self._publisher.notify_error(error)
        self._publisher.flush(self._get_status())

    def _update_views(self) -> None:
        resolved = self.store.resolved
        if resolved is None or self.store.is_resolving:
            return
        for feature in self._features:
            if isinstance(feature, ViewFeature) and feature.is_visible(resolved.state):
                self._view_updater.update_view(
                    feature.name,
                    feature.get_inputs(resolved),
                    partial(feature.compute_payload, resolved),
                    feature.publish_payload,
                    is_dragging=self.store.is_dragging,
                )

    def _get_status(self) -> Status:
        pending_number = self._commands.first_pending_number
        acknowledged = self._last_request_number if pending_number is None else pending_number - 1
        return Status(
            acknowledged=acknowledged,
            busy=self.scheduler.running_requests,
            failed=sorted(self._view_updater.failed_views),
            jobs=self.scheduler.job_statuses,
            undo=self.store.history.can_undo,
            redo=self.store.history.can_redo,
        )
