"""The Bokeh figure of a scatterplot. It starts empty, and the browser fills it from payloads."""

from __future__ import annotations

from typing import Any

from bokeh.core.properties import value
from bokeh.models import (
    BoxSelectTool,
    ColumnDataSource,
    CustomJSTickFormatter,
    FixedTicker,
    LassoSelectTool,
    NoOverlap,
    PanTool,
    PlainText,
    Range1d,
    WheelZoomTool,
)
from bokeh.plotting import figure

from gainscope.engine.render.svg.style import (
    FONT_FAMILY,
    GRID_COLOR,
    LINE_COLOR,
    MARGIN_COLOR,
    MUTED_COLOR,
    SELECTED_COLOR,
    TEXT_COLOR,
)


def create_scatter_figure(name: str) -> figure:
    """Return a figure whose data sources are named `<name>.<layer>`."""
    lasso: Any = LassoSelectTool(renderers=[], continuous=False, name=f"{name}.lasso")
    box: Any = BoxSelectTool(renderers=[], name=f"{name}.box")
    zoom = WheelZoomTool(maintain_focus=False)
    plot: Any = figure(
        sizing_mode="stretch_both",
        x_range=Range1d(start=0, end=1),
        y_range=Range1d(start=0, end=1),
        tools=[lasso, box, PanTool(name=f"{name}.pan"), zoom],
        active_drag=lasso,
        active_scroll=zoom,
        toolbar_location=None,
        outline_line_color=None,
        min_border_top=4,
        min_border_right=14,
        min_border_bottom=6,
        min_border_left=58,
        border_fill_color=None,
        lod_threshold=None,
        context_menu=None,
    )
    for tool in (lasso, box):
        tool.overlay.update(
            fill_color=SELECTED_COLOR, fill_alpha=0.08, line_color=TEXT_COLOR, line_width=1
        )
    for axis in plot.axis:
        _style_axis(axis)
    plot.yaxis.major_label_policy = NoOverlap(min_distance=0)
    plot.grid.grid_line_color = GRID_COLOR

    def create_source(layer: str, *fields: str) -> ColumnDataSource:
        return ColumnDataSource({field: [] for field in fields}, name=f"{name}.{layer}")

    sides = ("left", "right", "top", "bottom")
    margin_style = {"fill_color": MARGIN_COLOR, "line_color": "white", "level": "underlay"}
    plot.vstrip("low", "high", source=create_source("x_margins", "low", "high"), **margin_style)
    plot.hstrip("low", "high", source=create_source("y_margins", "low", "high"), **margin_style)
    areas = create_source("areas", "xs", "ys", "color")
    plot.patches("xs", "ys", color="color", source=areas, name=f"{name}.areas.patches")
    density = create_source("density", "image", "x", "y", "dw", "dh")
    plot.image_rgba("image", "x", "y", "dw", "dh", source=density)
    tiles = create_source("tiles", *sides, "color", "line_alpha")
    plot.quad(
        *sides, fill_color="color", line_color=TEXT_COLOR, line_alpha="line_alpha", source=tiles
    )
    dots = create_source("dots", "x", "y", "group", "fill", "edge")
    plot.scatter(
        "x", "y", fill_color="fill", line_color=None, source=dots, name=f"{name}.dots.scatter"
    )
    rings = create_source("rings", "x", "y", "size", "color")
    plot.scatter(
        "x", "y", size="size", fill_color=None, line_color="color", line_width=1.4, source=rings
    )
    outline_style = {"fill_color": None, "line_color": TEXT_COLOR}
    plot.scatter(
        "x",
        "y",
        size=7,
        line_alpha=0.7,
        source=create_source("highlight", "x", "y"),
        **outline_style,
    )
    plot.scatter(
        "x", "y", size=13, line_width=2, source=create_source("picked", "x", "y"), **outline_style
    )
    plot.patches(
        "xs", "ys", line_alpha=0.6, source=create_source("outlines", "xs", "ys"), **outline_style
    )
    dashed_style = {"line_color": TEXT_COLOR, "line_alpha": 0.75, "line_dash": [5, 4]}
    plot.vspan("at", source=create_source("x_cuts", "at"), **dashed_style)
    plot.hspan("at", source=create_source("y_cuts", "at"), **dashed_style)
    plot.text(
        "x",
        "y",
        "text",
        source=create_source("labels", "x", "y", "text"),
        text_align="center",
        text_baseline="middle",
        text_font=value(FONT_FAMILY),
        text_font_size="11px",
        text_line_height=1,
        text_color=TEXT_COLOR,
    )

    # The browser owns these models from here on, so its changes are not synchronized back.
    for model in plot.references():
        model.syncable = False
    return plot  # type: ignore[no-any-return]


def _style_axis(axis: Any) -> None:
    # Plain text and a formatter, unlike strings and label overrides, are never parsed as TeX.
    axis.update(
        axis_label=PlainText(text=""),
        ticker=FixedTicker(ticks=[]),
        formatter=CustomJSTickFormatter(args={"texts": {}}, code='return texts[tick] ?? ""'),
        major_label_policy=NoOverlap(min_distance=6),
        axis_line_color=LINE_COLOR,
        major_tick_line_color=LINE_COLOR,
        major_tick_in=0,
        major_tick_out=4,
        major_label_standoff=4,
        major_label_text_font=FONT_FAMILY,
        major_label_text_font_size="11px",
        major_label_text_color=MUTED_COLOR,
        axis_label_standoff=6,
        axis_label_text_font=FONT_FAMILY,
        axis_label_text_font_size="12px",
        axis_label_text_font_style="normal",
        axis_label_text_color=TEXT_COLOR,
    )
