"""A binned split search for the shift test, which scores twenty selections of a column at once."""

from __future__ import annotations

from functools import partial

import numpy as np

from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.level_pooling import MAX_UNPOOLED_LEVELS, MIN_LEVEL_ROWS

BIN_COUNT = 256
"""The last bin holds the missing rows."""

_QUANTILES = (1 - np.cos(np.linspace(0, np.pi, BIN_COUNT)[1:-1])) / 2
"""Bins are narrower at the extremes, where a short incident has its values."""

_BAND_SCAN_COUNT = 2
_MIN_BAND_GAIN_FACTOR = 1.5


def get_bins(column: Column, sorted_rows: Array | None) -> Array:
    """Return each row's bin as `uint8`: a range of values, a frequent level, or all others.

    `sorted_rows` has the present rows in order of value, or is None if the column has no order.
    """
    if sorted_rows is None:
        return get_cached(column, "shift test bins", partial(_bin_levels, column))
    return get_cached(column, "shift test bins", partial(_bin_values, column, sorted_rows))


def compute_best_gains(counts: Array, totals: Array, is_ordered: bool) -> Array:
    """Return `[selection]`, the total gain of the best split found for each selection.

    The first selection decides the kind of split for all: a band if it has clearly more gain than a
    threshold, as in a ranking.

    Args:
        counts: `[selection, stratum, bin]`, the selected rows.
        totals: `[stratum, bin]`, all rows.
        is_ordered: whether a side is a range of bins instead of any set of them.
    """
    is_occupied = totals.any(axis=0)
    counts, totals = counts[..., is_occupied], totals[:, is_occupied]
    sizes = np.broadcast_to(totals, counts.shape)
    if not is_ordered:
        rates = counts.sum(axis=2, keepdims=True) / np.maximum(totals.sum(axis=1)[:, None], 1)
        order = np.argsort(
            (counts - rates * totals).sum(axis=1) / totals.sum(axis=0), kind="stable"
        )
        counts, sizes = (np.take_along_axis(x, order[:, None], axis=2) for x in (counts, sizes))
    cumulative = np.stack([counts, sizes]).cumsum(axis=3)
    gains = _compute_gains(cumulative, cumulative[..., -1:])
    best_gains: Array = gains.max(axis=1)
    if is_ordered:
        [first_band_gain] = _search_bands(cumulative[:, :1], gains[:1])
        if first_band_gain >= _MIN_BAND_GAIN_FACTOR * best_gains[0]:
            return np.maximum(best_gains, _search_bands(cumulative, gains))
    return best_gains


def _search_bands(cumulative: Array, gains: Array) -> Array:
    """Coordinate ascent from the thresholds' `gains`: fix the best end, and scan for the other."""
    for _ in range(_BAND_SCAN_COUNT):
        fixed_end = np.take_along_axis(cumulative, gains.argmax(axis=1)[None, :, None, None], 3)
        gains = _compute_gains(abs(cumulative - fixed_end), cumulative[..., -1:])
    return np.asarray(gains.max(axis=1))


def _compute_gains(side: Array, whole: Array) -> Array:
    """Return `[selection, split]` from `[selected or all rows, selection, stratum, split]`."""
    gains = _compute_entropy(*whole) - _compute_entropy(*side) - _compute_entropy(*(whole - side))
    return np.asarray(gains.sum(axis=1))


def _compute_entropy(counts: Array, sizes: Array) -> Array:
    """Return `sizes` times the entropy of `counts / sizes`. A sampled count may exceed its size."""
    rates = np.clip(counts / np.maximum(sizes, 1), 1e-15, 1 - 1e-15)
    return np.asarray(-sizes * (rates * np.log2(rates) + (1 - rates) * np.log2(1 - rates)))


def _bin_values(column: Column, sorted_rows: Array) -> Array:
    values = column.values.take(sorted_rows)
    edges = np.flatnonzero(values[1:] != values[:-1]) + 1
    if len(edges) > len(_QUANTILES):
        edges = values.searchsorted(values[(_QUANTILES * len(values)).astype(int)], "right")
    sizes = np.diff(edges, prepend=0, append=len(values))
    bins = np.full(len(column.values), BIN_COUNT - 1, np.uint8)
    bins[sorted_rows] = np.arange(len(sizes), dtype=np.uint8).repeat(sizes)
    return bins


def _bin_levels(column: Column) -> Array:
    sizes = np.bincount(column.values[~column.missing_mask])
    frequent = np.argsort(-sizes, kind="stable")[: BIN_COUNT - 2]
    if len(sizes) > MAX_UNPOOLED_LEVELS:
        frequent = frequent[sizes[frequent] >= MIN_LEVEL_ROWS]
    level_bins = np.full(len(sizes) + 1, BIN_COUNT - 2, np.uint8)
    level_bins[frequent], level_bins[-1] = np.arange(len(frequent)), BIN_COUNT - 1
    return np.asarray(level_bins[column.values])
