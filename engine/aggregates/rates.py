"""The selected rate along a histogram: its uncertainty, and the extent of a split."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

_Z_95 = 1.959964


def compute_rate_intervals(
    selected_counts: Sequence[int], row_counts: Sequence[int]
) -> list[tuple[float, float]]:
    """Return the 95% Wilson score interval of each bin's rate. An empty bin gives (0, 1)."""
    selected, rows = np.array(selected_counts, float), np.array(row_counts, float)
    variances = selected * (rows - selected) / np.maximum(rows, 1)
    centers = selected + _Z_95**2 / 2
    margins = _Z_95 * np.sqrt(variances + _Z_95**2 / 4)
    lows, highs = (
        np.clip(end / (rows + _Z_95**2), 0, 1).tolist()
        for end in (centers - margins, centers + margins)
    )
    return list(zip(lows, highs, strict=True))


def locate_spans(side_counts: Sequence[int], totals: Sequence[int]) -> list[tuple[float, float]]:
    """Return where the rows of one side of a split lie, as (start, end) in bin widths.

    A bin that is partly on the side is covered in proportion, next to the neighbor that has more
    of the side. Empty bins are covered if they are between covered ones.
    """
    indices = [index for index, total in enumerate(totals) if total]
    fractions = [side_counts[index] / totals[index] for index in indices]
    # Beyond an end of the axis, the side is taken to be the opposite of the inner neighbor.
    before, after = (1 - fractions[1], 1 - fractions[-2]) if len(indices) > 1 else (0.0, 0.0)
    neighbors = [before, *fractions, after]
    spans: list[tuple[float, float]] = []
    is_open = False
    for rank, (index, fraction) in enumerate(zip(indices, fractions, strict=True)):
        left, right = neighbors[rank], neighbors[rank + 2]
        if fraction == 1:
            parts = [(0.0, 1.0)]
        elif not fraction:
            parts = []
        elif left != right:
            parts = [(0.0, fraction) if left > right else (1 - fraction, 1.0)]
        elif left:
            parts = [(0.0, fraction / 2), (1 - fraction / 2, 1.0)]
        else:
            parts = [(0.5 - fraction / 2, 0.5 + fraction / 2)]
        for start, end in parts:
            spans.append((spans.pop()[0] if is_open and not start else index + start, index + end))
        is_open = bool(parts) and parts[-1][1] == 1
    return spans
