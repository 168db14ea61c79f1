"""Chooses the pair of columns that the first scatterplot shows."""

from __future__ import annotations

from collections.abc import Container
from itertools import combinations, islice
from weakref import WeakKeyDictionary

import numpy as np

from gainscope.engine.aggregates.axes import get_default_axis, is_plottable
from gainscope.engine.aggregates.column_stats import MAX_DISCRETE_SPAN
from gainscope.engine.aggregates.geography import get_geographic_role
from gainscope.engine.core.column import Array, Column, ColumnInfo
from gainscope.engine.core.geometry import Axis
from gainscope.engine.table import Table

_MAX_INSPECTED_COLUMNS = 200
_MAX_CANDIDATES = 24
_SAMPLE_SIZE = 2_000
_BIN_COUNT = 6
_MIN_DEPENDENCE = 0.15
_SUFFICIENT_DEPENDENCE = 0.7
"""Pairs with at least this dependence are tied, so the table's column order decides."""
_DUPLICATE_CORRELATION = 0.95


_chosen_axes: WeakKeyDictionary[Table, tuple[frozenset[str], list[Axis]]] = WeakKeyDictionary()


def choose_initial_axes(table: Table, identifier_names: frozenset[str]) -> list[Axis]:
    """Return up to two axes: a map's, or two measurements that are related but not duplicates.

    It reads only a sample of the rows of the first columns, once for each table.
    """
    entry = _chosen_axes.get(table)
    if entry is None or entry[0] != identifier_names:
        entry = _chosen_axes[table] = identifier_names, _choose_axes(table, identifier_names)
    return entry[1]


def _choose_axes(table: Table, identifier_names: Container[str]) -> list[Axis]:
    plottable = list(islice(filter(is_plottable, table.infos), _MAX_INSPECTED_COLUMNS))
    if axes := _find_map_axes(plottable):
        return axes
    tiers = {info.name: _get_tier(info, table.n_rows, identifier_names) for info in plottable}
    names = sorted(tiers, key=tiers.__getitem__)[:_MAX_CANDIDATES]
    if len(names) > 2:
        rng = np.random.default_rng(0)
        rows = np.sort(rng.choice(table.n_rows, min(table.n_rows, _SAMPLE_SIZE), replace=False))
        scores = _score_pairs(np.array(table.map_columns(_rank_rows, names, rows)))

        def get_sort_key(pair: tuple[int, int]) -> tuple[float, ...]:
            first, second = (tiers[names[index]] for index in pair)
            return second >= 3, scores[pair] < 0, first + second, -scores[pair]

        names = [names[i] for i in min(combinations(range(len(names)), 2), key=get_sort_key)]
    return [get_default_axis(table, name) for name in names]


def _find_map_axes(infos: list[ColumnInfo]) -> list[Axis]:
    """Return the first longitude and the first latitude, or an empty list."""
    names = {
        get_geographic_role(info.name, float(info.min), float(info.max)): info.name
        for info in reversed(infos)
        if info.kind == "number" and info.min is not None and info.max is not None
    }
    is_map = "longitude" in names and "latitude" in names
    return [Axis(names["longitude"]), Axis(names["latitude"])] if is_map else []


def _get_tier(info: ColumnInfo, row_count: int, identifier_names: Container[str]) -> int:
    """Return 0 for the most suitable columns, and 3 or more for those that are a last resort."""
    if info.distinct < 2 or info.name in identifier_names:
        return 4 if info.distinct < 2 else 3
    if 2 * info.missing > row_count:
        return 2
    if info.kind == "number" and info.distinct > MAX_DISCRETE_SPAN:
        return 0
    return 1 if info.is_informative and (info.kind != "category" or info.distinct <= 20) else 2


def _rank_rows(columns: list[Column], rows: Array) -> list[Array]:
    """Return the quantile of each of `rows` among them, or NaN if missing. For `map_columns`."""

    def rank_column(column: Column) -> Array:
        values = Axis(column.name).compute_coordinates(column, rows)
        ordered = np.sort(values[~np.isnan(values)])
        ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
        return np.where(np.isnan(values), np.nan, ranks / max(2 * len(ordered), 1))

    return [rank_column(column) for column in columns]


def _score_pairs(quantiles: Array) -> Array:
    """Return each pair's dependence from `quantiles[column, row]`, or -1 for near-duplicates.

    Dependence is the mutual information, less its sampling bias, on the scale of a correlation.
    """
    column_count = len(quantiles)
    indicators = np.floor(quantiles * _BIN_COUNT)[:, None] == np.arange(_BIN_COUNT)[:, None]
    flat = indicators.reshape(column_count * _BIN_COUNT, -1).astype(np.float32)
    counts = (flat @ flat.T).reshape(column_count, _BIN_COUNT, column_count, _BIN_COUNT)
    counts = counts.transpose(0, 2, 1, 3).astype(np.float64)
    totals = np.maximum(counts.sum(axis=(2, 3)), 1)
    expected = counts.sum(3, keepdims=True) * counts.sum(2, keepdims=True) / totals[..., None, None]
    ratios = np.divide(counts, expected, out=np.ones_like(counts), where=counts > 0)
    information = ((counts * np.log(ratios)).sum(axis=(2, 3)) - _BIN_COUNT**2) / totals
    dependence = np.sqrt(1 - np.exp(-2 * np.maximum(information, 0)))
    scores = np.where(dependence < _MIN_DEPENDENCE, 0, dependence.clip(max=_SUFFICIENT_DEPENDENCE))

    centered = np.nan_to_num(quantiles - 0.5)
    # Each column's sum of squares, over the rows where the other column has a value.
    squares = centered**2 @ ~np.isnan(quantiles).T
    is_duplicate = np.abs(centered @ centered.T) > _DUPLICATE_CORRELATION * np.sqrt(
        squares * squares.T
    )
    return np.where(is_duplicate, -1, scores)
