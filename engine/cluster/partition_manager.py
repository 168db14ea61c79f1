"""Keeps each partition of a table on a worker, and routes requests to that worker."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from gainscope.engine.cluster.connection import (
    Cluster,
    WorkerLostError,
    submit_coroutine,
    unwrap_response,
)
from gainscope.engine.cluster.dask_adapter import Connection, invoke_handler
from gainscope.engine.cluster.errors import ClusterError, Outage
from gainscope.engine.cluster.placement import Partition, select_worker
from gainscope.engine.cluster.serialization import serialize
from gainscope.engine.cluster.source import ParquetSource, PartitionSummary
from gainscope.engine.cluster.worker import BUILD_HANDLER
from gainscope.engine.core.errors import InputError

logger = logging.getLogger(__name__)

RECOVERY_TIMEOUT_SECONDS = 30.0
"""How long a request waits if no worker can take a lost partition. Restarts take seconds."""
POLL_INTERVAL_SECONDS = 1.0
MAX_WORKER_FAILURES = 3
"""A request or build that loses this many workers in a row is assumed to be the cause."""

# Lets the scheduler remove a failed worker before its partitions are reassigned.
_RETRY_DELAY_SECONDS = 0.25

OutageListener = Callable[[Outage | None], None]


@dataclass(eq=False)
class PartitionState:
    """The location and status of one partition.

    It is ready on `worker` under `key`, is being built there, or is blocked by `error`. While it is
    blocked, requests fail once `time.monotonic()` reaches `deadline`.
    """

    partition: Partition
    worker: str | None
    key: str = ""
    is_ready: bool = False
    build_fraction: float = 0.0
    summary: PartitionSummary | None = None
    connection: Connection | None = field(default=None, repr=False)
    error: Exception | None = None
    deadline: float = 0.0


class PartitionManager:
    """Supervises one table's partitions, and rebuilds those whose worker is lost.

    Its state belongs to the event loop thread. The public methods that are not coroutines are
    thread-safe.
    """

    def __init__(
        self, cluster: Cluster, source: ParquetSource, partitions: Sequence[Partition]
    ) -> None:
        self.states = [
            PartitionState(partition, partition.initial_worker) for partition in partitions
        ]
        self.listeners: set[OutageListener] = set()
        self._cluster, self._source = cluster, source
        self._outage: Outage | None = None
        self._is_open = False
        self._changed = asyncio.Event()
        self._placement_lock = asyncio.Lock()
        self._tasks: list[asyncio.Task[None]] = []

    @property
    def build_fraction(self) -> float:
        built_bytes = sum(state.build_fraction * state.partition.n_bytes for state in self.states)
        return built_bytes / sum(state.partition.n_bytes for state in self.states)

    async def open(self) -> list[PartitionSummary]:
        """Build every partition and start supervising it. Return the summaries in order."""
        coroutines = [self._watch_scheduler(), *map(self._supervise_partition, self.states)]
        self._tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
        await self._wait_until_ready(self.states)
        self._is_open = True
        return [state.summary for state in self.states if state.summary]

    def close(self) -> None:
        """Close the connections, which makes the workers free the partitions."""
        submit_coroutine(self._close_manager())

    def add_listener(self, listener: OutageListener) -> None:
        """Add `listener` to `listeners`, and notify it of any outage in progress."""

        async def notify_listener() -> None:
            if self._outage and listener in self.listeners:
                listener(self._outage)

        self.listeners.add(listener)
        submit_coroutine(notify_listener())

    def submit(
        self,
        state: PartitionState,
        on_result: Callable[[Any], Any],
        function: Callable[..., Any],
        *args: Any,
    ) -> Future[Any]:
        """Compute `on_result(function(shard, *args))`, retrying if the worker is lost."""
        request = serialize((function, args))

        async def send_request() -> Any:
            return on_result(await self._call_with_retry(state, request))

        return submit_coroutine(send_request())

    def submit_best_effort(
        self, state: PartitionState, function: Callable[..., None], *args: Any
    ) -> None:
        """Run `function(shard, *args)` if the partition is ready, with no retry."""

        async def send_request() -> None:
            if self._is_open and state.is_ready and state.worker:
                with suppress(WorkerLostError):
                    await self._cluster.call_worker(
                        state.worker, state.key, serialize((function, args))
                    )

        submit_coroutine(send_request())

    async def _call_with_retry(self, state: PartitionState, request: Any) -> Any:
        for _ in range(MAX_WORKER_FAILURES):
            await self._wait_until_ready([state])
            assert state.worker
            key = state.key
            try:
                return await self._cluster.call_worker(state.worker, key, request)
            except WorkerLostError:
                if state.key == key:
                    self._mark_lost(state)
        raise _make_repeated_failure_error("handling one request")

    async def _wait_until_ready(self, states: Sequence[PartitionState]) -> None:
        """Wait for builds without a timeout, but for a blocked partition only to its deadline."""
        while not all(state.is_ready for state in states):
            for state in states:
                if state.error and time.monotonic() >= state.deadline:
                    if not self._is_open:
                        raise state.error
                    raise ClusterError(str(self._outage)) from state.error
            await self._changed.wait()

    async def _supervise_partition(self, state: PartitionState) -> None:
        failure_count = 0
        while failure_count < MAX_WORKER_FAILURES:
            try:
                await self._assign_worker(state)
                await self._host_partition(state)
                failure_count = 0
                await asyncio.sleep(_RETRY_DELAY_SECONDS)
            except WorkerLostError:
                failure_count += 1
                await asyncio.sleep(_RETRY_DELAY_SECONDS)
            except ClusterError as error:
                self._record_error(state, error, RECOVERY_TIMEOUT_SECONDS if self._is_open else 0)
                await asyncio.sleep(POLL_INTERVAL_SECONDS)
            except Exception as error:
                self._record_error(state, error, 0)
                return
        self._record_error(state, _make_repeated_failure_error("building the same partition"), 0)

    async def _assign_worker(self, state: PartitionState) -> None:
        """If `state` has no worker, wait until one has enough memory and assign it."""
        was_blocked = False
        while not state.worker:
            try:
                async with self._placement_lock:
                    state.worker = await self._select_worker(state.partition)
            except ClusterError as error:
                was_blocked = True
                self._record_error(state, error, RECOVERY_TIMEOUT_SECONDS)
                await asyncio.sleep(POLL_INTERVAL_SECONDS)
        if was_blocked:
            state.error = None
            self._notify_change()

    async def _select_worker(self, partition: Partition) -> str:
        loads: Counter[str] = Counter()
        reserved_bytes: Counter[str] = Counter()
        for other in self.states:
            if other.worker:
                loads[other.worker] += other.partition.n_bytes
                reserved_bytes[other.worker] += int(
                    other.partition.n_bytes * (1 - other.build_fraction)
                )
        workers = [
            replace(worker, available_bytes=worker.available_bytes - reserved_bytes[worker.address])
            for worker in await self._cluster.get_capacities(self._source.n_rows)
        ]
        return select_worker(partition.n_bytes, workers, loads)

    async def _host_partition(self, state: PartitionState) -> None:
        """Build the partition on its worker, and return when the connection to it closes."""
        worker = state.worker
        assert worker
        state.key = uuid.uuid4().hex
        try:
            self._mark_ready(state, unwrap_response(await self._build_partition(state, worker)))
            with suppress(OSError):
                assert state.connection
                await state.connection.read()
            self._cluster.close_connections(worker)
        finally:
            self._mark_lost(state)
            state.worker, state.connection, state.build_fraction = None, None, 0.0

    async def _build_partition(self, state: PartitionState, worker: str) -> Any:
        try:
            state.connection = connection = await self._cluster.open_connection(worker)
            request = serialize((self._source, state.partition))
            await invoke_handler(connection, BUILD_HANDLER, key=state.key, request=request)
            while "progress" in (message := await connection.read()):
                state.build_fraction = message["progress"]
                if state.error and state.build_fraction:
                    state.error = None
                    self._notify_change()
        except OSError as error:
            raise WorkerLostError from error
        return message["response"]

    def _mark_ready(self, state: PartitionState, summary: PartitionSummary) -> None:
        if state.summary and state.summary.checksum != summary.checksum:
            # Not a ClusterError, for which the partition would be rebuilt every second.
            raise InputError(str(self._source.make_changed_error()))
        state.summary = state.summary or summary
        state.is_ready, state.build_fraction, state.error = True, 1.0, None
        self._notify_change()

    def _mark_lost(self, state: PartitionState) -> None:
        """Close the partition's connection, which makes `_supervise_partition` rebuild it."""
        state.is_ready = False
        if state.connection:
            state.connection.abort()
        self._notify_change()

    def _record_error(self, state: PartitionState, error: Exception, timeout: float) -> None:
        if not state.error or not timeout:
            state.deadline = time.monotonic() + timeout
        if self._is_open and _get_public_message(error) != _get_public_message(state.error):
            unexpected_error = None if isinstance(error, InputError) else error
            logger.error("%s", error, exc_info=unexpected_error)
        state.error = error
        self._notify_change()

    def _notify_change(self) -> None:
        """Wake the coroutines that wait for partitions, and notify listeners of a new outage."""
        self._changed.set()
        self._changed = asyncio.Event()
        if not self._is_open:
            return
        lost = [state for state in self.states if not state.is_ready]
        outage = None
        if lost:
            reason = next((_get_public_message(state.error) for state in lost if state.error), None)
            outage = Outage(_count_columns(lost), _count_columns(self.states), reason)
        if outage != self._outage:
            self._outage = outage
            logger.warning("%s", outage or "All columns have been rebuilt.")
            for listener in list(self.listeners):
                try:
                    listener(outage)
                except Exception:
                    logger.exception("An outage listener raised an exception.")

    async def _watch_scheduler(self) -> None:
        """Detect hung workers, which keep their connections until the scheduler removes them."""
        while True:
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
            assignments = [(state, state.key, state.worker) for state in self.states]
            with suppress(ClusterError):
                workers = await self._cluster.list_workers()
                for state, key, worker in assignments:
                    if worker and worker not in workers and state.key == key:
                        self._mark_lost(state)
            self._notify_change()

    async def _close_manager(self) -> None:
        self._is_open = False
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._cluster.close()


def _count_columns(states: Sequence[PartitionState]) -> int:
    return sum(len(state.partition.names) for state in states)


def _get_public_message(error: Exception | None) -> str | None:
    if isinstance(error, ClusterError):
        return error.public_message
    return None if error is None else "reading them failed"


def _make_repeated_failure_error(activity: str) -> ClusterError:
    return ClusterError(
        f"{MAX_WORKER_FAILURES} consecutive workers were lost while {activity}. "
        "They may have run out of memory: see their logs, and raise their --memory-limit.",
        "the workers that read them keep failing",
    )
