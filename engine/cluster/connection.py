"""The client of a Dask cluster. The scheduler only lists workers; requests go directly to them."""

from __future__ import annotations

import asyncio
import socket
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any

from gainscope.engine.cluster.dask_adapter import (
    Connection,
    RpcClient,
    Versions,
    get_local_versions,
    parse_address,
)
from gainscope.engine.cluster.errors import ClusterError
from gainscope.engine.cluster.placement import WorkerCapacity
from gainscope.engine.cluster.serialization import deserialize, serialize
from gainscope.engine.cluster.worker import CALL_HANDLER, WorkerService

CONNECT_TIMEOUT_SECONDS = 5.0
INSPECT_TIMEOUT_SECONDS = 60.0
"""The timeout for a worker to report its capacity. It may have to import the engine first."""

_PACKAGES = ("gainscope", "distributed", "numpy", "pandas", "pyarrow")


class WorkerLostError(Exception):
    """A worker did not respond. Unlike `OSError`, a submitted function cannot raise this."""


class Cluster:
    """Connections to a scheduler and its workers. Run its coroutines with `submit_coroutine`."""

    def __init__(self, address: str) -> None:
        self.address = address
        try:
            scheme, host, port = parse_address(address)
            if scheme not in ("tcp", "tls") or not 0 < port < 2**16:
                raise ValueError
        except ValueError:
            raise ClusterError(
                f"{address!r} is not the address of a Dask scheduler. "
                "Give tcp://HOST:PORT or tls://HOST:PORT."
            ) from None
        try:
            self._rpc = RpcClient(CONNECT_TIMEOUT_SECONDS)
        except (OSError, ValueError) as error:
            raise ClusterError(f"Dask's TLS settings cannot be used: {error}") from None
        if scheme == "tls" and not self._rpc.has_tls_context:
            raise ClusterError(
                "A tls:// scheduler needs distributed.comm.tls.ca-file, client.cert and "
                "client.key in Dask's configuration."
            )
        if scheme == "tcp" and self._rpc.requires_encryption:
            raise ClusterError(f"Dask is set to require encryption. Give tls://{host}:{port}.")

    async def start(self) -> None:
        await self._rpc.start()

    async def close(self) -> None:
        await self._rpc.close()

    async def list_workers(self) -> list[str]:
        """Return the addresses of the workers that are registered with the scheduler."""
        try:
            async with asyncio.timeout(2 * CONNECT_TIMEOUT_SECONDS):
                return await self._rpc.list_workers(self.address)
        # A service other than a scheduler can send arbitrary bytes, and so cause any exception.
        except Exception as error:
            cause = await _get_connect_error(self.address) or _describe_error(error)
            raise ClusterError(
                f"No Dask scheduler answers at {self.address} ({cause}). "
                "Check that it is running, its address, and any TLS settings.",
                "the scheduler does not answer",
            ) from None

    async def get_capacities(
        self, n_rows: int, *, require_all: bool = False
    ) -> list[WorkerCapacity]:
        """Return each usable worker's capacity for columns of `n_rows` rows.

        Raise `ClusterError` if no worker is usable or, with `require_all`, if any is not.
        """
        workers = await self.list_workers()
        results = await asyncio.gather(
            *(self._inspect_worker(worker, n_rows) for worker in workers)
        )
        usable = [item for item in results if isinstance(item, WorkerCapacity)]
        for item in results:
            if isinstance(item, ClusterError) and (require_all or not usable):
                raise item
        if not usable:
            raise ClusterError(
                f"The scheduler has no workers. Start some with `dask worker {self.address}`."
            )
        return usable

    async def call_service(self, worker: str, function: Callable[..., Any], *args: Any) -> Any:
        """Run `function(service, *args)` with the `WorkerService` of `worker`."""
        return await self.call_worker(worker, None, serialize((function, args)))

    async def call_worker(self, worker: str, key: str | None, request: Any) -> Any:
        """Run the serialized `request` on the shard `key` of `worker`, or on its service."""
        try:
            response = await self._rpc.call_handler(worker, CALL_HANDLER, key=key, request=request)
        except OSError as error:
            raise WorkerLostError(_describe_error(error)) from error
        if response is None:
            raise WorkerLostError("it no longer has the shard")
        return unwrap_response(response)

    async def open_connection(self, worker: str) -> Connection:
        """Open a dedicated connection to `worker`."""
        return await self._rpc.open_connection(worker)

    def close_connections(self, worker: str) -> None:
        """Make the pending requests to the lost `worker` fail."""
        self._rpc.close_connections(worker)

    async def _inspect_worker(self, worker: str, n_rows: int) -> WorkerCapacity | ClusterError:
        try:
            async with asyncio.timeout(INSPECT_TIMEOUT_SECONDS):
                await self._initialize_worker(worker)
                capacity: WorkerCapacity = await self.call_service(
                    worker, WorkerService.get_capacity, n_rows
                )
        except ClusterError as error:
            return error
        except (OSError, WorkerLostError) as error:
            cause = await _get_connect_error(worker) or _describe_error(error)
            return ClusterError(
                f"The worker at {worker} does not answer ({cause}). "
                "This machine must be able to reach the workers as well as the scheduler."
            )
        return WorkerCapacity(worker, capacity.core_count, capacity.available_bytes)

    async def _initialize_worker(self, worker: str) -> None:
        """Check the versions on `worker` before sending any pickle, then register the handlers."""
        worker_versions = await self._rpc.get_versions(worker, _PACKAGES)
        if mismatches := find_version_mismatches(get_local_versions(_PACKAGES), worker_versions):
            raise ClusterError(
                f"The worker at {worker} has other versions: {'; '.join(mismatches)}. "
                "Install the same ones there, and restart it."
            )
        if error_text := await self._rpc.run_initializer(worker, _make_initializer()):
            raise ClusterError(
                f"The worker at {worker} cannot load Gainscope ({error_text}). "
                "Install it there, and restart it."
            )


def find_version_mismatches(local_versions: Versions, worker_versions: Versions) -> list[str]:
    """Describe each mismatch. Gainscope must match exactly, the others in major and minor."""
    mismatches = []
    for package in ("python", *_PACKAGES):
        local_version, worker_version = (
            versions.get(package) or "none" for versions in (local_versions, worker_versions)
        )
        depth = None if package == "gainscope" else 2
        if local_version.split(".")[:depth] != worker_version.split(".")[:depth]:
            mismatches.append(f"{package} {worker_version} there and {local_version} here")
    return mismatches


def unwrap_response(response: Any) -> Any:
    """Return the result in a worker's `response`, or raise the exception in it."""
    result, error = deserialize(response)
    if error is not None:
        raise error
    return result


def submit_coroutine[T](coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Run `coroutine` on the event loop thread that does all cluster I/O. Thread-safe."""
    with _loop_lock:
        loop = _get_event_loop()
    return asyncio.run_coroutine_threadsafe(coroutine, loop)


# Reentrant because a finalizer, which can run at any point, may call `submit_coroutine`.
_loop_lock = threading.RLock()


@cache
def _get_event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="gainscope-cluster", daemon=True).start()
    return loop


def _make_initializer() -> Callable[[Any, int], None]:
    # A nested function is pickled by value, so it runs before the worker imports the engine.
    def initialize_worker(dask_worker: Any, thread_count: int) -> None:
        import os

        for variable in ("GAINSCOPE_CORES", "TF_NUM_INTRAOP_THREADS"):
            os.environ.setdefault(variable, str(thread_count))

        from gainscope.engine.cluster.worker import register_handlers

        register_handlers(dask_worker)

    return initialize_worker


async def _get_connect_error(address: str) -> str | None:
    """Return the operating system's error for a TCP connection to `address`, if there is one.

    Dask retries until its timeout and reports only the last attempt, which may just have timed out.
    """
    _, host, port = parse_address(address)
    try:
        probe = await asyncio.to_thread(
            socket.create_connection, (host, port), CONNECT_TIMEOUT_SECONDS
        )
        probe.close()
    except OSError as error:
        return error.strerror
    return None


def _describe_error(error: BaseException) -> str:
    """Return the root cause of a connection failure as a short phrase."""
    causes = [error]
    while cause := causes[-1].__cause__ or getattr(causes[-1], "real_error", None):
        causes.append(cause)
    reasons = [cause.strerror for cause in causes if isinstance(cause, OSError) and cause.strerror]
    if reasons:
        return reasons[-1]
    timed_out = any(isinstance(cause, TimeoutError) for cause in causes)
    return "timed out" if timed_out else "the connection was closed"
