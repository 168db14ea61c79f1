"""Infer the type of one text column: numbers, times, Booleans or levels."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Array, Column, Kind, Mask
from gainscope.engine.core.convert import (
    LABEL_LEVEL_THRESHOLD,
    TEXT_DTYPE,
    convert_arrow_array,
    make_categorical_column,
    make_coded_column,
    remap_codes,
    to_numpy,
)
from gainscope.engine.core.missing_tokens import TEXT_MISSING_TOKENS
from gainscope.engine.reading.inference import number_notations, time_notations, tokens
from gainscope.engine.reading.inference.encoded_text import DictionaryEncodedText, encode_dictionary
from gainscope.engine.reading.inference.numbers import (
    NUMBER_PATTERN,
    parse_numbers,
    try_parse_plain_numbers,
)
from gainscope.engine.reading.inference.times import (
    TIME_PATTERN,
    ParsedTimes,
    are_seasons,
    parse_times,
)
from gainscope.engine.reading.messages import quote_list, quote_text
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.raw import ArrowArray

MAX_INVALID_FRACTION = 0.1
"""The largest fraction of unparsable cells that a number or time column may have."""

_SAMPLE_LEVEL_COUNT = 64
_MAX_FAST_PATH_LEVELS = 2_000
_PADDING_SAMPLE_SIZE = 4_096


class OptionEvidence(NamedTuple):
    """What a column's text implies about the `FileOptions` field `option`."""

    option: Literal["decimal", "dates"]
    inferred_value: str | None = None
    """The value that the column requires, if any."""
    ambiguous_example: str | None = None
    """A cell whose interpretation depends on `option`, if the column does not determine it."""
    contradicts_convention: bool = False
    """Whether the column's spelling argues against the conventional value of `option`."""


@dataclass(frozen=True)
class InferredColumn:
    """A typed column, with messages for the user and evidence for the other columns."""

    column: Column
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Notes about lost values or heuristic choices. They are listed before `notes`."""
    evidence: OptionEvidence | None = None
    matches_time_format: bool = False


def infer_column(
    name: str, text: ArrowArray, options: FileOptions, kind: Kind | None = None
) -> InferredColumn:
    """Infer the type of `text`. A requested `kind` is accepted however few cells parse as it."""
    if name in options.as_written and kind not in ("number", "time"):
        return _convert_as_written(name, DictionaryEncodedText.from_text(text), options)
    if options.time_format and kind != "number":
        encoded = DictionaryEncodedText.from_text(text)
        if formatted := _try_time_format(name, encoded, options.time_format, kind):
            return formatted
    plain = try_parse_plain_numbers(text)
    if plain and (options.is_version_1 or not _may_have_padded_fractions(text, plain[0].values)):
        numbers, missing_cells = plain
        notes = []
        if len(missing_cells):
            missing = DictionaryEncodedText.from_text(missing_cells)
            notes = _describe_missing(missing, missing.counts > 0)
        evidence = OptionEvidence("decimal", numbers.decimal_mark)
        return InferredColumn(convert_arrow_array(name, numbers.values), notes, evidence=evidence)
    levels, codes = encode_dictionary(text)
    if len(levels) <= _MAX_FAST_PATH_LEVELS and tokens.are_plain_text(levels.to_pylist()):
        return InferredColumn(_make_sorted_category(name, levels, codes))
    return infer_encoded_column(
        name, DictionaryEncodedText.from_codes(levels, codes), options, kind
    )


def _may_have_padded_fractions(text: ArrowArray, values: ArrowArray) -> bool:
    """Return True if `values` are floats and the start of `text` has a cell like 008.45."""
    if not pa.types.is_floating(values.type):
        return False
    head = text[:_PADDING_SAMPLE_SIZE]
    return bool(pc.any(pc.and_(pc.greater_equal(head, "00"), pc.less(head, "0:"))).as_py())


def _try_time_format(
    name: str, encoded: DictionaryEncodedText, time_format: str, kind: Kind | None
) -> InferredColumn | None:
    """Return a time column if the cells match `time_format`, apart from rare errors."""
    missing_levels = to_numpy(tokens.match_missing_tokens(encoded.levels))
    present = encoded.drop_levels(missing_levels)
    head = time_notations.parse_formatted_times(present.levels[:_SAMPLE_LEVEL_COUNT], time_format)
    if np.isnat(head.values).all():
        return None
    times = time_notations.parse_formatted_times(present.levels, time_format)
    outcome = _build_time_column(name, present, times, kind)
    if not isinstance(outcome, InferredColumn):
        return None
    notes = _describe_missing(encoded, missing_levels) + outcome.notes
    return replace(outcome, notes=notes, matches_time_format=True)


def infer_encoded_column(
    name: str, encoded: DictionaryEncodedText, options: FileOptions, kind: Kind | None
) -> InferredColumn:
    """Try numbers, then times, then text: the reference for the fast paths of `infer_column`."""
    missing_levels = to_numpy(tokens.match_missing_tokens(encoded.levels))
    present = encoded.drop_levels(missing_levels)
    if not len(present.levels):
        result = _convert_text(name, encoded, options)
        if result.column.values.max(initial=-1) >= 0:
            return result
        return replace(result, column=Column(name, "number", np.full(len(encoded.codes), np.nan)))

    frequent_indices = np.argsort(-present.counts, kind="stable")[:_SAMPLE_LEVEL_COUNT]
    sample = present.levels.take(frequent_indices).to_pylist()
    warnings: list[str] = []
    for candidate_kind, pattern, normalize, convert in (
        ("number", NUMBER_PATTERN, number_notations.normalize_number, _try_convert_numbers),
        ("time", TIME_PATTERN, time_notations.normalize_time, _try_convert_times),
    ):
        cells = sample if options.is_version_1 else map(normalize, sample)
        if kind == candidate_kind or any(
            pattern.match(unicodedata.normalize("NFKC", cell).lstrip("−–")) for cell in cells
        ):
            outcome = convert(name, present, sample, options, kind)
            if isinstance(outcome, InferredColumn):
                notes = _describe_missing(encoded, missing_levels) + outcome.notes
                return replace(outcome, notes=notes)
            warnings += outcome
    result = _convert_text(name, encoded, options)
    return result if kind else replace(result, warnings=warnings + result.warnings)


def _try_convert_numbers(
    name: str,
    encoded: DictionaryEncodedText,
    sample: list[str],
    options: FileOptions,
    kind: Kind | None,
) -> InferredColumn | list[str]:
    """Return a number column, or on failure the warnings that explain it."""
    is_current = not options.is_version_1
    levels, symbols = (
        number_notations.remove_affixes(encoded, sample) if is_current else (encoded.levels, ())
    )
    numbers = parse_numbers(levels, options.decimal)
    units = (*symbols, *numbers.units)
    invalid_levels = to_numpy(numbers.values.is_null())
    if invalid_levels.all():
        return []
    suppressed_levels = number_notations.match_suppressed(encoded, invalid_levels) & is_current
    error_levels = invalid_levels & ~suppressed_levels
    if kind != "number":
        if numbers.is_identifier:
            if not (is_current and number_notations.are_calendar_fields(name, levels)):
                return []
        elif is_current and number_notations.are_codes(levels, invalid_levels):
            return ["kept as text, since the values are spelled like codes (--kind)."]
        if not _can_drop_invalid(encoded, error_levels, kind):
            return _describe_rejection(encoded, invalid_levels, "number")
        if len(units) > 1:
            return [f"kept as text, since it mixes {quote_list(units)}."]
    values = numbers.values.take(pa.array(encoded.codes, mask=encoded.codes < 0))
    example = numbers.ambiguous_example
    has_points = is_current and "." in (example or "")
    return InferredColumn(
        convert_arrow_array(name, values),
        [f"numbers, with {quote_list(units)} taken off."] if units else [],
        _describe_missing(encoded, suppressed_levels, ", being suppressed or under a limit")
        + _describe_missing(encoded, error_levels, ", not being numbers"),
        OptionEvidence(
            "decimal",
            numbers.decimal_mark,
            example,
            has_points and number_notations.has_dropped_decimals(levels),
        ),
    )


def _try_convert_times(
    name: str,
    encoded: DictionaryEncodedText,
    sample: list[str],
    options: FileOptions,
    kind: Kind | None,
) -> InferredColumn | list[str]:
    """Return a time column, or on failure the warnings that explain it."""
    levels = encoded.levels
    if kind != "time" and are_seasons(levels):
        return []
    if not options.is_version_1:
        levels = time_notations.normalize_times(levels, sample)
    return _build_time_column(name, encoded, parse_times(levels, options.dates), kind)


def _build_time_column(
    name: str, encoded: DictionaryEncodedText, times: ParsedTimes, kind: Kind | None
) -> InferredColumn | list[str]:
    """Expand `times`, which has one value per level. Return warnings if too many are invalid."""
    invalid_levels = np.isnat(times.values)
    if invalid_levels.all() or not (
        kind == "time" or _can_drop_invalid(encoded, invalid_levels, kind)
    ):
        return _describe_rejection(encoded, invalid_levels, "time")
    notes = []
    if times.date_order:
        notes.append(f"dates read {times.date_order}.")
    if times.has_mixed_zones:
        notes.append("times with different offsets, shown in UTC.")
    if times.has_two_digit_years:
        notes.append("two-digit years read as 1969 to 2068.")
    values = np.append(times.values, np.array("NaT", times.values.dtype))[encoded.codes]
    return InferredColumn(
        Column(name, "time", values, zone=times.zone),
        notes,
        _describe_missing(encoded, invalid_levels, ", not being times"),
        OptionEvidence("dates", times.date_order, times.ambiguous_example),
    )


def _convert_text(
    name: str, encoded: DictionaryEncodedText, options: FileOptions
) -> InferredColumn:
    """Return a category or label. Missing tokens other than `options.keep` become missing."""
    missing_tokens = [token for token in TEXT_MISSING_TOKENS if token != options.keep]
    missing_levels = to_numpy(pc.is_in(encoded.levels, pa.array(missing_tokens)))
    na_level = missing_levels & to_numpy(pc.equal(encoded.levels, "NA"))
    notes = []
    if na_level.any() and tokens.are_region_codes(
        encoded.levels.filter(~missing_levels), options.is_version_1
    ):
        missing_levels = missing_levels & ~na_level
        notes.append("'NA' kept as a level, since the others are codes like it.")
    hint = " (--keep)" if (missing_levels & na_level).any() else ""
    notes += _describe_missing(encoded, missing_levels, hint)
    encoded = encoded.drop_levels(missing_levels)
    if (booleans := _try_convert_booleans(name, encoded)) is not None:
        return InferredColumn(booleans, notes)

    column = _make_sorted_category(name, encoded.levels, encoded.codes)
    warnings = []
    if column.kind == "category" and (similar := tokens.find_similar_levels(encoded.levels)):
        first, second = map(quote_text, similar[:2])
        warnings.append(f"{first} and {second} are kept as different levels.")
    if (multiline_levels := to_numpy(pc.match_substring(encoded.levels, "\n"))).any():
        warnings.append(f"line breaks kept in {encoded.format_cells(multiline_levels)}.")
    return InferredColumn(column, notes, warnings)


def _convert_as_written(
    name: str, encoded: DictionaryEncodedText, options: FileOptions
) -> InferredColumn:
    """Return a category or label that preserves the text of each level.

    If every level is numeric they sort by value, and they become numbers if that round-trips.
    """
    result = _convert_text(name, encoded, options)
    levels = result.column.levels
    assert levels is not None
    numbers = pd.to_numeric(levels, errors="coerce")
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        return result if options.is_version_1 else _sort_formatted_numbers(result, options)
    formatted = numbers.astype("str")
    round_trips = (levels == formatted) | (levels == formatted.str.removesuffix(".0"))
    if round_trips.all() and numbers.is_unique:
        levels = numbers
    order = numbers.argsort(kind="stable")
    codes = remap_codes(result.column.values, order.argsort())
    return replace(result, column=make_categorical_column(name, codes, levels[order]))


def _sort_formatted_numbers(result: InferredColumn, options: FileOptions) -> InferredColumn:
    """Order text levels by value if all of them are formatted numbers, such as "2,5" and "$10"."""
    column, levels = result.column, result.column.levels
    if levels is None or levels.dtype == bool or not len(levels):
        return result
    if not NUMBER_PATTERN.match(levels[0].lstrip("−–")):
        return result
    values = parse_numbers(pa.array(levels.to_numpy(), pa.string()), options.decimal).values
    if values.null_count:
        return result
    order = to_numpy(values).argsort(kind="stable")
    codes = remap_codes(column.values, order.argsort())
    return replace(result, column=make_categorical_column(column.name, codes, levels[order]))


def _make_sorted_category(name: str, levels: pa.Array, codes: Array) -> Column:
    order = pc.array_sort_indices(levels)
    sorted_levels = pd.arrays.ArrowStringArray(levels.take(order), dtype=TEXT_DTYPE)
    codes = remap_codes(codes, np.argsort(to_numpy(order)))
    return make_coded_column(name, codes, pd.Index(sorted_levels, copy=False))


def _try_convert_booleans(name: str, encoded: DictionaryEncodedText) -> Column | None:
    """Convert true and false, or a mixture of Boolean tokens.

    Return None for one consistent pair, such as yes and no, and for single letters.
    """
    if not 0 < len(encoded.levels) <= LABEL_LEVEL_THRESHOLD:
        return None
    levels = pc.utf8_lower(encoded.levels).to_pylist()
    if not all(level in tokens.BOOLEAN_TOKENS for level in levels):
        return None
    values = np.array([tokens.BOOLEAN_TOKENS[level] for level in levels])
    is_consistent = len(set(values)) == len(values)
    are_letters = max(map(len, levels)) == 1
    if (is_consistent or are_letters) and tokens.SPREADSHEET_BOOLEAN_TOKENS.isdisjoint(levels):
        return None
    codes = remap_codes(encoded.codes, values)
    return make_categorical_column(name, codes, pd.Index([False, True]))


def _can_drop_invalid(
    encoded: DictionaryEncodedText, invalid_levels: Mask, kind: Kind | None
) -> bool:
    """Return True if `invalid_levels` are rare errors, unlike "3+" in a scale of 0, 1, 2, 3+."""
    if not invalid_levels.any():
        return True
    invalid_counts = encoded.counts[invalid_levels]
    is_scale = len(encoded.levels) <= LABEL_LEVEL_THRESHOLD and invalid_counts.max() > 1
    invalid_fraction = invalid_counts.sum() / encoded.counts.sum()
    return bool(kind is None and not is_scale and invalid_fraction <= MAX_INVALID_FRACTION)


def _describe_missing(
    encoded: DictionaryEncodedText, level_mask: Mask, suffix: str = ""
) -> list[str]:
    if not level_mask.any():
        return []
    return [f"{encoded.format_cells(level_mask)} read as missing{suffix}."]


def _describe_rejection(
    encoded: DictionaryEncodedText, invalid_levels: Mask, kind: Kind
) -> list[str]:
    """Return a warning if most cells parse as `kind` although the column stays text."""
    if 2 * encoded.counts[invalid_levels].sum() >= encoded.counts.sum():
        return []
    cells = encoded.format_cells(invalid_levels)
    return [f"mostly {kind}s, but kept as text for the sake of {cells}."]
