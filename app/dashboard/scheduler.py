"""Work on worker threads: short requests of which the newest wins, and long cancellable jobs."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from gainscope.app.dashboard.messages import JobStatus
from gainscope.engine import Table

type Post = Callable[[Callable[[], None]], None]
"""Schedules a callback under the document lock. Thread-safe."""

_CPU_COUNT = os.cpu_count() or 1
REQUEST_THREAD_COUNT = 4 + 2 * _CPU_COUNT
JOB_THREAD_COUNT = max(4, _CPU_COUNT)

# Large, because most of its tasks find a cached table or block while another session loads it.
_BLOCKING_POOL = ThreadPoolExecutor(64, "blocking")


@dataclass(frozen=True)
class _ThreadPools:
    """The threads shared by the sessions of one table. Jobs cannot starve requests."""

    requests: Executor = field(
        default_factory=lambda: ThreadPoolExecutor(REQUEST_THREAD_COUNT, "request")
    )
    jobs: Executor = field(default_factory=lambda: ThreadPoolExecutor(JOB_THREAD_COUNT, "job"))


_pools_by_table: WeakKeyDictionary[Table, _ThreadPools] = WeakKeyDictionary()


class JobCancelledError(Exception):
    """Unwinds the thread of a job that has been cancelled."""


class Job:
    """The handle through which a job reports from its own thread."""

    def __init__(self, post: Post) -> None:
        self._post = post
        self.cancelled = threading.Event()
        self.status = JobStatus(None, "")

    def report_progress(self, fraction: float | None = None, text: str = "") -> None:
        """Publish the `fraction` done, or `None` if unknown. Raises `JobCancelledError`."""
        if self.cancelled.is_set():
            raise JobCancelledError
        status = JobStatus(None if fraction is None else round(fraction, 2), text)
        if status != self.status:
            self.status = status
            self._post(lambda: None)  # The status is sent after every posted callback.

    def post(self, callback: Callable[[], None]) -> None:
        """Run `callback` under the document lock, unless the job is cancelled by then."""
        self._post(lambda: None if self.cancelled.is_set() else callback())


class Scheduler:
    """One session's worker tasks. Call its methods, except `post`, under the document lock.

    Completion callbacks run under that lock too. `executor`, if given, replaces every thread pool.
    """

    def __init__(self, post: Post, executor: Executor | None = None) -> None:
        self.post = post
        self._executor = executor
        self._pools = _ThreadPools()
        self._jobs: dict[str, Job] = {}
        # A key is the name of a running request. Its value submits the request that waits, if any.
        self._requests: dict[str, Callable[[], None] | None] = {}

    @property
    def running_requests(self) -> list[str]:
        return list(self._requests)

    @property
    def job_statuses(self) -> dict[str, JobStatus]:
        return {name: job.status for name, job in self._jobs.items()}

    def has_request(self, name: str) -> bool:
        return name in self._requests

    def has_job(self, name: str) -> bool:
        return name in self._jobs

    def use_table_pools(self, table: Table) -> None:
        """Switch to the pools of `table`, so that blocking on it delays no other table's users."""
        self._pools = _pools_by_table.setdefault(table, _ThreadPools())

    def submit_request[T](
        self, name: str, compute: Callable[[], T], on_done: Callable[[Future[T], bool], None]
    ) -> None:
        """Run `compute`, then `on_done(future, is_latest)`.

        For each `name`, one request runs and at most one waits. A waiting request that a newer one
        replaces is never run, and its `on_done` is never called.
        """
        if name in self._requests:
            self._requests[name] = partial(self.submit_request, name, compute, on_done)
            return
        self._requests[name] = None

        def finish_request(future: Future[T]) -> None:
            submit_next = self._requests.pop(name)
            if submit_next:
                submit_next()
            on_done(future, submit_next is None)

        self._submit_task(self._pools.requests, compute, finish_request)

    def start_job[T](
        self,
        name: str,
        compute: Callable[[Job], T],
        on_result: Callable[[T], None] | None = None,
        on_error: Callable[[BaseException], None] | None = None,
        *,
        is_blocking: bool = False,
    ) -> None:
        """Cancel any job called `name`, and run `compute(job)`.

        Neither callback is called if the job is cancelled. Without `on_error`, an exception is
        shown as a notice. `is_blocking` marks a job that mostly waits for other threads.
        """
        self.cancel_job(name)
        job = self._jobs[name] = Job(self.post)

        def run_job() -> T:
            job.report_progress()
            return compute(job)

        def finish_job(future: Future[T]) -> None:
            if self._jobs.get(name) is not job:
                return
            del self._jobs[name]
            if on_error and (error := future.exception()):
                on_error(error)
                return
            result = future.result()
            if on_result:
                on_result(result)

        self._submit_task(_BLOCKING_POOL if is_blocking else self._pools.jobs, run_job, finish_job)

    def cancel_job(self, name: str) -> None:
        if job := self._jobs.pop(name, None):
            job.cancelled.set()

    def cancel_all_jobs(self) -> None:
        for name in list(self._jobs):
            self.cancel_job(name)

    def _submit_task[T](
        self, pool: Executor, task: Callable[[], T], on_done: Callable[[Future[T]], None]
    ) -> None:
        future = (self._executor or pool).submit(task)
        future.add_done_callback(lambda _: self.post(partial(on_done, future)))
