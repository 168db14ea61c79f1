"""Parse formatted numbers, such as 1,234.5, 1.234,5, $65, 42%, (3) and 12 kg."""

from __future__ import annotations

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.convert import try_parse_integers
from gainscope.engine.core.missing_tokens import TEXT_MISSING_TOKENS
from gainscope.engine.reading.options import DecimalMark
from gainscope.engine.reading.raw import ArrowArray

_CURRENCY = "(?:US|R|A|C|AU|CA|NZ|HK)?[$€£¥₹₩₽₺₪₫฿₦¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|kr\\.?|zł"
_MEASURE = "[kcmµμ]?[gmlsLWV]|km/h|m/s|m2|kWh|lbs?|oz|ft|in|mi|mph|hp|h|min|(?:day|month|year)s?"
_UNIT = f"%|‰|°[CF]?| (?:{_MEASURE})"
NUMBER_PATTERN = re.compile(
    rf"^(?P<opening>\(?)(?P<sign>[-+]?)(?P<prefix>{_CURRENCY}|) ?(?P<inner_sign>[-+(]?)"
    r"(?P<digits>[0-9]+(?:[.,'][0-9]+| [0-9]{3})*\.?|[.,][0-9]+)(?P<exponent>[eE][-+]?[0-9]+|)"
    rf"(?P<suffix> ?(?:{_CURRENCY}|{_UNIT})|)(?P<closing>[-)]?)$"
)
"""Valid in both Python's `re` and Arrow's RE2."""


def _build_digits_pattern(decimal_mark: str, group_mark: str) -> str:
    """Match digits that are ungrouped, grouped in threes, or grouped in the Indian system."""
    western = rf"[1-9]\d{{0,2}}([{group_mark}' ]\d{{3}})+"
    indian = rf"[1-9]\d?([{group_mark}]\d\d)+[{group_mark}]\d{{3}}"
    return rf"^(\d*|{western}|{indian})([{decimal_mark}]\d*)?$"


_DECIMAL_POINT_DIGITS = _build_digits_pattern(".", ",")
_DECIMAL_COMMA_DIGITS = _build_digits_pattern(",", ".")
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_AMBIGUOUS_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_ZERO_PADDED = r"^0\d+$"
_OCTET = r"(1?\d?\d|2[0-4]\d|25[0-5])"
_IP_ADDRESS_OR_PHONE = rf"^(({_OCTET}\.){{3}}{_OCTET}|\+\d{{9,}})$"
_MISSING_TOKEN_ARRAY = pa.array(TEXT_MISSING_TOKENS)
_SAMPLE_SIZE = 8


@dataclass(frozen=True)
class ParsedNumbers:
    values: ArrowArray
    """One number per input string, or null where it does not parse."""
    decimal_mark: DecimalMark | None = None
    """The mark that the text determines, if any."""
    ambiguous_example: str | None = None
    """A value, such as 1,234, that depends on an undetermined decimal mark."""
    units: tuple[str, ...] = ()
    is_identifier: bool = False
    """Whether conversion would lose leading zeros or digits, or these are IPs or phone numbers."""


def has_decimal_point(cell: str) -> bool:
    """Return True if `cell` is a plain number whose point cannot be a thousands separator."""
    is_fraction = "." in cell and bool(_PLAIN_NUMBER.fullmatch(cell))
    return is_fraction and not _AMBIGUOUS_POINT.fullmatch(cell)


def try_parse_plain_numbers(text: ArrowArray) -> tuple[ParsedNumbers, ArrowArray] | None:
    """Cast unformatted numbers directly: the fast path for `parse_numbers`.

    Return the numbers and the cells that were missing tokens, or None if the fast path cannot
    guarantee the result of the general path.
    """
    head = text[:_SAMPLE_SIZE].to_pylist()
    sample = [cell.strip(" ") for cell in head if cell and cell not in TEXT_MISSING_TOKENS]
    if not all(map(_PLAIN_NUMBER.fullmatch, sample)):
        return None
    fractions = [cell for cell in sample if "." in cell]
    missing_cells = text[:0]
    if sample and not fractions and (integers := try_parse_integers(text)) is not None:
        return None if _has_leading_zero(text) else (ParsedNumbers(integers), missing_cells)
    values = _try_parse_floats(text) if len(sample) == _SAMPLE_SIZE - head.count(None) else None
    if values is None:
        text = pc.ascii_trim_whitespace(text)
        missing_mask = pc.is_in(text, _MISSING_TOKEN_ARRAY)
        missing_cells, text = text.filter(missing_mask), pc.if_else(missing_mask, None, text)
        if (values := _try_parse_floats(text)) is None:
            return None
    if values.null_count == len(values):
        return ParsedNumbers(values), missing_cells
    if any(map(has_decimal_point, fractions)):
        return ParsedNumbers(values, "point"), missing_cells
    integers = None if fractions else try_parse_integers(text)
    if integers is None or _has_leading_zero(text):
        return None
    return ParsedNumbers(integers), missing_cells


def parse_numbers(text: ArrowArray, default_mark: DecimalMark | None) -> ParsedNumbers:
    """Parse normalized `text`. `default_mark` applies unless the values determine the mark."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
        text = pc.replace_substring(text, "’", "'")
    groups = pc.extract_regex(text, NUMBER_PATTERN.pattern).flatten()
    opening, sign, prefix, inner_sign, digits, exponent, suffix, closing = groups
    signs = pc.binary_join_element_wise(opening, sign, inner_sign, closing, "")
    digits = pc.if_else(pc.is_in(signs, pa.array(["", "+", "-", "()"])), digits, None)

    magnitude, decimal_mark, ambiguous_mask = _normalize_digits(digits, default_mark)
    example = (
        None if decimal_mark else next(iter(text.filter(ambiguous_mask)[:1].to_pylist()), None)
    )
    minus = pc.if_else(pc.is_in(signs, pa.array(["-", "()"])), "-", "")
    plain = pc.binary_join_element_wise(minus, magnitude, exponent, "")

    units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(prefix, suffix, ""))
    distinct_units = set(pc.unique(units.filter(plain.is_valid())).to_pylist()) - {""}
    unitless_fraction_mask = pc.and_(pc.equal(units, ""), pc.match_substring(plain, "."))
    if "%" in distinct_units and pc.any(unitless_fraction_mask).as_py():
        # Beside percentages, 0.5 could mean 0.5% or 50%.
        distinct_units.add("no unit")

    infinity_mask = pc.match_substring_regex(text, "^[-+]?(inf|infinity)$", ignore_case=True)
    plain = pc.if_else(infinity_mask, text, plain)
    is_integral = pc.all(pc.match_substring_regex(plain, r"^-?\d+$")).as_py()
    integers = try_parse_integers(plain) if is_integral else None
    is_lossy = is_integral and (
        integers is None or pc.any(pc.match_substring_regex(text, _ZERO_PADDED)).as_py()
    )
    is_identifier = is_lossy or pc.all(pc.match_substring_regex(text, _IP_ADDRESS_OR_PHONE)).as_py()
    values = plain.cast(pa.float64()) if integers is None else integers
    return ParsedNumbers(
        values, decimal_mark, example, tuple(sorted(distinct_units)), bool(is_identifier)
    )


def _normalize_digits(
    digits: ArrowArray, default_mark: DecimalMark | None
) -> tuple[ArrowArray, DecimalMark | None, ArrowArray]:
    """Remove group marks from `digits` and use a decimal point.

    Also return the mark that more values require (None on a tie), and the mask of values that
    parse differently under the two marks.
    """
    point_mask = pc.match_substring_regex(digits, _DECIMAL_POINT_DIGITS)
    comma_mask = pc.match_substring_regex(digits, _DECIMAL_COMMA_DIGITS)
    only_comma_mask = pc.and_not(comma_mask, point_mask)
    point_count = pc.sum(pc.and_not(point_mask, comma_mask), min_count=0).as_py()
    comma_count = pc.sum(only_comma_mask, min_count=0).as_py()
    decimal_mark: DecimalMark | None = None
    if point_count != comma_count:
        decimal_mark = "comma" if comma_count > point_count else "point"
    normalized = pc.if_else(
        comma_mask if (decimal_mark or default_mark) == "comma" else only_comma_mask,
        pc.replace_substring(pc.replace_substring_regex(digits, "[.' ]", ""), ",", "."),
        pc.if_else(point_mask, pc.replace_substring_regex(digits, "[,' ]", ""), None),
    )
    has_mark = pc.match_substring_regex(digits, "[.,]")
    return normalized, decimal_mark, pc.and_(pc.and_(point_mask, comma_mask), has_mark)


def _has_leading_zero(text: ArrowArray) -> bool:
    """Return True if any of `text` is like 007 or 0x1F, both of which Arrow casts to integers."""
    lengths = pc.binary_length(text.filter(pc.starts_with(text, "0")))
    return pc.max(lengths).as_py() not in (None, 1)


def _try_parse_floats(text: ArrowArray) -> ArrowArray | None:
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
