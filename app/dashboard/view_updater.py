"""Recomputing each view's payload when its inputs change."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future

from gainscope.app.dashboard.scheduler import Scheduler


class ViewUpdater:
    """Tracks, by view name, the inputs of the last update and whether that update raised."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._inputs: dict[str, object] = {}
        self.failed_views: set[str] = set()

    def invalidate_view(self, name: str) -> None:
        self._inputs.pop(name, None)

    def invalidate_all_views(self) -> None:
        self._inputs.clear()

    def update_view[T](
        self,
        name: str,
        inputs: object,
        compute: Callable[[], T],
        publish: Callable[[T], None],
        *,
        is_dragging: bool,
    ) -> None:
        """If `inputs` changed, run `compute` on a worker and `publish` it unless it is superseded.

        Superseded steps of a drag are published too, or a slow view would freeze until it ends.
        """
        if self._inputs.get(name) == inputs:
            return
        self._inputs[name] = inputs

        def finish_update(future: Future[T], is_latest: bool) -> None:
            if is_latest or is_dragging:
                self.failed_views.add(name)
                publish(future.result())
                self.failed_views.remove(name)

        self._scheduler.submit_request(name, compute, finish_update)
