"""The `sheet` option, which selects a worksheet, a zip member or a table in a JSON wrapper."""

from __future__ import annotations

from collections.abc import Sequence

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.messages import quote_list, quote_text


def require_sheet(sheet_name: str | None, sheet_names: Sequence[str]) -> None:
    """Raise InputError unless `sheet_name` is None or in `sheet_names`."""
    if sheet_name is not None and sheet_name not in sheet_names:
        available = quote_list(sheet_names, 20) if sheet_names else "no sheets"
        raise InputError(
            f"There is no sheet {quote_text(sheet_name)} in the file. It has {available}."
        )


def make_sheet_note(sheet_name: str, sheet_names: Sequence[str]) -> Note:
    """Record that `sheet_name` was read, and list the other `sheet_names`."""
    others = quote_list([name for name in sheet_names if name != sheet_name], 5)
    text = f"Read {sheet_name!r}; the file also has {others} (--sheet)."
    return Note(text, sheet_name=sheet_name)
