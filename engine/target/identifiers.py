"""Detect identifiers: row numbers, and keys that are distinct or nearly so.

Values decide whether a column can be a key, and its name whether distinct integers are a key or a
measurement. Row order is never used. A survey weight counts as an identifier: it records how a row
was sampled, and measures nothing about it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from gainscope.engine.core.column import Column, ColumnInfo
from gainscope.engine.shard import LocalShard, Shard
from gainscope.engine.table import Table

MIN_DISTINCT_FRACTION = 0.9
MAX_REPEAT_COUNT = 5
"""A value on more rows than this can be a finding, so its column is not an identifier."""

_MAX_MISSING_FRACTION = 0.02
"""A key that is often missing, such as a refund's, is informative through its presence."""

_MIN_ROWS = 5
_MIN_ROWS_WITHOUT_KEY_NAME = 200
_TEXT_SAMPLE_SIZE = 100

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|#")
_KEY_NAME = re.compile(
    r"""
    (.*\ )? (id|uid|uuid|guid|identifier|key|pk|rowid|rownum|rownames?) (\ \d+)?
    | id\ .*
    | (.*\ )? (no|nr|nbr|num|number|code|ref|serial|\#)
    | (row\ |line\ |record\ )? (index|idx) | index\ level\ \d+ | unnamed\ \d+ | level\ 0
    | (.*\ )? \w* (?<![aiou]) (?<!val|sol|hum|lip|rap) (?<!gr|br|ac) (?<!\bb|\bm|\bk) id
    """,
    re.VERBOSE,
)
"""Matches `split_words(name)`. The last branch accepts `userid`, but not `paid` or `valid`."""

_RECORD_NAME = re.compile(
    r"row|line|record|entry|case|obs|observation|seq|order|item|sample|subject|respondent|patient"
    r"|participant|customer|user|account|invoice|ticket|transaction|column 1"
)
"""Names a key if the column has no repeated value. `column 1` starts a file with no header."""

_MEASUREMENT_WORD = re.compile(
    r"\b(time|timestamp|date|year|quarter|month|week|day|hour|minute|second|sec|ms|period|step|tick"
    r"|epoch|iteration|round|frame|trial|cycle|generation|age|rank|position|score|level|value|count"
    r"|total|amount|quantity|size|price|cost|length|width|height|depth|weight|distance|duration"
    r"|dose|speed|temperature|signal|trend|feature|[a-z]{1,2})s?\b"
)

_WEIGHT_NAME = re.compile(r"(.*\ )?(p?weights?|wgt|wght|wt)(\ .*)?")
_SAMPLING_WORD = re.compile(r"\b(survey|sampling|raked|raking|pweight)\b")
_MAX_WEIGHT_MEAN_ERROR = 0.02

_shard_identifiers: WeakKeyDictionary[Shard, list[int]] = WeakKeyDictionary()


def find_identifiers(table: Table, overrides: Mapping[str, bool] | None = None) -> tuple[str, ...]:
    """Return the names of the identifiers, in table order. Each shard is examined once.

    `overrides` replaces the result for some columns. Names that `table` lacks are ignored.
    """
    results: dict[str, bool] = {}
    for shard, table_indices in table.shard_column_indices.items():
        if shard not in _shard_identifiers:
            _shard_identifiers[shard] = shard.submit(_find_shard_identifiers).result()
        indices = table_indices[_shard_identifiers[shard]]
        results |= {table.names[index]: True for index in indices[indices >= 0]}
    results |= overrides or {}
    names = (name for name, is_identifier in results.items() if is_identifier and name in table)
    return tuple(sorted(names, key=table.column_indices.__getitem__))


def split_words(name: str) -> str:
    """Return the words of `name` in lower case: "respondent id" for `RespondentID`."""
    return " ".join(_WORD.findall(name)).lower()


def has_measurement_name(name: str) -> bool:
    """Return True if `name` has a word such as `day` or `price`, or a symbol such as `x`."""
    return _MEASUREMENT_WORD.search(split_words(name)) is not None


def has_weight_name(name: str) -> bool:
    return _WEIGHT_NAME.fullmatch(split_words(name)) is not None


def _find_shard_identifiers(shard: LocalShard) -> list[int]:
    """Return the shard index of each identifier."""
    columns = ((shard.columns[info.name], info) for info in shard.infos)
    return [
        index
        for index, (column, info) in enumerate(columns)
        if _is_identifier(column, info) or _is_survey_weight(column, info)
    ]


def _is_survey_weight(column: Column, info: ColumnInfo) -> bool:
    """A weight is one of sampling if its name says so, or if it is normalized to a mean of 1."""
    is_non_negative = isinstance(info.min, int | float) and info.min >= 0
    if not (info.kind == "number" and is_non_negative and has_weight_name(info.name)):
        return False
    if _SAMPLING_WORD.search(split_words(info.name)):
        return True
    values = column.values[~column.missing_mask]
    is_long = len(values) >= _MIN_ROWS_WITHOUT_KEY_NAME
    return is_long and abs(float(values.mean(dtype=np.float64)) - 1) < _MAX_WEIGHT_MEAN_ERROR


def _is_identifier(column: Column, info: ColumnInfo) -> bool:
    present_count = len(column.values) - info.missing
    if (
        info.kind == "time"
        or info.derivation is not None
        or info.missing > _MAX_MISSING_FRACTION * len(column.values)
        or info.distinct < max(_MIN_ROWS, MIN_DISTINCT_FRACTION * present_count)
        or (info.kind == "number" and not _has_only_integers(column))
    ):
        return False
    words, is_distinct = split_words(info.name), info.distinct == present_count
    if _KEY_NAME.fullmatch(words):
        return is_distinct or _get_max_repeat_count(column) <= MAX_REPEAT_COUNT
    if not is_distinct:
        return False
    if column.levels is not None:
        # Distinct sentences are free text, whereas distinct single tokens are keys.
        texts = map(str, column.levels[:_TEXT_SAMPLE_SIZE])
        is_token = info.kind == "label" and not any(" " in text for text in texts)
        return is_token and not has_measurement_name(info.name)
    assert isinstance(info.min, int | float)
    assert isinstance(info.max, int | float)
    is_row_number = info.min in (0, 1) and info.max - info.min + 1 == present_count
    is_long = present_count >= _MIN_ROWS_WITHOUT_KEY_NAME
    if _RECORD_NAME.fullmatch(words):
        return is_row_number or is_long
    return is_row_number and is_long and not has_measurement_name(info.name)


def _has_only_integers(column: Column) -> bool:
    if column.values.dtype.kind != "f":
        return True
    # The first rows reject nearly every float column without a pass over all of it.
    for values in (column.values[:16], column.values):
        if np.isinf(values).any() or (np.floor(values) < values).any():
            return False
    return True


def _get_max_repeat_count(column: Column) -> int:
    return int(np.unique(column.values[~column.missing_mask], return_counts=True)[1].max())
