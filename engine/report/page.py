"""The entry points that assemble a report as one self-contained HTML page."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from gainscope.engine.aggregates.axes import get_default_axis
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.geometry import Axis
from gainscope.engine.findings import collect_findings
from gainscope.engine.ranking import Measure, ScoringOptions, rank_target
from gainscope.engine.report.markup import Html, Section, render_tag
from gainscope.engine.report.ranking import make_ranking_section
from gainscope.engine.report.sections import (
    MAX_ROWS,
    make_plots_section,
    make_rows_section,
    make_rule_section,
    make_selection_section,
    make_source_section,
)
from gainscope.engine.report.style import STYLE_SHEET
from gainscope.engine.report.tree import TREE_SECTION_TITLE, make_tree_section
from gainscope.engine.table import Table, require_table
from gainscope.engine.target import AnalysisTarget, GroupBy, Where, resolve_target
from gainscope.engine.tree import GrowthOptions, fit_target_tree

_DEFAULT_TITLE = "Gainscope report"
_MAX_RANKED_GROUPS = 20
_MAX_TREE_LEAVES = 8
_METADATA = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
    '<link rel="icon" href="data:,">'
)


def make_report(
    table: Table,
    where: Where | None,
    *,
    within: Where | None = None,
    against: Where | None = None,
    given: Sequence[Where] = (),
    left_out: Sequence[str] = (),
    group_by: GroupBy = "auto",
    include_unknown: bool = False,
    identifiers: Mapping[str, bool] | None = None,
    changes: Sequence[str] = (),
    measure: Measure = "gain_ratio",
    title: str = _DEFAULT_TITLE,
    plots: Sequence[tuple[Axis | str, Axis | str]] = (),
    rows: int = 0,
    extra: Sequence[Section] = (),
) -> str:
    """Return the selection, its ranking, plots, rule and tree as HTML that opens offline.

    It contains only aggregates, unless `rows` is positive. `where`, `within`, `against`, `given`,
    `group_by`, `include_unknown`, `identifiers` and `measure` are as for `rank`.

    Args:
        left_out: columns to exclude from the ranking, rule and tree.
        changes: descriptions of how the columns differ from the file's.
        plots: pairs of columns to plot, besides the top two.
        rows: the number of selected rows to list.
        extra: additional sections. A tree's section replaces the small default tree. If `where`
            is None, these are the whole report.
    """
    require_table(table)
    target = None
    if where is not None:
        target = resolve_target(
            table,
            where,
            within=within,
            against=against,
            given=given,
            left_out=left_out,
            group_by=group_by,
            include_unknown=include_unknown,
            identifiers=identifiers,
        )
    return make_target_report(
        target, changes=changes, measure=measure, title=title, plots=plots, rows=rows, extra=extra
    )


def make_target_report(
    target: AnalysisTarget | None,
    *,
    changes: Sequence[str] = (),
    measure: Measure = "gain_ratio",
    title: str = _DEFAULT_TITLE,
    plots: Sequence[tuple[Axis | str, Axis | str]] = (),
    rows: int = 0,
    extra: Sequence[Section] = (),
    fold: bool = True,
) -> str:
    """Run `make_report` on a resolved target, which must be a selection, or on None.

    `fold` is as for `collect_findings`.
    """
    if not 0 <= rows <= MAX_ROWS:
        raise InputError(
            f"A report can list up to {MAX_ROWS:,} rows, not {rows:,}. Export more as a file."
        )
    if target is None:
        if not extra:
            raise InputError("There is nothing to report yet. Select some rows first.")
        return _render_page(title, [make_source_section(changes), *extra])
    axes = [(_resolve_axis(target.table, x), _resolve_axis(target.table, y)) for x, y in plots]
    ranking = rank_target(target, ScoringOptions(measure))
    groups = collect_findings(ranking, _MAX_RANKED_GROUPS, fold=fold, table=target.table)
    sections = [
        make_selection_section(target, changes),
        make_ranking_section(ranking, groups, has_given=bool(target.given)),
        make_plots_section(target, groups, axes),
        make_rule_section(target),
    ]
    if groups.ranked and all(section.title != TREE_SECTION_TITLE for section in extra):
        options = GrowthOptions(measure=measure, max_leaves=_MAX_TREE_LEAVES)
        sections.append(make_tree_section(fit_target_tree(target, options)))
    return _render_page(title, [*sections, *extra, make_rows_section(target, rows)])


def _render_page(title: str, sections: Iterable[Section | None]) -> str:
    elements = (
        render_tag("section", render_tag("h2", section.title), section.body)
        for section in sections
        if section
    )
    head = render_tag(
        "head", _METADATA, render_tag("title", title), render_tag("style", STYLE_SHEET)
    )
    footer = render_tag("footer", "Made with Gainscope")
    body = render_tag("body", render_tag("main", render_tag("h1", title), elements, footer))
    return "<!doctype html>\n" + render_tag("html", head, body, lang="en")


def _resolve_axis(table: Table, axis: Axis | str) -> Axis:
    name = axis if isinstance(axis, str) else axis.column
    if table.info(name).kind == "label":
        raise InputError(f"{name!r} is a label, which cannot be an axis.")
    return get_default_axis(table, axis) if isinstance(axis, str) else axis
