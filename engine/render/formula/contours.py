"""Contour lines of a binary node, solved analytically so that every point is exact."""

from __future__ import annotations

import math

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.formula.functions import Function

Interval = tuple[float, float]
"""Two endpoints, in either order."""
Polyline = tuple[Array, Array]

_SAMPLES_PER_AXIS = 60


def compute_contour(
    function: Function, value: float, u_range: Interval, v_range: Interval
) -> list[Polyline]:
    """Return the polylines `(u, v)` inside both ranges on which `function(u, v) == value`."""
    u_grid = np.linspace(*u_range, _SAMPLES_PER_AXIS)
    v_grid = np.linspace(*v_range, _SAMPLES_PER_AXIS)
    with np.errstate(all="ignore"):
        if function == "gaussian":
            branches = _solve_gaussian(value, u_grid, v_grid)
        elif function == "multiply":
            branches = _solve_product(value, u_grid, v_grid)
        else:
            total = np.arctanh(value) if function == "tanh" else value
            u = np.sort(np.concatenate([u_grid, total - v_grid]))
            branches = [(u, total - u)]
    polylines = []
    for u, v in branches:
        inside = np.flatnonzero(_is_within(u, u_range) & _is_within(v, v_range))
        runs = np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)
        polylines += [(u[run], v[run]) for run in runs if len(run) > 1]
    return polylines


def _solve_gaussian(value: float, u_grid: Array, v_grid: Array) -> list[Polyline]:
    """Return the circle `exp(-u² - v²) == value`."""
    if not 0 < value < 1:
        return []
    radius = math.sqrt(-math.log(value))
    # Only a short arc may be visible, so sample where the circle crosses the grid lines too.
    u_angles, v_angles = np.arccos(u_grid / radius), np.arcsin(v_grid / radius)
    crossings = np.concatenate([u_angles, -u_angles, v_angles, np.pi - v_angles]) % (2 * np.pi)
    uniform = np.linspace(0, 2 * np.pi, 2 * _SAMPLES_PER_AXIS)
    angles = np.sort(np.append(crossings[np.isfinite(crossings)], uniform))
    return [(radius * np.cos(angles), radius * np.sin(angles))]


def _solve_product(value: float, u_grid: Array, v_grid: Array) -> list[Polyline]:
    """Return the two branches of the hyperbola `u * v == value`."""
    if value == 0:
        return [(u_grid, 0 * u_grid), (0 * v_grid, v_grid)]
    u = np.sort(np.concatenate([u_grid, value / v_grid]))
    return [(branch, value / branch) for branch in (u[u < 0], u[u > 0])]


def _is_within(values: Array, interval: Interval) -> Array:
    low, high = sorted(interval)
    tolerance = 1e-9 * (high - low)
    return np.asarray((values >= low - tolerance) & (values <= high + tolerance))
