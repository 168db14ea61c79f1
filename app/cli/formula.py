"""`gainscope formula`."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

from gainscope.app.cli.analysis import AnalysisOptions, print_row_statements, with_analysis_options
from gainscope.app.cli.options import Target, Where, create_panel_option, require_where_or_target
from gainscope.app.cli.output import (
    print_csv,
    print_diagnostic,
    print_json,
    print_lines,
    print_table,
    show_progress,
)
from gainscope.app.cli.reading import ReadingOptions, TableArgument, with_reading_options

if TYPE_CHECKING:
    from gainscope.engine.formula import FormulaSearchResult
    from gainscope.engine.target import AnalysisTarget

Format = Literal["table", "csv", "json", "text", "latex", "numpy", "svg"]

_search_option = partial(create_panel_option, "The search")


@with_reading_options
@with_analysis_options
def run_formula(
    source: TableArgument,
    where: Where = None,
    target: Target = None,
    format: Annotated[
        Format, typer.Option(help="The short list (table, csv, json), or the chosen formula.")
    ] = "table",
    choose: Annotated[
        int | None,
        typer.Option(metavar="EDGES", help="Choose the best formula of at most this many edges."),
    ] = None,
    seconds: Annotated[
        float | None, _search_option("S", "The time budget: 10, unless --rounds is given.")
    ] = None,
    rounds: Annotated[
        int | None, _search_option("N", "Run this many rounds, for a repeatable result.")
    ] = None,
    seed: Annotated[int, _search_option("N", "Another seed tries other graphs.")] = 0,
    max_edges: Annotated[int, _search_option("N", "The size of the largest graph.")] = 10,
    max_columns: Annotated[
        int | None, _search_option("N", "The most columns in one formula.")
    ] = None,
    shape: Annotated[
        str | None,
        _search_option("GRAPH", "Fit this graph and no other: 'tanh(weight, log(year))'."),
    ] = None,
    hold_out: Annotated[
        str | None,
        _search_option("ROWS", "Rows to score on, in place of every fourth: a condition."),
    ] = None,
    use_selected_on: Annotated[
        bool, _search_option(None, "Let formulas use the columns in --where.")
    ] = False,
    *,
    analysis: AnalysisOptions,
    reading: ReadingOptions,
) -> None:
    """Explain the selected rows, two classes or a number as a small formula.

    Ctrl+C ends the search and prints the best so far.
    """
    from gainscope.engine import fit_formula
    from gainscope.engine.formula.target import is_regression_column
    from gainscope.engine.target import resolve_target

    require_where_or_target(where, target)
    table = reading.read_table(source)
    keywords, is_numeric = analysis.get_keywords(table), is_regression_column(table, target)
    analysis_target = resolve_target(table, where, column=target, numeric=is_numeric, **keywords)
    print_row_statements(analysis_target)
    with show_progress("Searching") as progress, _catch_first_interrupt() as is_interrupted:
        result = fit_formula(
            table,
            where,
            target=target,
            held_out=hold_out,
            seconds=seconds,
            rounds=rounds,
            seed=seed,
            max_edges=max_edges,
            max_columns=max_columns,
            shape=shape,
            use_selected_on=use_selected_on,
            progress=lambda fraction, _: progress(fraction),
            should_stop=is_interrupted,
            **keywords,
        )
    if choose is not None:
        # The candidates are in ascending order of edge count.
        eligible_count = sum(candidate.formula.n_edges <= choose for candidate in result.candidates)
        result = result.choose(max(eligible_count - 1, 0))
    if format == "svg":
        typer.echo(_render_charts(result, analysis_target).encode())
    else:
        _print_result(result, format)
    print_diagnostic(*result.get_notes())


@contextmanager
def _catch_first_interrupt() -> Iterator[Callable[[], bool]]:
    """Yield a predicate for whether SIGINT has arrived. A second SIGINT is handled normally."""
    interrupted = threading.Event()
    previous_handler = signal.getsignal(signal.SIGINT)

    def handle_interrupt(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, previous_handler)

    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield interrupted.is_set
    finally:
        signal.signal(signal.SIGINT, previous_handler)


def _render_charts(result: FormulaSearchResult, target: AnalysisTarget) -> str:
    """Return the SVG of the chosen formula's graph and charts."""
    from gainscope.engine.formula.derived import Model, TargetSpec
    from gainscope.engine.render.formula import FormulaCharts, FormulaDrawing
    from gainscope.engine.selection import AnySelection

    selection = cast(AnySelection, target.selection.to_selection()) if target.selection else None
    spec = TargetSpec(result.formula.target, selection, excludes_unknown=target.excludes_unknown)
    return FormulaDrawing(FormulaCharts(Model(result.formula, spec), target.table)).to_svg()


def _print_result(result: FormulaSearchResult, output_format: Format) -> None:
    if output_format == "csv":
        print_csv(result.to_frame())
    elif output_format == "json":
        print_json(_to_json_object(result))
    elif output_format == "numpy":
        typer.echo(result.to_numpy(), nl=False)
    else:
        if output_format == "table":
            _print_candidates(result)
        text = result.to_latex() if output_format == "latex" else result.to_text()
        print_lines(*text.split("\n"))


def _print_candidates(result: FormulaSearchResult) -> None:
    from gainscope.engine.formula.result import format_score
    from gainscope.engine.formula.shapes import format_shape

    rows = [
        [
            "*" if index == result.chosen else "",
            str(candidate.formula.n_edges),
            format_score(candidate.score),
            format_shape(candidate.formula),
        ]
        for index, candidate in enumerate(result.candidates)
    ]
    rows += [["", "", format_score(score), name] for name, score in result.baselines.items()]
    numeric_headings = ["edges", f"held-out {result.measure}"]
    print_table(["", *numeric_headings, "model"], rows, right_aligned=numeric_headings)
    typer.echo()


def _to_json_object(result: FormulaSearchResult) -> dict[str, object]:
    records = result.to_frame().to_dict("records")
    for record, candidate in zip(records, result.candidates, strict=True):
        record["columns"] = candidate.formula.columns
    return {
        "target": result.formula.target,
        "positive": result.formula.positive,
        "measure": "auc" if result.formula.is_logistic else "r2",
        "fitting_rows": result.train_row_count,
        "held_out_rows": result.test_row_count,
        "rounds": result.n_rounds,
        "above_chance": result.above_chance,
        "formulas": records,
        "linear": result.linear,
        "tree": result.tree,
    }
