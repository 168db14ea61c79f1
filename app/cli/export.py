"""`gainscope export` and `gainscope report`, which write files."""

from __future__ import annotations

import io
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Annotated, Literal

import typer

from gainscope.app.cli.analysis import AnalysisOptions, print_row_statements, with_analysis_options
from gainscope.app.cli.options import Against, Given, Measure, RequiredWhere, TimeParts, Within
from gainscope.app.cli.output import print_diagnostic, print_source
from gainscope.app.cli.reading import ReadingOptions, TableArgument, with_reading_options

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Where to write, if not standard output."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


@with_reading_options
def run_export(
    source: TableArgument,
    where: Annotated[
        str | None, typer.Option(metavar="COND", help="The rows to write, if not all.")
    ] = None,
    output: Output = None,
    format: Annotated[
        Literal["csv", "parquet"] | None,
        typer.Option(help="By default, parquet for a .parquet file and otherwise csv."),
    ] = None,
    time_parts: TimeParts = False,
    force: Force = False,
    *,
    reading: ReadingOptions,
) -> None:
    """Write the selected rows as CSV or Parquet."""
    from gainscope.engine import write_rows

    _check_output_path(output, force)
    has_parquet_suffix = output is not None and output.suffix.lower() in (".parquet", ".pq")
    file_format = format or ("parquet" if has_parquet_suffix else "csv")
    if file_format == "parquet" and output is None and sys.stdout.isatty():
        raise typer.BadParameter("Parquet is binary. Name a file to write.", param_hint="--output")
    table = reading.read_table(source, time_parts=time_parts)
    row_count = _write_output(output, lambda file: write_rows(table, where, file, file_format))
    print_diagnostic(f"Wrote {row_count:,} of {table.n_rows:,} rows.")


@with_reading_options
@with_analysis_options
def run_report(
    source: TableArgument,
    where: RequiredWhere,
    output: Output = None,
    within: Within = None,
    against: Against = None,
    given: Given = None,
    measure: Measure = "gain_ratio",
    time_parts: TimeParts = False,
    rows: Annotated[
        int, typer.Option(metavar="N", help="List this many of the selected rows.")
    ] = 0,
    force: Force = False,
    *,
    analysis: AnalysisOptions,
    reading: ReadingOptions,
) -> None:
    """Write the selection, its ranking, plots, rule and tree as one HTML page for offline use."""
    from gainscope.engine.report import make_target_report
    from gainscope.engine.report.sections import format_reading_options
    from gainscope.engine.sources import get_source_name
    from gainscope.engine.target import resolve_target

    _check_output_path(output, force)
    file_options, overrides = reading.to_file_options(), reading.to_column_overrides()
    table = reading.read_table(source, time_parts=time_parts)
    target = resolve_target(
        table,
        where,
        within=within,
        against=against,
        given=given or (),
        **analysis.get_keywords(table),
    )
    print_row_statements(target)
    html = make_target_report(
        target,
        changes=format_reading_options(file_options, table) + overrides.format_lines(),
        measure=measure,
        title=get_source_name(source),
        rows=rows,
    )
    _write_output(output, lambda file: file.write(html.encode()))


def _check_output_path(path: Path | None, force: bool) -> None:
    from gainscope.engine import InputError

    if path is None or not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Name a file to write.")
    if not force:
        raise InputError(f"{path} already exists. Choose another name, or add --force.")


def _write_output[T](path: Path | None, write: Callable[[IO[bytes]], T]) -> T:
    """Call `write` on the file `path`, or on standard output if `path` is None."""
    from gainscope.engine import InputError

    if path is not None:
        try:
            return _write_atomically(path.resolve(), write)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    if not sys.stdout.isatty():
        return write(typer.get_binary_stream("stdout"))
    result = write(buffer := io.BytesIO())
    print_source(buffer.getvalue().decode())
    return result


def _write_atomically[T](path: Path, write: Callable[[IO[bytes]], T]) -> T:
    """Write a temporary file and rename it to `path`, so that a failure leaves `path` intact."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".gainscope-") as directory:
        temporary_path = Path(directory) / path.name
        with temporary_path.open("wb") as file:
            result = write(file)
        if path.exists():
            temporary_path.chmod(path.stat().st_mode)
        temporary_path.replace(path)
    return result
