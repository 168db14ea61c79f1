"""Match missing-value and Boolean tokens, and normalize text."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.missing_tokens import MISSING_TOKENS
from gainscope.engine.reading.raw import ArrowArray

_SPREADSHEET_PAIRS = (
    ("true", "false"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("verdadero", "falso"),
)
_BOOLEAN_PAIRS = (*_SPREADSHEET_PAIRS, ("yes", "no"), ("y", "n"), ("t", "f"), ("1", "0"))
BOOLEAN_TOKENS = {token: token == pair[0] for pair in _BOOLEAN_PAIRS for token in pair}
SPREADSHEET_BOOLEAN_TOKENS = frozenset(token for pair in _SPREADSHEET_PAIRS for token in pair)

_MISSING_TOKEN_ARRAY = pa.array(sorted(MISSING_TOKENS))
_RESERVED_TOKENS = {*MISSING_TOKENS, *BOOLEAN_TOKENS, "inf", "infinity"}
_DATE_OR_CURRENCY_PREFIX = (
    "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun|"
    "usd|eur|gbp|chf|jpy|cad|aud|inr|cny|kr"
)
_PLAIN_TEXT_LINES = re.compile(
    rf"(?:(?!(?:{_DATE_OR_CURRENCY_PREFIX}).*\d)[a-z][ -#%-~]*+(?<![ .])\n)++"
)
_VERSION_1_REGION_CODE = re.compile("[A-Z]{2}|EMEA|APAC|APJ|LATAM|ASIA")
_REGION_CODE = re.compile(
    f"{_VERSION_1_REGION_CODE.pattern}|EUR|AMER|AFR|ANZ|APJC|ASEAN|CEE|DACH|JAPAC|LAC|MEA|MENA|OCE"
    "|(?i:row|europe|asia|africa|oceania|latam|apac|emea)"
)


def normalize_text(text: ArrowArray) -> ArrowArray:
    """Apply Unicode NFC, replace no-break spaces, and trim whitespace and control characters."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFC"), "[\xa0\u202f]", " ")
    return pc.utf8_trim(text, " \t\r\n\0\x1a\u2009\u200b\u3000\ufeff")


def match_missing_tokens(text: ArrowArray) -> ArrowArray:
    """Return the mask of the normalized `text` that is in `MISSING_TOKENS`, ignoring case."""
    return pc.is_in(pc.utf8_lower(text), _MISSING_TOKEN_ARRAY)


def are_plain_text(levels: list[str]) -> bool:
    """Return True only if `levels` are normalized ASCII that needs no inference.

    Such levels differ in more than case, and none is a missing token, Boolean, number or time.
    """
    text = "\n".join(levels).lower()
    distinct = set(text.split("\n"))
    return (
        len(distinct) == len(levels) == text.count("\n") + 1
        and distinct.isdisjoint(_RESERVED_TOKENS)
        and _PLAIN_TEXT_LINES.fullmatch(text + "\n") is not None
        and "".join(levels).isascii()
    )


def are_region_codes(levels: ArrowArray, is_version_1: bool) -> bool:
    """Return True if most `levels` are country or region codes, among which "NA" is valid."""
    sample = levels[:500].to_pylist()
    pattern = _VERSION_1_REGION_CODE if is_version_1 else _REGION_CODE
    return 2 * sum(bool(pattern.fullmatch(level)) for level in sample) > len(sample)


def find_similar_levels(levels: ArrowArray) -> list[str]:
    """Return one group of `levels` that differ only in case, width or a trailing period."""
    keys = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(levels, "NFKC")), ".")
    distinct_keys, counts = pc.value_counts(keys).flatten()
    repeated = distinct_keys.filter(pc.greater(counts, 1))
    return sorted(levels.filter(pc.equal(keys, repeated[0])).to_pylist()) if len(repeated) else []
