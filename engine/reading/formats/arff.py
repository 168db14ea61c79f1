"""Parse Weka's ARFF, dense or sparse. SciPy's reader supports neither strings nor sparse rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.memory import require_memory
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.encoding import make_decode_error
from gainscope.engine.reading.formats.java_time_format import translate_java_format
from gainscope.engine.reading.inference.time_notations import parse_formatted_times
from gainscope.engine.reading.inference.times import parse_times
from gainscope.engine.reading.messages import quote_text
from gainscope.engine.reading.options import DateOrder
from gainscope.engine.reading.raw import RawTable

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)")
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,{{}}%]+")
_WEIGHT = re.compile(
    r"(?<=\S)(?:\s*,\s*|\s+)\{\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*\}"
    r"\s*(?:%[^'\"]*)?$"
)
_DATE_FORMAT_START = re.compile(r"(?i:date)\s+\W?(\w)")
_DATE_ORDERS: dict[str, DateOrder] = {"d": "day-first", "M": "month-first", "y": "year-first"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_BYTES_PER_CELL = 80

type _Values = list[str | None]


@dataclass(frozen=True)
class _Attribute:
    name: str
    levels: list[str] | None
    """The declared levels of a nominal attribute."""
    date_order: DateOrder | None
    date_pattern: str | None
    is_string: bool

    def build_array(self, values: _Values, is_version_1: bool) -> pa.Array:
        """Return timestamps, a dictionary array in declared level order, or text to infer."""
        text = pa.array(values, pa.string())
        if self.is_string and not is_version_1:
            levels = pc.unique(text).drop_null().sort()
            return pa.DictionaryArray.from_arrays(pc.index_in(text, levels), levels)
        time_format = translate_java_format(self.date_pattern or "")
        if time_format and not is_version_1:
            times = parse_formatted_times(text, time_format)
            if np.isnat(times.values).sum() == text.null_count:
                return pa.array(
                    times.values, pa.timestamp(np.datetime_data(times.values.dtype)[0], times.zone)
                )
        if self.date_order:
            times = parse_times(text, self.date_order)
            if not times.zone and np.isnat(times.values).sum() == text.null_count:
                return pa.array(times.values)
        if self.levels is None:
            return text
        levels = pa.array(list(dict.fromkeys([*self.levels, *filter(None, values)])), pa.string())
        return pa.DictionaryArray.from_arrays(pc.index_in(text, levels), levels)


def read_arff(path: Path, is_version_1: bool) -> RawTable:
    try:
        with path.open(encoding="utf-8-sig") as file:
            stripped = enumerate(map(str.strip, file), 1)
            lines = ((number, line) for number, line in stripped if line and line[0] != "%")
            attributes = _parse_header(lines)
            data_lines = list(lines)
    except UnicodeError:
        raise make_decode_error() from None
    row_count, column_count = len(data_lines), len(attributes)
    require_memory(row_count, column_count, _BYTES_PER_CELL * row_count * column_count)
    defaults: _Values = [(attribute.levels or ["0"])[0] for attribute in attributes]
    weights = [_WEIGHT.search(line) if "{" in line[1:] else None for _, line in data_lines]
    rows = [
        _parse_row(number, line[: weight.start()] if weight else line, defaults)
        for (number, line), weight in zip(data_lines, weights, strict=True)
    ]
    notes: list[Note] = []
    labels = [attribute.name for attribute in attributes]
    names = make_column_names([*labels, "weight"] if any(weights) else labels, notes)
    columns = {
        names[index]: attribute.build_array([row[index] for row in rows], is_version_1)
        for index, attribute in enumerate(attributes)
    }
    if any(weights):
        columns[names[-1]] = pa.array([float(weight[1]) if weight else 1.0 for weight in weights])
        notes.append(Note("the file's instance weights, 1 where a row has none.", names[-1]))
    return RawTable(row_count, columns, notes, separator=",")


def _parse_header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    """Consume the numbered `lines` up to and including @data."""
    attributes: list[_Attribute] = []
    for line_number, line in lines:
        if line.lower().startswith("@data"):
            return attributes
        if line.lower().startswith("@relation"):
            continue
        match = _ATTRIBUTE.match(line)
        if not match or match[2].lower().startswith("relational"):
            raise InputError(
                f"Line {line_number:,} is not an ARFF attribute of a table: {quote_text(line)}."
            )
        name, declaration = match.groups()
        levels = (
            list(map(_unquote_token, _tokenize_line(declaration)))
            if declaration[0] == "{"
            else None
        )
        date_match = _DATE_FORMAT_START.match(declaration)
        date_order = _DATE_ORDERS.get(date_match[1]) if date_match else None
        type_name, *arguments = declaration.split(maxsplit=1)
        date_pattern = None
        if date_match:
            date_pattern = _unquote_token((_tokenize_line(arguments[0]) or arguments)[0])
        is_string = type_name.lower() == "string"
        attributes.append(
            _Attribute(_unquote_token(name), levels, date_order, date_pattern, is_string)
        )
    raise InputError("The ARFF file is cut off before its @data line.")


def _parse_row(line_number: int, line: str, defaults: _Values) -> _Values:
    """Parse a dense or sparse row. `defaults` has the values that a sparse row omits."""
    tokens, is_sparse = _tokenize_line(line), line[0] == "{"
    if len(tokens) != len(defaults) and "'" not in line and not is_sparse:
        # Some writers do not quote values that contain spaces.
        tokens = [token.strip() or "?" for token in line.split(",")]
    values = [None if token == "?" else _unquote_token(token) for token in tokens]
    if is_sparse:
        with suppress(ValueError):
            row = list(defaults)
            for index, value in zip(tokens[::2], values[1::2], strict=True):
                # range.index raises ValueError for a negative or too large index.
                row[range(len(row)).index(int(index))] = value
            return row
    elif len(values) == len(defaults):
        return values
    raise InputError(
        f"Line {line_number:,} is cut off or does not fit the {len(defaults):,} attributes: "
        f"{quote_text(line)}."
    )


def _tokenize_line(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquote_token(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
