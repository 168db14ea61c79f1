"""Printing results to standard output, and diagnostics and progress to standard error."""

from __future__ import annotations

import io
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import rich.box
import rich.table
import typer
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

_COLUMN_SEPARATOR = "   "
_MAX_WRAPPED_ROWS = 200
_MAX_SAFE_JSON_INTEGER = 2**53


def escape_control_characters(text: str) -> str:
    """Replace unprintable characters with Python escapes, so that a terminal ignores them."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def print_lines(*lines: str) -> None:
    """Print `lines` with their control characters escaped, including embedded newlines."""
    typer.echo("\n".join(map(escape_control_characters, lines)))


def print_diagnostic(*lines: str) -> None:
    """Like `print_lines`, but to standard error."""
    typer.echo("\n".join(map(escape_control_characters, lines)), err=True)


@contextmanager
def show_progress(title: str) -> Iterator[Callable[[float], None]]:
    """Show a progress bar if standard error is a terminal. Yield a callback for the fraction."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task(escape_control_characters(title), total=1)
        yield lambda fraction: progress.update(task, completed=fraction)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: Sequence[str] = ()
) -> None:
    """Print aligned columns. `right_aligned` lists the headings of the right-aligned ones."""
    grid = [list(map(escape_control_characters, row)) for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    is_right_aligned = [heading in right_aligned for heading in headings]
    total_width = sum(widths) + len(_COLUMN_SEPARATOR) * (len(widths) - 1)
    console = Console()
    # Rich lays out only a few thousand cells per second, so it is used only to wrap cells.
    if console.is_terminal and total_width > console.width and len(grid) <= _MAX_WRAPPED_ROWS:
        return console.print(_create_wrapping_table(grid, is_right_aligned))
    header, *body = (
        _COLUMN_SEPARATOR.join(map(_pad_cell, row, widths, is_right_aligned)).rstrip()
        for row in grid
    )
    typer.echo("\n".join([typer.style(header, bold=True), "─" * total_width, *body]))


def print_csv(frame: pd.DataFrame) -> None:
    """Print `frame` as CSV, escaped so that a spreadsheet reads no cell as a formula."""
    from gainscope.engine.findings import write_csv

    write_csv(frame, buffer := io.BytesIO())
    print_source(buffer.getvalue().decode())


def print_source(text: str) -> None:
    """Print `text` exactly to a file or pipe, and with control characters escaped to a terminal."""
    if sys.stdout.isatty():
        text = "\n".join(map(escape_control_characters, text.replace("\r\n", "\n").split("\n")))
    typer.echo(text.encode(), nl=False)


def print_json(result: Mapping[str, object]) -> None:
    """Print strict JSON: NaN is null, and infinities and integers beyond 2^53 are strings."""
    typer.echo(json.dumps(_to_strict_json(result), indent=2, allow_nan=False))


def _pad_cell(cell: str, width: int, is_right_aligned: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if is_right_aligned else cell + padding


def _create_wrapping_table(grid: list[list[str]], is_right_aligned: list[bool]) -> rich.table.Table:
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, is_right in zip(grid[0], is_right_aligned, strict=True):
        table.add_column(Text(heading), justify="right" if is_right else "left", overflow="fold")
    for row in grid[1:]:
        table.add_row(*map(Text, row))
    return table


def _to_strict_json(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _to_strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, int) and abs(value) > _MAX_SAFE_JSON_INTEGER:
        return str(value)
    return value
