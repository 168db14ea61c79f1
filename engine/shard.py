"""Shards: groups of columns that are stored and indexed together, in this process or another."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, Protocol
from weakref import WeakKeyDictionary

from gainscope.engine.core.cache import ENTRY_OVERHEAD_BYTES, Cache
from gainscope.engine.core.column import Column, ColumnInfo, Derivation
from gainscope.engine.core.progress import Progress
from gainscope.engine.index import Index

_MAX_CACHED_ALIASES = 16
"""The number of renamed versions that are cached for each column and each shard."""


class Shard(Protocol):
    """A group of columns, and a way to run a function in the process that stores them."""

    @property
    def infos(self) -> Sequence[ColumnInfo]: ...

    def fetch_columns(self, names: Sequence[str]) -> list[Column]:
        """Return the columns `names` with all their values, transferring them if necessary."""

    def submit[T](self, function: Callable[..., T], *args: Any) -> Future[T]:
        """Run `function(local_shard, *args)`. `function` must be defined at module level.

        If it returns a `LocalShard`, that shard is not transferred: the future's result is a
        `Shard` that refers to it.
        """


class LocalShard:
    """Columns in this process, with their index.

    `columns` and `infos` are in the order of the index's column indices. Read names from them and
    never from `index`, which is shared with the shard's aliased views.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        progress: Progress | None = None,
        derivations: Iterable[Derivation] = (),
    ) -> None:
        """Index `columns`. Each of `derivations` is recorded in the info with the same name."""
        self.columns = {column.name: column for column in columns}
        self.index = Index(columns, progress)
        by_name = {derivation.name: derivation for derivation in derivations}
        self.infos: Sequence[ColumnInfo] = [
            replace(info, derivation=by_name[info.name]) if info.name in by_name else info
            for info in self.index.infos
        ]

    def fetch_columns(self, names: Sequence[str]) -> list[Column]:
        return [self.columns[name] for name in names]

    def submit[T](self, function: Callable[..., T], *args: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(function(self, *args))
        return future


type _Aliases = tuple[tuple[int, ColumnInfo], ...]
"""The index and the new info of each column that differs from the base shard's."""


class AliasedShard:
    """A view of the shard `base` with other column names. It shares the values and the index.

    A submitted function receives a `LocalShard` that has the new names, so it needs no knowledge
    of aliases.
    """

    def __init__(self, shard: Shard, new_infos: Mapping[str, ColumnInfo]) -> None:
        """Replace the infos of `shard` by `new_infos`, whose keys are the present names.

        Any other column whose name is now taken gets a unique placeholder name.
        """
        new_names = {info.name for info in new_infos.values()}

        def get_info(info: ColumnInfo) -> ColumnInfo:
            if info.name in new_infos:
                return new_infos[info.name]
            return replace(info, name=uuid.uuid4().hex) if info.name in new_names else info

        self.base: Shard = get_base_shard(shard)
        self.infos: Sequence[ColumnInfo] = list(map(get_info, shard.infos))
        pairs = list(zip(self.infos, self.base.infos, strict=True))
        self.base_names = {info.name: base_info.name for info, base_info in pairs}
        """Each column's name in `base`."""
        self._aliases: _Aliases = tuple(
            (index, info) for index, (info, base_info) in enumerate(pairs) if info != base_info
        )

    def fetch_columns(self, names: Sequence[str]) -> list[Column]:
        columns = self.base.fetch_columns([self.base_names[name] for name in names])
        return list(map(_alias_column, columns, names))

    def submit[T](self, function: Callable[..., T], *args: Any) -> Future[T]:
        return self.base.submit(_run_with_aliases, self._aliases, function, *args)


def get_base_shard(shard: Shard) -> Shard:
    """Return the shard that stores the columns of `shard`: itself, unless it is an aliased view."""
    return shard.base if isinstance(shard, AliasedShard) else shard


# Results are cached by column identity, so an alias must yield the same object on each call.
_alias_caches: WeakKeyDictionary[Column | LocalShard, Cache] = WeakKeyDictionary()


def _get_alias_cache(owner: Column | LocalShard) -> Cache:
    return _alias_caches.setdefault(owner, Cache(_MAX_CACHED_ALIASES * ENTRY_OVERHEAD_BYTES))


def _alias_column(column: Column, name: str) -> Column:
    if column.name == name:
        return column
    return _get_alias_cache(column).get_or_compute(name, lambda: replace(column, name=name))


def _run_with_aliases[T](
    shard: LocalShard, aliases: _Aliases, function: Callable[..., T], *args: Any
) -> T:
    def make_view() -> LocalShard:
        view, new_infos = copy.copy(shard), dict(aliases)
        view.infos = [new_infos.get(index, info) for index, info in enumerate(shard.infos)]
        view.columns = {
            info.name: _alias_column(column, info.name)
            for info, column in zip(view.infos, shard.columns.values(), strict=True)
        }
        return view

    return function(_get_alias_cache(shard).get_or_compute(aliases, make_view), *args)
