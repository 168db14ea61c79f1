import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table
from gainscope.engine.aggregates.axes import get_default_axis
from gainscope.engine.aggregates.color_classes import get_color_classes
from gainscope.engine.aggregates.gestures import (
    make_box_selection,
    make_click_selection,
    make_lasso_selection,
)
from gainscope.engine.aggregates.initial_axes import choose_initial_axes
from gainscope.engine.aggregates.overlap import average_overlapping
from gainscope.engine.aggregates.row_groups import SELECTED, RowGroups
from gainscope.engine.aggregates.scatter import GRID_HEIGHT, GRID_WIDTH, ScatterView
from gainscope.engine.aggregates.selection_shapes import (
    get_boundaries,
    get_outlines,
    get_rectangles,
)
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.geometry import Axis, get_polygon_mask
from gainscope.engine.selection import Levels, Missing, Polygon, Range
from gainscope.engine.target.identifiers import find_identifiers

ROW_COUNT = 150_000


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": np.arange(ROW_COUNT),
            "x": random.normal(size=ROW_COUNT),
            "y": random.normal(size=ROW_COUNT),
            "kind": random.choice([*"abc"], ROW_COUNT),
            "rooms": random.integers(1, 6, ROW_COUNT),
            "price": random.lognormal(5, 2, ROW_COUNT),
            "time": pd.date_range("2020-01-01", periods=ROW_COUNT, freq="10min", tz="Asia/Tokyo"),
            "visits": random.geometric(0.02, ROW_COUNT) - 1.0,
            "discount": random.choice([0, 0.1, 0.15, 0.8, np.nan], ROW_COUNT),
            "town": random.choice([*(f"town {i}" for i in range(30)), None], ROW_COUNT),
        }
    )
    frame.loc[:99, "y"] = np.nan
    frame.loc[50:299, "visits"] = np.nan
    return frame


@pytest.fixture(scope="module")
def table(frame):
    return Table(frame)


@pytest.fixture(scope="module")
def groups(frame):
    """A selection whose rate ascends from kind c through a to b."""
    rates = frame.kind.map({"a": 0.3, "b": 0.6, "c": 0.1}).to_numpy()
    return RowGroups(Subset(np.random.default_rng(1).random(ROW_COUNT) < rates))


def make_view(table, x, y, *args):
    axes = (get_default_axis(table, axis) if isinstance(axis, str) else axis for axis in (x, y))
    return ScatterView.from_table(table, *axes, *args)


def get_initial_columns(frame):
    table = Table(pd.DataFrame(frame))
    return [axis.column for axis in choose_initial_axes(table, frozenset(find_identifiers(table)))]


@pytest.mark.parametrize("fraction", [0.2, 0.8])
@pytest.mark.parametrize("has_scope", [False, True])
def test_a_density_is_the_two_dimensional_histogram(table, frame, fraction, has_scope):
    in_scope = (frame.kind != "a").to_numpy() | (not has_scope)
    selected = in_scope & (np.random.default_rng(1).random(ROW_COUNT) < fraction)
    scope = Subset(in_scope) if has_scope else None
    data = make_view(table, "x", "y", scope).with_window((-1, 2, -2, 1)).compute_data()
    classes = get_color_classes(table.get_column("kind"), scope)
    counts = data.count_groups(RowGroups(Subset(selected)), classes)
    for cell_counts, mask in [
        (data.grid.totals, in_scope),
        (counts[SELECTED].sum(axis=0), selected),
        (counts[0, classes.labels.index("b")], in_scope & ~selected & (frame.kind == "b")),
    ]:
        actual = np.zeros((GRID_HEIGHT, GRID_WIDTH))
        actual[data.grid.y_cells, data.grid.x_cells] = cell_counts
        expected = np.histogram2d(frame.y[mask], frame.x[mask], actual.shape, [(-2, 1), (-1, 2)])
        assert np.array_equal(actual, expected[0])


@pytest.mark.parametrize(("x", "y"), [("kind", "rooms"), ("discount", "town")])
def test_a_grid_equals_the_pandas_crosstab(table, frame, groups, x, y):
    view = make_view(table, x, y, None, groups)
    data = view.compute_data()
    counts = data.count_groups(groups)[:, 0]
    actual = {
        (view.x.find_band(u).label, view.y.find_band(v).label): (cell.sum(), cell[SELECTED])
        for u, v, cell in zip(*data.get_centers(), counts.T, strict=True)
    }
    labels = frame[[x, y]].map(lambda v: v if isinstance(v, str) else f"{v:g}", "ignore")
    grouped = labels.fillna("missing").assign(selected=groups.selected.mask).groupby([x, y])
    expected = grouped.selected.agg(["size", "sum"])
    assert actual == {cell: tuple(row) for cell, row in expected.iterrows()}


def test_levels_ascend_by_rate_and_reordering_reuses_the_cells(table, groups):
    ordered, natural = make_view(table, "kind", "x", None, groups), make_view(table, "kind", "x")
    assert ordered.x.get_ticks(*ordered.window[:2], 10) == [(0, "c"), (1, "a"), (2, "b")]
    assert natural.x.get_ticks(*natural.window[:2], 10) == [(0, "a"), (1, "b"), (2, "c")]
    assert ordered.compute_data().grid is natural.compute_data().grid


@pytest.mark.parametrize("named_count", [0, 1, 25])
def test_pooled_levels_are_on_one_side_of_the_split(table, frame, groups, named_count):
    named = frame.town.value_counts().index[::-1][:named_count].tolist()
    split = Levels("town", tuple(named)) | Missing("town")
    layout = make_view(table, "town", "x", None, groups, (split, None)).x
    masks = np.array([band.clause.mask(table) for band in layout.bands])
    assert len(masks) <= 18 and (masks.sum(axis=0) == 1).all()
    assert np.array_equal(layout.count_bands(groups).sum(axis=0), masks.sum(axis=1))
    assert all(len(set(split.mask(table)[mask])) == 1 for mask in masks)
    assert named_count != 1 or named[0] in [band.label for band in layout.bands]


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ("x", "y"),
        ("kind", "y"),
        (Axis("visits", "log"), "y"),
        (Axis("visits", "log"), "town"),
        ("discount", "time"),
    ],
)
def test_a_shape_selects_the_dots_in_it_and_otherwise_differs_only_by_jitter(frame, groups, x, y):
    table = Table(frame[:1_500])
    groups = RowGroups(Subset(groups.selected.mask[:1_500]))
    view = make_view(table, x, y, None, groups, (None, Levels("town", ("town 3",))))
    points = view.compute_data()
    assert len(points.rows) == table.n_rows
    left, right, bottom, top = view.window
    random = np.random.default_rng(2)

    def get_enclosed_mask(xs, ys, x_shift=0, y_shift=0):
        return get_polygon_mask(points.x + x_shift, points.y + y_shift, xs, ys)

    def get_shifts(layout, positions, span):
        """Yield offsets that move each dot across its band, or else by less than a pixel."""
        bands = [layout.find_band(position) for position in positions]
        for fraction in np.linspace(-0.38, 0.38, 13):
            yield np.array(
                [
                    band.center + fraction * band.width - position if band else fraction * span / 50
                    for band, position in zip(bands, positions, strict=True)
                ]
            )

    x_shifts = list(get_shifts(view.x, points.x, right - left))
    y_shifts = list(get_shifts(view.y, points.y, top - bottom))
    for _ in range(4):
        angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
        u, v = random.uniform(0, 0.5, (2, 1)) + random.uniform(0.2, 0.5, 9) * [
            np.cos(angles),
            np.sin(angles),
        ]
        xs, ys = (left + u * (right - left)).tolist(), (bottom + v * (top - bottom)).tolist()
        a, b, c, d = box = min(xs), max(xs), min(ys), max(ys)
        for selection, shape in [
            (make_lasso_selection(view, xs, ys), (xs, ys)),
            (make_box_selection(view, box), ((a, b, b, a), (c, c, d, d))),
        ]:
            mask, enclosed = selection.mask(table), get_enclosed_mask(*shape)
            # Rounding moves an edge by less than a pixel.
            assert enclosed.any() and (enclosed & ~mask).sum() <= 2
            reachable = np.any(
                [get_enclosed_mask(*shape, dx, dy) for dx in x_shifts for dy in y_shifts], axis=0
            )
            assert (mask & ~reachable).sum() <= 2


def test_a_lasso_inside_the_jitter_selects_that_strip_in_any_order(table, frame, groups):
    ordered = make_view(table, "kind", "x", None, groups)
    lasso = make_lasso_selection(ordered, [0.1, 0.3, 0.3, 0.1], [0, 0, 1, 1])
    assert np.array_equal(lasso.mask(table), (frame.kind == "c") & frame.x.between(0, 1))
    assert get_outlines(ordered, lasso) == [((-0.5, 0.5, 0.5, -0.5), (0, 0, 1, 1))]
    assert get_outlines(make_view(table, "kind", "x"), lasso)[0][0] == (1.5, 2.5, 2.5, 1.5)


def test_a_stored_polygon_is_outlined_at_the_levels_that_it_selects(table, groups):
    stored = Polygon(Axis("kind"), Axis("x"), (0.7, 2.2, 2.2, 0.7), (0, 0, 1, 1))
    outlines = get_outlines(make_view(table, "x", "kind", None, groups), stored)
    assert [(min(ys), max(ys)) for _, ys in outlines] == [(-0.5, 0.5), (1.5, 2.5)]


def test_gestures_on_a_grid_select_cells(table, groups):
    view = make_view(table, "kind", "rooms", None, groups)
    expected = Levels("kind", ("a", "c")) & Range("rooms", 2, 3)
    assert make_box_selection(view, (0.2, 1.55, 1.9, 2.8)) == expected
    assert make_lasso_selection(view, [0, 0.5, 1], [2, 2.55, 3]) == expected
    assert make_lasso_selection(view, [-0.5, 1.9, 1.9, -0.5], [1.1, 1.1, 3.9, 3.9]) == expected
    assert make_click_selection(view, 2.45, 4.6) == Levels("kind", ("b",)) & Range("rooms", 5, 5)


def test_zeros_on_a_log_axis_and_missing_values_have_separate_margins(table, frame):
    view = make_view(table, Axis("visits", "log"), "x")
    zero, missing = view.x.bands
    assert (zero.label, missing.label, view.compute_data().unplotted_count) == ("0", "missing", 0)
    assert make_click_selection(view, missing.center, 0) == Missing("visits")
    assert np.array_equal(make_click_selection(view, zero.center, 0).mask(table), frame.visits == 0)
    assert make_click_selection(view, 1, 0) is None
    assert get_boundaries(view.x, Missing("visits") | Range("visits", 10)) == [missing.high, 1]


def test_long_tails_around_zero_get_a_symlog_axis():
    random = np.random.default_rng(0)
    columns = {"heavy": random.standard_t(1.2, 5_000), "light": random.normal(0, 99, 5_000)}
    table = Table(pd.DataFrame(columns))
    assert [get_default_axis(table, name).scale for name in columns] == ["symlog", "linear"]


def test_overlap_means_equal_a_brute_force_reference():
    random = np.random.default_rng(0)
    x, y, weights = random.uniform(-20, 20, 300), random.uniform(-20, 20, 300), random.random(300)
    values = random.random((300, 2))
    is_near = [np.abs(np.floor(p / 2) - np.floor(p / 2)[:, None]) <= 1 for p in (x, y)]
    kernel = is_near[0] * is_near[1] * weights
    expected = kernel @ values / kernel.sum(axis=1, keepdims=True)
    assert average_overlapping(x, y, 6, values, weights) == pytest.approx(expected)


def test_zooming_in_turns_a_density_into_points(table, frame):
    data = make_view(table, "x", "y").with_window((1, 2, 1, 2)).compute_data()
    assert data.rows.tolist() == frame.index[frame.x.between(1, 2) & frame.y.between(1, 2)].tolist()


def test_the_row_under_the_pointer_is_found_in_a_density(table, frame):
    view = make_view(table, "x", "y")
    assert view.find_nearest_row(frame.x[777], frame.y[777], 0.1, 0.1) == 777
    assert view.find_nearest_row(view.window[0], view.window[3], 0.1, 0.1) is None


def test_a_box_has_round_bounds_in_the_columns_own_units(table):
    view = make_view(table, "price", "time")
    days = ("2020-03-01 09:20", "2021-01-01 08:45")
    start, end = map(view.y.plot_axis.to_coordinate, days)
    price, time = make_box_selection(view, (3.0001, 1.9999, start, end)).parts
    assert price == Range("price", 100, 1_000)
    assert (time.low, time.high) == ("2020-03-01 09:00:00+09:00", "2021-01-01 09:00:00+09:00")


def test_lasso_is_simplified_and_outlined_on_swapped_axes(table):
    view = make_view(table, "x", "y")
    angles = np.linspace(0, 2 * np.pi, 3_000)
    lasso = make_lasso_selection(view, np.cos(angles).tolist(), (2 * np.sin(angles)).tolist())
    assert 16 < len(lasso.xs) < 100
    assert get_outlines(view, ~lasso) == [(lasso.xs, lasso.ys)]
    assert get_outlines(make_view(table, "y", "x"), lasso) == [(lasso.ys, lasso.xs)]
    assert get_outlines(make_view(table, "x", "price"), lasso) == []


def test_splits_become_lines_and_areas(table):
    view = make_view(table, "price", "kind")
    high_price = Range("price", 100, low_open=True) | Missing("price")
    outer_levels = Levels("kind", ("a", "c"))
    assert get_boundaries(view.x, high_price) == [2]
    assert get_boundaries(view.y, outer_levels) == [0.5, 1.5]
    assert [(min(xs), min(ys)) for xs, ys in get_rectangles(view, high_price & outer_levels)] == [
        (2, -0.5),
        (2, 1.5),
    ]
    assert get_rectangles(view, high_price & Range("x", 0)) == []


def test_ticks_are_round_in_the_columns_own_units(table):
    view = make_view(table, "price", "time")
    assert view.x.get_ticks(1.9, 5.1, 4) == [(2, "100"), (3, "1000"), (4, "10k"), (5, "100k")]
    years = view.y.get_ticks(*view.window[2:], 5)
    assert [text for _, text in years] == ["2020", "2021", "2022"]
    assert years[0][0] == pd.Timestamp("2020", tz="Asia/Tokyo").timestamp() * 1_000


def test_large_integers_have_uniform_tick_labels(table):
    layout = make_view(table, Axis("id"), "x").x
    labels = [text for _, text in layout.get_ticks(10**7, 10**7 + 400, 3)]
    assert labels == ["10,000,000", "10,000,200", "10,000,400"]
    assert [text for _, text in layout.get_ticks(0, 40_000, 3)] == ["0", "20k", "40k"]


def test_initial_axes_are_related_but_neither_duplicates_nor_identifiers():
    noise, size, error = np.random.default_rng(0).normal(size=(3, 3_000))
    size.sort()
    columns = {"row id": np.arange(3_000), "noise": noise, "size": size, "cube": size**3}
    assert get_initial_columns(columns | {"cost": size**2 + error / 3}) == ["size", "cost"]
    assert get_initial_columns(columns) == ["noise", "size"]


def test_longitude_and_latitude_open_in_proportion():
    a, b, c = np.random.default_rng(0).uniform(-1, 1, (3, 200))
    frame = pd.DataFrame({"a": a, "b": a + b, "stopLat": 60 + b, "stop_lng": 10 + c, "plate": c})
    assert get_initial_columns(frame) == ["stop_lng", "stopLat"]
    table = Table(frame)
    assert make_view(table, "stop_lng", "stopLat").aspect_ratio == pytest.approx(2, abs=0.01)
    assert make_view(table, "stopLat", "stop_lng").aspect_ratio == pytest.approx(0.5, abs=0.01)
    assert make_view(table, "stop_lng", "plate").aspect_ratio is None
