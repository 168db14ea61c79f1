"""`gainscope tree`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gainscope.app.cli.analysis import AnalysisOptions, print_row_statements, with_analysis_options
from gainscope.app.cli.options import (
    Measure,
    Target,
    Where,
    create_panel_option,
    require_where_or_target,
)
from gainscope.app.cli.output import (
    print_csv,
    print_diagnostic,
    print_json,
    print_lines,
    print_source,
    print_table,
    show_progress,
)
from gainscope.app.cli.reading import ReadingOptions, TableArgument, with_reading_options

if TYPE_CHECKING:
    from gainscope.engine import Table
    from gainscope.engine.tree import Evaluation, Path, Tree

Format = Literal["table", "csv", "json", "dot", "svg", "sql"]

_growth_option = partial(create_panel_option, "Growing the tree")
_path_option = partial(create_panel_option, "Following a row")


@with_reading_options
@with_analysis_options
def run_tree(
    source: TableArgument,
    where: Where = None,
    target: Target = None,
    measure: Measure = "gain_ratio",
    format: Annotated[Format, typer.Option(help="How to print the tree.")] = "table",
    depth: Annotated[
        int | None, _growth_option("N", "The most questions on the way to a leaf.")
    ] = None,
    min_leaf: Annotated[int, _growth_option("N", "The fewest rows in a leaf.")] = 1,
    max_leaves: Annotated[
        int | None,
        _growth_option("N", "The most leaves: 32, or 4,096 with --depth or --no-chance."),
    ] = None,
    chance: Annotated[bool, _growth_option(None, "Stop where no split beats chance.")] = True,
    hold_out: Annotated[
        str | None,
        _growth_option("ROWS", "Rows to evaluate the tree on: indices (0,50) or a condition."),
    ] = None,
    use_selected_on: Annotated[
        bool, _growth_option(None, "Let questions use the columns in --where.")
    ] = False,
    row: Annotated[int | None, _path_option("N", "Trace this row, counted from 0.")] = None,
    value: Annotated[
        list[str] | None,
        _path_option("COLUMN=VALUE", "Trace a new row, or change --row. Repeatable."),
    ] = None,
    *,
    analysis: AnalysisOptions,
    reading: ReadingOptions,
) -> None:
    """Explain the selected rows, or a column of classes, as a decision tree."""
    from gainscope.engine import fit_tree

    require_where_or_target(where, target)
    table = reading.read_table(source)
    row_values = dict(_parse_assignment(assignment, table) for assignment in value or ())
    with show_progress("Growing the tree") as progress:
        tree = fit_tree(
            table,
            where,
            target=target,
            held_out=hold_out,
            measure=measure,
            depth=depth,
            min_leaf=min_leaf,
            max_leaves=max_leaves,
            chance=chance,
            use_selected_on=use_selected_on,
            progress=progress,
            **analysis.get_keywords(table),
        )
    print_row_statements(tree.target)
    path = None
    if row is not None or row_values:
        path = tree.path({} if row is None else row, row_values)
    if format not in ("table", "json"):
        return _print_export(tree, path, format)
    with show_progress("Evaluating it on held-out rows") as progress:
        evaluation = tree.evaluate(progress)
    if format == "json":
        print_json(_to_json_object(tree, evaluation, path))
    else:
        _print_text(tree, evaluation, path)


def _parse_assignment(assignment: str, table: Table) -> tuple[str, str | None]:
    """Split COLUMN=VALUE after the longest column name that fits. An empty VALUE is missing."""
    if "=" not in assignment:
        raise typer.BadParameter(f"{assignment!r} has no '='.", param_hint="--value")
    prefixes = [assignment[:index] for index, char in enumerate(assignment) if char == "="]
    name = max((prefix for prefix in prefixes if prefix in table), key=len, default=prefixes[0])
    return table.info(name).name, assignment[len(name) + 1 :] or None


def _print_text(tree: Tree, evaluation: Evaluation, path: Path | None) -> None:
    from gainscope.engine.tree.formatting import (
        format_confusion_matrix,
        format_evaluation,
        format_outline,
        format_summary,
    )

    print_lines(*format_outline(tree), "", format_summary(tree), format_evaluation(evaluation), "")
    headings, rows = format_confusion_matrix(tree, evaluation)
    print_table(headings, rows, right_aligned=headings[1:])
    if path is not None:
        print_lines("", *path.format_lines())


def _print_export(tree: Tree, path: Path | None, output_format: Format) -> None:
    from gainscope.engine.tree.formatting import format_summary

    if output_format == "csv":
        print_csv(tree.to_frame())
    elif output_format == "sql":
        print_source(tree.to_sql())
    elif output_format == "dot":
        print_source(tree.to_dot(path))
    else:
        print_source(tree.to_svg(path) + "\n")
    print_diagnostic(format_summary(tree), *(() if path is None else path.format_lines()))


def _to_json_object(tree: Tree, evaluation: Evaluation, path: Path | None) -> dict[str, object]:
    from gainscope.engine.tree.exports import build_node_records

    return {
        "rows": len(tree.train_rows),
        "classes": tree.classes,
        "nodes": build_node_records(tree),
        "held_out": {
            "rows": evaluation.row_count,
            "method": evaluation.method,
            "accuracy": evaluation.accuracy,
            "baseline": evaluation.baseline,
            "confusion": evaluation.confusion.tolist(),
        },
        "path": None if path is None else _to_path_record(path),
    }


def _to_path_record(path: Path) -> dict[str, object]:
    """Return the JSON of `path`. Its keys are public, and so independent of the field names."""
    steps = [
        {
            "question": step.question,
            "column": step.column,
            "value": step.value,
            "value_words": step.value_words,
            "answer": step.answer,
        }
        for step in path.steps
    ]
    return {
        "steps": steps,
        "leaf": path.leaf,
        "prediction": path.prediction,
        "verdict": path.verdict,
        "actual": path.actual,
    }
