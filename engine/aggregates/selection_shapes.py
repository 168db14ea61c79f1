"""The shapes that show a selection on a scatterplot."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gainscope.engine.aggregates.axis_layout import AxisLayout, PlotFrame, Window
from gainscope.engine.aggregates.bands import Band
from gainscope.engine.aggregates.intervals import Interval, intersect_line, merge_intervals
from gainscope.engine.core.column import Array
from gainscope.engine.selection import And, Levels, Missing, Not, Or, Polygon, Range, Selection

_MAX_BOXES = 100
_UNBOUNDED: Window = (-math.inf, math.inf, -math.inf, math.inf)

Shape = tuple[Sequence[float], Sequence[float]]


def get_outlines(frame: PlotFrame, selection: Selection) -> list[Shape]:
    """Return the polygons and boxes of `selection` that are on the axes of `frame`."""
    axes = frame.x.plot_axis.axis, frame.y.plot_axis.axis
    match selection:
        case Polygon(x=x, y=y, xs=xs, ys=ys) if axes in ((x, y), (y, x)) and xs:
            return _outline_polygon(frame, *((xs, ys) if (x, y) == axes else (ys, xs)))
        case Not(part=part):
            return get_outlines(frame, part)
        case And(parts=parts) | Or(parts=parts):
            shapes = [shape for part in parts for shape in get_outlines(frame, part)]
            box = And.combine(*(part for part in parts if _get_boxes(frame, part)))
            if isinstance(selection, And) and len(box.columns()) == 2:
                shapes = get_rectangles(frame, box) + shapes
            return shapes[:_MAX_BOXES]
    return []


def get_rectangles(frame: PlotFrame, selection: Selection) -> list[Shape]:
    """Return rectangles that cover `selection`, if it has only ranges and levels of these axes."""
    limits = _pad_window(frame.window)
    boxes = [_intersect_boxes(box, limits) for box in _get_boxes(frame, selection) or []]
    return [((a, b, b, a), (c, c, d, d)) for a, b, c, d in filter(None, boxes)]


def get_boundaries(layout: AxisLayout, selection: Selection) -> list[float]:
    """Return the positions at which a single-column `selection` starts and ends."""
    ends = {end for interval in _get_intervals(layout, selection) or [] for end in interval}
    low, high = layout.get_extent()
    return sorted(end for end in ends if low < end < high)


def _outline_polygon(frame: PlotFrame, xs: Sequence[float], ys: Sequence[float]) -> list[Shape]:
    """Return the polygon or, on a discrete axis, the part of each band that it selects."""
    if frame.x.is_discrete:
        return _outline_strips(frame.x, frame.y, np.array(xs), np.array(ys))
    if frame.y.is_discrete:
        return [(b, a) for a, b in _outline_strips(frame.y, frame.x, np.array(ys), np.array(xs))]
    return [(xs, ys)]


def _outline_strips(
    layout: AxisLayout, other: AxisLayout, across: Array, along: Array
) -> list[Shape]:
    bands_by_interval = defaultdict(list)
    for band in layout.bands:
        if band.coordinate is None:
            continue
        intervals = intersect_line(across, along, band.coordinate)
        if other.is_discrete:
            intervals = merge_intervals(
                (each.low, each.high)
                for each in other.bands
                for low, high in intervals
                if each.coordinate is not None and low <= each.coordinate < high
            )
        for interval in intervals:
            bands_by_interval[interval].append((band.low, band.high))
    return [
        ((a, b, b, a), (c, c, d, d))
        for (c, d), band_intervals in bands_by_interval.items()
        for a, b in merge_intervals(band_intervals)
    ]


def _get_boxes(frame: PlotFrame, selection: Selection) -> list[Window] | None:
    if (intervals := _get_intervals(frame.x, selection)) is not None:
        return [(*interval, *_UNBOUNDED[2:]) for interval in intervals]
    if (intervals := _get_intervals(frame.y, selection)) is not None:
        return [(*_UNBOUNDED[:2], *interval) for interval in intervals]
    if not isinstance(selection, And | Or):
        return None
    boxes = [_UNBOUNDED] if isinstance(selection, And) else []
    for part in selection.parts:
        part_boxes = _get_boxes(frame, part)
        if part_boxes is None or len(boxes) > _MAX_BOXES:
            return None
        if isinstance(selection, And):
            boxes = [
                intersection
                for a in boxes
                for b in part_boxes
                if (intersection := _intersect_boxes(a, b))
            ]
        else:
            boxes += part_boxes
    return boxes


def _get_intervals(layout: AxisLayout, selection: Selection) -> list[Interval] | None:
    """Return the positions of a single-column `selection`, or `None` for any other."""
    plot_axis = layout.plot_axis
    if selection.columns() != (plot_axis.axis.column,):
        return None
    intervals: list[Interval] = []
    match selection:
        case Or(parts=parts):
            part_intervals = [_get_intervals(layout, part) for part in parts]
            if None in part_intervals:
                return None
            return merge_intervals(each for part in part_intervals for each in part or [])
        case Not(part=Missing()) if not layout.is_discrete:
            intervals = [(layout.start, math.inf)]
        case Range(low=low, high=high) if not layout.is_discrete:
            start = -math.inf if low is None else plot_axis.to_coordinate(low)
            end = math.inf if high is None else plot_axis.to_coordinate(high)
            intervals = [(max(start, layout.start), end)] if end >= layout.start else []
        case Range() | Levels() | Missing() | Not(part=Missing()):
            pass
        case _:
            return None
    intervals += [(band.low, band.high) for band in layout.bands if _contains_band(selection, band)]
    return merge_intervals(intervals)


def _contains_band(selection: Selection, band: Band) -> bool:
    """Whether `selection` has the rows of `band`. Pooled levels count as unlisted levels."""
    match selection, band.clause:
        case Not(part=part), _:
            return not _contains_band(part, band)
        case Levels(levels=levels, others=others), Levels() as clause:
            return others if clause.others else (clause.levels[0] in levels) != others
        case Range(_, low, high, low_open, high_open), Range(high=float(value) | int(value)):
            is_above = low is None or float(low) < value or (low == value and not low_open)
            return is_above and (
                high is None or value < float(high) or (high == value and not high_open)
            )
    return isinstance(selection, Missing) and isinstance(band.clause, Missing)


def _intersect_boxes(a: Window, b: Window) -> Window | None:
    box = max(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), min(a[3], b[3])
    return box if box[0] <= box[1] and box[2] <= box[3] else None


def _pad_window(window: Window) -> Window:
    """Triple the width and height of `window`, so that unbounded areas fill it during a pan."""
    left, right, bottom, top = window
    return 2 * left - right, 2 * right - left, 2 * bottom - top, 2 * top - bottom
