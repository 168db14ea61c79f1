"""`gainscope describe`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gainscope.app.cli.options import Format
from gainscope.app.cli.output import print_csv, print_json, print_lines, print_table
from gainscope.app.cli.reading import (
    ReadingOptions,
    TableArgument,
    print_notes,
    with_reading_options,
)

if TYPE_CHECKING:
    from gainscope.engine.core.column import ColumnInfo, Value

_HEADINGS = ("name", "kind", "missing", "distinct", "min", "max")


@with_reading_options
def run_describe(
    source: TableArgument, format: Format = "table", *, reading: ReadingOptions
) -> None:
    """Show how each column of a table was read."""
    import pandas as pd

    table = reading.read_table(source, quiet=True)
    records = [_to_record(info) for info in table.infos]
    if format == "json":
        print_json({"rows": table.n_rows, "columns": records})
    elif format == "csv":
        print_csv(pd.DataFrame(records, dtype=object))
    else:
        print_lines(f"{table.n_rows:,} rows, {len(table.names):,} columns", "")
        print_table(_HEADINGS, map(_format_row, table.infos), right_aligned=_HEADINGS[2:])
    print_notes(table, max_count=None)


def _to_record(info: ColumnInfo) -> dict[str, object]:
    values = info.name, info.kind, info.missing, info.distinct, info.min, info.max
    return dict(zip(_HEADINGS, values, strict=True))


def _format_row(info: ColumnInfo) -> list[str]:
    counts = f"{info.missing:,}", f"{info.distinct:,}"
    return [info.name, info.kind, *counts, _format_value(info.min), _format_value(info.max)]


def _format_value(value: Value | None) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"
    return "" if value is None else str(value).removesuffix(" 00:00:00")
