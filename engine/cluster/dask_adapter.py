"""The only module that imports `distributed`. Most of what it uses is not Dask's public API.

Scheduling a Dask task takes longer than most rankings, so Gainscope registers its own handlers on
the workers and calls them through Dask's RPC layer. `test_dask_adapter.py` tests this contract.
"""

from __future__ import annotations

import pickle
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Protocol

import cloudpickle  # type: ignore[import-untyped]
from distributed import Security, Worker
from distributed.comm import addressing
from distributed.comm.core import connect
from distributed.core import ConnectionPool, Status
from distributed.protocol.serialize import ToPickle
from distributed.versions import get_versions

NO_REPLY: object = Status.dont_reply
"""A handler returns this if it has written its own messages, so that Dask sends no reply."""

type Versions = Mapping[str, str | None]
"""The version of each package, and of "python". It is `None` if the package is not installed."""


class Connection(Protocol):
    """A message stream to or from a worker. Reading or writing a closed one raises `OSError`."""

    async def read(self) -> Any: ...

    async def write(self, message: Any, /) -> object: ...

    def abort(self) -> None: ...


class RpcClient:
    """Pooled connections to a scheduler and its workers, with the client's TLS configuration.

    A request raises `OSError` if it cannot connect within `connect_timeout` seconds.
    """

    def __init__(self, connect_timeout: float) -> None:
        self._connect_timeout = connect_timeout
        self._connection_args = Security().get_connection_args("client")
        self._pool = ConnectionPool(connection_args=self._connection_args, timeout=connect_timeout)

    @property
    def has_tls_context(self) -> bool:
        return bool(self._connection_args["ssl_context"])

    @property
    def requires_encryption(self) -> bool:
        return bool(self._connection_args["require_encryption"])

    async def start(self) -> None:
        await self._pool.start()

    async def close(self) -> None:
        await self._pool.close()

    def close_connections(self, address: str) -> None:
        """Close the pooled connections to `address`, so that pending requests on them fail."""
        self._pool.remove(address)

    async def list_workers(self, scheduler: str) -> list[str]:
        """Return the sorted addresses of the workers that are registered with `scheduler`."""
        return sorted(await self._pool(scheduler).ncores())

    async def get_versions(self, worker: str, packages: Sequence[str]) -> Versions:
        versions: Versions = (await self._pool(worker).versions(packages=packages))["packages"]
        return versions

    async def run_initializer(
        self, worker: str, initialize: Callable[[Worker, int], None]
    ) -> str | None:
        """Run `initialize(dask_worker, thread_count)` on `worker`. Return any error's text."""

        # A nested function is pickled by value, so the worker does not import this package for it.
        def call_initializer(dask_worker: Worker) -> None:
            initialize(dask_worker, dask_worker.state.nthreads)

        function = cloudpickle.dumps(call_initializer, pickle.HIGHEST_PROTOCOL)
        reply = await self._pool(worker).run(function=function)
        return None if reply["status"] == "OK" else str(reply["exception_text"])

    async def call_handler(self, worker: str, handler_name: str, **kwargs: Any) -> Any:
        """Return the result of the handler `handler_name` of `worker` for `kwargs`."""
        return await getattr(self._pool(worker), handler_name)(**kwargs)

    async def open_connection(self, worker: str) -> Connection:
        """Open a connection outside the pool. The caller must close it with `abort`."""
        connection: Connection = await connect(
            worker, self._connect_timeout, **self._connection_args
        )
        return connection


async def invoke_handler(connection: Connection, handler_name: str, **kwargs: Any) -> None:
    """Start the handler `handler_name`. Dask passes it the other end of `connection` as `comm`."""
    await connection.write({"op": handler_name, **kwargs})


def parse_address(address: str) -> tuple[str, str, int]:
    """Return the scheme, host and port of `address`, or raise `ValueError`."""
    scheme, location = addressing.parse_address(address)
    return scheme, *addressing.parse_host_port(location)


def get_local_versions(packages: Sequence[str]) -> Versions:
    versions: Versions = get_versions(packages)["packages"]
    return versions


def wrap_buffers(buffers: list[pickle.PickleBuffer]) -> object:
    """Wrap `buffers` as a message field that arrives as a list of buffers, without a copy."""
    return ToPickle(buffers)


def get_handlers(worker: Worker) -> dict[str, Callable[..., Awaitable[Any]]]:
    """Return the mutable table of `worker`'s RPC handlers, by name."""
    return worker.handlers


def get_memory_limit(worker: Worker) -> int | None:
    """Return the `--memory-limit` of `worker` in bytes, if it has one."""
    return worker.memory_manager.memory_limit
