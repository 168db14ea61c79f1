"""The table-reading options that every command has.

A command declares one parameter for all of them:

    @with_reading_options
    def run_command(source: TableArgument, *, reading: ReadingOptions) -> None:
        table = reading.read_table(source)
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gainscope.app.cli.option_groups import expand_option_group
from gainscope.app.cli.options import create_panel_option
from gainscope.app.cli.output import print_diagnostic, show_progress

if TYPE_CHECKING:
    from gainscope.engine import Table
    from gainscope.engine.reading import ColumnOverrides, FileOptions

TableArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A file, a directory, a quoted glob, a URL, a named table, or - for stdin.",
    ),
]

DEFAULT_MAX_NOTES = 8

_reading_option = functools.partial(create_panel_option, "Reading the table")


@dataclass(frozen=True)
class ReadingOptions:
    """The unparsed command-line values. Each field is a Typer option of the same name."""

    query: Annotated[
        str | None, _reading_option("SQL", "A SELECT statement to run, if TABLE is a database.")
    ] = None
    sheet: Annotated[
        str | None,
        _reading_option("NAME", "A workbook's sheet, a database's table or a zip archive's file."),
    ] = None
    separator: Annotated[
        str | None, _reading_option("CHAR", "What separates cells: a character, 'tab' or 'spaces'.")
    ] = None
    encoding: Annotated[
        str | None, _reading_option("NAME", "The text encoding, such as cp1252.")
    ] = None
    skip_rows: Annotated[int | None, _reading_option("N", "Rows to skip above the header.")] = None
    header_rows: Annotated[
        int | None, _reading_option("N", "Rows of column names; 0 for none.")
    ] = None
    footer_rows: Annotated[int | None, _reading_option("N", "Rows to skip at the end.")] = None
    decimal: Annotated[
        Literal["point", "comma"] | None,
        _reading_option(None, "The decimal mark in 1.234 and 1,234."),
    ] = None
    dates: Annotated[
        Literal["day-first", "month-first", "year-first"] | None,
        _reading_option(None, "How to read 01/02/2024 and 24-01-15."),
    ] = None
    time_format: Annotated[
        str | None,
        _reading_option(
            "FORMAT", "A strptime format for times that are not recognized, such as %d.%m.%Y %Hh%M."
        ),
    ] = None
    keep: Annotated[
        str | None, _reading_option("WORD", "A word such as NA that is a level, and not missing.")
    ] = None
    kind: Annotated[
        list[str] | None,
        _reading_option(
            "COLUMN=KIND", "Read a column as a number, category, time or label. Repeatable."
        ),
    ] = None
    ignore: Annotated[
        list[str] | None, _reading_option("COLUMN", "Leave a column out. Repeatable.")
    ] = None
    missing: Annotated[
        list[str] | None,
        _reading_option("VALUE", "A value that means missing, anywhere. Repeatable."),
    ] = None
    missing_in: Annotated[
        list[str] | None, _reading_option("COLUMN=VALUE", "The same, for one column. Repeatable.")
    ] = None
    cluster: Annotated[
        str | None,
        _reading_option("ADDRESS", "A Dask scheduler whose workers hold the Parquet table."),
    ] = None

    def to_file_options(self) -> FileOptions:
        import msgspec

        from gainscope.engine.reading import FileOptions

        names = [field.name for field in msgspec.structs.fields(FileOptions)]
        return FileOptions(**{name: value for name, value in vars(self).items() if name in names})

    def to_column_overrides(self) -> ColumnOverrides:
        from gainscope.engine.reading import ColumnOverrides

        return ColumnOverrides(
            kinds=_parse_assignments("--kind", self.kind),
            ignore=tuple(self.ignore or ()),
            missing=tuple(self.missing or ()),
            missing_in=_parse_assignments("--missing-in", self.missing_in),
        )

    def read_table(self, source: str, *, quiet: bool = False, time_parts: bool = False) -> Table:
        """Read `source` with a progress bar and, unless `quiet`, print its first notes."""
        from gainscope.engine import read_table, with_time_parts
        from gainscope.engine.sources import get_source_name

        with show_progress(f"Reading {get_source_name(source)}") as progress:
            table = read_table(
                source,
                self.to_file_options(),
                query=self.query,
                overrides=self.to_column_overrides(),
                progress=progress,
                cluster=self.cluster,
            )
        if not quiet:
            print_notes(table)
        return with_time_parts(table) if time_parts else table


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the `reading` parameter of `command` with one option per `ReadingOptions` field."""
    return expand_option_group(command, "reading", ReadingOptions)


def print_notes(table: Table, max_count: int | None = DEFAULT_MAX_NOTES) -> None:
    """Print up to `max_count` of the reader's notes, then any likely missing-value sentinel."""
    from gainscope.engine.reading import detect_missing_sentinel

    lines = list(table.notes[:max_count])
    if omitted_count := len(table.notes) - len(lines):
        lines.append(f"and {omitted_count:,} more, which `gainscope describe` lists.")
    if sentinel := detect_missing_sentinel(table):
        value, column_count = sentinel
        lines.append(
            f"{value} is the lowest value of {column_count:,} columns. "
            f"If it means missing, add --missing {value}."
        )
    for line in lines:
        print_diagnostic(f"Note: {line}")


def _parse_assignments(option: str, assignments: list[str] | None) -> tuple[tuple[str, Any], ...]:
    """Split each COLUMN=VALUE at its last equals sign. `ColumnOverrides` validates the values."""
    for assignment in assignments or ():
        if "=" not in assignment:
            raise typer.BadParameter(f"{assignment!r} has no '='.", param_hint=option)
    return tuple(assignment.rpartition("=")[::2] for assignment in assignments or ())
