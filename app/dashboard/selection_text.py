"""A selection as display text or as code to copy."""

from __future__ import annotations

import re
from typing import Literal

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.engine import InputError, Selection, Table
from gainscope.engine.conditions import to_pandas, to_sql, to_words

CodeLanguage = Literal["sql", "pandas"]

_MAX_UNTRUNCATED_NAME_LENGTH = 28


def format_selection_parts(selection: Selection, table: Table) -> list[str]:
    """Return the display text in parts. Each odd index is a long column name.

    The browser truncates only those parts, so that the bounds stay visible.
    """
    text = to_words(selection, table, shorten=False)
    long_names = [name for name in selection.columns() if len(name) > _MAX_UNTRUNCATED_NAME_LENGTH]
    if not long_names:
        return [text]
    long_names.sort(key=len, reverse=True)
    return re.split(f"({'|'.join(map(re.escape, long_names))})", text)


def format_selection_code(
    selection: Selection, resolved: ResolvedState, language: CodeLanguage
) -> str:
    """Return code that selects the same rows from the user's own table."""
    if model_columns := [name for name in selection.columns() if name not in resolved.user_table]:
        raise InputError(
            f"These rows are chosen by {model_columns[0]!r}, which exists only in this page. "
            "Export the rows instead."
        )
    if language == "sql":
        return to_sql(selection, resolved.table)
    return f"df[{to_pandas(selection, resolved.table)}]"
