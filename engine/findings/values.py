"""The selected rate of each value of one column."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainscope.engine.aggregates.row_sets import RowSets
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column, Value
from gainscope.engine.core.errors import InputError
from gainscope.engine.selection import Levels, Missing
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget, Where, resolve_target


class ValueQuery(NamedTuple):
    """A page of the values that contain `search`. `sort` is a column of `summarize_values`."""

    search: str
    sort: str
    descending: bool
    start: int
    size: int


class ValueSummary(NamedTuple):
    """One value of a category or a label. The ratios are NaN if undefined.

    Attributes:
        code: 0 for missing, and otherwise 1 plus the index of the level.
        total_count: its rows in the focus.
        row_count: those of them that are selected or compared.
    """

    code: int
    value: Value | None
    is_in_side: bool
    total_count: int
    left_out_count: int
    row_count: int
    selected_count: int
    rate: float
    lift: float
    excess: float


class ValuePage(NamedTuple):
    """The values from index `start` of the `match_count` that match a query."""

    values: list[ValueSummary]
    start: int
    match_count: int


def summarize_values(
    table: Table,
    where: Where,
    column: str,
    *,
    within: Where | None = None,
    against: Where | None = None,
    include_unknown: bool = False,
) -> pd.DataFrame:
    """Return a row for each value of `column` among the counted rows, the largest excess first.

    The frame's columns are `value` (null for the rows that have none), `rows`, `selected`, `rate`
    (`selected / rows`), `lift` (`rate` over the base rate) and `excess` (`selected` minus
    `rows` times the base rate). The base rate is the selected fraction of all counted rows.

    Args:
        where: the selected rows.
        within: the only rows to count.
        against: the rows to compare with, instead of all others. Rows in both are not counted.
        include_unknown: whether to count a row for which `where` is unknown as unselected.
    """
    target = resolve_target(
        table, where, within=within, against=against, include_unknown=include_unknown
    )
    return summarize_target_values(target, column)


def summarize_target_values(target: AnalysisTarget, column: str) -> pd.DataFrame:
    """Return the frame of `summarize_values` for `target`, which must be a selection."""
    table = target.table
    name = table.info(column).name
    selected, compared = (Subset(target.get_class_mask(index)) for index in (1, 0))
    if not selected.count:
        raise InputError("No rows are selected.")
    return table.map_columns(_summarize_columns, [name], selected, compared)[0]


def get_value_page(
    table: Table,
    name: str,
    focus: Subset | None,
    row_sets: RowSets,
    query: ValueQuery,
    side: Subset | None = None,
) -> ValuePage:
    """Return a page of the values in `focus` of the category or label `name`.

    It is searched and sorted on the shard, so that only the page is transferred. `side` is the
    rows of one side of the column's split.
    """
    return table.map_columns(_get_pages, [name], focus, row_sets, query, side)[0]


def get_value_clause(table: Table, name: str, code: int) -> Levels | Missing:
    """Return the clause for the `ValueSummary.code` of the category or label `name`."""
    info = table.info(name)
    if info.kind not in ("category", "label") or not 0 <= code <= info.distinct:
        raise InputError(f"That is no longer a value of {name!r}.")
    return (
        Levels(name, (table.map_columns(_decode_level, [name], code)[0],))
        if code
        else Missing(name)
    )


def _decode_level(columns: list[Column], code: int) -> list[Value]:
    return [column.decode_value(code - 1) for column in columns]


def _count_codes(codes: Array, code_count: int, subset: Subset | None) -> Array:
    """Count the rows of `subset` (None for all) for each code from -1 to `code_count - 1`."""
    chosen = codes if subset is None else codes.take(subset.row_indices)
    return np.bincount(chosen + 1, minlength=code_count + 1)


def _compute_figures(selected_counts: Array, compared_counts: Array) -> dict[str, Array]:
    row_counts = selected_counts + compared_counts
    selected_total, row_total = selected_counts.sum(), max(row_counts.sum(), 1)
    with np.errstate(invalid="ignore"):
        rates = selected_counts / row_counts
        lifts = rates / (selected_total / row_total)
    # The numerator is an integer, so that equal excesses compare equal.
    excesses = (selected_counts * row_total - row_counts * selected_total) / row_total
    return {
        "rows": row_counts,
        "selected": selected_counts,
        "rate": rates,
        "lift": lifts,
        "excess": excesses,
    }


def _sort_codes(codes: Array, figures: Mapping[str, Array], sort: str, descending: bool) -> Array:
    """Sort ascending `codes` by `sort`, with NaN last. Ties go to more rows, then to the code."""
    keys = np.where(codes, codes, np.nan) if sort == "value" else figures[sort][codes]
    return codes[np.lexsort((-figures["rows"][codes], -keys if descending else keys))]


def _summarize_columns(
    columns: list[Column], selected: Subset, compared: Subset
) -> list[pd.DataFrame]:
    (column,) = columns
    if column.levels is None:
        codes, values = pd.factorize(column.to_series(), sort=True)
    else:
        codes, values = column.values, column.levels
    figures = _compute_figures(*(_count_codes(codes, len(values), s) for s in (selected, compared)))
    order = _sort_codes(np.flatnonzero(figures["rows"]), figures, "excess", descending=True)
    # A nullable dtype keeps integers and Booleans exact beside a missing value.
    series = pd.Series(values)
    if figures["rows"][0] and series.dtype.kind in "iub":
        series = series.convert_dtypes()
    listed = series.reindex(order - 1).reset_index(drop=True)
    return [pd.DataFrame({"value": listed} | {key: each[order] for key, each in figures.items()})]


def _get_pages(
    columns: list[Column],
    focus: Subset | None,
    row_sets: RowSets,
    query: ValueQuery,
    side: Subset | None,
) -> list[ValuePage]:
    (column,) = columns
    assert column.levels is not None
    totals, selected_counts, compared_counts = (
        _count_codes(column.values, len(column.levels), subset)
        for subset in (focus, row_sets.selected, row_sets.compared)
    )
    left_out_counts, side_counts = (
        _count_codes(column.values, len(totals) - 1, subset) if subset else np.zeros_like(totals)
        for subset in (row_sets.left_out, side)
    )
    figures = _compute_figures(selected_counts, compared_counts)
    is_listed = (figures["rows"] + left_out_counts > 0) & _match_values(column, query.search)
    order = _sort_codes(np.flatnonzero(is_listed), figures, query.sort, query.descending)
    start = min(query.start, max(len(order) - 1, 0)) // query.size * query.size
    values = [
        ValueSummary(
            code,
            column.decode_value(code - 1) if code else None,
            bool(side_counts[code]),
            int(totals[code]),
            int(left_out_counts[code]),
            *(figure[code].item() for figure in figures.values()),
        )
        for code in order[start : start + query.size].tolist()
    ]
    return [ValuePage(values, start, len(order))]


def _match_values(column: Column, search: str) -> Array:
    """Return, for each code, whether its text contains every word of `search`, in any case."""
    levels = column.levels
    assert levels is not None
    is_match = np.ones(len(levels) + 1, bool)
    for word in dict.fromkeys(search.casefold().split()):
        texts = get_cached(
            column,
            "casefolded levels",
            lambda: pd.Index(["missing", *(str(level).casefold() for level in levels.tolist())]),
        )
        is_match &= texts.str.contains(word, regex=False)
    return is_match
