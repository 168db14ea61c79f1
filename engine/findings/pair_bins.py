"""The fine bins on which pairs are scored, and the coarse bitmaps on which they are screened."""

from __future__ import annotations

import numpy as np

from gainscope.engine.core.column import Array, Column
from gainscope.engine.findings.binning import (
    LevelBinning,
    OrderedBinning,
    get_quantile_ranks,
    sort_present_values,
)

FINE_BIN_COUNT = 32
"""The number of bins for present values. Bin `FINE_BIN_COUNT` holds the missing values."""

COARSE_BIN_COUNT = 4


def compute_fine_bins(columns: list[Column], sample: Array, rows: Array | None) -> list[Array]:
    """Return each column's bins for `rows` (None for all), fitted on the row indices `sample`."""
    return [
        _assign_fine_bins(
            column.take_rows(sample), column if rows is None else column.take_rows(rows)
        )
        for column in columns
    ]


def compute_coarse_bitmaps(
    columns: list[Column], rows: Array, classes: Array, bit_indices: Array
) -> list[Array]:
    """Return, per column, `[cut, byte]` bitmaps of the `rows` below each coarse cut.

    Row `rows[i]` has class `classes[i]` and is stored in bit `bit_indices[i]`. Levels are sorted by
    their mean class, which affects only the screening and not the final score.
    """
    cuts = np.arange(1, COARSE_BIN_COUNT, dtype=np.uint8)[:, None]
    bitmaps = []
    for column in columns:
        sample = column.take_rows(rows)
        bins = _assign_fine_bins(sample, sample)
        sizes = np.bincount(bins, minlength=FINE_BIN_COUNT + 1)
        order = np.arange(FINE_BIN_COUNT + 1)
        if not column.is_ordered:
            order = np.argsort(np.bincount(bins, classes, len(sizes)) / np.maximum(sizes, 1))
        order = order[sizes[order] > 0]
        coarse_by_fine = np.zeros(len(sizes), np.uint8)
        if len(order) <= COARSE_BIN_COUNT:
            coarse_by_fine[order] = range(len(order))
        else:
            midpoints = sizes[order].cumsum() - sizes[order] / 2
            coarse_by_fine[order] = COARSE_BIN_COUNT * midpoints // len(bins)
        padded_bins = np.full((bit_indices[-1] // 64 + 1) * 64, COARSE_BIN_COUNT, np.uint8)
        padded_bins[bit_indices] = coarse_by_fine.take(bins)
        bitmaps.append(np.packbits(padded_bins < cuts, axis=1))
    return bitmaps


def _assign_fine_bins(sample: Column, column: Column) -> Array:
    """Bin `column` by the frequencies in `sample`, independently of the classes."""
    if not column.is_ordered:
        return LevelBinning.from_sample(sample, FINE_BIN_COUNT, pool_rare=False).assign_bins(column)
    values = sort_present_values(sample)
    ranks = get_quantile_ranks(len(values), FINE_BIN_COUNT)
    binning = OrderedBinning.from_sample(values, FINE_BIN_COUNT, ranks)
    bins = binning.assign_bins(column)
    if binning.bin_count == FINE_BIN_COUNT:
        return bins
    # Space the bins over the whole range, so that the equal partitions divide them evenly.
    spaced_bins = np.arange(FINE_BIN_COUNT + 1) * FINE_BIN_COUNT // binning.bin_count
    return spaced_bins.clip(max=FINE_BIN_COUNT).astype(np.uint8).take(bins)
