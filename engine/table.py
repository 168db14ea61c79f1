"""The immutable table that all users and all analyses share."""

from __future__ import annotations

import copy
import difflib
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gainscope.engine.core.arrow_stream import ArrowStream, convert_arrow_table, open_stream
from gainscope.engine.core.column import Array, Column, ColumnInfo
from gainscope.engine.core.convert import convert_frame
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.memory import require_memory
from gainscope.engine.core.notes import Note
from gainscope.engine.core.progress import Progress
from gainscope.engine.shard import AliasedShard, LocalShard, Shard

type _Entries = dict[str, tuple[Shard, ColumnInfo]]
"""The shard and the info of each column, by name and in table order."""


class Table:
    """Named columns with an index for ranking, which is built once.

    The columns are stored in shards, which may be on other machines. Request columns in batches,
    and prefer `map_columns`, which transfers only results, to `get_columns`, which transfers every
    value. Methods that return a `Table` return a view that shares the values and the index.

    Attributes:
        n_rows: The number of rows.
        names: The column names, in order.
        infos: The `ColumnInfo` of each column, in the same order.
        typed_notes: What the reader skipped, inferred or read as missing.
        row_labels: The index of the source frame, or the row indices.
        column_indices: Each column's index in `names`.
        shard_column_indices: For each shard, the index in `names` of each of the shard's columns,
            or -1 if this table does not take the column from that shard.
        derivations: The definition of each derived column, by name.
        is_from_text: Whether the source was text, in which 3.1 and 3.10 are different values.
    """

    is_from_text = False

    def __init__(
        self,
        frame: pd.DataFrame | ArrowStream,
        *,
        notes: Sequence[Note] = (),
        progress: Progress | None = None,
    ) -> None:
        """Convert and index `frame`, calling `progress` with the fraction that is complete."""
        if not isinstance(frame, ArrowStream):
            raise InputError(
                "Table takes a pandas DataFrame, or an object with the Arrow stream interface such "
                f"as a Polars DataFrame, not a {type(frame).__name__}; read_table takes a path."
            )
        if not isinstance(frame, pd.DataFrame):
            with open_stream(frame) as reader:
                arrow_table = reader.read_all()
            require_memory(arrow_table.num_rows, arrow_table.num_columns, value_bytes=0)
            notes = list(notes)
            shard = LocalShard(convert_arrow_table(arrow_table, notes), progress)
            self._initialize_shards(arrow_table.num_rows, [shard], notes)
            return
        require_memory(len(frame), len(frame.columns), value_bytes=0)
        # While this shallow copy is alive, pandas copies a shared array before it writes to it.
        self._source = frame.copy(deep=False)
        notes = list(notes)
        shard = LocalShard(convert_frame(self._source, notes), progress)
        self._initialize_shards(len(frame), [shard], notes)
        self.row_labels = self._source.index

    @classmethod
    def from_shards(cls, n_rows: int, shards: Iterable[Shard], notes: Sequence[Note] = ()) -> Table:
        table = cls.__new__(cls)
        table._initialize_shards(n_rows, shards, notes)
        return table

    def __repr__(self) -> str:
        return f"<Table of {self.n_rows:,} rows and {len(self.names):,} columns>"

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    @property
    def notes(self) -> tuple[str, ...]:
        """`typed_notes` as sentences."""
        return tuple(map(str, self.typed_notes))

    def info(self, name: str) -> ColumnInfo:
        """Return the metadata of the column `name`, or raise `InputError` if there is none."""
        if name not in self._entries:
            matches = difflib.get_close_matches(str(name), self.names, n=1)
            hint = f" Did you mean {matches[0]!r}?" if matches else ""
            raise InputError(f"There is no column {name!r}.{hint}")
        return self._entries[name][1]

    def get_column(self, name: str) -> Column:
        return self.get_columns([name])[0]

    def get_columns(self, names: Sequence[str]) -> list[Column]:
        """Return the columns `names` with all their values."""
        columns = {
            column.name: column
            for shard, shard_names in self.group_by_shard(names).items()
            for column in shard.fetch_columns(shard_names)
        }
        return [columns[name] for name in names]

    def map_columns[T](
        self, function: Callable[..., list[T]], names: Sequence[str], *args: Any
    ) -> list[T]:
        """Run `function(columns, *args)` on each shard, and return its results in `names` order.

        `function` must be defined at module level, and return one result for each column.
        """
        futures = [
            (shard_names, shard.submit(_apply_to_columns, function, shard_names, *args))
            for shard, shard_names in self.group_by_shard(names).items()
        ]
        results: dict[str, T] = {}
        for shard_names, future in futures:
            results.update(zip(shard_names, future.result(), strict=True))
        return [results[name] for name in names]

    def group_by_shard(self, names: Iterable[str]) -> dict[Shard, list[str]]:
        """Group the distinct `names` by the shard that stores them."""
        groups: dict[Shard, list[str]] = {}
        for name in dict.fromkeys(names):
            groups.setdefault(self._get_entry(name)[0], []).append(name)
        return groups

    def frame(
        self, rows: Array | slice = slice(None), names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Return `rows` (indices or a mask) of the columns `names`, indexed by row index."""
        names = self.names if names is None else names
        series = self.map_columns(_to_series, names, rows)
        frame = pd.DataFrame(dict(zip(names, series, strict=True)))
        return frame.set_axis(pd.RangeIndex(self.n_rows)[rows]) if names else frame

    def with_columns(self, columns: Sequence[Column]) -> Table:
        """Index `columns` and add them, replacing any columns that have the same names."""
        return self.with_shard(LocalShard(columns))

    def with_shard(self, shard: Shard, names: Container[str] | None = None) -> Table:
        """Add the columns `names` of `shard` (by default all), replacing any of the same names."""
        infos = (info for info in shard.infos if names is None or info.name in names)
        return self._make_view(self._entries | {info.name: (shard, info) for info in infos})

    def select_columns(self, names: Iterable[str]) -> Table:
        """Return a table of only the columns `names`, in that order."""
        return self._make_view({name: self._get_entry(name) for name in names})

    def without(self, names: Iterable[str]) -> Table:
        """Return a table without the columns `names`. Unknown names are ignored."""
        dropped = set(names)
        return self.select_columns(name for name in self.names if name not in dropped)

    def rename_columns(self, new_names: Mapping[str, str]) -> Table:
        """Return a view in which each column `old` is named `new_names[old]`.

        Nothing is copied or indexed again. Notes and derived columns follow their source columns,
        so renaming `t` to `u` also renames the time part `t (hour)` to `u (hour)`.

        Raises:
            InputError: A key is not a column, or two columns would have the same name.
        """
        new_names = {old: new for old, new in new_names.items() if self.info(old).name != new}
        if not new_names:
            return self
        new_infos = {info.name: info.rename_columns(new_names) for info in self.infos}
        name, count = Counter(info.name for info in new_infos.values()).most_common(1)[0]
        if count > 1:
            raise InputError(f"Another column is called {name!r}.")
        changed_names = (name for name, info in new_infos.items() if info is not self.info(name))
        views: dict[Shard, Shard] = {
            shard: AliasedShard(shard, {name: new_infos[name] for name in names})
            for shard, names in self.group_by_shard(changed_names).items()
        }
        table = self._make_view(
            {
                new_infos[name].name: (views.get(shard, shard), new_infos[name])
                for name, (shard, _) in self._entries.items()
            }
        )
        table.typed_notes = tuple(
            replace(note, column_name=new_names[note.column_name])
            if note.column_name in new_names
            else note
            for note in self.typed_notes
        )
        return table

    def _initialize_shards(
        self, n_rows: int, shards: Iterable[Shard], notes: Sequence[Note]
    ) -> None:
        self.n_rows, self.row_labels = n_rows, pd.RangeIndex(n_rows)
        self.typed_notes = tuple(notes)
        self._set_entries({info.name: (shard, info) for shard in shards for info in shard.infos})

    def _set_entries(self, entries: _Entries) -> None:
        self._entries = entries
        self.names = tuple(entries)
        self.infos = tuple(info for _, info in entries.values())
        self.derivations = {info.name: info.derivation for info in self.infos if info.derivation}
        self.column_indices = {name: index for index, name in enumerate(entries)}
        self.shard_column_indices = {
            shard: np.array([self._get_index(shard, info.name) for info in shard.infos], np.intp)
            for shard in dict.fromkeys(shard for shard, _ in entries.values())
        }

    def _get_entry(self, name: str) -> tuple[Shard, ColumnInfo]:
        return self._entries[self.info(name).name]

    def _get_index(self, shard: Shard, name: str) -> int:
        return self.column_indices[name] if name in self and self._entries[name][0] is shard else -1

    def _make_view(self, entries: _Entries) -> Table:
        table = copy.copy(self)
        table._set_entries(entries)
        return table


class SingleColumnTable(Table):
    """Enough of a table to evaluate a selection on one column, without building an index."""

    def __init__(self, column: Column) -> None:
        self.n_rows, self._column = len(column.values), column

    def get_columns(self, names: Sequence[str]) -> list[Column]:
        return [self._column] * len(names)


def require_table(table: object) -> None:
    """Raise `InputError` unless `table` is a `Table`."""
    if not isinstance(table, Table):
        raise InputError(
            f"Expected a Table, not a {type(table).__name__}: "
            "create one with Table(frame) or read_table(path)."
        )


def _apply_to_columns[T](
    shard: LocalShard, function: Callable[..., T], names: list[str], *args: Any
) -> T:
    return function(shard.fetch_columns(names), *args)


def _to_series(columns: list[Column], rows: Array | slice) -> list[pd.Series]:
    return [column.to_series(rows) for column in columns]
