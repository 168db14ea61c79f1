"""The result of a long job, keyed by all of its inputs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from gainscope.app.dashboard.messages import format_error
from gainscope.app.dashboard.scheduler import Job, Scheduler

type Computation[T] = Callable[[Job, Callable[[T], None]], T]
"""Runs on a job thread and returns the final value. It passes partial values to the callback."""


@dataclass(frozen=True)
class Outcome[K, T]:
    """The partial value, final value or error message that was computed for `key`."""

    key: K
    value: T | None = None
    error: str | None = None
    is_final: bool = True


class BackgroundResult[K, T]:
    """Runs at most one job, and keeps its latest outcome together with the key of its inputs.

    An outcome is current only for an equal key. A view that shows it for any other key must label
    it with the question that it answers. Workers may call the `get_` methods; call the others under
    the document lock, where `on_outcome` runs too.
    """

    def __init__(
        self, scheduler: Scheduler, job_name: str, on_outcome: Callable[[Outcome[K, T]], None]
    ) -> None:
        self._scheduler = scheduler
        self._job_name = job_name
        self._on_outcome = on_outcome
        self._outcome: Outcome[K, T] | None = None
        self.requested_key: K | None = None

    def get_latest(self) -> Outcome[K, T] | None:
        """Return the latest outcome, whatever its key."""
        return self._outcome

    def get_current(self, key: K | None) -> Outcome[K, T] | None:
        """Return the latest outcome if it was computed for `key`."""
        outcome = self._outcome
        return outcome if outcome and outcome.key == key else None

    def request(self, key: K, compute: Computation[T]) -> None:
        """Start computing `key`, unless it is already requested or has its final outcome.

        So a job that the user has cancelled is not restarted until the key changes.
        """
        if key == self.requested_key:
            return
        outcome = self.get_current(key)
        if outcome and outcome.is_final:
            self.cancel()
            self.requested_key = key
        else:
            self.start(key, compute)

    def start(self, key: K, compute: Computation[T]) -> None:
        """Start computing `key` in place of any running job."""
        self.requested_key = key

        def run_job(job: Job) -> T:
            def report_partial(value: T) -> None:
                job.post(partial(self._set_outcome, Outcome(key, value, is_final=False)))

            return compute(job, report_partial)

        self._scheduler.start_job(
            self._job_name,
            run_job,
            on_result=lambda value: self._set_outcome(Outcome(key, value)),
            on_error=lambda error: self._set_outcome(Outcome(key, error=format_error(error))),
        )

    def cancel(self) -> None:
        """Stop the job, and keep the latest outcome."""
        self._scheduler.cancel_job(self._job_name)
        self.requested_key = None

    def clear(self) -> None:
        """Stop the job, and discard the latest outcome."""
        self.cancel()
        self._outcome = None

    def _set_outcome(self, outcome: Outcome[K, T]) -> None:
        self._outcome = outcome
        self._on_outcome(outcome)
