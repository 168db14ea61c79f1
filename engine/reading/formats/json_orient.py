"""Extract the rows of a JSON document: any pandas `orient`, optionally inside a wrapper object."""

from __future__ import annotations

from typing import Any

from gainscope.engine.core.convert import to_text
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.memory import require_memory
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.messages import quote_list, quote_text
from gainscope.engine.reading.sheets import make_sheet_note, require_sheet

type JsonObject = dict[str, Any]

_WRAPPER_KEY_LIMIT = 10
_BYTES_PER_CELL = 100


def extract_rows(document: Any, sheet_name: str | None, notes: list[Note]) -> list[Any]:
    """Return the rows of `document`, as objects or as lists, and append to `notes`.

    Of several tables in a wrapper, read `sheet_name`, or else "data", or else the longest.
    """
    tables = find_wrapped_tables(document)
    require_sheet(sheet_name, list(tables))
    if tables:
        key = sheet_name or max(tables, key=lambda key: (key == "data", len(tables[key])))
        other_keys = [name for name in document if name != key and not key.startswith(f"{name}.")]
        if len(tables) > 1:
            notes.append(make_sheet_note(key, list(tables)))
        elif other_keys:
            text = f"Read the records under {quote_text(key)}, and not {quote_list(other_keys)}."
            notes.append(Note(text))
        return tables[key]
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if labels_and_rows := _match_split_orient(document):
        return _convert_split_orient(*labels_and_rows, document.get("index"), notes)
    if _is_list_of(list(document.values()), dict):
        return _convert_nested_objects(document)
    return _convert_column_lists(document) or [document]


def find_wrapped_tables(document: Any) -> dict[str, list[Any]]:
    """Return the rows of each table in a wrapper object, by key. Empty if it is not a wrapper."""
    if not isinstance(document, dict) or _match_split_orient(document):
        return {}
    values = list(document.values())
    has_column_lists = _has_equal_length_lists(document)
    is_table = has_column_lists and not all(_is_list_of(value, dict) for value in values)
    if not is_table and (record_lists := _find_record_lists(document)):
        return record_lists
    if len(values) > 1 and (_is_list_of(values, dict) or has_column_lists):
        return {}
    tables = {
        key: value if _is_list_of(value, list) else _convert_column_lists(value)
        for key, value in document.items()
    }
    return {key: rows for key, rows in tables.items() if len(rows) > 1}


def _find_record_lists(wrapper: JsonObject) -> dict[str, list[Any]]:
    """Return each list of objects by its dotted path. Only objects with few keys are descended."""
    record_lists = {}
    for key, value in wrapper.items():
        if _is_list_of(value, dict):
            record_lists[key] = value
        elif isinstance(value, dict) and len(wrapper) < _WRAPPER_KEY_LIMIT:
            for path, records in _find_record_lists(value).items():
                record_lists[f"{key}.{path}"] = records
    return record_lists


def _match_split_orient(document: JsonObject) -> tuple[list[Any], list[Any]] | None:
    """Return the column labels and the rows if `document` lists them under separate keys."""
    fields = document.get("columns") or document.get("fields")
    rows = document.get("data") or document.get("rows")
    if not isinstance(fields, list) or not isinstance(rows, list) or not _is_list_of(rows, list):
        return None
    labels = [
        field.get("name", field.get("id", field)) if isinstance(field, dict) else field
        for field in fields
    ]
    return labels, rows


def _convert_split_orient(
    labels: list[Any], rows: list[Any], index: Any, notes: list[Note]
) -> list[JsonObject]:
    if any(len(row) != len(labels) for row in rows):
        raise InputError("A row in the JSON is not as long as its list of columns.")
    if isinstance(index, list) and len(index) == len(rows) and not _is_range_index(index):
        labels = ["index", *labels]
        rows = [[key, *row] for key, row in zip(index, rows, strict=True)]
    names = make_column_names(list(map(to_text, labels)), notes)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _has_equal_length_lists(value: Any) -> bool:
    """Return True if `value` is an object whose values are non-empty lists of one length."""
    lists = list(value.values()) if isinstance(value, dict) else []
    return _is_list_of(lists, list) and len(set(map(len, lists))) == 1 and bool(lists[0])


def _convert_column_lists(value: Any) -> list[JsonObject]:
    """Convert `{column: [cell, ...]}` to records. Return no records for any other shape."""
    if not _has_equal_length_lists(value):
        return []
    return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]


def _convert_nested_objects(document: JsonObject) -> list[JsonObject]:
    """Convert `{column: {row: cell}}` or `{row: {column: cell}}` to records."""
    children = list(document.values())
    inner_keys = list(dict.fromkeys(key for child in children for key in child))
    if _is_column_oriented(children, inner_keys):
        row_count, column_count = len(inner_keys), len(children)
        require_memory(row_count, column_count, _BYTES_PER_CELL * row_count * column_count)
        document = {
            key: {name: child.get(key) for name, child in document.items()} for key in inner_keys
        }
    if _is_range_index(list(document)):
        return list(document.values())
    return [{"(key)": key} | record for key, record in document.items()]


def _is_range_index(keys: list[Any]) -> bool:
    return all(str(key) == str(index) for index, key in enumerate(keys))


def _is_column_oriented(children: list[JsonObject], inner_keys: list[str]) -> bool:
    """Return True if `children` have numeric keys, or are long and each of a single type."""
    if all(key.isdecimal() for key in inner_keys):
        return True
    return len(inner_keys) > len(children) and all(
        len({isinstance(cell, str) for cell in child.values() if cell is not None}) < 2
        for child in children
    )


def _is_list_of(value: Any, item_type: type) -> bool:
    """Return True if `value` is a non-empty list of `item_type`."""
    is_list = isinstance(value, list) and bool(value)
    return is_list and all(isinstance(item, item_type) for item in value)
