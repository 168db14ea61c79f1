"""Bin a column's training sample for the rule search, and convert chosen bins to a condition."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from gainscope.engine.core.column import Array, Column, Mask, Value, to_json_scalar
from gainscope.engine.findings.binning import (
    LevelBinning,
    OrderedBinning,
    count_levels,
    get_quantile_ranks,
    sort_present_values,
)
from gainscope.engine.ranking.split_points import choose_split_point
from gainscope.engine.selection import Levels, Missing, Not, Or, Range, Selection

MISSING_BIN = 127
BINS_PER_COLUMN = MISSING_BIN + 1

_QUANTILE_COUNT = 56


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    """A column's sampled rows, their binning, and the bin of each of those rows."""

    sample: Column
    binning: OrderedBinning | LevelBinning
    bins: Array

    def build_condition(self, bin_mask: Mask, has_missing: bool) -> Selection:
        """Return the condition that selects the bins in `bin_mask`.

        Args:
            bin_mask: one Boolean per bin. For an ordered column, its present bins are contiguous.
            has_missing: whether the full column has missing values.
        """
        name, binning = self.sample.name, self.binning
        present_mask = bin_mask[: binning.bin_count]
        if not present_mask.any():
            return Missing(name)
        if present_mask.all():
            return Not(Missing(name))
        if isinstance(binning, OrderedBinning):
            condition: Selection = self._build_range(binning, present_mask)
        else:
            condition = self._build_levels(binning, present_mask)
        includes_missing = has_missing and bin_mask[MISSING_BIN]
        return Or.combine(condition, Missing(name)) if includes_missing else condition

    def _build_range(self, binning: OrderedBinning, bin_mask: Mask) -> Range:
        first, last = np.flatnonzero(bin_mask)[[0, -1]].tolist()
        low = self._choose_bound(binning, first - 1) if first else None
        high = self._choose_bound(binning, last) if last < binning.bin_count - 1 else None
        return Range(self.sample.name, low, high, low_open=low is not None)

    def _build_levels(self, binning: LevelBinning, bin_mask: Mask) -> Levels:
        """List the chosen levels, or the others if the pool or most levels are chosen."""
        assert self.sample.levels is not None
        is_majority = bin_mask.sum() > max(binning.bin_count / 2, 3)
        is_negated = bool(bin_mask[-1] if binning.has_pool else is_majority)
        codes = binning.level_codes[bin_mask[: len(binning.level_codes)] != is_negated]
        levels = tuple(map(to_json_scalar, self.sample.levels[codes].tolist()))
        return Levels(self.sample.name, levels, is_negated)

    def _choose_bound(self, binning: OrderedBinning, bin_index: int) -> Value:
        """Return a value with few digits near the middle of the gap after bin `bin_index`."""
        lower = binning.edges[bin_index]
        upper = self.sample.values[self.bins == bin_index + 1].min()
        midpoint = choose_split_point(self.sample, lower, upper)
        if not isinstance(midpoint, float):
            return midpoint
        tolerance = 0.4 * min(midpoint - lower.item(), upper.item() - midpoint)
        roundings = (float(f"{midpoint:.{digits}e}") for digits in range(17))
        return next(
            bound for bound in roundings if abs(bound - midpoint) <= tolerance or bound == midpoint
        )


def bin_columns(
    columns: list[Column],
    rows: Array,
    selected_count: int,
    split_points: Mapping[str, tuple[Value, ...]],
) -> list[BinnedColumn]:
    """Bin the sampled `rows`, of which the first `selected_count` are selected.

    `split_points` has each column's split points from a ranking, which become bin edges.
    """
    results = []
    for column in columns:
        sample, selected = column.take_rows(rows), column.take_rows(rows[:selected_count])
        binning = (
            _fit_ordered_binning(sample, selected, split_points[column.name])
            if column.is_ordered
            else _fit_level_binning(sample, selected)
        )
        results.append(BinnedColumn(sample, binning, binning.assign_bins(sample)))
    return results


def _fit_ordered_binning(
    sample: Column, selected: Column, split_points: tuple[Value, ...]
) -> OrderedBinning:
    """Cut at `split_points`, at quantiles of all rows, and at quantiles of the selected rows.

    The selected rows' extremes are included, since a rule's bounds are often there.
    """
    values, selected_values = sort_present_values(sample), sort_present_values(selected)
    ranks = get_quantile_ranks(len(values), _QUANTILE_COUNT).tolist()
    ranks += [np.count_nonzero(sample.compare_to_bound("<=", point)) - 1 for point in split_points]
    if len(selected_values):
        indices = np.linspace(0, len(selected_values) - 1, _QUANTILE_COUNT).astype(int)
        ranks += values.searchsorted(selected_values[indices]).tolist()
        ranks.append(values.searchsorted(selected_values[0]) - 1)
    # An edge at the maximum would leave the last bin empty.
    max_rank = values.searchsorted(values[-1]) - 1 if len(values) else 0
    return OrderedBinning.from_sample(values, MISSING_BIN, np.clip(ranks, 0, max_rank))


def _fit_level_binning(sample: Column, selected: Column) -> LevelBinning:
    """Sort levels by descending selected count, which is the order that a condition lists them."""
    binning = LevelBinning.from_sample(sample, MISSING_BIN, pool_rare=True)
    order = np.argsort(-count_levels(selected)[binning.level_codes], kind="stable")
    return replace(binning, level_codes=binning.level_codes[order])
