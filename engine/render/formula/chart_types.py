"""The contents of a formula's charts, in data coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gainscope.engine.aggregates.bands import Band
from gainscope.engine.core.column import Array
from gainscope.engine.selection import Selection


@dataclass(frozen=True)
class ChartAxis:
    """An axis from `low` to `high` that shows `column`.

    Attributes:
        coordinates: each plotted row's coordinate, including jitter.
        discrete_values: the values that rows are jittered around; empty on a continuous axis.
        jitter: the maximum distance of a row from its discrete value.
        margin: the band at the low end in which the rows with no value are drawn.
    """

    column: str
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    coordinates: Array
    discrete_values: Array = field(default_factory=lambda: np.empty(0))
    jitter: float = 0
    margin: Band | None = None

    @property
    def start(self) -> float:
        """The lowest coordinate that represents a value."""
        return self.margin.high if self.margin else self.low

    def to_fraction(self, coordinates: Array | float) -> Array:
        """Map `low` to 0 and `high` to 1."""
        return np.asarray((coordinates - self.low) / (self.high - self.low))

    def to_coordinates(self, fractions: Sequence[float]) -> Array:
        """Invert `to_fraction`."""
        return np.asarray(self.low + np.array(fractions) * (self.high - self.low))


class Line(NamedTuple):
    """A curve or, if it has a `level`, a contour."""

    xs: Array
    ys: Array
    level: float | None = None


@dataclass(frozen=True)
class ScatterChart:
    """Rows as points, under a node's curve or contours."""

    x: ChartAxis
    y: ChartAxis
    lines: list[Line]


class Bar(NamedTuple):
    """The weight at index `code` of a `Category` node, and the clause that selects its rows."""

    label: str
    weight: float
    clause: Selection
    code: int


BarChart = list[Bar]


class RowTrace(NamedTuple):
    """One row on one chart: its value as text, and its `(x, y)` as fractions of the frame.

    On a bar chart x is NaN, and `point` is None if the row has no bar.
    """

    text: str
    point: tuple[float, float] | None


def format_compact_number(value: float, digits: int = 3) -> str:
    """Round to `digits` significant digits, or to an integer if that has more digits."""
    text = f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e9 else f"{value:.{digits}g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")
