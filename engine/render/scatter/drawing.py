"""A scatterplot as standalone SVG."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

import numpy as np

from gainscope.engine.aggregates.axis_layout import AxisLayout
from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.scatter import CellData, ScatterView
from gainscope.engine.aggregates.selection_shapes import Shape
from gainscope.engine.core.column import Array
from gainscope.engine.render.plots import PLOT_STYLE, draw_note, get_max_level_width
from gainscope.engine.render.scatter.colors import GROUP_COLORS, ColorLegend, format_colors
from gainscope.engine.render.scatter.marks import Dots, Marks, make_marks
from gainscope.engine.render.scatter.tiles import Label
from gainscope.engine.render.svg.axes import AxisLabels, draw_axes
from gainscope.engine.render.svg.box import Box
from gainscope.engine.render.svg.builder import (
    add_element,
    add_rect,
    add_text,
    create_svg,
    format_polyline,
    format_translation,
    serialize_svg,
)
from gainscope.engine.render.svg.legends import COLOR_BAR_HEIGHT, draw_color_bar, draw_swatches
from gainscope.engine.render.svg.style import MARGIN_COLOR, TEXT_COLOR
from gainscope.engine.render.svg.text import (
    estimate_text_width,
    get_centered_baseline,
    truncate_label,
)

_WIDTH, _HEIGHT = 720, 480
_MAX_TICKS = 8
_COARSE_GRID, _FINE_GRID = (48, 30), (96, 60)
_IMAGE_SIZE = 480, 300
_LINE_HEIGHT = 13
_MAX_SWATCH_WIDTH = 140


def render_scatter(
    view: ScatterView,
    groups: RowGroups,
    classes: ColorClasses | None = None,
    *,
    outlines: Sequence[Shape] = (),
    cuts: Sequence[Sequence[float]] = ((), ()),
    show_points: bool = True,
) -> str:
    """Plot the rows of `view`, with polygon `outlines` and dashed lines at x and y `cuts`.

    If `show_points` is False or there are too many rows, draw only their counts in cells.
    """
    root = create_svg(
        f"{view.y.plot_axis.axis.column} against {view.x.plot_axis.axis.column}", "img"
    )
    area = _PlotArea(root, view)
    view = area.view
    data = view.compute_data() if show_points else view.compute_cells(_COARSE_GRID)
    if show_points and isinstance(data, CellData):
        data = view.compute_cells(_FINE_GRID)
    marks = make_marks(view, groups, classes, data=data, image_size=_IMAGE_SIZE)
    area.draw_marks(marks)
    for xs, ys in outlines:
        area.draw_path(xs, ys, is_outline=True)
    left, right, bottom, top = view.window
    for x in cuts[0]:
        area.draw_path((x, x), (bottom, top), is_outline=False)
    for y in cuts[1]:
        area.draw_path((left, right), (y, y), is_outline=False)

    frame, height = area.frame, float(_HEIGHT)
    if marks.legend:
        height = _draw_color_legend(root, marks.legend, frame)
        if marks.is_faded:
            add_text(root, "Unselected rows are pale.", frame.left, 22, font_size=11.5)
    else:
        labels = ("selected", "baseline", f"left out ({marks.left_out_count:,})")
        entries = [
            (a, b) for a, b, has in zip(labels, GROUP_COLORS[1:], groups, strict=True) if has
        ]
        entries.append(("the rest" if entries else "rows", GROUP_COLORS[0]))
        draw_swatches(root, entries, frame.left, 22, frame.width)
    if marks.unplotted_count:
        draw_note(root, f"{marks.unplotted_count:,} infinite, not drawn", frame.right, 22)
    return serialize_svg(root, _WIDTH, height, is_opaque=True)


def _draw_color_legend(root: Element, legend: ColorLegend, frame: Box) -> float:
    """Draw `legend` under the plot, and return the height of the whole drawing."""
    group = add_element(root, "g", transform=format_translation(frame.left, _HEIGHT))
    if legend.ramp:
        left = draw_color_bar(group, legend.column, legend.ramp, legend.ticks)
    else:
        title = truncate_label(legend.column, _MAX_SWATCH_WIDTH, PLOT_STYLE.label_size)
        add_text(group, title, 0, 17, font_size=PLOT_STYLE.label_size)
        left = estimate_text_width(title, PLOT_STYLE.label_size) + 14
    entries = [
        (truncate_label(label, _MAX_SWATCH_WIDTH, PLOT_STYLE.label_size), color)
        for label, color in legend.swatches
    ]
    bottom = draw_swatches(group, entries, left, 17, frame.width - left)
    return _HEIGHT + max(bottom, COLOR_BAR_HEIGHT) + 6


class _PlotArea:
    """Draws axes in `root`, and then marks inside `frame`.

    Attributes:
        view: the given view, with a window that is widened to a map's proportions.
    """

    def __init__(self, root: Element, view: ScatterView) -> None:
        y_labels = [text for _, text in view.y.get_ticks(*view.window[2:], _MAX_TICKS)]
        y_label_widths = (estimate_text_width(text, PLOT_STYLE.label_size) for text in y_labels)
        margin = round(max(y_label_widths, default=0)) + 44
        self.frame = frame = Box(margin, 36, _WIDTH - margin - 16, _HEIGHT - 88)
        self.view = view = _fit_aspect_ratio(view, frame)
        x_ticks = _get_fractional_ticks(view.x, *view.window[:2])
        y_ticks = _get_fractional_ticks(view.y, *view.window[2:])
        level_count = 1 if view.x.plot_axis.column.is_ordered else len(x_ticks)
        x_label_width = get_max_level_width(frame.width, level_count)
        x = AxisLabels(_format_title(view.x, frame.width), x_ticks, x_label_width)
        y = AxisLabels(_format_title(view.y, frame.height), y_ticks, margin)
        draw_axes(root, frame, x, y, margin, PLOT_STYLE)
        # A nested svg element clips the marks outside a zoomed window.
        self._marks = add_element(
            root, "svg", x=frame.left, y=frame.top, width=frame.width, height=frame.height
        )

    def draw_marks(self, marks: Marks) -> None:
        left, right, bottom, top = self.view.window
        for low, high in marks.margins[0]:
            add_rect(self._marks, self._to_box(low, high, bottom, top), fill=MARGIN_COLOR)
        for low, high in marks.margins[1]:
            add_rect(self._marks, self._to_box(left, right, low, high), fill=MARGIN_COLOR)
        group = add_element(self._marks, "g", class_="marks")
        if marks.dots:
            self._draw_dots(group, marks.dots)
        if marks.image is not None:
            self._draw_image(group, marks.image)
        for tile in marks.tiles or []:
            add_rect(group, self._to_box(*tile[:4]), fill=tile.color)
        if rings := marks.rings:
            group = add_element(self._marks, "g", class_="rings", fill="none", stroke_width=1.5)
            xs, ys = self._to_pixels(rings.x, rings.y)
            for x, y, size, color in zip(xs, ys, rings.size.tolist(), rings.color, strict=True):
                add_element(group, "circle", cx=x, cy=y, r=0.6 * size, stroke=color)
        self._draw_labels(marks.labels)

    def draw_path(self, xs: Sequence[float], ys: Sequence[float], *, is_outline: bool) -> None:
        """Draw a closed solid outline, or an open dashed line."""
        add_element(
            self._marks,
            "path",
            d=format_polyline(*self._to_pixels(xs, ys)) + "Z" * is_outline,
            fill="none",
            stroke=TEXT_COLOR,
            stroke_dasharray=None if is_outline else "5 4",
        )

    def _draw_dots(self, group: Element, dots: Dots) -> None:
        group.set("fill-opacity", f"{dots.fill[:, 3].max(initial=0) / 255:.2f}")
        edges = [None] * len(dots.x) if dots.edge is None else dots.edge
        fills = format_colors(dots.fill[:, :3])
        for x, y, fill, edge in zip(*self._to_pixels(dots.x, dots.y), fills, edges, strict=True):
            if -9 < x < self.frame.width + 9 and -9 < y < self.frame.height + 9:
                stroke = f"#{edge.tobytes().hex()}" if edge is not None and edge[3] else None
                center = {"cx": round(x, 1), "cy": round(y, 1)}
                add_element(group, "circle", **center, r=0.6 * dots.size, fill=fill, stroke=stroke)

    def _draw_image(self, group: Element, image: Array) -> None:
        """Draw each run of equal pixels, in each run of equal pixel rows, as a rectangle."""
        row_count, column_count = image.shape[:2]
        scale = self.frame.width / column_count, self.frame.height / row_count
        group.set("transform", "scale({:.4f} {:.4f})".format(*scale))
        group.set("shape-rendering", "crispEdges")
        y = 0
        for row, equal_rows in groupby(image.view(">u4")[::-1, :, 0].tolist()):
            x, height = 0, len(list(equal_rows))
            for rgba, equal_pixels in groupby(row):
                width = len(list(equal_pixels))
                if opacity := (rgba & 255) / 255:
                    box = Box(x, y, width, height)
                    add_rect(group, box, fill=f"#{rgba >> 8:06x}", opacity=opacity)
                x += width
            y += height

    def _draw_labels(self, labels: list[Label]) -> None:
        """Use the first alternative that fits every label, or else the last wherever it fits."""
        if not labels:
            return
        size = PLOT_STYLE.label_size
        box = self._to_box(0, labels[0].width, 0, labels[0].height)

        def is_fitting(text: str) -> bool:
            lines = text.split("\n")
            width = max(estimate_text_width(line, size) for line in lines)
            return width <= box.width and _LINE_HEIGHT * len(lines) <= box.height + 2

        alternatives = list(zip(*(label.texts for label in labels), strict=True))
        texts = next((a for a in alternatives if all(map(is_fitting, a))), alternatives[-1])
        group = add_element(self._marks, "g", class_="labels", font_size=size, text_anchor="middle")
        xs, ys = self._to_pixels([label.x for label in labels], [label.y for label in labels])
        for x, y, text in zip(xs, ys, texts, strict=True):
            lines = text.splitlines() if is_fitting(text) else []
            for index, line in enumerate(lines):
                center_y = y + _LINE_HEIGHT * (index - (len(lines) - 1) / 2)
                add_text(group, line, x, get_centered_baseline(center_y, size))

    def _to_box(self, left: float, right: float, bottom: float, top: float) -> Box:
        (x0, x1), (y0, y1) = self._to_pixels((left, right), (top, bottom))
        return Box(x0, y0, x1 - x0, y1 - y0)

    def _to_pixels(
        self, xs: Array | Sequence[float], ys: Array | Sequence[float]
    ) -> tuple[list[float], list[float]]:
        """Convert positions on the axes to pixels from the top left of `frame`."""
        left, right, bottom, top = self.view.window
        return (
            ((np.asarray(xs) - left) / (right - left) * self.frame.width).tolist(),
            ((top - np.asarray(ys)) / (top - bottom) * self.frame.height).tolist(),
        )


def _fit_aspect_ratio(view: ScatterView, frame: Box) -> ScatterView:
    if (ratio := view.aspect_ratio) is None:
        return view
    left, right, bottom, top = view.window
    excess = (right - left) / (top - bottom) / (ratio * frame.width / frame.height)
    x_padding = (right - left) * max(1 / excess - 1, 0) / 2
    y_padding = (top - bottom) * max(excess - 1, 0) / 2
    return view.with_window(
        (left - x_padding, right + x_padding, bottom - y_padding, top + y_padding)
    )


def _get_fractional_ticks(layout: AxisLayout, low: float, high: float) -> list[tuple[float, str]]:
    ticks = layout.get_ticks(low, high, _MAX_TICKS)
    return [((position - low) / (high - low), text) for position, text in ticks]


def _format_title(layout: AxisLayout, max_width: float) -> str:
    axis, column = layout.plot_axis.axis, layout.plot_axis.column
    name = truncate_label(axis.column, max_width - 90, PLOT_STYLE.title_size)
    return f"{name} (log scale)" if axis.scale != "linear" and column.kind == "number" else name
