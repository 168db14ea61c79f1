"""A table on Dask workers, compared with the same table in one process. Linux only.

`python -m benchmarks.cluster [PART...]` runs some of: speed, memory. It needs about 16 GB.
"""

from __future__ import annotations

import importlib
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean, median
from typing import Self

import numpy as np
import pandas as pd
import psutil

from benchmarks.loopback import LoopbackCluster
from benchmarks.tables import make_realistic_frame, make_selection_mask
from benchmarks.timing import time_call
from gainscope.engine import Table, rank, read_table
from gainscope.engine.aggregates.axes import get_default_axis
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.scatter import ScatterView
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.ranking import warm_up
from gainscope.engine.render.scatter.marks import make_marks

ROW_COUNT = 1_000_000
SELECTED_FRACTIONS = (0.01, 0.1, 0.3, 0.5)
REPEAT_COUNT = 9
EXTRAPOLATED_WORKER_COUNT = 16
CALLS_PER_RANKING = 2
"""A ranking sends its mask to each worker twice: for the scores, then for the top splits."""

_process_table: Table | None = None
"""The table of the current process, if that is a `TableProcess`."""


class TableProcess:
    """A subprocess that holds a table as a server would, so that its memory can be measured."""

    def __init__(self, path: Path, cluster: str | None = None, ignore: Sequence[str] = ()) -> None:
        self._executor = ProcessPoolExecutor(1, get_context("spawn"))
        self.load_seconds = self._executor.submit(_load_table, path, cluster, ignore).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._executor.shutdown()

    def call_function[T](self, function: Callable[..., T], *args: object) -> T:
        """Return `function(table, *args)`, evaluated in the subprocess."""
        return self._executor.submit(_call_with_table, function, *args).result()


def benchmark_speed(directory: Path) -> None:
    path = directory / "realistic.parquet"
    frame = make_realistic_frame(ROW_COUNT, 400)
    frame.to_parquet(path, compression=None, use_dictionary=False)
    names, frame = list(frame), frame.iloc[:, :2].copy()
    rng = np.random.default_rng(7)
    print(f"\nSpeed: {ROW_COUNT:,} × {len(names)}, two local cores against two one-core workers")
    with LoopbackCluster(directory) as cluster, TableProcess(path) as local:
        cluster.add_workers(2, memory="8GB", cores=sorted(os.sched_getaffinity(0)))
        with TableProcess(path, cluster.address) as remote:
            print(f"open: {local.load_seconds:.1f} s, cluster {remote.load_seconds:.1f} s")
            median_ms = {}
            for fraction in SELECTED_FRACTIONS:
                masks = [make_selection_mask(frame, fraction, rng) for _ in range(REPEAT_COUNT)]
                times = zip(*(_time_rankings(local, remote, mask) for mask in masks), strict=True)
                median_ms[f"{fraction:.0%}"] = [1000 * median(seconds) for seconds in times]
            result = pd.DataFrame(median_ms, ["local", "cluster"])
            result["geometric mean"] = result.apply(geometric_mean, axis=1)
            result.loc["cluster / local"] = result.loc["cluster"] / result.loc["local"]
            print(result.round(2).rename_axis(columns="top 20, median ms").to_string())
            _print_memory_ratio(_measure_resident_bytes(local, masks[0]), remote, masks[0])
            call_seconds, byte_seconds = remote.call_function(_measure_call_costs)

        # Give each of the two workers as many columns as it would hold in the larger cluster.
        column_count = 2 * len(names) // EXTRAPOLATED_WORKER_COUNT
        with TableProcess(path, cluster.address, ignore=names[column_count:]) as narrow:
            masks = [
                make_selection_mask(frame, fraction, rng) for fraction in SELECTED_FRACTIONS * 5
            ]
            base_ms = 1000 * median(narrow.call_function(_time_ranking, mask)[1] for mask in masks)
    worker_ms = 1000 * CALLS_PER_RANKING * (call_seconds + byte_seconds * ROW_COUNT / 8)
    added_worker_count = EXTRAPOLATED_WORKER_COUNT - 2
    print(
        f"cost of a call: {1000 * call_seconds:.2f} ms, and {1e9 * byte_seconds:.2f} ns a mask byte"
    )
    print(f"cost of a worker to one ranking: {worker_ms:.2f} ms")
    print(
        f"ESTIMATE, not measured, for {EXTRAPOLATED_WORKER_COUNT} one-core workers and a network "
        f"as fast as loopback: {base_ms:.1f} ms (measured, two workers with a sixteenth each) + "
        f"{added_worker_count} × {worker_ms:.2f} ms = "
        f"{base_ms + added_worker_count * worker_ms:.0f} ms"
    )


def benchmark_memory(directory: Path) -> None:
    """Rank a table whose index exceeds one worker's memory limit, then kill a worker."""
    path, column_count, worker_count, limit_bytes = directory / "counts.parquet", 640, 5, 3 * 10**9
    rng = np.random.default_rng(7)
    mask = rng.random(ROW_COUNT) < 0.3
    counts = rng.integers(0, 200, (column_count, ROW_COUNT), np.uint8)
    counts[::20] += mask * np.arange(column_count // 20, dtype=np.uint8)[:, None]
    pd.DataFrame(counts.T, copy=False).add_prefix("gene ").to_parquet(path, compression=None)
    del counts
    print(
        f"\nMemory: {ROW_COUNT:,} × {column_count}, "
        f"{worker_count} workers of {limit_bytes / 1e9:g} GB"
    )
    with TableProcess(path) as local:
        expected, _ = local.call_function(_time_ranking, mask)
        index_bytes = local.call_function(_get_index_bytes)
        local_bytes = _measure_resident_bytes(local, mask)
    assert index_bytes > limit_bytes
    print(f"the index alone: {index_bytes / 1e9:.2f} GB")
    with LoopbackCluster(directory) as cluster:
        addresses = cluster.add_workers(worker_count, "--no-nanny", memory=str(limit_bytes))
        workers = [cluster.get_worker_process(address) for address in addresses]
        with TableProcess(path, cluster.address) as remote:
            _assert_same_ranking(remote.call_function(_time_ranking, mask)[0], expected)
            _print_memory_ratio(local_bytes, remote, mask)
            workers.pop().kill()
            actual, seconds = remote.call_function(_time_ranking, mask)
            _assert_same_ranking(actual, expected)
            print(f"the same ranking {seconds:.1f} s after one worker was killed")
            peak_bytes = max(_read_peak_bytes(worker.pid) for worker in workers)
            assert peak_bytes < limit_bytes
            print(f"peak memory of a worker, with one killed: {peak_bytes / 1e9:.2f} GB")


def _time_rankings(
    local: TableProcess, remote: TableProcess, mask: np.ndarray
) -> tuple[float, float]:
    """Return the local and the remote ranking time, after checking that the results agree."""
    expected, local_seconds = local.call_function(_time_ranking, mask)
    actual, remote_seconds = remote.call_function(_time_ranking, mask)
    _assert_same_ranking(actual, expected)
    return local_seconds, remote_seconds


def _assert_same_ranking(actual: pd.DataFrame, expected: pd.DataFrame) -> None:
    assert len(expected)
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def _measure_resident_bytes(process: TableProcess, mask: np.ndarray) -> int:
    return psutil.Process(process.call_function(_compute_plot_data, mask)).memory_info().rss


def _print_memory_ratio(local_bytes: int, remote: TableProcess, mask: np.ndarray) -> None:
    """Compare the peak memory of `remote` with the local server's steady-state `local_bytes`."""
    remote_bytes = _read_peak_bytes(remote.call_function(_compute_plot_data, mask))
    print(
        f"server memory: {local_bytes / 1e9:.2f} GB, cluster {remote_bytes / 1e9:.2f} GB: "
        f"{remote_bytes / local_bytes:.1%}"
    )


def _read_peak_bytes(pid: int) -> int:
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])


# The functions below, except `main`, run in a `TableProcess`.


def _load_table(path: Path, cluster: str | None, ignore: Sequence[str]) -> float:
    global _process_table
    # A server's memory includes these modules.
    importlib.import_module("gainscope.app.page")
    importlib.import_module("gainscope.app.server.http_server")
    _process_table, seconds = time_call(read_table, path, cluster=cluster, ignore=ignore)
    warm_up(_process_table)
    return seconds


def _call_with_table[T](function: Callable[..., T], *args: object) -> T:
    return function(_process_table, *args)


def _time_ranking(table: Table, mask: np.ndarray) -> tuple[pd.DataFrame, float]:
    return time_call(lambda: rank(table, mask).top(20))


def _compute_plot_data(table: Table, mask: np.ndarray) -> int:
    """Compute 12 histograms and 20 scatterplots as the page would, and return the process ID."""
    subsets = [Subset(mask)]
    compute_histograms(table, table.names[:12], None, subsets)
    for index in range(0, 40, 2):
        x_axis, y_axis = (get_default_axis(table, name) for name in table.names[index : index + 2])
        make_marks(ScatterView.from_table(table, x_axis, y_axis), RowGroups(*subsets))
    return os.getpid()


def _get_index_bytes(table: Table) -> int:
    (shard,) = table.shard_column_indices
    return sum(
        array.nbytes
        for group in shard.index.groups
        for array in (group.order, group.boundaries, *group.planes)
    )


def _measure_call_costs(table: Table) -> tuple[float, float]:
    """Return the round-trip seconds of an empty call, and the seconds added per mask byte."""
    shard = next(iter(table.shard_column_indices))

    def time_round_trip(byte_count: int) -> float:
        packed_mask, samples = np.ones(byte_count, np.uint8), []
        for _ in range(100):
            start_time = time.perf_counter()
            assert shard.submit(lambda _, data: len(data), packed_mask).result() == byte_count
            samples.append(time.perf_counter() - start_time)
        return median(samples)

    empty_seconds, byte_count = time_round_trip(0), 50_000_000 // 8
    return empty_seconds, (time_round_trip(byte_count) - empty_seconds) / byte_count


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    parts = {"speed": benchmark_speed, "memory": benchmark_memory}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as directory:
            parts[name](Path(directory))


if __name__ == "__main__":
    main()
