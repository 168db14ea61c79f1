"""Unions of intervals, and the intervals in which a polygon meets a line or a slab."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from gainscope.engine.core.column import Array

Interval = tuple[float, float]


def merge_intervals(intervals: Iterable[Interval]) -> list[Interval]:
    """Return the union of `intervals`, as ascending intervals that do not touch."""
    merged: list[Interval] = []
    for low, high in sorted(intervals):
        if merged and low <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], high)
        else:
            merged.append((low, high))
    return merged


def intersect_line(xs: Array, ys: Array, x: float) -> list[Interval]:
    """Return the y intervals of the vertical line at `x` inside a polygon, by the even-odd rule."""
    edges = np.flatnonzero((xs > x) != (np.roll(xs, 1) > x))
    crossings = np.sort(_interpolate_edges(xs, ys, edges, x)).tolist()
    pairs = zip(crossings[::2], crossings[1::2], strict=True)
    return merge_intervals((low, high) for low, high in pairs if low < high)


def project_slab(xs: Array, ys: Array, left: float, right: float) -> list[Interval]:
    """Return the y intervals in which a polygon has a point with an x from `left` to `right`.

    From such a point, a move to the left reaches either an edge or the line at `left`.
    """
    previous_xs = np.roll(xs, 1)
    is_in_slab = (np.maximum(xs, previous_xs) >= left) & (np.minimum(xs, previous_xs) <= right)
    edges = np.flatnonzero(is_in_slab & (xs != previous_xs))
    vertical_edges = np.flatnonzero(is_in_slab & (xs == previous_xs))
    starts, ends = (
        np.append(
            _interpolate_edges(xs, ys, edges, xs[edges - shift].clip(left, right)),
            ys[vertical_edges - shift],
        )
        for shift in (0, 1)
    )
    spans = zip(np.minimum(starts, ends).tolist(), np.maximum(starts, ends).tolist(), strict=True)
    return merge_intervals([*spans, *intersect_line(xs, ys, left)])


def _interpolate_edges(xs: Array, ys: Array, edges: Array, x: Array | float) -> Array:
    """Return y at `x` on the edge from vertex `i - 1` to vertex `i`, for each `i` in `edges`.

    It is exact at both vertices and on a horizontal edge, so that adjacent intervals touch.
    """
    fractions = (x - xs[edges]) / (xs[edges - 1] - xs[edges])
    interpolated = ys[edges] + fractions * (ys[edges - 1] - ys[edges])
    return np.asarray(np.where(fractions == 1, ys[edges - 1], interpolated))
