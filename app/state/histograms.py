"""The parts of the state that belong to the histograms and to the ranking's expanded row."""

from __future__ import annotations

from typing import Literal

import msgspec

from gainscope.engine.selection import Range

ValueSort = Literal["value", "rows", "selected", "rate", "lift", "excess"]


class HistogramsView(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How the histograms are shown.

    Attributes:
        rate: whether bars show the selected rate instead of counts.
        ranked: whether the columns are in the ranking's order instead of the table's.
        enlarged: the column that is shown alone.
        zoom: nested ranges of one column, outermost first. They apply while it is shown alone.
    """

    rate: bool = False
    ranked: bool = False
    enlarged: str | None = None
    zoom: tuple[Range, ...] = ()


class DetailView(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The detail of `column`, or none.

    `search`, `sort` and `descending` apply to a table of values, and `zoom` to a chart.
    """

    column: str | None = None
    enlarged: bool = False
    search: str = ""
    sort: ValueSort = "excess"
    descending: bool = True
    zoom: tuple[Range, ...] = ()
