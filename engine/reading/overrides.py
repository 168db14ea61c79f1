"""Column-level overrides: kinds, missing values and ignored columns."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import compress
from typing import get_args

import msgspec

from gainscope.engine.core.column import Column, Kind
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.memory import require_memory
from gainscope.engine.core.missing_tokens import MISSING_TOKENS
from gainscope.engine.core.notes import Note, get_reader_version
from gainscope.engine.reading.casts import cast_column, mark_missing, match_declared, match_values
from gainscope.engine.reading.inference.column_types import InferredColumn
from gainscope.engine.reading.messages import quote_list, quote_text
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.shard import LocalShard
from gainscope.engine.table import Table

_KINDS: tuple[Kind, ...] = get_args(Kind)


class ColumnOverrides(msgspec.Struct, frozen=True, omit_defaults=True):
    """One user's changes to the columns of a file.

    This is a stored format: its field names, defaults and literals must not change.
    """

    kinds: tuple[tuple[str, Kind], ...] = ()
    """Pairs of column name and kind. The last pair for a name applies."""
    ignore: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    """Values that are missing in every column."""
    missing_in: tuple[tuple[str, str], ...] = ()
    """Pairs of column name and a value that is missing in that column."""

    def __post_init__(self) -> None:
        for name, kind in self.kinds:
            if kind not in _KINDS:
                raise InputError(
                    f"{name!r} cannot be a {kind!r}. The kinds are {quote_list(_KINDS, 4)}."
                )

    def add_arguments(
        self,
        kinds: Mapping[str, Kind] | None,
        ignore: str | Iterable[str],
        missing: object | Iterable[object] | Mapping[str, object],
    ) -> ColumnOverrides:
        """Return a copy extended by the `read_table` arguments of the same names."""
        by_column, everywhere = (missing, None) if isinstance(missing, Mapping) else ({}, missing)
        pairs = [(name, text) for name, values in by_column.items() for text in _to_strings(values)]
        return ColumnOverrides(
            (*self.kinds, *(kinds or {}).items()),
            (*self.ignore, *_to_strings(ignore)),
            (*self.missing, *_to_strings(everywhere)),
            (*self.missing_in, *pairs),
        )

    def get_column_names(self) -> list[str]:
        """Return the column names that any override refers to."""
        return [*dict(self.kinds), *self.ignore, *dict(self.missing_in)]

    def get_text_column_names(self) -> list[str]:
        """Return the names of the columns whose kind is set to category or label."""
        return [name for name, kind in dict(self.kinds).items() if kind in ("category", "label")]

    def restrict_to_columns(self, names: Container[str]) -> ColumnOverrides:
        """Return a copy without the overrides of columns that are not in `names`."""
        return ColumnOverrides(
            tuple(pair for pair in self.kinds if pair[0] in names),
            tuple(name for name in self.ignore if name in names),
            self.missing,
            tuple(pair for pair in self.missing_in if pair[0] in names),
        )

    def format_lines(self) -> list[str]:
        """Describe each override in one line."""
        return [
            *(f"{value} is missing in every column" for value in self.missing),
            *(f"{value} is missing in {name}" for name, value in self.missing_in),
            *(f"{name} is a {kind}" for name, kind in self.kinds),
            *(f"{name} is ignored" for name in self.ignore),
        ]

    def require_columns(self, names: Container[str], requested_names: Iterable[str] = ()) -> None:
        """Raise InputError unless `names` has every overridden column and all `requested_names`."""
        for name in (*self.get_column_names(), *requested_names):
            if name not in names:
                raise InputError(f"There is no column {name!r}. `gainscope describe` lists them.")

    def apply_to_table(self, table: Table) -> Table:
        """Return `table` with the overrides applied. Only changed columns are indexed again."""
        self.require_columns(table)
        if self.ignore:
            table = table.without(self.ignore)
            if not table.names:
                raise make_all_ignored_error()
        options = FileOptions(reader_version=get_reader_version(table.typed_notes))
        changed = set(self.get_column_names())
        if self.missing:
            has_match = table.map_columns(_contain_values, table.names, self.missing, options)
            changed.update(compress(table.names, has_match))
        groups = table.group_by_shard(name for name in table.names if name in changed)
        for shard, names in groups.items():
            table = table.with_shard(shard.submit(_apply_to_shard, self, names, options).result())
        return table

    def describe_unmatched_values(
        self, columns: Sequence[InferredColumn], options: FileOptions
    ) -> list[Note]:
        """Return a note for each declared missing value that equals no cell of `columns`."""
        by_name = {inferred.column.name: inferred.column for inferred in columns}
        text_names = self.get_text_column_names()
        declarations: list[tuple[str | None, str]] = [(None, value) for value in self.missing]
        declarations += [pair for pair in self.missing_in if pair[0] in by_name]
        return [
            Note(f"{quote_text(value)} is declared missing, but matches no cell.", name)
            for name, value in declarations
            if value.lower() not in MISSING_TOKENS
            and not any(
                match_declared(column, [value], options, column.name in text_names).any()
                for column in (by_name.values() if name is None else [by_name[name]])
            )
        ]

    def apply_to_columns(
        self, columns: Sequence[InferredColumn], options: FileOptions
    ) -> list[InferredColumn]:
        """Mark each column's missing values, then cast it to its requested kind."""
        kinds, text_names = dict(self.kinds), set(self.get_text_column_names())
        missing_by_column: dict[str, list[str]] = {}
        for name, value in self.missing_in:
            missing_by_column.setdefault(name, []).append(value)
        results = []
        for inferred in columns:
            name = inferred.column.name
            if values := [*self.missing, *missing_by_column.get(name, ())]:
                inferred = mark_missing(inferred, values, options, keep_text=name in text_names)
            if name in kinds:
                inferred = cast_column(inferred, kinds[name], options)
            results.append(inferred)
        return results


def make_all_ignored_error() -> InputError:
    return InputError("Every column is ignored. Keep at least one.")


def _apply_to_shard(
    shard: LocalShard, overrides: ColumnOverrides, names: list[str], options: FileOptions
) -> LocalShard:
    """Return a new shard of the overridden columns `names`. Runs where `shard` is stored."""
    columns = shard.fetch_columns(names)
    value_bytes = sum(column.values.nbytes for column in columns)
    require_memory(len(columns[0].values), len(columns), value_bytes)
    results = overrides.apply_to_columns(list(map(InferredColumn, columns)), options)
    return LocalShard([result.column for result in results])


def _to_strings(values: object) -> list[str]:
    """Convert None, one value or an iterable of values to a list of strings."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(map(str, values))
    return [] if values is None else [str(values)]


def _contain_values(
    columns: list[Column], values: Sequence[str], options: FileOptions
) -> list[bool]:
    return [bool(match_values(column, values, options).any()) for column in columns]
