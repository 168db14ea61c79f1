"""Draws the contents of a formula's charts: points, density cells, lines and bars."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from gainscope.engine.aggregates.overlap import average_overlapping, get_drawing_order
from gainscope.engine.core.column import Array, Mask
from gainscope.engine.render.formula.chart_types import (
    BarChart,
    ChartAxis,
    ScatterChart,
    format_compact_number,
)
from gainscope.engine.render.formula.charts import FormulaCharts
from gainscope.engine.render.scatter.colors import REST_COLOR, format_colors, parse_colors
from gainscope.engine.render.svg.axes import AxisLabels, AxisStyle, draw_axes
from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import (
    add_element,
    add_rect,
    add_text,
    add_tooltip,
    format_polyline,
)
from gainscope.engine.render.svg.legends import draw_color_bar
from gainscope.engine.render.svg.style import (
    GRID_COLOR,
    MARGIN_COLOR,
    MUTED_COLOR,
    SELECTED_COLOR,
    SEQUENTIAL_COLORS,
    TEXT_COLOR,
)
from gainscope.engine.render.svg.text import (
    estimate_text_width,
    get_centered_baseline,
    truncate_label,
)

LABEL_SIZE = 9.5

_AXIS_STYLE = AxisStyle(
    label_size=LABEL_SIZE,
    title_size=10.5,
    label_gap=4,
    label_overhang=9,
    title_offset=26,
    grid_color=GRID_COLOR,
)
_CLASS_COLORS = ("#35b3a4", "#6a35a8")
_BAR_COLOR = SEQUENTIAL_COLORS[6]
_RATE_STEP_COUNT = 10
_POINT_LAYER_COUNT = 6
_CELL_SIZE = 6
_CONTOUR_LABEL_FRACTIONS = (0.15, 0.85, 0.3, 0.7, 0.5, 0.07, 0.93, 0.4, 0.6)
"""Candidate label positions along a contour, in order of preference."""


def get_point_coordinates(chart: ScatterChart, frame: Box) -> tuple[Array, Array]:
    """Return each plotted row's SVG coordinates, or NaN if it is missing or outside `frame`."""
    xs, ys = (axis.to_fraction(axis.coordinates) for axis in (chart.x, chart.y))
    is_visible = (np.abs(xs - 0.5) <= 0.5) & (np.abs(ys - 0.5) <= 0.5)
    return np.where(is_visible, frame.to_x(xs), np.nan), np.where(
        is_visible, frame.to_y(ys), np.nan
    )


def draw_scatter_chart(
    parent: Element,
    charts: FormulaCharts,
    chart: ScatterChart,
    frame: Box,
    left_margin: float,
    show_points: bool,
) -> None:
    """Draw `chart` in `frame`. Without `show_points`, density cells replace the points."""
    x_labels, y_labels = _get_axis_labels(chart.x, 70), _get_axis_labels(chart.y, left_margin - 20)
    if chart.x.margin:
        width = frame.width * float(chart.x.to_fraction(chart.x.start))
        add_rect(parent, frame._replace(width=width), fill=MARGIN_COLOR)
    if chart.y.margin:
        top = frame.to_y(float(chart.y.to_fraction(chart.y.start)))
        add_rect(parent, frame._replace(top=top, height=frame.bottom - top), fill=MARGIN_COLOR)
    draw_axes(parent, frame, x_labels, y_labels, left_margin, _AXIS_STYLE)
    xs, ys = get_point_coordinates(chart, frame)
    if show_points:
        size = _get_point_size(charts, frame)
        _draw_points(parent, charts, xs, ys, size)
        # The page draws the selected rows into this group.
        add_element(parent, "g", class_="marked", stroke_width=size + 0.6)
    else:
        _draw_cells(parent, charts, xs, ys)
    _draw_lines(parent, chart, frame)


def get_selected_paths(
    charts: FormulaCharts, chart: ScatterChart, frame: Box, selected: Mask
) -> list[tuple[str, str]]:
    """Return `(color, path)` for the dots at `selected` plotted rows, colored by the local rate."""
    xs, ys = get_point_coordinates(chart, frame)
    rates = _average_points(charts, xs, ys, _get_point_size(charts, frame), selected)
    colors = _interpolate_colors(REST_COLOR, SELECTED_COLOR)
    xs = np.where(rates > 0, xs, np.nan)
    return [(colors[step], path) for step, path in _trace_points(xs, ys, _to_rate_steps(rates))]


def draw_bar_chart(parent: Element, chart: BarChart, frame: Box, left_margin: float) -> None:
    """Draw horizontal bars. `frame` spans the weights and 0."""
    weights = np.array([0, *(bar.weight for bar in chart)])
    zero_x, *end_xs = frame.to_x((weights - weights.min()) / (np.ptp(weights) or 1)).tolist()
    pitch = frame.height / len(chart)
    thickness = min(0.7 * pitch, 12.0)
    label_stride = int(np.ceil((LABEL_SIZE + 1) / pitch))
    font = {"font_size": LABEL_SIZE, "text_anchor": "end"}
    for index, (bar, end_x) in enumerate(zip(chart, end_xs, strict=True)):
        group = add_element(parent, "g", class_="level", data_level=bar.label)
        add_tooltip(group, f"{bar.label}: {format_compact_number(bar.weight)}")
        center_y = frame.top + index * pitch + pitch / 2
        width = max(abs(end_x - zero_x), 0.6)
        box = Box(min(zero_x, end_x), center_y - thickness / 2, width, thickness)
        add_rect(group, box, fill=_BAR_COLOR, rx=1)
        if index % label_stride == 0:
            y = get_centered_baseline(center_y, LABEL_SIZE)
            label = truncate_label(bar.label, left_margin - 14, LABEL_SIZE)
            add_text(group, label, frame.left - 5, y, **font)
            weight = f"{bar.weight:.2f}".replace("-", "−")
            add_text(group, weight, frame.right + 32, y, fill=MUTED_COLOR, **font)
    add_element(parent, "path", d=f"M{zero_x:.1f} {frame.top}v{frame.height}", stroke=MUTED_COLOR)


def draw_legend(parent: Element, charts: FormulaCharts) -> float:
    """Draw the color bar of the actual target, and return its width."""
    title = f"Actual {charts.formula.target}" if charts.formula.target else "Rows"
    colors = _CLASS_COLORS if charts.formula.is_logistic else SEQUENTIAL_COLORS
    return draw_color_bar(parent, title, colors, charts.color_ticks)


def draw_centered_label(parent: Element, text: str, x: float, y: float, class_name: str) -> Element:
    baseline = get_centered_baseline(y, LABEL_SIZE)
    return add_text(
        parent, text, x, baseline, font_size=LABEL_SIZE, text_anchor="middle", class_=class_name
    )


def _get_axis_labels(axis: ChartAxis, max_label_width: float) -> AxisLabels:
    ticks = [(float(axis.to_fraction(value)), text) for value, text in axis.ticks]
    return AxisLabels(axis.title, ticks, max_label_width)


def _interpolate_colors(first: str, last: str) -> list[str]:
    """Return a color for each result of `_to_rate_steps`."""
    start, end = parse_colors([first, last])
    return format_colors(np.linspace(start, end, _RATE_STEP_COUNT + 1))


def _to_rate_steps(rates: Array) -> Array:
    """Round `rates` to steps from 0 to `_RATE_STEP_COUNT`. Only a rate of 0 is step 0."""
    return np.asarray(np.maximum(np.round(rates * _RATE_STEP_COUNT), rates > 0).astype(int))


def _to_shades(charts: FormulaCharts, means: Array) -> tuple[Array, Sequence[str]]:
    """Return an index for each mean of `charts.color_fractions`, and the colors that it indexes."""
    if charts.formula.is_logistic:
        return _to_rate_steps(means), _interpolate_colors(*_CLASS_COLORS)
    shade_count = len(SEQUENTIAL_COLORS)
    return np.minimum(means * shade_count, shade_count - 1).astype(int), SEQUENTIAL_COLORS


def _get_point_size(charts: FormulaCharts, frame: Box) -> float:
    return float(np.clip(0.6 * np.sqrt(frame.width * frame.height / len(charts.rows)), 2.6, 5))


def _average_points(
    charts: FormulaCharts, xs: Array, ys: Array, size: float, values: Array
) -> Array:
    """Return the weighted mean of `values` among the dots that overlap each dot, or 0 if hidden."""
    rows, means = np.flatnonzero(~np.isnan(xs)), np.zeros(len(xs))
    weights = charts.row_weights[rows]
    means[rows] = average_overlapping(xs[rows], ys[rows], size, values[rows, None], weights)[:, 0]
    return means


def _trace_points(xs: Array, ys: Array, shades: Array) -> Iterator[tuple[int, str]]:
    """Yield `(shade, path)` in layers whose order of shades alternates, so that none is on top."""
    visible = np.flatnonzero(~np.isnan(xs))
    visible = visible[get_drawing_order(xs[visible], ys[visible])]
    for index, layer in enumerate(np.array_split(visible, _POINT_LAYER_COUNT)):
        for shade in sorted(set(shades[layer].tolist()), reverse=bool(index % 2)):
            rows = layer[shades[layer] == shade]
            points = zip(xs[rows].tolist(), ys[rows].tolist(), strict=True)
            yield shade, "".join(f"M{x:.1f} {y:.1f}h0" for x, y in points)


def _draw_points(parent: Element, charts: FormulaCharts, xs: Array, ys: Array, size: float) -> None:
    """Draw dots colored by the mean target of the dots that they overlap."""
    group = add_element(
        parent, "g", class_="dots", stroke_width=size, stroke_linecap="round", stroke_opacity=0.8
    )
    means = _average_points(charts, xs, ys, size, charts.color_fractions)
    shades, palette = _to_shades(charts, means)
    for shade, path in _trace_points(xs, ys, shades):
        add_element(group, "path", d=path, stroke=palette[shade], class_=f"shade-{shade}")


def _draw_cells(parent: Element, charts: FormulaCharts, xs: Array, ys: Array) -> None:
    """Draw squares colored by their rows' mean target, with opacity increasing by row count."""
    group = add_element(parent, "g", class_="cells")
    is_visible = ~np.isnan(xs)
    corners = np.column_stack([xs, ys])[is_visible] // _CELL_SIZE * _CELL_SIZE
    cells, cell_indices, counts = np.unique(
        corners, axis=0, return_inverse=True, return_counts=True
    )
    weights = charts.row_weights[is_visible]
    sums = np.bincount(cell_indices, weights * charts.color_fractions[is_visible])
    color_indices, palette = _to_shades(charts, sums / np.bincount(cell_indices, weights))
    for (x, y), index, count in zip(cells.tolist(), color_indices, counts, strict=True):
        opacity = float(0.3 + 0.7 * np.log1p(count) / np.log1p(counts.max()))
        path = f"M{x:g} {y:g}h{_CELL_SIZE}v{_CELL_SIZE}h-{_CELL_SIZE}z"
        add_element(group, "path", d=path, fill=palette[index], opacity=opacity)


def _draw_lines(parent: Element, chart: ScatterChart, frame: Box) -> None:
    group = add_element(parent, "g", class_="lines", fill="none", stroke_linejoin="round")
    label_boxes: list[Box] = []
    for line in chart.lines:
        x_fractions, y_fractions = chart.x.to_fraction(line.xs), chart.y.to_fraction(line.ys)
        is_visible = np.abs(y_fractions - 0.5) <= 0.501
        xs, ys = frame.to_x(x_fractions[is_visible]), frame.to_y(y_fractions[is_visible])
        if len(xs) < 2:
            continue
        path = format_polyline(xs, ys)
        if line.level is not None:
            add_element(group, "path", d=path, stroke="#fff", stroke_width=2.4, stroke_opacity=0.6)
            text = format_compact_number(line.level)
            width = estimate_text_width(text, LABEL_SIZE) + 2
            if box := _place_contour_label(xs, ys, width, frame, label_boxes):
                label_boxes.append(box)
                add_rect(parent, box, fill="#fff", fill_opacity=0.88, rx=3)
                draw_centered_label(parent, text, box.center_x, box.center_y, "contour-label")
        add_element(
            group,
            "path",
            d=path,
            stroke=TEXT_COLOR,
            stroke_width=0.9,
            stroke_opacity=0.85,
            class_="curve" if line.level is None else "contour",
        )


def _place_contour_label(
    xs: Array, ys: Array, width: float, frame: Box, occupied: list[Box]
) -> Box | None:
    """Return the first label box on the polyline that is inside `frame` and not `occupied`."""
    distances = np.append(0, np.hypot(np.diff(xs), np.diff(ys)).cumsum())
    for fraction in _CONTOUR_LABEL_FRACTIONS:
        x, y = (float(np.interp(fraction * distances[-1], distances, each)) for each in (xs, ys))
        box = Box(x - width / 2, y - 5.5, width, 11)
        is_inside = frame.left < box.left and box.right < frame.right
        is_inside = is_inside and frame.top + 5 < y < frame.bottom - 6
        if is_inside and all(
            box.left > other.right or box.right < other.left or abs(y - other.center_y) > 12
            for other in occupied
        ):
            return box
    return None
