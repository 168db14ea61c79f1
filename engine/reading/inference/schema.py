"""Infer all columns of a file, resolving an ambiguous column with evidence from the others."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import msgspec
import pyarrow as pa

from gainscope.engine.core.column import Column, Kind
from gainscope.engine.core.convert import convert_arrow_array
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.core.progress import Progress
from gainscope.engine.reading.inference.column_types import (
    InferredColumn,
    OptionEvidence,
    infer_column,
)
from gainscope.engine.reading.inference.time_notations import (
    combine_date_and_time,
    is_time_of_day,
    may_be_serial_dates,
)
from gainscope.engine.reading.inference.times import list_date_orders
from gainscope.engine.reading.messages import quote_text
from gainscope.engine.reading.options import AmbiguousFormatError, FileOptions, format_flag
from gainscope.engine.reading.raw import ArrowArray, RawTable

_MIN_PARALLEL_ROWS = 20_000
_DECIMAL_DESCRIPTIONS = {
    "point": "with commas between thousands",
    "comma": "with a decimal comma, and points between thousands",
}


def infer_columns(
    raw: RawTable, options: FileOptions, kinds: dict[str, Kind], progress: Progress
) -> list[InferredColumn]:
    """Infer every column of `raw`, removing each from `raw.columns` to release its memory.

    Raise AmbiguousFormatError if neither `options`, the other columns nor a convention
    determines a column's decimal mark or date order.
    """

    def convert_column(name: str, options: FileOptions = options) -> InferredColumn:
        array = raw.columns[name]
        is_typed = raw.is_typed and name not in raw.untyped_names
        if not is_typed and pa.types.is_string(array.type):
            result = infer_column(name, array, options, kinds.get(name))
        else:
            # The CSV parser produces floats only from text with a decimal point.
            has_point = not is_typed and pa.types.is_floating(array.type)
            evidence = OptionEvidence("decimal", "point") if has_point else None
            column = _convert_typed_array(name, array)
            result = InferredColumn(column, _describe_conversion(array.type), evidence=evidence)
        if not (result.evidence and result.evidence.ambiguous_example):
            del raw.columns[name]
        return result

    names = list(raw.columns)
    is_large = raw.row_count >= _MIN_PARALLEL_ROWS
    results = parallel_map(convert_column, names, parallel=is_large, progress=progress)

    inferred_values: dict[str, set[str]] = defaultdict(set)
    for result in results:
        if result.evidence and result.evidence.inferred_value:
            inferred_values[result.evidence.option].add(result.evidence.inferred_value)

    def resolve_ambiguity(name: str, result: InferredColumn) -> InferredColumn:
        if result.evidence is None:
            return result
        option, inferred_value, example, contradicts_convention = result.evidence
        if example and not getattr(options, option):
            if option == "dates":
                value = _resolve_date_order(name, example, inferred_values[option])
            else:
                value = _resolve_decimal_mark(
                    name, example, inferred_values[option], raw.separator, contradicts_convention
                )
            if value != "point":
                result = convert_column(name, msgspec.structs.replace(options, **{option: value}))
            elif "," not in example:
                return result
            description = _DECIMAL_DESCRIPTIONS.get(value, value)
            text = f"values like {quote_text(example)} read {description} ({format_flag(option)})."
        elif inferred_value == "comma" and raw.separator == ",":
            text = "read with a decimal comma. If the cells are lists, make it a category (--kind)."
        else:
            return result
        return replace(result, warnings=[*result.warnings, text])

    results = list(map(resolve_ambiguity, names, results))
    raw.columns.clear()
    if not (raw.is_typed or options.is_version_1):
        _combine_dates_and_times(results, {*options.as_written, *kinds})
        for result in results:
            if result.column.name not in kinds and may_be_serial_dates(result.column):
                result.warnings.append("numbers that may be a spreadsheet's dates (--kind).")
    return results


def _combine_dates_and_times(results: list[InferredColumn], overridden_names: set[str]) -> None:
    """Replace each time-of-day column by full times if an adjacent column has the dates."""
    for index, result in enumerate(results):
        column = result.column
        if column.name in overridden_names or not is_time_of_day(column):
            continue
        for neighbor in (*results[max(0, index - 1) : index], *results[index + 1 : index + 2]):
            if (values := combine_date_and_time(neighbor.column, column)) is not None:
                note = f"times of day, joined to the dates in {neighbor.column.name!r}."
                results[index] = InferredColumn(
                    Column(column.name, "time", values), [*result.notes, note]
                )
                break


def _convert_typed_array(name: str, array: ArrowArray) -> Column:
    try:
        return convert_arrow_array(name, array)
    except (pa.ArrowException, ValueError, OverflowError, TypeError, KeyError) as error:
        if isinstance(error, MemoryError):
            raise
        cause = quote_text(str(error))
        raise InputError(
            f"The column {name!r} has values of type {array.type} that are not supported "
            f"({cause}). Leave it out with --ignore."
        ) from None


def _resolve_date_order(name: str, example: str, inferred_orders: set[str]) -> str:
    """Return the other columns' order if they agree, or day-first for a dotted `example`."""
    if len(inferred_orders) == 1:
        return next(iter(inferred_orders))
    if "." in example:
        return "day-first"
    orders = list_date_orders(example)
    raise AmbiguousFormatError(
        f"Every date in {name!r}, such as {quote_text(example)}, reads {' or '.join(orders)}.",
        "dates",
        {order: order.replace("-", " ").capitalize() for order in orders},
    )


def _resolve_decimal_mark(
    name: str,
    example: str,
    inferred_marks: set[str],
    separator: str | None,
    contradicts_convention: bool,
) -> str:
    """Return the other columns' mark if they agree, or a point where that is conventional."""
    # In a comma-separated file "1,2" may be a list, which is weak evidence that 1.250 means 1250.
    is_weak_evidence = separator == "," and inferred_marks == {"comma"} and "." in example
    if not is_weak_evidence:
        if len(inferred_marks) == 1:
            return next(iter(inferred_marks))
        is_dollars_or_pounds = example.lstrip("-(").startswith(("$", "£"))
        is_plain_fraction = "," not in example and separator != ";" and not contradicts_convention
        if is_dollars_or_pounds or separator == "," or is_plain_fraction:
            return "point"
    raise AmbiguousFormatError(
        f"The numbers in {name!r}, such as {quote_text(example)}, "
        "read both with a decimal point and with a decimal comma.",
        "decimal",
        {"point": "Decimal point: 1,234.5", "comma": "Decimal comma: 1.234,5"},
    )


def _describe_conversion(arrow_type: pa.DataType) -> list[str]:
    if pa.types.is_duration(arrow_type):
        return ["durations, read as seconds."]
    return ["lists, read as text."] if pa.types.is_nested(arrow_type) else []
