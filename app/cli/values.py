"""`gainscope values`."""

from __future__ import annotations

from typing import Annotated

import typer

from gainscope.app.cli.analysis import print_row_statements
from gainscope.app.cli.options import Against, Format, RequiredWhere, TimeParts, Within
from gainscope.app.cli.output import print_csv, print_json, print_lines, print_table
from gainscope.app.cli.reading import ReadingOptions, TableArgument, with_reading_options

_DEFAULT_TOP = 20


@with_reading_options
def run_values(
    source: TableArgument,
    column: Annotated[str, typer.Argument(metavar="COLUMN", help="The column to summarize.")],
    where: RequiredWhere,
    within: Within = None,
    against: Against = None,
    include_unknown: Annotated[
        bool,
        typer.Option(
            "--include-unknown", help="Count rows where --where is unknown with the rest."
        ),
    ] = False,
    time_parts: TimeParts = False,
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help=f"How many values: {_DEFAULT_TOP} in a table, otherwise all."
        ),
    ] = None,
    format: Format = "table",
    *,
    reading: ReadingOptions,
) -> None:
    """List each value of a column with its selected rate, the largest excess first."""
    from gainscope.engine.findings.values import summarize_target_values
    from gainscope.engine.target import resolve_target

    table = reading.read_table(source, time_parts=time_parts)
    target = resolve_target(
        table, where, within=within, against=against, group_by=None, include_unknown=include_unknown
    )
    frame = summarize_target_values(target, column)
    print_row_statements(target)
    row_count, selected_count = int(frame["rows"].sum()), int(frame["selected"].sum())
    listed = frame.iloc[: top or (_DEFAULT_TOP if format == "table" else None)]
    if format == "csv":
        return print_csv(listed)
    values = listed["value"].astype(str) if listed["value"].dtype.kind == "M" else listed["value"]
    records = listed.assign(value=values.astype(object).where(listed["value"].notna(), None))
    if format == "json":
        totals = {"rows": row_count, "selected": selected_count, "n_values": len(frame)}
        return print_json({"column": column, **totals, "values": records.to_dict("records")})
    print_lines(
        f"{selected_count:,} of {row_count:,} rows are selected "
        f"({100 * selected_count / row_count:.3g}%).",
        "",
    )
    rows = [
        (
            "(missing)" if value is None else str(value),
            f"{rows:,}",
            f"{selected:,}",
            f"{100 * rate:.3g}%",
            f"{lift:,.2f}",
            f"{excess:+z,.1f}",
        )
        for value, rows, selected, rate, lift, excess in records.itertuples(index=False)
    ]
    print_table(list(frame.columns), rows, list(frame.columns[1:]))
    if len(listed) < len(frame):
        print_lines("", f"--top {len(frame)} lists all {len(frame):,} values.")
