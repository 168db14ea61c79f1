"""The options that several commands share."""

from typing import Annotated, Literal

import typer

_WHERE_OPTION = typer.Option(metavar="COND", help="The rows to explain, as a SQL WHERE expression.")

RequiredWhere = Annotated[str, _WHERE_OPTION]
Where = Annotated[str | None, _WHERE_OPTION]
Target = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="A column to explain, in place of --where.")
]
Within = Annotated[str | None, typer.Option(metavar="COND", help="Consider only these rows.")]
Against = Annotated[
    str | None, typer.Option(metavar="COND", help="Compare with these rows, not all the rest.")
]
Given = Annotated[
    list[str] | None,
    typer.Option(metavar="COND", help="Score by what is added to this split. Repeatable."),
]
Measure = Annotated[
    Literal["gain_ratio", "information_gain"], typer.Option(help="What to rank by.")
]
TimeParts = Annotated[
    bool, typer.Option("--time-parts", help="Also use each time's hour, weekday and month.")
]
Format = Annotated[Literal["table", "csv", "json"], typer.Option(help="How to print the result.")]


def create_panel_option(
    panel: str, metavar: str | None, help: str, *names: str, min: int | None = None
) -> object:
    """Return a `typer.Option` that `--help` lists under the heading `panel`."""
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, min=min)


def require_where_or_target(where: str | None, target: str | None) -> None:
    """Require exactly one of `where` and `target`. Call it before the slow read of the table."""
    if (where is None) == (target is None):
        from gainscope.engine import InputError

        raise InputError("Give either --where COND or --target COLUMN.")
