"""Match values that were typed, or parsed by another program, to a column's levels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gainscope.engine.core.column import Value
from gainscope.engine.reading.inference.tokens import BOOLEAN_TOKENS


def match_levels(levels: Sequence[Value], values: pd.Index) -> list[Any]:
    """Replace each of `values` by its equivalent in `levels`, if it has one.

    For example, "4" matches the level 4, "yes" matches True, and 501 matches "00501".
    """
    if levels and isinstance(levels[0], bool):
        return [BOOLEAN_TOKENS.get(_to_key(value).lower(), value) for value in values.tolist()]
    by_key = {_to_key(level): level for level in levels}
    if values.dtype.kind in "iuf":
        numbers = pd.to_numeric(list(by_key), errors="coerce").tolist()
        by_key = dict(zip(map(_to_key, numbers), by_key.values(), strict=True)) | by_key
    return [by_key.get(_to_key(value), value) for value in values.tolist()]


def _to_key(value: Value) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
