"""Each internal node's histogram: its training rows by class, on both sides of the split."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gainscope.engine.core.column import Array, Column, Mask
from gainscope.engine.core.geometry import Axis
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.tree.structure import TreeStructure, route_rows

BAR_COUNT = 20
_SAMPLE_SIZE = 4096
_TAIL_FRACTION = 0.01


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bars from left to right. No bar has rows from both branches.

    Attributes:
        counts: row counts, indexed `[bar, class]`.
        yes_bar_count: the number of bars left of the split, which hold the yes branch.
        missing_bar_index: the bar of missing values, if any: the outermost one on their side.
    """

    counts: Array
    yes_bar_count: int
    missing_bar_index: int | None


def compute_histograms(tree: TreeStructure) -> dict[str, Histogram]:
    """Return the histogram of each internal node, by key."""
    histograms = {}
    for node, rows in route_rows(tree.nodes, tree.table.get_column, tree.train_rows):
        if node.split_rule:
            column = tree.table.get_column(node.split_rule.column)
            is_yes = node.split_rule.evaluate_rows(column, rows)
            histograms[node.key] = _compute_histogram(tree.target, column, rows, is_yes)
    return histograms


def _compute_histogram(
    target: AnalysisTarget, column: Column, rows: Array, is_yes: Mask
) -> Histogram:
    is_missing = column.missing_mask[rows]
    is_present = ~is_missing
    # Each row's bar, as an offset from the split: negative for yes, non-negative for no.
    offsets = np.zeros(len(rows), np.intp)
    get_offsets = _get_value_offsets if column.is_ordered else _get_level_offsets
    offsets[is_present] = get_offsets(column, rows[is_present], is_yes[is_present])
    missing_offset = None
    if is_missing.any():
        first, last = int(offsets[is_present].min()), int(offsets[is_present].max())
        missing_offset = min(first, 0) - 1 if is_yes[is_missing.argmax()] else max(last + 1, 0)
        offsets[is_missing] = missing_offset
    yes_bar_count, class_count = -int(offsets.min()), len(target.classes)
    bars = offsets + yes_bar_count
    flat_indices = bars * class_count + target.values[rows]
    counts = np.bincount(flat_indices, minlength=(bars.max() + 1) * class_count)
    missing_bar_index = None if missing_offset is None else missing_offset + yes_bar_count
    return Histogram(counts.reshape(-1, class_count), yes_bar_count, missing_bar_index)


def _get_level_offsets(column: Column, rows: Array, is_yes: Mask) -> Array:
    """Put the largest levels nearest the split. If a side has too many, they share bars."""
    codes, bars_per_side = column.values[rows], BAR_COUNT // 2
    offsets = np.zeros(len(rows), np.intp)
    for side_mask, sign, first_offset in ((is_yes, -1, -1), (~is_yes, 1, 0)):
        sizes = np.bincount(codes[side_mask])
        ranks = np.argsort(-sizes, kind="stable").argsort()
        distances = ranks * bars_per_side // max(int(np.count_nonzero(sizes)), bars_per_side)
        offsets[side_mask] = first_offset + sign * distances[codes[side_mask]]
    return offsets


def _get_value_offsets(column: Column, rows: Array, is_yes: Mask) -> Array:
    """Use equal-width bars with an edge at the split, and clip the tails to the outer bars."""
    values = _to_finite_floats(column, rows)
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    low, high = np.quantile(sample, [_TAIL_FRACTION, 1 - _TAIL_FRACTION], method="nearest")
    threshold = values[is_yes].max() / 2 + values[~is_yes].min() / 2 if is_yes.any() else low
    low, high = min(low, threshold), max(high, threshold)
    width = (high - low) / BAR_COUNT or 1.0
    distinct_values = np.unique(sample)
    if len(distinct_values) > 1:
        # For evenly spaced values, a width that is a multiple of the spacing avoids aliasing.
        step = np.diff(distinct_values).min()
        width = step * math.ceil(width / step - 1e-6) if width / BAR_COUNT < step else width
    with np.errstate(over="ignore"):
        offsets = np.floor((values.clip(low, high) - threshold) / width + 1e-6)
    return np.asarray(np.where(is_yes, np.minimum(offsets, -1), np.maximum(offsets, 0)), np.intp)


def _to_finite_floats(column: Column, rows: Array) -> Array:
    """Return finite floats in the values' order, scaled so that differences cannot overflow."""
    values = Axis(column.name).compute_coordinates(column, rows).astype(np.float64) / 4
    finite = values[np.isfinite(values)]
    return np.asarray(values.clip(finite.min(), finite.max()) if len(finite) else np.sign(values))
