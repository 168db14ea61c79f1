"""Stata, SPSS and SAS files, read by ReadStat, which also applies their declared missing values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.convert import to_numpy
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.messages import quote_list
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.reading.sheets import require_sheet
from gainscope.engine.sources.extras import require_extra
from gainscope.engine.sources.request import ReadRequest

type StatisticalFormat = Literal["dta", "sav", "por", "sas7bdat", "xport"]
type _ValueLabels = Mapping[Any, str]

MAX_UNLABELED_LEVEL_COUNT = 10
"""With more distinct values that have no label, a numeric column is a measurement."""

_STATA_TIME_FORMAT = re.compile(r"%-?(?:t([cCdwmqh])|d)")
_STATA_EPOCH = np.datetime64("1960-01")
_MONTHS_PER_PERIOD = {"m": 1, "q": 3, "h": 6}
_WEEKS_PER_YEAR = 52
_SECONDS_PER_DAY = 86_400


def parse_statistical_file(
    file_format: StatisticalFormat, path: Path, request: ReadRequest
) -> RawTable:
    require_sheet(request.options.sheet, ())
    require_extra("statistics", "pyreadstat", "A Stata, SPSS or SAS file")
    import pyreadstat

    read = partial(getattr(pyreadstat, f"read_{file_format}"), str(path))
    if request.options.encoding and file_format != "por":
        read = partial(read, encoding=request.options.encoding)
    notes: list[Note] = []
    try:
        arrays, metadata = _read_arrays(read, file_format == "dta", request)
        value_labels = metadata.variable_value_labels
        if file_format == "sas7bdat" and (catalog_path := _find_catalog(path)):
            label_sets = pyreadstat.read_sas7bcat(str(catalog_path))[1].value_labels
            value_labels = {
                variable: label_sets.get(set_name, {})
                for variable, set_name in metadata.variable_to_label.items()
            }
            notes.append(Note(f"Value labels are from {catalog_path.name!r}."))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise InputError(f"The .{file_format} file cannot be read: {error}.") from None
    except UnicodeError:
        raise InputError("The file's text is not in its declared encoding (--encoding).") from None
    variables = dict(zip(make_column_names(list(arrays), notes), arrays, strict=True))
    columns = {
        name: _apply_labels(
            name, arrays[variables[name]], value_labels.get(variables[name], {}), notes
        )
        for name in request.select_columns(list(variables))
    }
    return RawTable(max(map(len, arrays.values()), default=0), columns, notes, is_typed=True)


def _read_arrays(
    read: Callable[..., Any], is_stata: bool, request: ReadRequest
) -> tuple[dict[str, pa.Array], Any]:
    """Return the values of each variable, and the file's metadata."""
    metadata = read(metadataonly=True)[1]
    column_count = len(metadata.column_names)
    row_bytes = max(1, sum(metadata.variable_storage_width.values()))
    row_count = metadata.number_rows or 0
    request.check_table_size(row_count, column_count, row_count * row_bytes)
    # A compressed file need not declare its row count.
    row_limit = 0 if request.max_bytes is None else request.max_bytes // row_bytes + 1
    read = partial(read, row_limit=min(row_limit, np.iinfo(np.int32).max))
    # The library converts only a few of Stata's time formats, by exact spelling.
    frame, metadata = read(disable_datetime_conversion=is_stata)
    request.check_table_size(len(frame), column_count, len(frame) * row_bytes)
    arrays = {}
    for name, series in frame.items():
        array = pa.array(series, from_pandas=True)
        time_format = is_stata and _STATA_TIME_FORMAT.match(
            metadata.original_variable_types[name] or ""
        )
        if array.type in (pa.string(), pa.large_string()):
            array = pc.if_else(pc.equal(array, ""), None, array)
        elif time_format:
            array = _convert_stata_times(array, time_format[1] or "d")
        elif pa.types.is_time(array.type):
            # The library wraps a duration around at midnight.
            seconds = read(usecols=[name], disable_datetime_conversion=True)[0][name].dropna()
            if not seconds.between(0, _SECONDS_PER_DAY, inclusive="left").all():
                array = pa.array(seconds.reindex(series.index), from_pandas=True)
        arrays[name] = array
        request.progress(len(arrays) / column_count)
    return arrays, metadata


def _convert_stata_times(array: pa.Array, unit: str) -> pa.Array:
    """Convert counts of `unit`, the letter after %t, since 1960. A period becomes its start."""
    counts = np.floor(to_numpy(array.cast(pa.float64()).fill_null(0))).astype(np.int64)
    if unit in _MONTHS_PER_PERIOD:
        times = _STATA_EPOCH + (counts * _MONTHS_PER_PERIOD[unit]).astype("m8[M]")
    elif unit == "w":
        years, weeks = np.divmod(counts, _WEEKS_PER_YEAR)
        times = _STATA_EPOCH + years.astype("m8[Y]") + (7 * weeks).astype("m8[D]")
    else:
        times = _STATA_EPOCH + counts.astype("m8[D]" if unit == "d" else "m8[ms]")
    return pa.array(times.astype("M8[ms]"), mask=to_numpy(array.is_null()))


def _find_catalog(path: Path) -> Path | None:
    """Return the SAS format catalog beside `path`, in which SAS stores value labels."""
    candidates = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    return next(filter(Path.is_file, candidates), None)


def _apply_labels(name: str, array: pa.Array, labels: _ValueLabels, notes: list[Note]) -> pa.Array:
    """Replace codes by their labels, as levels in the order of the codes."""
    if not labels or pa.types.is_null(array.type):
        return array
    distinct = pc.unique(array).drop_null().sort()
    codes = distinct.to_pylist()
    labeled_codes = [code for code in codes if code in labels]
    if not labeled_codes:
        return array
    is_text = isinstance(codes[0], str)
    if not is_text and len(codes) - len(labeled_codes) > MAX_UNLABELED_LEVEL_COUNT:
        pairs = quote_list([f"{_format_code(code)} = {labels[code]}" for code in labeled_codes])
        text = f"read as numbers, because few values have labels: {pairs} (--missing-in)."
        notes.append(Note(text, name))
        return array
    texts = [labels.get(code) or _format_code(code) for code in codes]
    counts = Counter(texts)
    levels = [
        text if counts[text] == 1 else f"{text} ({_format_code(code)})"
        for code, text in zip(codes, texts, strict=True)
    ]
    return pa.DictionaryArray.from_arrays(pc.index_in(array, distinct), levels)


def _format_code(code: object) -> str:
    return str(code).removesuffix(".0") if isinstance(code, float) else str(code)
