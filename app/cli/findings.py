"""`gainscope rule` and `gainscope pair`."""

from __future__ import annotations

from typing import Annotated

import typer

from gainscope.app.cli.analysis import AnalysisOptions, print_row_statements, with_analysis_options
from gainscope.app.cli.options import (
    Against,
    Format,
    Given,
    RequiredWhere,
    Target,
    TimeParts,
    Where,
    Within,
    require_where_or_target,
)
from gainscope.app.cli.output import (
    print_csv,
    print_diagnostic,
    print_json,
    print_lines,
    show_progress,
)
from gainscope.app.cli.reading import ReadingOptions, TableArgument, with_reading_options


@with_reading_options
@with_analysis_options
def run_rule(
    source: TableArgument,
    where: RequiredWhere,
    within: Within = None,
    against: Against = None,
    time_parts: TimeParts = False,
    conditions: Annotated[int, typer.Option(metavar="N", help="The most conditions: 1 to 4.")] = 4,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Which rows are held out.")] = 0,
    format: Format = "table",
    *,
    analysis: AnalysisOptions,
    reading: ReadingOptions,
) -> None:
    """Describe the selected rows by a rule of up to four conditions."""
    from gainscope.engine import find_rule
    from gainscope.engine.conditions import to_sql

    table = reading.read_table(source, time_parts=time_parts)
    rule = find_rule(
        table,
        where,
        within=within,
        against=against,
        max_conditions=conditions,
        seed=seed,
        **analysis.get_keywords(table),
    )
    print_row_statements(rule.target)
    held_out, overall = rule.held_out, rule.overall
    record: dict[str, object] = {
        "sql": rule.to_sql(),
        "pandas": rule.to_pandas(),
        "precision": held_out.precision,
        "recall": held_out.recall,
        "f1": held_out.f1,
        "base_rate": held_out.base_rate,
        "held_out": held_out.row_count,
        "rows": overall.row_count,
        "selected": overall.selected_count,
        "covered": overall.covered_count,
        "missed": rule.missed_count,
        "wrongly_included": rule.wrongly_included_count,
    }
    if format == "json":
        record["conditions"] = [to_sql(condition, table) for condition in rule.conditions]
        record["missed_sql"] = to_sql(rule.missed, table)
        record["wrongly_included_sql"] = to_sql(rule.wrongly_included, table)
    lines = [
        *(f"{'and' if index else '   '} {text}" for index, text in enumerate(rule.condition_texts)),
        "",
        f"On {held_out.row_count:,} held-out rows: precision {held_out.precision:.1%} "
        f"(base rate {held_out.base_rate:.1%}), recall {held_out.recall:.1%}.",
        f"On all {overall.row_count:,}: it misses {rule.missed_count:,} and wrongly includes "
        f"{rule.wrongly_included_count:,}.",
        "",
        f"SQL:    {record['sql']}",
        f"pandas: df[{record['pandas']}]",
    ]
    _print_result(record, lines, format)


@with_reading_options
@with_analysis_options
def run_pair(
    source: TableArgument,
    where: Where = None,
    target: Target = None,
    within: Within = None,
    against: Against = None,
    given: Given = None,
    time_parts: TimeParts = False,
    format: Format = "table",
    *,
    analysis: AnalysisOptions,
    reading: ReadingOptions,
) -> None:
    """Find the two columns that set the rows apart best together."""
    from gainscope.engine import InputError, best_pair, rank

    require_where_or_target(where, target)
    table = reading.read_table(source, time_parts=time_parts)
    ranking = rank(
        table,
        where,
        target=target,
        within=within,
        against=against,
        given=given or (),
        **analysis.get_keywords(table),
    )
    print_row_statements(ranking.target)
    with show_progress("Trying every pair") as progress:
        pair = best_pair(ranking, progress)
    if pair is None:
        raise InputError("There are too few other columns to make a pair.")
    if pair.caveat:
        print_diagnostic(pair.caveat)
    record: dict[str, object] = {
        "x": pair.x,
        "y": pair.y,
        "gain": pair.gain,
        "explained": pair.explained,
        "cost": pair.cost,
        "above_chance": pair.above_chance,
        "n_columns": pair.n_columns,
        "n_screened": pair.n_screened,
        "n_rows": pair.n_rows,
        "n_rows_screened": pair.n_rows_screened,
        "cut_short": pair.cut_short,
        "explained_by_x": pair.explained_alone[0],
        "explained_by_y": pair.explained_alone[1],
    }
    _print_result(record, [f"{pair.x} × {pair.y}", pair.summary], format)


def _print_result(record: dict[str, object], lines: list[str], output_format: Format) -> None:
    """Print `record` for the JSON and CSV formats, and `lines` for the table format."""
    import pandas as pd

    if output_format == "json":
        print_json(record)
    elif output_format == "csv":
        print_csv(pd.DataFrame([record]))
    else:
        print_lines(*lines)
