"""What another feature may draw on the scatterplot. Overlays are transient, so not in the state."""

from __future__ import annotations

from dataclasses import dataclass

from gainscope.engine import Selection


@dataclass(frozen=True)
class Region:
    """A shaded area, drawn only if `selection` is ranges and levels of the plotted columns."""

    selection: Selection
    color: str


@dataclass(frozen=True)
class Overlays:
    highlight: Selection | None = None
    regions: tuple[Region, ...] = ()
