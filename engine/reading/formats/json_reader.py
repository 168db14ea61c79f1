"""Read JSON and JSON Lines."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gainscope.engine.core.convert import to_text
from gainscope.engine.core.errors import InputError, NoRowsError
from gainscope.engine.core.memory import require_memory
from gainscope.engine.core.notes import Note
from gainscope.engine.core.progress import Progress, ignore_progress
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.encoding import make_decode_error
from gainscope.engine.reading.formats.json_orient import (
    JsonObject,
    extract_rows,
    find_wrapped_tables,
)
from gainscope.engine.reading.formats.python_cells import build_text_array, read_rows
from gainscope.engine.reading.messages import quote_text
from gainscope.engine.reading.options import FileOptions
from gainscope.engine.reading.raw import RawTable

_MAX_DEPTH = 100
_NON_SPACE = re.compile(r"\S")
_DECODED_BYTES_PER_CHARACTER = 10
_VALUES_PER_PROGRESS_UPDATE = 20_000


def read_json(path: Path, options: FileOptions, progress: Progress) -> RawTable:
    """Read records, rows or columns. A key of a nested object is named `outer.inner`."""
    notes: list[Note] = []
    with _translate_recursion_error():
        values = _decode_values(_read_text(path), progress)
        rows = extract_rows(values if len(values) > 1 else values[0], options.sheet, notes)
        if rows and all(isinstance(row, list) for row in rows):
            width = max(1, *map(len, rows))
            require_memory(len(rows), width, 16 * len(rows) * width)
            padded = [[*map(_to_scalar, row), *[None] * (width - len(row))] for row in rows]
            raw = read_rows(padded, options)
        else:
            raw = _flatten_records(rows, options)
    raw.notes[:0] = notes
    return raw


def list_json_sheets(path: Path) -> list[str]:
    """Return the keys of the tables in a wrapper object."""
    with _translate_recursion_error():
        values = _decode_values(_read_text(path), ignore_progress)
        return list(find_wrapped_tables(values[0])) if len(values) == 1 else []


@contextmanager
def _translate_recursion_error() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"The JSON is nested more than {_MAX_DEPTH} levels deep.") from None


def _read_text(path: Path) -> str:
    """Return the file's text. Raise InputError if its decoded objects would not fit in memory."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise make_decode_error() from None
    object_count = max(1, text.count("{"))
    keys_per_object = text.count(":") // object_count
    require_memory(object_count, keys_per_object, _DECODED_BYTES_PER_CHARACTER * len(text))
    return text


def _decode_values(text: str, progress: Progress) -> list[Any]:
    """Decode every top-level value: one for JSON, and one per line for JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_build_object)
    values: list[Any] = []
    end = 0
    try:
        while match := _NON_SPACE.search(text, end):
            value, end = decoder.raw_decode(text, match.start())
            values.append(value)
            if len(values) % _VALUES_PER_PROGRESS_UPDATE == 0:
                progress(end / len(text) / 2)
    except json.JSONDecodeError as error:
        has_closing_bracket = re.search(r"[]}]", text[error.pos :])
        is_truncated = error.msg.startswith("Unterminated") or not has_closing_bracket
        excerpt = quote_text(text[max(0, error.pos - 20) : error.pos + 20])
        raise InputError(
            f"The JSON is {'cut off' if is_truncated else 'invalid'} at line {error.lineno:,}, "
            f"column {error.colno:,}, near {excerpt}: {error.msg.removesuffix(' at')}."
        ) from None
    except ValueError:
        raise InputError("The JSON has a number that is too long to read.") from None
    if not values:
        raise NoRowsError("The file has no rows.")
    return values


def _build_object(pairs: list[tuple[str, Any]]) -> JsonObject:
    """Build a dict that keeps duplicate keys by numbering them."""
    result = dict(pairs)
    if len(result) == len(pairs):
        return result
    keys, values = zip(*pairs, strict=True)
    return dict(zip(make_column_names(list(map(to_text, keys)), []), values, strict=True))


def _flatten_records(records: list[Any], options: FileOptions) -> RawTable:
    """Make one column for each key path that leads to a non-object value."""
    cells_by_path: dict[tuple[str, ...], dict[int, Any]] = defaultdict(dict)

    def collect_cells(row_index: int, path: tuple[str, ...], record: JsonObject) -> None:
        if len(path) > _MAX_DEPTH:
            raise RecursionError
        for key, value in record.items():
            if isinstance(value, dict):
                collect_cells(row_index, (*path, key), value)
            else:
                cells_by_path[*path, key][row_index] = _to_scalar(value)

    for row_index, record in enumerate(records):
        collect_cells(row_index, (), record if isinstance(record, dict) else {"value": record})
    # A path whose values are only objects and nulls gets no column of its own.
    parent_paths = {path[:length] for path in cells_by_path for length in range(1, len(path))}
    paths = [
        path
        for path, cells in cells_by_path.items()
        if path not in parent_paths or any(cell not in (None, "") for cell in cells.values())
    ]
    row_count = len(records)
    require_memory(row_count, len(paths), 12 * row_count * len(paths))
    notes: list[Note] = []
    names = make_column_names([to_text(".".join(path)) for path in paths], notes)
    columns = {}
    for name, path in zip(names, paths, strict=True):
        cells = list(map(cells_by_path.pop(path).get, range(row_count)))
        columns[name] = build_text_array(cells, keep_text=name in options.as_written)
    return RawTable(row_count, columns, notes)


def _to_scalar(value: Any) -> Any:
    """Serialize a list or object, and escape any unpaired surrogate in a string."""
    if isinstance(value, str):
        return value if value.isascii() else to_text(value)
    return to_text(value) if isinstance(value, list | dict) else value
