"""Several files with the same columns, as one table. Types are inferred over all their rows."""

from __future__ import annotations

import glob
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.errors import InputError, NoRowsError
from gainscope.engine.core.notes import Note
from gainscope.engine.core.progress import ignore_progress, scale_progress
from gainscope.engine.reading.decompression import check_size
from gainscope.engine.reading.messages import quote_list
from gainscope.engine.reading.raw import ArrowArray, RawTable
from gainscope.engine.sources.arrow_tables import concatenate_arrays, concatenate_as_text
from gainscope.engine.sources.request import ReadRequest

type PathParser = Callable[[Path, ReadRequest], RawTable]


def is_glob(source: str | Path) -> bool:
    """Return whether `source` has a wildcard, and is not itself the name of a file."""
    has_wildcard = any(char in str(source) for char in "*?[")
    return has_wildcard and not os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111


def list_matches(pattern: str | Path) -> list[Path]:
    """Return the files that match `pattern`, sorted by path. `**` matches any directories."""
    matches = glob.glob(os.path.expanduser(pattern), recursive=True)  # noqa: PTH111, PTH207
    if paths := sorted(filter(Path.is_file, map(Path, matches))):
        return paths
    raise InputError(f"No file matches {Path(pattern).name!r}.")


def parse_glob(pattern: str | Path, request: ReadRequest, parse_path: PathParser) -> RawTable:
    paths = list_matches(pattern)
    tables: dict[Path, RawTable] = {}
    byte_count = 0
    for index, path in enumerate(paths):
        progress = scale_progress(request.progress, index / len(paths), (index + 1) / len(paths))
        raw = tables[path] = _parse_member(path, replace(request, progress=progress), parse_path)
        byte_count += sum(array.nbytes for array in raw.columns.values())
        check_size(byte_count, request.max_bytes)
    empty_names = [path.name for path, raw in tables.items() if not raw.row_count]
    tables = {path: raw for path, raw in tables.items() if raw.row_count}
    if not tables:
        raise InputError(f"No file that matches {Path(pattern).name!r} has rows.")
    summary = f"Read {quote_list([path.name for path in tables])}."
    if empty_names:
        summary += f" Found no rows in {quote_list(empty_names)}."
    _require_one_schema(tables)
    first = next(iter(tables.values()))
    names = request.select_columns(list(first.columns))
    if not first.is_typed:
        _parse_conflicts_as_text(tables, names, request, parse_path)
    untyped_names = {name for raw in tables.values() for name in raw.untyped_names}
    columns = {
        name: _concatenate_column(name, tables, first.is_typed and name not in untyped_names)
        for name in names
    }
    return replace(
        first,
        row_count=sum(raw.row_count for raw in tables.values()),
        columns=columns,
        notes=[Note(summary), *_merge_notes(tables)],
        untyped_names=untyped_names,
    )


def _parse_member(path: Path, request: ReadRequest, parse_path: PathParser) -> RawTable:
    try:
        return parse_path(path, replace(request, select_columns=list))
    except NoRowsError:
        return RawTable(0, {})
    except InputError as error:
        if type(error) is InputError:
            error.args = (f"In {path.name!r}: {error}",)
        raise


def _require_one_schema(tables: dict[Path, RawTable]) -> None:
    (first_path, first), *others = tables.items()
    for path, raw in others:
        subject = f"{path.name!r} and {first_path.name!r}"
        if unshared_names := sorted(raw.columns.keys() ^ first.columns.keys()):
            raise InputError(
                f"{subject} have different columns: only one has {quote_list(unshared_names)}."
            )
        if raw.is_typed != first.is_typed:
            raise InputError(f"{subject} have different formats.")


def _parse_conflicts_as_text(
    tables: dict[Path, RawTable], names: Sequence[str], request: ReadRequest, parse_path: PathParser
) -> None:
    """Where some files parse a column as text, parse the others again to recover its spelling."""

    def list_parsed_names(raw: RawTable, candidates: Sequence[str]) -> list[str]:
        return [name for name in candidates if not pa.types.is_string(raw.columns[name].type)]

    text_names = [
        name
        for name in names
        if any(pa.types.is_string(raw.columns[name].type) for raw in tables.values())
    ]
    for path, raw in tables.items():
        if parsed_names := list_parsed_names(raw, text_names):
            as_written = (*request.options.as_written, *parsed_names)
            options = msgspec.structs.replace(request.options, as_written=as_written)
            text_request = replace(request, options=options, progress=ignore_progress)
            tables[path] = _parse_member(path, text_request, parse_path)


def _concatenate_column(name: str, tables: dict[Path, RawTable], is_typed: bool) -> ArrowArray:
    arrays = [raw.columns[name] for raw in tables.values()]
    is_encoded = [pa.types.is_dictionary(array.type) for array in arrays]
    if not all(is_encoded) or all(map(_has_sorted_dictionary, arrays)):
        # Merged dictionaries would list the levels in order of first occurrence.
        arrays = [
            array.cast(array.type.value_type) if encoded else array
            for array, encoded in zip(arrays, is_encoded, strict=True)
        ]
    if (column := concatenate_arrays(arrays)) is not None:
        return column
    if not is_typed:
        return concatenate_as_text(arrays)
    examples = {str(array.type): path.name for path, array in zip(tables, arrays, strict=True)}
    types = " but ".join(f"{type_name} in {file!r}" for type_name, file in examples.items())
    raise InputError(f"The column {name!r} is {types}. Leave it out with --ignore.")


def _has_sorted_dictionary(array: ArrowArray) -> bool:
    """Return whether `array` encodes text whose levels have no declared order of their own."""
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    levels = [chunk.dictionary for chunk in chunks]
    return array.type.value_type in (pa.string(), pa.large_string()) and all(
        values.equals(values.take(pc.array_sort_indices(values))) for values in levels
    )


def _merge_notes(tables: dict[Path, RawTable]) -> list[Note]:
    """List a note that every file has once, and prefix each other note with its file's name."""
    counts = Counter(note for raw in tables.values() for note in set(raw.notes))
    notes = (
        note
        if counts[note] == len(tables)
        else replace(note, text=f"In {path.name!r}: {note.text}")
        for path, raw in tables.items()
        for note in raw.notes
    )
    return list(dict.fromkeys(notes))
