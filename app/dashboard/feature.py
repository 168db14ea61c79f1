"""The base classes of every tab, panel, dialog and button."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import SELECTION_FIELDS, State, get_field_values


class Feature:
    """One part of the page, instantiated for each session.

    Its browser side is `static/features/<name>.js`, which calls its `@command` and `@query`
    methods. Methods run under the document lock and must be fast, except those documented to run
    on a worker, which must not touch the store, the publisher or any Bokeh model.
    """

    name: ClassVar[str]
    tabs: ClassVar[tuple[str, ...]] = ()
    """The tabs on which it is visible. Empty means all."""

    def __init__(self, context: PageContext) -> None:
        self.context = context
        self.store = context.store
        self.scheduler = context.scheduler
        self.publisher = context.publisher
        self.session = context.session

    def is_visible(self, state: State) -> bool:
        return not self.tabs or state.tab in self.tabs

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        """React to a valid state, before any view is updated. Not called during a drag."""

    def on_state_rejected(self, state: State, error: BaseException) -> bool:
        """React to a state that is being rolled back. Return True to suppress the error notice."""
        return False

    def close(self) -> None:
        """Release resources when the session ends."""


class ViewFeature[T](Feature, ABC):
    """A feature with a payload, which is recomputed when its inputs change while it is visible."""

    watched_fields: ClassVar[tuple[str, ...]] = SELECTION_FIELDS
    """The fields of the state that the payload depends on, besides the table."""

    def get_inputs(self, resolved: ResolvedState) -> object:
        return resolved.user_table, get_field_values(resolved.state, self.watched_fields)

    @abstractmethod
    def compute_payload(self, resolved: ResolvedState) -> T:
        """Compute what to show. Runs on a worker; a superseded result is discarded."""

    def publish_payload(self, result: T, /) -> None:
        """Publish the result of `compute_payload`. It must not start a job or change the state."""
        self.publisher.publish(self.name, result)

    def invalidate_payload(self) -> None:
        """Recompute the payload, because an input outside the state has changed."""
        self.context.view_updater.invalidate_view(self.name)
