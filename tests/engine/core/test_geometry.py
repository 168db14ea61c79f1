import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table
from gainscope.engine.core.geometry import MAX_VERTICES, Axis, get_polygon_mask, simplify_path
from gainscope.engine.selection import Polygon


def get_reference_polygon_mask(x, y, xs, ys):
    x, y = x.astype(float), y.astype(float)
    mask = np.zeros(len(x), bool)
    for x0, y0, x1, y1 in zip(xs, ys, np.roll(xs, 1), np.roll(ys, 1), strict=True):
        if y0 != y1:
            with np.errstate(invalid="ignore"):
                mask ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return mask & np.isfinite(x) & np.isfinite(y)


@pytest.mark.parametrize("row_count", [500, 70_000])
@pytest.mark.parametrize("seed", range(8))
def test_polygon_mask_matches_even_odd_reference(row_count, seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(2, row_count)).astype([np.float32, np.float64][seed % 2])
    xs, ys = random.normal(size=(2, random.integers(3, 30)))
    if seed >= 4:  # Points on vertices, and on horizontal and vertical edges.
        x, y, xs, ys = (np.round(values * 4) for values in (x, y, xs, ys))
    x[::50], y[::70], x[::90], y[::110] = np.nan, np.nan, -np.inf, np.inf
    expected = get_reference_polygon_mask(x, y, xs, ys)
    assert expected.any()
    assert np.array_equal(get_polygon_mask(x, y, xs, ys), expected)


def test_degenerate_polygon_contains_no_points():
    points = np.zeros(3)
    assert not get_polygon_mask(points, points, [], []).any()
    assert not get_polygon_mask(points, points, [0, 0, 0], [-1, 0, 1]).any()


@pytest.mark.parametrize(
    ("xs", "ys"),
    [([0.0] * (MAX_VERTICES + 1),) * 2, ([0, 1, np.nan], [0, 1, 2]), ([0, 1, 2], [0, 1])],
)
def test_malformed_polygon_is_rejected(xs, ys):
    with pytest.raises(InputError, match="lasso"):
        get_polygon_mask(np.zeros(1), np.zeros(1), xs, ys)


def test_polygon_vertices_use_axis_scales():
    table = Table(pd.DataFrame({"a": [0, 1, 100, 10_000], "b": [-99.0, -99.0, -99.0, 99.0]}))
    polygon = Polygon(
        Axis("a", "log"), Axis("b", "symlog"), (-9, 3, 3, -9), (-2.1, -2.1, -1.9, -1.9)
    )
    assert polygon.mask(table).tolist() == [False, True, True, False]


@pytest.mark.parametrize("scale", ["linear", "log", "symlog"])
def test_invert_scale_inverts_apply_scale(scale):
    axis = Axis("a", scale)
    assert axis.invert_scale(axis.apply_scale(np.array([37.5]))[0]) == pytest.approx(37.5)


def test_simplify_path_keeps_corners():
    xs, ys = np.array([0, 1, 2, 2, 2, 0.0]), np.array([0, 0.01, 0, 1, 2, 0.0])
    assert simplify_path(xs, ys, 0.1).tolist() == [True, False, True, False, True, True]
