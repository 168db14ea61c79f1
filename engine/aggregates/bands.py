"""The bands of a scatterplot's axis, and the choice and order of a category's levels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gainscope.engine.aggregates.discrete_values import DiscreteValues
from gainscope.engine.aggregates.intervals import Interval
from gainscope.engine.aggregates.row_groups import SELECTED, RowGroups
from gainscope.engine.core.column import Array, Column, Mask, Value, to_json_scalar
from gainscope.engine.selection import Levels, Missing, Or, Range, Selection

BAND_JITTER = 0.36
"""The largest offset of a row from the center of its band, as a fraction of the band's width."""

_MAX_BANDS = 60
_MAX_LABELED_BANDS = 17
"""The limit on level bands at which every label fits without zooming."""

_MAX_PROMOTED_LEVELS = 10


@dataclass(frozen=True, slots=True)
class Band:
    """The positions from `low` to `high`, which hold the rows of `clause`.

    `coordinate` is `None` for a margin, for pooled levels and for the values of a label.
    """

    low: float
    high: float
    label: str
    clause: Levels | Range | Missing
    coordinate: float | None = None

    @property
    def center(self) -> float:
        return self.low / 2 + self.high / 2

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def is_margin(self) -> bool:
        return self.coordinate is None and not isinstance(self.clause, Levels)

    @property
    def jitter_interval(self) -> Interval:
        return self.center - BAND_JITTER * self.width, self.center + BAND_JITTER * self.width


def make_level_bands(
    column: Column, values: DiscreteValues, groups: RowGroups | None, split: Selection | None
) -> tuple[list[Band], Array]:
    """Return the bands of the levels in scope, and the band index of each of `values`.

    Too many levels are pooled, and no pool has levels on both sides of `split`.
    """
    levels, totals = column.levels, values.totals[:-1]
    assert levels is not None
    counts = None
    if groups and groups.selected:
        group_counts = values.count_groups(groups)[:, :-1]
        counts = np.array([group_counts[SELECTED], groups.count_compared(group_counts)])
    is_named = levels.isin(_get_named_levels(split))
    is_shown = totals > 0
    if np.count_nonzero(is_shown) > (_MAX_LABELED_BANDS if split else _MAX_BANDS):
        is_shown = _choose_levels(column, totals, counts, is_named if split else None)

    def get_levels(mask: Mask) -> tuple[Value, ...]:
        return tuple(map(to_json_scalar, levels[mask].tolist()))

    entries: list[tuple[str, Levels, float | None]] = [
        (str(level), Levels(column.name, (level,)), code if column.kind == "category" else None)
        for level, code in zip(get_levels(is_shown), np.flatnonzero(is_shown).tolist(), strict=True)
    ]
    value_bands = np.full(len(values.totals), -1, np.int8)
    value_bands[:-1][is_shown] = np.arange(len(entries))
    is_pooled = (totals > 0) & ~is_shown
    if (pool := is_pooled & is_named).any():
        value_bands[:-1][pool] = len(entries)
        entries.append((f"{pool.sum():,} more", Levels(column.name, get_levels(pool)), None))
    if (pool := is_pooled & ~is_named).any():
        value_bands[:-1][pool] = len(entries)
        clause = Levels(column.name, get_levels((totals > 0) & ~pool), others=True)
        entries.append((f"{pool.sum():,} others" if entries else "present", clause, None))

    centers = np.arange(len(entries))
    if counts is not None:
        selected, compared = sum_by_band(counts, value_bands[:-1], len(entries))
        rates = np.where(compared > 0, selected / np.maximum(compared, 1), -1)
        centers = np.argsort(np.lexsort((selected, rates)))
    pairs = zip(centers.tolist(), entries, strict=True)
    return [Band(center - 0.5, center + 0.5, *entry) for center, entry in pairs], value_bands


def sum_by_band(counts: Array, value_bands: Array, band_count: int) -> Array:
    """Sum `counts[:, value]` into `[:, band]`, skipping the values whose band index is -1."""
    sums = [np.bincount(value_bands + 1, row, band_count + 1)[1:] for row in counts]
    return np.array(sums, np.int64)


def _get_named_levels(split: Selection | None) -> list[Value]:
    if isinstance(split, Or):
        return [level for part in split.parts for level in _get_named_levels(part)]
    return list(split.levels) if isinstance(split, Levels) else []


def _choose_levels(
    column: Column, totals: Array, counts: Array | None, is_named: Mask | None
) -> Mask:
    """Return the levels that get their own band.

    They are those that a split names if it names few, and those whose fraction of the selected
    rows, `counts[0]`, differs most from their fraction of the unselected ones.
    """
    relevance = totals / totals.sum()
    if counts is not None:
        sides = np.array([counts[0], counts[1] - counts[0]])
        fractions = sides / np.maximum(sides.sum(axis=1, keepdims=True), 1)
        relevance = np.abs(fractions[0] - fractions[1]) + relevance / 10
    max_count = _MAX_BANDS - 1
    if is_named is not None:
        named_count, max_count = int(np.count_nonzero(is_named)), _MAX_LABELED_BANDS - 2
        if named_count <= _MAX_PROMOTED_LEVELS:
            relevance += 2 * is_named
            if column.kind == "label" or not named_count:
                max_count = named_count
    is_shown = np.zeros(len(totals), bool)
    is_shown[np.argsort(-relevance, kind="stable")[:max_count]] = True
    return is_shown & (totals > 0)
