"""The one parser for numbers and times that a user types, in a chip, a condition or a form."""

from __future__ import annotations

import re
from decimal import Decimal, InvalidOperation

import pandas as pd

from gainscope.engine.core.column import ColumnInfo, Value, to_json_scalar, to_timestamp
from gainscope.engine.core.errors import InputError
from gainscope.engine.selection import Range

ABBREVIATED_NUMBER = re.compile(
    r"(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?)(?P<suffix>[kKMBT])?(?![\w.]|,\d)"
)
"""An unsigned number that may have thousands separators or a suffix, as the page writes it."""

_SUFFIX_EXPONENTS = {None: 0, "k": 3, "K": 3, "M": 6, "B": 9, "T": 12}
_MAX_EXPONENT = 400
_ISO_TIME = re.compile(
    r"\d{4}(-\d\d?(-\d\d?([ T]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d(:?\d\d(:\d\d)?)?)?)?)?)?"
)


def expand_number(match: re.Match[str]) -> str:
    """Return a match of `ABBREVIATED_NUMBER` as plain digits, without rounding."""
    digits = match["digits"].replace(",", "")
    return f"{Decimal(f'{digits}e{_SUFFIX_EXPONENTS[match["suffix"]]}'):f}"


def parse_decimal(text: str, column_name: str) -> Decimal:
    """Parse a number such as "-1.5e3", "250,000", "250k" or "∞"."""
    normalized = text.strip().replace("−", "-").replace("∞", "inf")
    unsigned = normalized.removeprefix("-")
    if match := ABBREVIATED_NUMBER.fullmatch(unsigned):
        normalized = normalized.removesuffix(unsigned) + expand_number(match)
    try:
        number = Decimal(normalized)
    except InvalidOperation:
        hint = " Write decimals with a point." if re.fullmatch(r"[\d.]+,\d+", unsigned) else ""
        raise InputError(f"{column_name!r} holds numbers; {text!r} is not one.{hint}") from None
    if number.is_nan():
        raise InputError("NaN counts as missing. Write IS NULL.")
    return number if abs(number.adjusted()) < _MAX_EXPONENT else Decimal(float(number))


def parse_timestamp(text: str, info: ColumnInfo) -> pd.Timestamp:
    """Parse a time with its year first. A year or a month alone means its first instant.

    Other orders are refused, because "01/06/2004" is January to some users and June to others.
    """
    text = text.strip()
    try:
        timestamp = pd.Timestamp(text) if _ISO_TIME.fullmatch(text) else None
    except ValueError:
        timestamp = None
    if timestamp is None:
        raise InputError(
            f"{info.name!r} holds times, and {text!r} is not one. "
            "Write the year first: '2024-03-31' or '2024-03-31 14:30:00'."
        )
    if timestamp.tz is not None and not info.zone:
        raise InputError(f"{info.name!r} has no time zone. Leave out the offset.")
    return timestamp


def parse_typed_value(text: str, info: ColumnInfo) -> Value | None:
    """Parse a value of a number or time column. Blank `text` gives `None`."""
    if not text.strip():
        return None
    if info.kind == "time":
        return str(parse_timestamp(text, info).isoformat(sep=" "))
    number = parse_decimal(text, info.name)
    is_integer = number.is_finite() and abs(number) <= 2**64 and number == int(number)
    return int(number) if is_integer else to_json_scalar(float(number))


def parse_typed_range(
    info: ColumnInfo, low_text: str, high_text: str, *, low_open: bool, high_open: bool
) -> Range:
    """Parse the bounds of a range. A blank bound is unbounded; reversed bounds are an error."""
    low, high = parse_typed_value(low_text, info), parse_typed_value(high_text, info)
    if low is not None and high is not None and _is_greater(low, high, info):
        raise InputError(
            f"The lower bound, {low_text.strip()}, is above the upper bound, {high_text.strip()}."
        )
    return Range(info.name, low, high, low_open and low is not None, high_open and high is not None)


def _is_greater(first: Value, second: Value, info: ColumnInfo) -> bool:
    if info.kind == "time":
        return bool(to_timestamp(first, info.zone) > to_timestamp(second, info.zone))
    return Decimal(first) > Decimal(second)
