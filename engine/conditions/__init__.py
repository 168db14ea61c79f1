"""Conversion between selections and text: parse SQL; write SQL, pandas or plain English."""

from __future__ import annotations

from gainscope.engine.conditions.errors import ConditionError
from gainscope.engine.conditions.pandas_writer import to_pandas
from gainscope.engine.conditions.sql_writer import to_sql
from gainscope.engine.conditions.text_writer import to_words
from gainscope.engine.selection import Selection
from gainscope.engine.table import Table

__all__ = ["ConditionError", "parse_condition", "to_pandas", "to_sql", "to_words"]


def parse_condition(text: str, table: Table) -> Selection:
    """Return the selection of rows for which the SQL `WHERE` expression `text` is true.

    The text is never executed. An invalid one raises `ConditionError`, which has the error's
    offsets.
    """
    # sqlglot is slow to import, and only typed conditions need it.
    from gainscope.engine.conditions.parser import parse_selection

    return parse_selection(text, table)
