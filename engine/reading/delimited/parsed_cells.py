"""The result and the errors that all delimited parsers share."""

from __future__ import annotations

from typing import NamedTuple

from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.raw import ArrowArray

_MAX_EXTRA_CELLS = 64


class ParsedCells(NamedTuple):
    columns: list[ArrowArray]
    """At least one array per header label. Empty cells are null, or NaN in a float array."""
    short_row_count: int = 0
    """The number of rows with fewer cells than the header."""
    needs_quote_check: bool = True
    """False if the parser found that the sample is representative of the file's quoting."""


def check_row_length(cell_count: int, width: int) -> None:
    """Raise InputError if a row of `cell_count` cells is far longer than the header's `width`."""
    if cell_count > width + _MAX_EXTRA_CELLS:
        raise InputError(
            f"A row has {cell_count:,} cells, and the table {width:,} columns. "
            "Set --separator or --skip-rows."
        )


def make_unclosed_quote_error(location: str = "") -> InputError:
    return InputError(
        f"A quotation mark is never closed{location}. "
        "The file is cut off, or that mark needs a partner."
    )
