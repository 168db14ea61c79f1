"""Rectangles in SVG coordinates, where y increases downward."""

from __future__ import annotations

from typing import NamedTuple, overload

from gainscope.engine.core.column import Array


class Box(NamedTuple):
    """A rectangle. The browser receives it as `[left, top, width, height]`."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def center_x(self) -> float:
        return self.left + self.width / 2

    @property
    def center_y(self) -> float:
        return self.top + self.height / 2

    @overload
    def to_x(self, fraction: float) -> float: ...
    @overload
    def to_x(self, fraction: Array) -> Array: ...
    def to_x(self, fraction: float | Array) -> float | Array:
        """Map 0 to the left edge and 1 to the right edge."""
        return self.left + self.width * fraction

    @overload
    def to_y(self, fraction: float) -> float: ...
    @overload
    def to_y(self, fraction: Array) -> Array: ...
    def to_y(self, fraction: float | Array) -> float | Array:
        """Map 0 to the bottom edge and 1 to the top edge."""
        return self.top + self.height * (1 - fraction)
