"""The RPC handlers on a worker, which build shards, store them and run functions on them.

Requests bypass Dask's task scheduler. Dask therefore does not manage the shards: it never spills
them, and they serve requests even while the worker is paused.
"""

from __future__ import annotations

import asyncio
import ctypes
import platform
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gainscope.engine.cluster.dask_adapter import (
    NO_REPLY,
    Connection,
    get_handlers,
    get_memory_limit,
)
from gainscope.engine.cluster.placement import Partition, WorkerCapacity, make_capacity_error
from gainscope.engine.cluster.serialization import deserialize, serialize
from gainscope.engine.cluster.source import ParquetSource
from gainscope.engine.core.memory import get_available_bytes, set_memory_limit
from gainscope.engine.core.parallel import CORE_COUNT
from gainscope.engine.shard import LocalShard

CALL_HANDLER, BUILD_HANDLER = "gainscope_call", "gainscope_build"

MEMORY_LIMIT_FRACTION = 0.8
"""The usable fraction of a worker's limit. By default Dask pauses at 0.8 and kills at 0.95."""
TENSORFLOW_BYTES = 750_000_000
SCRATCH_BYTES_PER_ROW = 64
"""Temporary memory per row and core while a column is read or sorted."""

_PROGRESS_INTERVAL_SECONDS = 0.2
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class WorkerService:
    """The shards and handlers of one worker. Every response is a serialized `(result, error)`."""

    def __init__(self, address: str) -> None:
        self.shards: dict[str, LocalShard] = {}
        self._address = address
        self._call_executor = ThreadPoolExecutor(4 + 2 * CORE_COUNT, "gainscope-call")
        # Builds are serial, so that each capacity check includes the previous build's memory.
        self._build_executor = ThreadPoolExecutor(1, "gainscope-build")

    async def handle_call(self, key: str | None, request: Any) -> Any:
        """Run `function(shard, *args)` or, if `key` is `None`, `function(self, *args)`.

        `request` is the serialized `(function, args)`. Return `None` if there is no shard `key`.
        """
        receiver = self if key is None else self.shards.get(key)
        if receiver is None:
            return None

        def run_request() -> Any:
            function, args = deserialize(request)
            return function(receiver, *args)

        return await asyncio.wrap_future(self._call_executor.submit(_make_response, run_request))

    async def handle_build(self, comm: Connection, key: str, request: Any) -> Any:
        """Build a shard, sending progress messages, and store it as `key` until `comm` closes.

        Thus a server that crashes leaks no shard, and a server detects a crashed worker at once.
        """
        build_fraction, is_connected = 0.0, True
        built_shards: list[LocalShard] = []

        def record_progress(fraction: float) -> None:
            nonlocal build_fraction
            build_fraction = fraction
            if not is_connected:
                raise ConnectionAbortedError

        def build_shard() -> Any:
            source: ParquetSource
            partition: Partition
            source, partition = deserialize(request)
            record_progress(0)
            capacity = self.get_capacity(source.n_rows)
            if capacity.available_bytes < partition.n_bytes:
                raise make_capacity_error(partition.n_bytes, [capacity])
            shard, summary = source.build_shard(partition.names, record_progress)
            built_shards.append(shard)
            return summary

        build_future = asyncio.wrap_future(self._build_executor.submit(_make_response, build_shard))
        try:
            while not (await asyncio.wait([build_future], timeout=_PROGRESS_INTERVAL_SECONDS))[0]:
                await comm.write({"progress": build_fraction})
            if built_shards:
                self.shards[key] = built_shards.pop()
            await comm.write({"response": build_future.result()})
            await comm.read()
        except OSError:
            pass
        finally:
            is_connected = False
            self.shards.pop(key, None)
        return NO_REPLY

    def get_capacity(self, n_rows: int) -> WorkerCapacity:
        """Return the memory for columns of `n_rows` rows, excluding the engine's working memory."""
        available_bytes = get_available_bytes() - SCRATCH_BYTES_PER_ROW * n_rows * CORE_COUNT
        if "tensorflow" not in sys.modules:
            available_bytes -= TENSORFLOW_BYTES
        return WorkerCapacity(self._address, CORE_COUNT, available_bytes)


def register_handlers(worker: Any) -> None:
    """Register a `WorkerService` on `worker`, unless it already has one."""
    handlers = get_handlers(worker)
    if CALL_HANDLER not in handlers:
        if limit := get_memory_limit(worker):
            set_memory_limit(int(MEMORY_LIMIT_FRACTION * limit))
        _raise_malloc_thresholds()
        service = WorkerService(worker.address)
        handlers[CALL_HANDLER], handlers[BUILD_HANDLER] = service.handle_call, service.handle_build


def _raise_malloc_thresholds() -> None:
    """Raise glibc's mmap and trim thresholds to the values that they reach in other processes.

    Dask's nanny fixes them so low that every temporary array of a ranking causes page faults.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def _make_response(function: Callable[[], Any]) -> Any:
    try:
        return serialize((function(), None))
    except Exception as error:
        error.add_note("On the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return serialize((None, error))
