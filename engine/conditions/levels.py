"""The levels of a column as JSON scalars, without fetching its rows."""

from __future__ import annotations

from gainscope.engine.core.column import Column, Value, to_json_scalar
from gainscope.engine.table import Table


def get_levels(table: Table, name: str) -> list[Value]:
    """Return the levels of the column `name` in display order; none for a number or a time."""
    return table.map_columns(_list_levels, [name])[0]


def _list_levels(columns: list[Column]) -> list[list[Value]]:
    return [
        [] if c.levels is None else list(map(to_json_scalar, c.levels.tolist())) for c in columns
    ]
