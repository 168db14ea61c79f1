"""What the browser receives for a scatterplot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gainscope.app.dashboard.messages import Payload
from gainscope.engine.aggregates.axis_layout import Window
from gainscope.engine.aggregates.color_classes import ColorClasses
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.scatter import ScatterView
from gainscope.engine.aggregates.selection_shapes import Shape
from gainscope.engine.core.column import Kind
from gainscope.engine.core.geometry import Axis
from gainscope.engine.render.scatter.marks import Marks, Points

type ShadedArea = tuple[Sequence[float], Sequence[float], str]
"""The x and y coordinates of a polygon, and its color."""


class PlotPayload(Payload):
    """Every two-element sequence is ordered x, y.

    Attributes:
        image_size: the width and height of `marks.image`.
        aspect_ratio: for a map, the x units that have the length of one y unit.
        cuts: the coordinates of the split thresholds.
        chance: whether each column's split is no better than chance.
        frame: identifies the axes. The browser sends it back with each gesture.
    """

    x: Axis
    y: Axis
    kinds: tuple[Kind, Kind]
    window: Window
    zoomed: bool
    ticks: list[list[tuple[float, str]]]
    image_size: tuple[int, int]
    marks: Marks
    picked: Points
    outlines: list[Shape]
    areas: Sequence[ShadedArea] = ()
    aspect_ratio: float | None = None
    cuts: tuple[Sequence[float], Sequence[float]] | None = None
    chance: tuple[bool, bool] | None = None
    note: str | None = None
    frame: int = 0


class PlotMessage(Payload):
    """Text that is shown in place of a plot."""

    message: str
    searching: bool = False
    frame: int = 0


@dataclass(frozen=True)
class Plot:
    payload: PlotPayload
    view: ScatterView
    groups: RowGroups
    classes: ColorClasses | None


type PlotResult = Plot | PlotMessage


class RowTooltip(Payload):
    """The row with index `number`: its first label, and `(column name, text)` pairs.

    For a cell of a grid, `number` is `None` and `cells` has the counts.
    """

    title: str | None
    number: int | None
    cells: list[tuple[str, str]]
