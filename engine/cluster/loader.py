"""Loading a table on a Dask cluster."""

from __future__ import annotations

import asyncio
import time
from concurrent.futures import wait
from pathlib import Path

from gainscope import datasets
from gainscope.engine.cluster.connection import Cluster, WorkerLostError, submit_coroutine
from gainscope.engine.cluster.errors import ClusterError
from gainscope.engine.cluster.partition_manager import PartitionManager
from gainscope.engine.cluster.placement import plan_partitions
from gainscope.engine.cluster.shard import Lease, RemoteShard
from gainscope.engine.cluster.source import ParquetSource, make_format_error
from gainscope.engine.cluster.worker import WorkerService
from gainscope.engine.core.progress import Progress
from gainscope.engine.reading import STDIN, ColumnOverrides, FileOptions
from gainscope.engine.table import Table

FIRST_WORKER_TIMEOUT_SECONDS = 10.0
_WORKER_POLL_SECONDS = 2.0
_PROGRESS_INTERVAL_SECONDS = 0.1


def read_on_cluster(
    address: str,
    path: str | Path,
    options: FileOptions,
    overrides: ColumnOverrides,
    progress: Progress,
) -> Table:
    """Read and index `path` on the workers of the scheduler at `address`.

    The workers keep the columns for as long as the table or any view of it is alive.
    """
    if path in (STDIN, *datasets.NAMES):
        raise make_format_error(str(path))
    # On Windows, making "/data/table" absolute would add a drive that the workers do not have.
    local_path = Path(path).expanduser()
    worker_path = local_path if local_path.root else local_path.absolute()
    source = ParquetSource(worker_path.as_posix(), options, overrides)
    progress(0)
    manager, n_rows, names = submit_coroutine(_create_manager(Cluster(address), source)).result()
    open_future = submit_coroutine(manager.open())
    try:
        while not wait([open_future], _PROGRESS_INTERVAL_SECONDS).done:
            progress(manager.build_fraction)
        summaries = open_future.result()
        progress(1)
    except BaseException:
        open_future.cancel()
        manager.close()
        raise

    lease = Lease(manager, n_rows)
    shards = [
        RemoteShard(lease, state, summary.infos)
        for state, summary in zip(manager.states, summaries, strict=True)
    ]
    column_indices: dict[str | None, int] = {name: index for index, name in enumerate(names)}
    notes = dict.fromkeys(note for summary in summaries for note in summary.notes)
    sorted_notes = sorted(notes, key=lambda note: column_indices.get(note.column_name, -1))
    return Table.from_shards(n_rows, shards, sorted_notes).select_columns(names)


async def _create_manager(
    cluster: Cluster, source: ParquetSource
) -> tuple[PartitionManager, int, list[str]]:
    """Plan the partitions. Return their manager, the row count and the column names."""
    await cluster.start()
    try:
        await _wait_for_workers(cluster)
        first_worker = (await cluster.get_capacities(0, require_all=True))[0].address
        try:
            source, sizes = await cluster.call_service(first_worker, _inspect_source, source)
        except WorkerLostError as error:
            raise ClusterError(
                f"The worker at {first_worker} was lost ({error}). Try again."
            ) from None
        partitions = plan_partitions(sizes, await cluster.get_capacities(source.n_rows))
    except BaseException:
        await cluster.close()
        raise
    return PartitionManager(cluster, source, partitions), source.n_rows, list(sizes)


async def _wait_for_workers(cluster: Cluster) -> None:
    """If no worker is registered yet, wait until some are and the list has stopped changing."""
    deadline = time.monotonic() + FIRST_WORKER_TIMEOUT_SECONDS
    previous_workers, workers = None, await cluster.list_workers()
    if workers:
        return
    while workers != previous_workers or (not workers and time.monotonic() < deadline):
        await asyncio.sleep(min(_WORKER_POLL_SECONDS, FIRST_WORKER_TIMEOUT_SECONDS))
        previous_workers, workers = workers, await cluster.list_workers()


def _inspect_source(
    service: WorkerService, source: ParquetSource
) -> tuple[ParquetSource, dict[str, int]]:
    return source.inspect_columns()
