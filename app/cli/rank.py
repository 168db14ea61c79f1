"""`gainscope rank`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from gainscope.app.cli.analysis import AnalysisOptions, print_row_statements, with_analysis_options
from gainscope.app.cli.options import (
    Against,
    Format,
    Given,
    Measure,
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
    print_table,
)
from gainscope.app.cli.reading import ReadingOptions, TableArgument, with_reading_options

if TYPE_CHECKING:
    import pandas as pd

    from gainscope.engine.findings import Findings
    from gainscope.engine.ranking import Attribute, Ranking

_DEFAULT_FINDING_COUNT = 100
"""How many of the best columns are compared for duplicates, unless `--top` is given."""
_MAX_REMARK_NAMES = 3
_MAX_FOOTER_NAMES = 10
_OTHER_COLUMNS_HEADING = "The other columns"


@with_reading_options
@with_analysis_options
def run_rank(
    source: TableArgument,
    where: Where = None,
    target: Target = None,
    within: Within = None,
    against: Against = None,
    given: Given = None,
    measure: Measure = "gain_ratio",
    textbook: Annotated[
        bool, typer.Option("--textbook", help="Score as C4.5 does: no bands, pooling or guards.")
    ] = False,
    time_parts: TimeParts = False,
    same_story: Annotated[
        bool, typer.Option("--same-story", help="List near-copies too, in place of folding them.")
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Only the best N distinct findings."),
    ] = None,
    format: Format = "table",
    *,
    analysis: AnalysisOptions,
    reading: ReadingOptions,
) -> None:
    """Rank every column by how well it sets some rows apart."""
    require_where_or_target(where, target)
    from gainscope.engine import rank
    from gainscope.engine.findings import collect_findings

    table = reading.read_table(source, time_parts=time_parts)
    ranking = rank(
        table,
        where,
        target=target,
        within=within,
        against=against,
        given=given or (),
        measure=measure,
        textbook=textbook,
        **analysis.get_keywords(table),
    )
    fold = same_story or not textbook
    findings = collect_findings(ranking, top or _DEFAULT_FINDING_COUNT, fold=fold, table=table)
    if ranking.overlap_count:
        print_diagnostic(
            f"Left out: {ranking.overlap_count:,} rows in both the selection and its baseline."
        )
    if format == "table":
        _print_summary(ranking, findings)
        _print_sections(ranking, findings, top, lists_duplicates=same_story)
        _print_footer(findings)
        return
    print_row_statements(ranking.target)
    frame = _build_frame(ranking, findings, top, lists_duplicates=same_story)
    if format == "csv":
        print_csv(frame)
    else:
        print_json(_to_json_object(ranking, findings, frame))


def _select_attributes(
    ranking: Ranking, findings: Findings, top: int | None, lists_duplicates: bool
) -> list[Attribute]:
    """Return the attributes of the numbered rows, in order."""
    from gainscope.engine.findings.accounting import list_excluded_columns

    groups = (*findings.ranked, *findings.failed_shift_test)
    if top:
        return ranking.best(top) if lists_duplicates else [x.representative for x in groups[:top]]
    skipped = {name for names in list_excluded_columns(findings).values() for name in names}
    skipped.update(() if lists_duplicates else findings.folded)
    return [attribute for attribute in ranking.attributes() if attribute.name not in skipped]


def _build_frame(
    ranking: Ranking, findings: Findings, top: int | None, lists_duplicates: bool
) -> pd.DataFrame:
    """Return every column or, with `top`, the columns that the table format numbers."""
    from gainscope.engine.findings.accounting import add_duplicate_column

    if not top:
        return add_duplicate_column(ranking.to_frame(), findings)
    names = [each.name for each in _select_attributes(ranking, findings, top, lists_duplicates)]
    frame = ranking.top(top + len(findings.folded))
    return add_duplicate_column(frame[frame["attribute"].isin(names)], findings)


def _to_json_object(ranking: Ranking, findings: Findings, frame: pd.DataFrame) -> dict[str, object]:
    from gainscope.engine.findings.accounting import list_excluded_columns

    grouping = ranking.grouping
    return {
        "rows": ranking.n_rows,
        "selected": ranking.n_selected,
        "unknown_rows": ranking.unknown_count if ranking.target.excludes_unknown else 0,
        "group_column": ranking.group_column,
        "group_period": grouping.key.time_scale if grouping else None,
        "groups": grouping.count if grouping else None,
        "not_ranked": list_excluded_columns(findings),
        "attributes": frame.to_dict("records"),
    }


def _has_target_classes(ranking: Ranking) -> bool:
    """Return whether the classes are a column's values, rather than unselected and selected."""
    return ranking.classes != (False, True)


def _print_summary(ranking: Ranking, findings: Findings) -> None:
    from gainscope.engine.core.formatting import format_percent
    from gainscope.engine.findings.accounting import format_conclusion, format_row_statements

    if _has_target_classes(ranking) or ranking.n_selected is None:
        summary = f"{ranking.n_rows:,} rows in {len(ranking.classes)} classes"
    else:
        percent = format_percent(ranking.n_selected / ranking.n_rows, 1)
        summary = f"{ranking.n_selected:,} of {ranking.n_rows:,} rows selected ({percent})"
    print_lines(summary, *format_row_statements(ranking.target), "")
    if conclusion := format_conclusion(ranking, findings):
        print_lines(conclusion, "")


def _print_sections(
    ranking: Ranking, findings: Findings, top: int | None, lists_duplicates: bool
) -> None:
    """Print the numbered rows, then the selected-on columns. Shift test failures get a heading."""
    from gainscope.engine.findings.accounting import SHIFT_TEST_HEADING

    attributes = _select_attributes(ranking, findings, top, lists_duplicates)
    remarks = _format_duplicate_remarks(findings, lists_duplicates)
    sections: dict[str, list[dict[str, str]]] = {"": [], SHIFT_TEST_HEADING: []}
    numbered = [(str(number), attribute) for number, attribute in enumerate(attributes, 1)]
    numbered += [("", group.representative) for group in findings.selected_on]
    for number, attribute in numbered:
        heading = _OTHER_COLUMNS_HEADING if sections[SHIFT_TEST_HEADING] else ""
        if number and attribute.above_chance and attribute.passes_shift_test is False:
            heading = SHIFT_TEST_HEADING
        cells = _format_cells(attribute, ranking, remarks.get(attribute.name))
        sections.setdefault(heading, []).append({"#": number, **cells})

    keys = ["#", "attribute", "score", "split", "class", "precision", "recall", ""]
    if not _has_target_classes(ranking):
        keys.remove("class")
    for index, (heading, rows) in enumerate(item for item in sections.items() if item[1]):
        if index:
            print_lines("")
        if heading:
            print_lines(f"{heading}:")
        print_table(
            keys,
            ([row.get(key, "") for key in keys] for row in rows),
            right_aligned=["#", "score", "precision", "recall"],
        )


def _print_footer(findings: Findings) -> None:
    """Name the columns that have no row in the table."""
    from gainscope.engine.findings.accounting import (
        EXCLUSION_LABELS,
        format_names,
        list_excluded_columns,
    )

    lines = [
        f"{EXCLUSION_LABELS[reason]}: {format_names(names, _MAX_FOOTER_NAMES)}"
        for reason, names in list_excluded_columns(findings).items()
        if reason != "selected_on"
    ]
    if lines:
        print_lines("", *lines)


def _format_duplicate_remarks(findings: Findings, lists_duplicates: bool) -> dict[str, str]:
    """Return a remark for each duplicate if they have rows, and otherwise for each that has any."""
    from gainscope.engine.findings.accounting import format_names

    if lists_duplicates:
        return {name: f"same story as {other}" for name, other in findings.folded.items()}
    return {
        group.representative.name: f"same story: {format_names(group.names[1:], _MAX_REMARK_NAMES)}"
        for group in findings.groups
        if group.duplicates
    }


def _format_cells(
    attribute: Attribute, ranking: Ranking, duplicate_remark: str | None
) -> dict[str, str]:
    from gainscope.engine.conditions import to_words
    from gainscope.engine.core.formatting import format_percent

    if attribute.side is None:
        return {"attribute": attribute.name, "score": "0.000000", "": "no split"}
    status = "" if attribute.above_chance else "chance"
    if attribute.selected_on or attribute.is_exact_match:
        status = "selected on" if attribute.selected_on else "exact match"
    return {
        "attribute": attribute.name,
        "score": f"{attribute.score:.6f}",
        "split": to_words(attribute.side, ranking.table, named=False),
        "class": str(attribute.enriched_class),
        "precision": format_percent(attribute.precision, 1),
        "recall": format_percent(attribute.recall, 1),
        "": "; ".join(filter(None, (status, duplicate_remark))),
    }
