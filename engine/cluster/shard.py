"""A shard whose columns are on a Dask worker."""

from __future__ import annotations

import threading
import uuid
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from gainscope.engine.core.cache import Cache
from gainscope.engine.core.column import Column, ColumnInfo
from gainscope.engine.shard import LocalShard

if TYPE_CHECKING:
    from gainscope.engine.cluster.partition_manager import PartitionManager, PartitionState

CACHED_COLUMNS = 12
"""The cache size, in 64-bit columns: enough for two plots, a selection, a baseline and a scope."""
MIN_CACHE_BYTES = 64 << 20


class Lease:
    """State shared by a table's shards. The workers free the partitions when it is collected."""

    def __init__(self, manager: PartitionManager, n_rows: int) -> None:
        self.manager = manager
        self.column_cache = Cache(max(CACHED_COLUMNS * 9 * n_rows, MIN_CACHE_BYTES))
        weakref.finalize(self, manager.close).atexit = False


@dataclass(frozen=True)
class _Step:
    """The call `function(shard, *args)`. If it returns a shard, the worker stores that as `key`."""

    key: str
    function: Callable[..., Any]
    args: tuple[Any, ...]


class RemoteShard:
    """A handle to a partition, or to a shard derived from one, that stays valid across rebuilds.

    If a submitted function returns a `LocalShard`, that stays on the worker and the caller gets a
    `RemoteShard` for it. Its `lineage` is the calls that produced it from the partition, which are
    replayed after the worker is lost.
    """

    def __init__(
        self,
        lease: Lease,
        partition_state: PartitionState,
        infos: Sequence[ColumnInfo],
        lineage: tuple[_Step, ...] = (),
    ) -> None:
        self.infos, self.manager, self.partition_state = infos, lease.manager, partition_state
        self._lease, self._lineage = lease, lineage
        self._key = lineage[-1].key if lineage else None
        if lineage:
            weakref.finalize(
                self, self.manager.submit_best_effort, partition_state, _drop_shard, self._key
            ).atexit = False

    def fetch_columns(self, names: Sequence[str]) -> list[Column]:
        cache = self._lease.column_cache
        return [
            cache.get_or_compute((self._key, name), partial(self._fetch_column, name)).column
            for name in names
        ]

    def submit[T](self, function: Callable[..., T], *args: Any) -> Future[T]:
        steps = (*self._lineage, _Step(uuid.uuid4().hex, function, args))

        def wrap_result(result: Any) -> Any:
            if isinstance(result, _ShardReference):
                return RemoteShard(self._lease, self.partition_state, result.infos, steps)
            return result

        return self.manager.submit(self.partition_state, wrap_result, _run_steps, steps)

    def _fetch_column(self, name: str) -> _FetchedColumn:
        return self.submit(_get_column_with_size, name).result()


@dataclass(frozen=True)
class _FetchedColumn:
    column: Column
    nbytes: int


@dataclass(frozen=True)
class _ShardReference:
    infos: Sequence[ColumnInfo]


# The code below runs on the workers.

_derived_shards: weakref.WeakKeyDictionary[LocalShard, dict[str, LocalShard]] = (
    weakref.WeakKeyDictionary()
)
_rebuild_lock = threading.RLock()


def _run_steps(root: LocalShard, steps: Sequence[_Step]) -> Any:
    *lineage, step = steps
    result = step.function(_resolve_shard(root, lineage), *step.args)
    if not isinstance(result, LocalShard):
        return result
    _derived_shards.setdefault(root, {})[step.key] = result
    return _ShardReference(result.infos)


def _resolve_shard(root: LocalShard, lineage: Sequence[_Step]) -> LocalShard:
    if not lineage:
        return root
    derived_shards, key = _derived_shards.setdefault(root, {}), lineage[-1].key
    if key not in derived_shards:
        with _rebuild_lock:
            if key not in derived_shards:
                _run_steps(root, lineage)
    return derived_shards[key]


def _drop_shard(root: LocalShard, key: str) -> None:
    _derived_shards.get(root, {}).pop(key, None)


def _get_column_with_size(shard: LocalShard, name: str) -> _FetchedColumn:
    column = shard.columns[name]
    level_bytes = 0 if column.levels is None else column.levels.memory_usage(deep=True)
    return _FetchedColumn(column, column.values.nbytes + len(column.values) + level_bytes)
