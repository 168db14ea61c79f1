"""Selections: immutable trees of clauses that compute a row mask on demand.

Every clause is true or false for every row, so `Not` is a set complement. SQL's three-valued logic
is resolved when a condition is parsed.

`msgspec.json` encodes and decodes `AnySelection`. Saved views and links store the tags, the field
names and their defaults, and model digests depend on the field order, so none of these may change.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Self

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from gainscope.engine.core.column import Mask, Value
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.geometry import Axis, get_polygon_mask
from gainscope.engine.table import Table


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """A description of a set of rows. Combine selections with `&`, `|`, `-` and `~`."""

    def mask(self, table: Table) -> Mask:
        """Return a Boolean for each row of `table`. The array may be shared: do not modify it."""
        raise NotImplementedError

    def columns(self) -> tuple[str, ...]:
        """Return the distinct names of the columns that the selection refers to."""
        return ()

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        """Replace each column name that is a key of `new_names` by its value."""
        return self

    def __and__(self, other: Selection) -> Selection:
        return And.combine(self, other)

    def __or__(self, other: Selection) -> Selection:
        return Or.combine(self, other)

    def __sub__(self, other: Selection) -> Selection:
        return self & ~other

    def __invert__(self) -> Selection:
        return self.part if isinstance(self, Not) else Not(self)  # type: ignore[arg-type]


class _ColumnClause(Selection, frozen=True):
    column: str

    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        return replace(self, column=new_names.get(self.column, self.column))


class Range(_ColumnClause, frozen=True, tag="range"):
    """Rows of a number or time column with a value from `low` to `high`.

    A bound is inclusive unless `low_open` or `high_open` is set, and `None` means unbounded.
    Missing rows never match.
    """

    low: Value | None = None
    high: Value | None = None
    low_open: bool = False
    high_open: bool = False

    def mask(self, table: Table) -> Mask:
        column = table.get_column(self.column)
        masks = []
        if self.low is not None:
            masks.append(column.compare_to_bound(">" if self.low_open else ">=", self.low))
        if self.high is not None:
            masks.append(column.compare_to_bound("<" if self.high_open else "<=", self.high))
        return reduce(np.logical_and, masks) if masks else ~column.missing_mask


class Levels(_ColumnClause, frozen=True, tag="levels"):
    """Rows of a category or label column with a value in `levels` or, with `others`, not in it.

    Missing rows never match.
    """

    levels: tuple[Value, ...]
    others: bool = False

    def mask(self, table: Table) -> Mask:
        column = table.get_column(self.column)
        if column.levels is None:
            raise InputError(f"{self.column!r} is a {column.kind}, so it has no levels.")
        level_mask = column.levels.isin(self.levels) != self.others
        return np.append(level_mask, False)[column.values]


class Pattern(_ColumnClause, frozen=True, tag="pattern"):
    """Rows of a text column that match a SQL `LIKE` pattern or, with `negated`, do not.

    A backslash in `pattern` escapes the next character. Missing rows never match.
    """

    pattern: str
    ignore_case: bool = False
    negated: bool = False

    def mask(self, table: Table) -> Mask:
        column = table.get_column(self.column)
        if column.levels is None or column.levels.inferred_type not in ("string", "empty"):
            raise InputError(f"LIKE is for text, which {self.column!r} does not hold.")
        texts = pa.array(column.levels, pa.large_string())
        matches = pc.match_like(texts, self.pattern, ignore_case=self.ignore_case)
        return np.append(np.asarray(matches) != self.negated, False)[column.values]


class Missing(_ColumnClause, frozen=True, tag="missing"):
    """Rows with no value in `column`."""

    def mask(self, table: Table) -> Mask:
        return table.get_column(self.column).missing_mask


class Polygon(Selection, frozen=True, tag="polygon"):
    """Rows inside a lasso whose vertices (`xs`, `ys`) are coordinates on the axes `x` and `y`."""

    x: Axis
    y: Axis
    xs: tuple[float, ...]
    ys: tuple[float, ...]

    def mask(self, table: Table) -> Mask:
        x, y = table.get_columns([self.x.column, self.y.column])
        return get_polygon_mask(
            self.x.compute_coordinates(x), self.y.compute_coordinates(y), self.xs, self.ys
        )

    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.x.column, self.y.column)))

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        x, y = (
            replace(axis, column=new_names.get(axis.column, axis.column))
            for axis in (self.x, self.y)
        )
        return replace(self, x=x, y=y)


class Rows(Selection, frozen=True, tag="rows"):
    """Rows by their zero-based index in the table."""

    rows: tuple[int, ...]

    def mask(self, table: Table) -> Mask:
        if self.rows and not 0 <= min(self.rows) <= max(self.rows) < table.n_rows:
            raise InputError(f"Row indices must be from 0 to {table.n_rows - 1}.")
        mask = np.zeros(table.n_rows, bool)
        mask[list(self.rows)] = True
        return mask


class _Junction(Selection, frozen=True):
    parts: tuple[AnySelection, ...]

    @classmethod
    def combine(cls, *parts: Selection) -> Selection:
        """Combine `parts`, flattening those of this class. A single part is returned as it is."""
        flat = [p for part in parts for p in (part.parts if isinstance(part, cls) else (part,))]
        return flat[0] if len(flat) == 1 else cls(tuple(flat))  # type: ignore[arg-type]

    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.columns()))

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        return replace(self, parts=tuple(part.rename_columns(new_names) for part in self.parts))


class And(_Junction, frozen=True, tag="and"):
    """The intersection of `parts`: all rows, if there are none."""

    def mask(self, table: Table) -> Mask:
        masks = (part.mask(table) for part in self.parts)
        return reduce(np.logical_and, masks, np.ones(table.n_rows, bool))


class Or(_Junction, frozen=True, tag="or"):
    """The union of `parts`: no rows, if there are none."""

    def mask(self, table: Table) -> Mask:
        masks = (part.mask(table) for part in self.parts)
        return reduce(np.logical_or, masks, np.zeros(table.n_rows, bool))


class Not(Selection, frozen=True, tag="not"):
    """The complement of `part`. It includes the rows that `part` omits as missing."""

    part: AnySelection

    def mask(self, table: Table) -> Mask:
        return ~self.part.mask(table)

    def columns(self) -> tuple[str, ...]:
        return self.part.columns()

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        return replace(self, part=self.part.rename_columns(new_names))


AnySelection = Range | Levels | Pattern | Missing | Polygon | Rows | And | Or | Not
