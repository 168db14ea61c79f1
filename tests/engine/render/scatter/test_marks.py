from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table
from gainscope.engine.aggregates.color_classes import get_color_classes
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.scatter import ScatterView
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.geometry import Axis
from gainscope.engine.render.scatter.colors import GROUP_COLORS, parse_colors
from gainscope.engine.render.scatter.drawing import render_scatter
from gainscope.engine.render.scatter.marks import make_marks


def make_view(columns, scale="linear"):
    return ScatterView.from_table(Table(pd.DataFrame(columns)), Axis("x", scale), Axis("y"))


def make_two_clusters(row_count):
    """Return a frame whose clusters at x < 0 and x > 0 are 20% and 90% selected."""
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 0.1, (2, row_count)) + random.choice([-1, 1], row_count)
    return pd.DataFrame(
        {"x": x, "y": y, "on": random.random(row_count) < np.where(x < 0, 0.2, 0.9)}
    )


def get_selected_fraction(rgb):
    rest, selected = parse_colors(GROUP_COLORS[:2])
    return (np.mean(rgb, axis=0) - rest) @ (selected - rest) / np.sum((selected - rest) ** 2)


def test_dots_do_not_depend_on_row_order():
    frame = make_two_clusters(2_000)
    first, second = (
        make_marks(make_view(each), RowGroups(Subset(each.on.to_numpy()))).dots
        for each in (frame, frame.sort_values("on"))
    )
    assert np.array_equal(first.x, second.x) and np.array_equal(first.fill, second.fill)


@pytest.mark.parametrize(
    ("row_count", "show_points"), [(4_000, True), (4_000, False), (30_000, True)]
)
def test_svg_colors_follow_the_local_rate(row_count, show_points):
    frame = make_two_clusters(row_count)
    groups = RowGroups(Subset(frame.on.to_numpy()))
    svg = render_scatter(make_view(frame), groups, show_points=show_points)
    (marks,) = ElementTree.fromstring(svg).iterfind(".//{*}g[@class='marks']")
    rgb = parse_colors(mark.get("fill") for mark in marks)
    is_left = np.array([float(mark.get("cx") or mark.get("x")) < 240 for mark in marks])
    assert get_selected_fraction(rgb[is_left]) == pytest.approx(0.2, abs=0.06)
    assert get_selected_fraction(rgb[~is_left]) == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("row_count", [5_000, 30_000])
def test_a_single_selected_row_is_ringed(row_count):
    frame = make_two_clusters(row_count)
    rings = make_marks(make_view(frame), RowGroups(Subset(np.arange(row_count) == 7))).rings
    assert [*rings.x, *rings.y] == pytest.approx([frame.x[7], frame.y[7]], abs=0.01)


@pytest.mark.parametrize(("step", "scale"), [(1, "linear"), (0.1, "linear"), (5, "log")])
def test_a_density_of_stepped_values_has_no_stripes(step, scale):
    random = np.random.default_rng(0)
    view = make_view(
        {"x": step * random.integers(1, 32, 40_000), "y": random.random(40_000)}, scale
    )
    opacity = make_marks(view, RowGroups()).image[75, 10:-10, 3]
    assert opacity.min() > 0.75 * opacity.max()


def test_grid_labels_count_only_the_compared_rows():
    view = make_view({"x": [*"aaaaabb"], "y": [*"ccccccc"]})
    roles = np.array([*"SBBBLLL"])
    marks = make_marks(view, RowGroups(*(Subset(roles == role) for role in "SBL")))
    assert [label.texts[1] for label in marks.labels] == ["25% of 4", "2 left out"]
    assert marks.left_out_count == 3
    tile, bar, _ = marks.tiles
    assert bar.color == GROUP_COLORS[3]
    assert (bar.right - bar.left) / (tile.right - tile.left) == pytest.approx(1 / 5)


def test_color_classes_keep_their_hue_and_fade_the_unselected():
    levels = [*"aabb", None, *"cdefghi"]
    table = Table(pd.DataFrame({"x": np.arange(12) / 7, "y": np.arange(12) / 3, "level": levels}))
    view = ScatterView.from_table(table, Axis("x"), Axis("y"))
    classes = get_color_classes(table.get_column("level"), None)
    marks = make_marks(view, RowGroups(Subset(np.arange(12) % 2 == 0)), classes)
    swatches = dict(marks.legend.swatches)
    assert list(swatches) == [*"abcdefg", "2 more", "missing"]
    order = np.argsort(marks.dots.x)
    fill, edge = marks.dots.fill[order, :3], marks.dots.edge[order]
    assert np.array_equal(fill[[0, 2, 4]], parse_colors(swatches[k] for k in ("a", "b", "missing")))
    assert fill[1].min() > 170 and edge[:2, 3].tolist() == [255, 0]
