"""Assignment of columns to partitions, and of partitions to workers."""

from __future__ import annotations

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gainscope.engine.cluster.errors import ClusterError
from gainscope.engine.core.memory import format_bytes

MAX_PARTITIONS_PER_WORKER = 8


@dataclass(frozen=True)
class WorkerCapacity:
    """A worker's core count, and the memory that it has available for columns."""

    address: str
    core_count: int
    available_bytes: int


@dataclass(frozen=True)
class Partition:
    """Columns that form one shard, and are reassigned together if their worker is lost."""

    names: tuple[str, ...]
    n_bytes: int
    initial_worker: str


def plan_partitions(sizes: Mapping[str, int], workers: Sequence[WorkerCapacity]) -> list[Partition]:
    """Partition the columns, whose `sizes` are in bytes, among `workers`.

    One partition per worker ranks fastest, so a worker's columns are split only as far as is
    necessary for the other workers to have memory for the pieces.
    """
    assignments = _assign_columns(sizes, workers)
    loads = [sum(sizes[name] for name in names) for names in assignments]
    spare_bytes = [worker.available_bytes - loads[i] for i, worker in enumerate(workers)]
    column_indices = {name: index for index, name in enumerate(sizes)}
    partitions = []
    for i, assigned_names in enumerate(assignments):
        count = _choose_partition_count(loads[i], spare_bytes[:i] + spare_bytes[i + 1 :])
        for offset in range(min(count, len(assigned_names))):
            names = sorted(assigned_names[offset::count], key=column_indices.__getitem__)
            n_bytes = sum(sizes[name] for name in names)
            partitions.append(Partition(tuple(names), n_bytes, workers[i].address))
    return partitions


def select_worker(n_bytes: int, workers: Sequence[WorkerCapacity], loads: Mapping[str, int]) -> str:
    """Return the worker that can take `n_bytes` and would then have the least load per core.

    `loads` gives the bytes of this table that each worker already has.
    """
    candidates = [worker for worker in workers if worker.available_bytes >= n_bytes]
    if not candidates:
        raise make_capacity_error(n_bytes, workers)
    return min(candidates, key=lambda w: (loads.get(w.address, 0) + n_bytes) / w.core_count).address


def make_capacity_error(n_bytes: int, workers: Sequence[WorkerCapacity]) -> ClusterError:
    available_bytes = [max(worker.available_bytes, 0) for worker in workers]
    return ClusterError(
        f"The columns need about {format_bytes(n_bytes)}, and the workers have "
        f"{format_bytes(sum(available_bytes))} available "
        f"(at most {format_bytes(max(available_bytes))} on one). "
        "Add workers, raise their --memory-limit, or leave columns out with --ignore.",
        "the other workers do not have enough memory for them",
    )


def _assign_columns(sizes: Mapping[str, int], workers: Sequence[WorkerCapacity]) -> list[list[str]]:
    """Assign each column, largest first, to the worker with memory and the least load per core.

    Adjacent columns of equal size, which are often plotted together, go to different workers.
    """
    assignments: list[list[str]] = [[] for _ in workers]
    loads = [0] * len(workers)
    queue = [(0.0, i) for i in range(len(workers))]
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        size, skipped = sizes[name], []
        while queue and loads[queue[0][1]] + size > workers[queue[0][1]].available_bytes:
            skipped.append(heapq.heappop(queue))
        if not queue:
            raise make_capacity_error(sum(sizes.values()), workers)
        i = heapq.heappop(queue)[1]
        assignments[i].append(name)
        loads[i] += size
        for entry in (*skipped, (loads[i] / workers[i].core_count, i)):
            heapq.heappush(queue, entry)
    return assignments


def _choose_partition_count(load: int, spare_bytes: Sequence[int]) -> int:
    """Return the fewest equal partitions of `load` that fit in `spare_bytes`, or 1 if none do."""
    for count in range(1, MAX_PARTITIONS_PER_WORKER + 1):
        size = max(math.ceil(load / count), 1)
        if sum(max(available_bytes, 0) // size for available_bytes in spare_bytes) >= count:
            return count
    return 1
