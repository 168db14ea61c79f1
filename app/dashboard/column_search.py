"""Finding columns by name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Annotated

from msgspec import Meta

from gainscope.app.dashboard.messages import Payload
from gainscope.engine import Table
from gainscope.engine.core.column import ColumnInfo

SearchText = Annotated[str, Meta(max_length=1_000)]

_MAX_LISTED_COLUMNS = 60


class ColumnList(Payload):
    """The column picker's content: `(name, hint)` pairs, and the number of further matches."""

    listed: list[tuple[str, str]]
    more: int


def find_matching_names(names: Iterable[str], text: str) -> list[str]:
    """Return the names that contain every word of `text`, exact and prefix matches first."""
    needle = text.strip().casefold()
    matches = [(name.casefold(), name) for name in names]
    for word in dict.fromkeys(needle.split()):
        matches = [match for match in matches if word in match[0]]

    def get_sort_key(match: tuple[str, str]) -> tuple[bool, ...]:
        casefolded, name = match
        return name != text, casefolded != needle, not casefolded.startswith(needle)

    if needle:
        matches.sort(key=get_sort_key)
    return [name for _, name in matches]


def list_columns(
    table: Table,
    text: str,
    is_eligible: Callable[[ColumnInfo], bool],
    format_hint: Callable[[ColumnInfo], str],
) -> ColumnList:
    names = (info.name for info in table.infos if is_eligible(info))
    return list_matches(names, text, lambda name: format_hint(table.info(name)))


def list_matches(names: Iterable[str], text: str, format_hint: Callable[[str], str]) -> ColumnList:
    matches = find_matching_names(names, text)
    listed = [(name, format_hint(name)) for name in matches[:_MAX_LISTED_COLUMNS]]
    return ColumnList(listed, len(matches) - len(listed))
