"""The baseline for `benchmarks.page`: a Bokeh page that redraws 15 figures from prepared data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np
from bokeh.document import Document
from bokeh.events import SelectionGeometry
from bokeh.layouts import column, row
from bokeh.models import ColumnDataSource, LassoSelectTool
from bokeh.plotting import figure

from gainscope.engine.aggregates.scatter import GRID_HEIGHT, GRID_WIDTH

type SourceData = dict[str, np.ndarray | list[np.ndarray]]


def build_page(document: Document, *_: object) -> None:
    """Add 12 histograms, 2 images and a bar chart, all updated when a lasso on `scatter` ends."""
    rng = np.random.default_rng(0)
    data_versions: dict[ColumnDataSource, Iterator[SourceData]] = {}

    def create_source(generate_data: Callable[[], SourceData]) -> ColumnDataSource:
        source = ColumnDataSource(generate_data())
        data_versions[source] = cycle([generate_data() for _ in range(3)])
        return source

    def create_figure(width: int, height: int, **options: object) -> figure:
        defaults = {"x_range": (0, 20), "y_range": (0, 1), "tools": []}
        return figure(width=width, height=height, toolbar_location=None, **defaults | options)

    def create_bar_chart(width: int, height: int) -> figure:
        chart = create_figure(width, height)
        source = create_source(lambda: {"x": np.arange(20) + 0.5, "top": rng.random(20)})
        chart.vbar("x", top="top", width=0.9, source=source)
        return chart

    def create_image_plot(name: str) -> figure:
        lasso = LassoSelectTool(renderers=[], continuous=False)
        chart = create_figure(500, 360, name=name, tools=[lasso], active_drag=lasso)
        source = create_source(
            lambda: {"image": [rng.integers(2**32, size=(GRID_HEIGHT, GRID_WIDTH), dtype="u4")]}
        )
        chart.image_rgba("image", x=0, y=0, dw=20, dh=1, source=source)
        return chart

    def update_sources(event: SelectionGeometry) -> None:
        document.hold("combine")
        for source, versions in data_versions.items():
            source.data = next(versions)
        document.unhold()

    images = [create_image_plot("scatter"), create_image_plot("top_two")]
    images[0].on_event(SelectionGeometry, update_sources)
    histograms = [row([create_bar_chart(250, 160) for _ in range(4)]) for _ in range(3)]
    document.add_root(row(column(row(images), *histograms), create_bar_chart(380, 840)))
