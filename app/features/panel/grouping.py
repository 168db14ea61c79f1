"""The choices in the panel's picker of how rows are counted."""

from __future__ import annotations

from gainscope.app.dashboard.column_search import ColumnList, list_matches
from gainscope.engine import InputError, Table
from gainscope.engine.core.formatting import format_count
from gainscope.engine.target import GroupCandidate, GroupKey, list_group_candidates


def format_group_label(key: GroupKey) -> str:
    """Return the picker's text for `key`. `GroupKey.text` could be the name of a time part."""
    return f"{key.column}, by {key.time_scale}" if key.time_scale else key.column


def list_group_choices(table: Table, search: str) -> ColumnList:
    choices = _get_choices(table)
    return list_matches(choices, search, lambda label: format_count(choices[label].count, "group"))


def get_group_key(table: Table, label: str) -> GroupKey:
    """Return the key that `list_group_choices` lists as `label`."""
    if (choice := _get_choices(table).get(label)) is None:
        raise InputError(f"Rows cannot be grouped by {label!r}.")
    return choice.key


def _get_choices(table: Table) -> dict[str, GroupCandidate]:
    """Return the detection's candidates, then each other column that has repeated values."""
    other_candidates = (
        GroupCandidate(GroupKey(info.name), info.distinct)
        for info in table.infos
        if 1 < info.distinct < table.n_rows - info.missing
    )
    choices: dict[str, GroupCandidate] = {}
    for candidate in (*list_group_candidates(table), *other_candidates):
        choices.setdefault(format_group_label(candidate.key), candidate)
    return choices
