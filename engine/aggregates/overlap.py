"""Local means among overlapping dots, so that a color shows a rate and not the drawing order."""

from __future__ import annotations

from itertools import product

import numpy as np

from gainscope.engine.core.column import Array

_MAX_CELL_INDEX = 1 << 30


def average_overlapping(
    x: Array, y: Array, diameter: float, values: Array, weights: Array | None = None
) -> Array:
    """Return, for each dot, the mean of `values[dot, channel]` over the dots that mostly cover it.

    Those are the dots centered in a square of side `diameter` around it, including itself. `x` and
    `y` are finite pixel coordinates. The square is aligned to cells of a third of its side.
    """
    x_cells, y_cells = (
        np.floor(np.clip(3 * pixels / diameter, -_MAX_CELL_INDEX, _MAX_CELL_INDEX)).astype(np.int64)
        for pixels in (x, y)
    )
    cell_ids, dot_cells = np.unique((y_cells << 32) + x_cells, return_inverse=True)
    weights = np.ones(len(x)) if weights is None else weights
    channels = [weights, *(weights * channel for channel in values.T)]
    # The extra last row is zero, and represents an empty neighbor.
    sums = np.column_stack([np.bincount(dot_cells, c, len(cell_ids) + 1) for c in channels])
    totals = np.zeros((len(cell_ids), len(channels)))
    for x_offset, y_offset in product((-1, 0, 1), repeat=2):
        neighbor_ids = cell_ids + ((y_offset << 32) + x_offset)
        indices = np.searchsorted(cell_ids, neighbor_ids)
        indices[cell_ids.take(indices, mode="clip") != neighbor_ids] = len(cell_ids)
        totals += sums.take(indices, axis=0)
    return np.asarray((totals[:, 1:] / totals[:, :1]).take(dot_cells, axis=0))


def get_drawing_order(x: Array, y: Array) -> Array:
    """Return a pseudorandom permutation that depends only on the dots' pixel coordinates."""
    return np.argsort(np.sin(12.9898 * x + 78.233 * y) * 43_758.5453 % 1)
