from xml.etree import ElementTree

import numpy as np
import pytest

from gainscope.engine import Table
from gainscope.engine.aggregates.color_classes import get_color_classes
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.scatter import ScatterView
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.geometry import Axis
from gainscope.engine.render.plots import render_histogram
from gainscope.engine.render.scatter.drawing import render_scatter
from gainscope.engine.render.svg.style import SELECTED_COLOR
from tests.engine.conditions.edge_cases import make_edge_case_frame

TABLE = Table(make_edge_case_frame())
SELECTED = Subset(np.arange(TABLE.n_rows) % 3 == 0)


@pytest.mark.parametrize("show_points", [True, False])
def test_scatter_of_every_column_kind_is_well_formed(show_points):
    groups = RowGroups(SELECTED)
    for x, y, color in zip(*(np.roll(TABLE.names, n).tolist() for n in (0, 4, 7)), strict=True):
        view = ScatterView.from_table(TABLE, Axis(x), Axis(y), None, groups)
        for classes in (None, get_color_classes(TABLE.get_column(color), None)):
            svg = render_scatter(view, groups, classes, show_points=show_points)
            (marks,) = ElementTree.fromstring(svg).iterfind(".//{*}g[@class='marks']")
            assert len(marks) > 0 and "nan" not in svg.replace("nanos", "")


def test_histogram_of_every_column_kind_has_a_selected_bar_per_bin():
    histograms = compute_histograms(TABLE, TABLE.names, None, RowGroups(SELECTED))
    for name, histogram in zip(TABLE.names, histograms, strict=True):
        root = ElementTree.fromstring(render_histogram(name, histogram))
        bars = root.findall(f"{{*}}rect[@fill='{SELECTED_COLOR}']")
        assert len(bars) == len(histogram.bins.labels)
