"""The rows for which a selection's condition is unknown, in SQL's three-valued logic.

A comparison or a lasso is unknown where one of its columns is missing. `Missing`, `Rows` and `Not`
are true or false for every row: the parser never writes SQL's NOT as `Not`, which is Invert.
"""

from __future__ import annotations

from collections.abc import Container

from gainscope.engine.selection import (
    And,
    Levels,
    Missing,
    Not,
    Or,
    Pattern,
    Polygon,
    Range,
    Selection,
)
from gainscope.engine.table import Table
from gainscope.engine.target.rows import ResolvedRows

_Comparison = Range | Levels | Pattern | Polygon


def resolve_unknown_rows(
    table: Table, selection: ResolvedRows, baseline: ResolvedRows | None
) -> ResolvedRows | None:
    """Return the rows that are on a side only if an unknown condition counts as false.

    With a `baseline`, those are the rows of each side for which the other side is unknown. The
    result is None if the conditions are known for every row.
    """
    if baseline is None:
        unknown = _get_unknown_selection(table, selection.source, None)
        return None if unknown is None else ResolvedRows(unknown.mask(table), source=unknown)
    parts = [
        (unknown.mask(table) & other.mask, other.source and unknown & other.source)
        for side, other in ((selection, baseline), (baseline, selection))
        if (unknown := _get_unknown_selection(table, side.source, other.source))
    ]
    if not parts:
        return None
    masks, sources = zip(*parts, strict=True)
    return ResolvedRows(masks[0] | masks[-1], source=Or.combine(*sources) if all(sources) else None)


def _get_unknown_selection(
    table: Table, selection: Selection | None, other_side: Selection | None
) -> Selection | None:
    """Return the rows where `selection` is unknown, or None if no row can be.

    `other_side` is the selection that it is compared with. If that tests a column for missing
    values, as in `x > 5` against `x IS NULL`, they are not unknown.
    """
    if selection is None:
        return None
    tested_names = set() if other_side is None else _get_null_tested_columns(other_side)
    nullable_names = {name for name in selection.columns() if table.info(name).missing}
    nullable_names -= tested_names
    not_false = _include_unknown(selection, nullable_names)
    if not_false == selection:
        return None
    if _is_comparison(selection):
        return _select_missing(selection, nullable_names)
    return not_false - selection


def _is_comparison(selection: Selection) -> bool:
    """Return True if `selection` is unknown exactly where one of its columns is missing."""
    if isinstance(selection, And | Or):
        return len(selection.columns()) == 1 and all(map(_is_comparison, selection.parts))
    return isinstance(selection, _Comparison)


def _include_unknown(selection: Selection, nullable_names: Container[str]) -> Selection:
    """Return the rows where `selection` is true or unknown."""
    if not any(name in nullable_names for name in selection.columns()):
        return selection
    if isinstance(selection, And | Or):
        parts = tuple(_include_unknown(part, nullable_names) for part in selection.parts)
        return type(selection)(parts)  # type: ignore[arg-type]
    if isinstance(selection, _Comparison):
        return selection | _select_missing(selection, nullable_names)
    return selection


def _select_missing(selection: Selection, nullable_names: Container[str]) -> Selection:
    return Or.combine(*(Missing(name) for name in selection.columns() if name in nullable_names))


def _get_null_tested_columns(selection: Selection) -> set[str]:
    """Return the columns for whose missing values a clause of `selection` is true or false."""
    if isinstance(selection, And | Or):
        return set().union(*map(_get_null_tested_columns, selection.parts))
    return set(selection.columns()) if isinstance(selection, Missing | Not) else set()
