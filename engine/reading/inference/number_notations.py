"""Judge a column that resembles numbers as a whole: symbols, suppressed cells, and codes."""

from __future__ import annotations

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Mask
from gainscope.engine.core.convert import LABEL_LEVEL_THRESHOLD, to_numpy
from gainscope.engine.reading.inference.encoded_text import DictionaryEncodedText
from gainscope.engine.reading.inference.numbers import NUMBER_PATTERN
from gainscope.engine.reading.raw import ArrowArray

_SYMBOL = r"[^\x00-\x7f\d−–≤≥≈±¼½¾⅓⅔]{1,3}"
_NUMBER_WITH_SYMBOL = re.compile(
    rf"[-+(]? ?(?:({_SYMBOL}) ?-?\d[\d.,' ]*|\d[\d.,' ]*({_SYMBOL}[CF]?))\)?"
)
_SUPPRESSED = (
    r"(?i)^((<=?|≤|less than|fewer than) ?\d+([.,]\d+)?|suppressed|redacted|\*+|\[[cx]\])$"
)
_ALPHANUMERIC_CODE = r"^([A-Za-z]{1,4}[-_/]?\d+[A-Za-z]{0,2}|\d+[-_/]?([A-Z]{1,2}|[abc]))$"
_UNSIGNED_EXPONENT = r"^\d+[eE]\d+$"
_CALENDAR_NAME = re.compile(r"(?i)(?<![a-z])(month|mm|day|dd|week|hour|hh|minute|second)(?![a-z])")
_CALENDAR_RANGES = {(1, 12), (1, 24), (1, 30), (1, 31), (1, 52), (1, 53), (0, 23), (0, 59)}
_MIN_SERIAL_DIGITS = 4


def normalize_number(cell: str) -> str:
    """Remove from `cell` what `remove_affixes` may remove from its column."""
    return re.sub(r"^([-+−–]) ", r"\1", cell.replace(_find_symbol(cell), "").strip())


def remove_affixes(
    encoded: DictionaryEncodedText, sample: list[str]
) -> tuple[ArrowArray, tuple[str, ...]]:
    """Return the levels without a space after the sign or a steady symbol, and that symbol.

    A symbol is steady if every number but 0 has it. It can be any non-ASCII text, because a
    currency sign decodes to an arbitrary letter under the wrong encoding.
    """
    levels = encoded.levels
    symbols = set(map(_find_symbol, sample)) - {""}
    if len(symbols) == 1 and not _any_match(levels, r"^[-+]?[\d.,]*[1-9][\d.,]*$"):
        levels = pc.utf8_trim_whitespace(pc.replace_substring(levels, min(symbols), ""))
    else:
        symbols.clear()
    if symbols or pc.any(pc.match_substring(levels, " ")).as_py():
        levels = pc.replace_substring_regex(levels, "^([-+−–]) ", r"\1")
    return levels, tuple(symbols)


def match_suppressed(encoded: DictionaryEncodedText, invalid_levels: Mask) -> Mask:
    """Return the mask of levels such as "<=5", which stand for a number that was withheld.

    In a short scale such as "<1", 1, 2, "3+", no level is suppressed.
    """
    suppressed = np.zeros_like(invalid_levels)
    invalid = encoded.levels.filter(invalid_levels)
    suppressed[invalid_levels] = to_numpy(pc.match_substring_regex(invalid, _SUPPRESSED))
    is_scale = len(encoded.levels) <= LABEL_LEVEL_THRESHOLD and (
        (suppressed != invalid_levels).any()
        or (~invalid_levels).sum() < 3
        or "<1" in invalid.to_pylist()
    )
    return suppressed & (not is_scale)


def are_codes(levels: ArrowArray, invalid_levels: Mask) -> bool:
    """Return True if `levels` are spelled as no program formats numbers, so they are codes."""
    valid, invalid = levels.filter(~invalid_levels), levels.filter(invalid_levels)
    if pc.any(pc.match_substring(valid, ".")).as_py():
        # Fixed-width numbers such as 005.2 are padded too, but have equally many decimals.
        return _any_match(valid, r"^0\d+\.\d") and (
            _count_distinct_lengths(pc.replace_substring_regex(valid, r"^[^.]*", "")) > 1
        )
    exponents = valid.filter(pc.match_substring_regex(valid, _UNSIGNED_EXPONENT))
    if len(exponents) and not _all_match(exponents, r"^[1-9]\d?e[1-9]\d?$"):
        return True
    codes = invalid.filter(pc.match_substring_regex(invalid, _ALPHANUMERIC_CODE))
    if 2 * len(codes) <= len(invalid) or not _all_match(valid, r"^\d+$"):
        return False
    is_serial = pc.min(pc.binary_length(valid)).as_py() >= _MIN_SERIAL_DIGITS
    return len(codes) >= 3 or (is_serial and _count_distinct_lengths(valid) <= 2)


def are_calendar_fields(name: str, levels: ArrowArray) -> bool:
    """Return True if the zero-padded `levels` are months, days, weeks, hours or minutes."""
    if not _all_match(levels, r"^[0-5]?\d$"):
        return False
    values = np.unique(to_numpy(levels.cast(pa.int64())))
    is_complete = np.ptp(values) + 1 == len(values) and (values[0], values[-1]) in _CALENDAR_RANGES
    return is_complete or _CALENDAR_NAME.search(name) is not None


def has_dropped_decimals(levels: ArrowArray) -> bool:
    """Return True if points in `levels` look like thousands separators, as in 12.500 beside 950.

    A writer that pads decimals with zeros writes 950.000, and one that does not writes 12.5.
    """
    is_padded = _any_match(levels, r"\.\d\d0($|\D)") and _any_match(levels, r"^[^.]*[1-9][^.]*$")
    hundreds_count = pc.sum(pc.match_substring_regex(levels, r"^-?\d{3}$")).as_py()
    return is_padded or 5 * hundreds_count >= len(levels)


def _find_symbol(cell: str) -> str:
    """Return the non-ASCII text beside the number in `cell`, unless `NUMBER_PATTERN` knows it."""
    match = None if cell.isascii() else _NUMBER_WITH_SYMBOL.fullmatch(cell)
    return (match[1] or match[2]) if match and not NUMBER_PATTERN.match(cell) else ""


def _any_match(text: ArrowArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _all_match(text: ArrowArray, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())


def _count_distinct_lengths(text: ArrowArray) -> int:
    return len(pc.unique(pc.binary_length(text)))
