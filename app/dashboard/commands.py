"""The queue that applies commands in the order in which the browser sent them."""

from __future__ import annotations

import inspect
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

from gainscope.app.dashboard.handlers import Handler
from gainscope.app.dashboard.messages import Request
from gainscope.app.dashboard.publisher import Publisher
from gainscope.app.dashboard.scheduler import Scheduler
from gainscope.app.dashboard.store import Store
from gainscope.engine import InputError

_WORKER_REQUEST = "command"

type _CommandCoroutine = Coroutine[Callable[[], object], Future[Any] | None, object]


@dataclass(frozen=True)
class _WorkerStep[T]:
    compute: Callable[[], T]

    def __await__(self) -> Generator[Callable[[], T], Future[T], T]:
        future = yield self.compute
        return future.result()


def run_on_worker[**P, T](
    function: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> Awaitable[T]:
    """In an `async` command, call `function` on a worker while the document lock is released.

    This is the only thing that a command may await: `CommandQueue` drives it, not an event loop.
    """
    return _WorkerStep(partial(function, *args, **kwargs))


class CommandQueue:
    """A FIFO queue. A command stays at its head until it has returned or raised."""

    def __init__(self, store: Store, scheduler: Scheduler, publisher: Publisher) -> None:
        self._store = store
        self._scheduler = scheduler
        self._publisher = publisher
        self._pending: deque[tuple[Request, Handler]] = deque()

    @property
    def first_pending_number(self) -> int | None:
        return self._pending[0][0].number if self._pending else None

    def append(self, request: Request, handler: Handler) -> None:
        self._pending.append((request, handler))

    def run_ready_commands(self) -> None:
        """Apply commands until one has to wait for a worker or for the state to be resolved."""
        while self._pending and not self._scheduler.has_request(_WORKER_REQUEST):
            request, handler = self._pending[0]
            if handler.needs_resolved_state and not self._store.is_settled:
                return
            self._resume_command(self._run_command(request, handler), None)

    async def _run_command(self, request: Request, handler: Handler) -> None:
        try:
            if handler.needs_resolved_state and self._store.resolved is None:
                raise InputError("No table is open.")
            result = handler(request.arguments, self._store.resolved)
            if inspect.isawaitable(result):
                result = await result
        except Exception as error:
            if request.expects_reply:
                self._publisher.send_error(request, error)
            else:
                self._publisher.notify_error(error)
        else:
            if request.expects_reply:
                self._publisher.send_result(request, result)

    def _resume_command(self, coroutine: _CommandCoroutine, future: Future[Any] | None) -> None:
        """Run `coroutine` to its next worker step or its end. `future` is its previous step."""
        try:
            compute = coroutine.send(future)
        except StopIteration:
            self._pending.popleft()
        else:
            self._scheduler.submit_request(
                _WORKER_REQUEST, compute, lambda done, _: self._resume_command(coroutine, done)
            )
