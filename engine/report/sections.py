"""The report's selection, plot, rule and row sections."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from gainscope.engine.aggregates.axes import get_default_axis, is_plottable
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.aggregates.row_groups import RowGroups
from gainscope.engine.aggregates.scatter import ScatterView
from gainscope.engine.aggregates.selection_shapes import get_boundaries, get_outlines
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.conditions import to_sql, to_words
from gainscope.engine.core.column import Mask
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.formatting import format_count, format_percent
from gainscope.engine.core.geometry import Axis
from gainscope.engine.core.notes import get_sheet_name
from gainscope.engine.findings import (
    GroupedRanking,
    NoRuleError,
    find_target_rule,
    row_page,
)
from gainscope.engine.findings.accounting import (
    count_known_rows,
    format_row_statements,
    get_row_sets,
)
from gainscope.engine.ranking import Attribute
from gainscope.engine.reading import FileOptions
from gainscope.engine.render.plots import render_histogram
from gainscope.engine.render.scatter.drawing import render_scatter
from gainscope.engine.report.markup import (
    MAX_CODE_LENGTH,
    Content,
    Html,
    Section,
    join_html,
    render_table,
    render_tag,
)
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget, ResolvedRows

MAX_ROWS = 1_000
MAX_COLUMNS = 200
"""The maximum size of the table of rows."""

_HISTOGRAM_COUNT = 6


def format_reading_options(options: FileOptions, table: Table) -> list[str]:
    """Describe how `table` was read, including a sheet that `options` left to the default."""
    sheet_name = get_sheet_name(table.typed_notes) or options.sheet
    return replace(options, sheet=sheet_name).format_lines()


def make_source_section(changes: Sequence[str]) -> Section | None:
    """State `changes` in a report that has no selection section."""
    return Section("Unlike the file", render_tag("p", "; ".join(changes))) if changes else None


def make_selection_section(target: AnalysisTarget, changes: Sequence[str]) -> Section:
    """State the target. `changes` describes how the columns differ from the file's."""
    assert target.selection is not None
    table, selected_count = target.table, _count_class_rows(target, 1)
    entries: list[tuple[str, Content]] = [("Selected", _render_condition(target.selection, table))]
    if target.focus:
        entries.append(("Among", _render_condition(target.focus, table)))
    if target.baseline:
        text = f"The ranking compares {selected_count:,} with {_count_class_rows(target, 0):,}."
        if target.overlap_count:
            text = f"{format_count(target.overlap_count, 'row')} in both, left out. {text}"
        entries.append(("Compared with", [_render_condition(target.baseline, table), text]))
    if target.given:
        splits = (to_words(split.to_selection(), table) for split in target.given)
        entries.append(("Given", "; ".join(splits)))
    if statements := format_row_statements(target):
        entries.append(("Rows", " ".join(statements)))
    if changes:
        entries.append(("Unlike the file", "; ".join(changes)))

    selected_count = int(_get_selected_mask(target).sum())
    row_count = count_known_rows(target)
    percentage = format_percent(selected_count / row_count, 1)
    summary = render_tag(
        "p",
        render_tag("b", f"{selected_count:,}"),
        f" of {format_count(row_count, 'row')} selected ({percentage})",
        class_="lead",
    )
    definitions = ([render_tag("dt", term), render_tag("dd", value)] for term, value in entries)
    return Section("Selection", join_html([summary, render_tag("dl", definitions)]))


def make_plots_section(
    target: AnalysisTarget, groups: GroupedRanking, axes: Sequence[tuple[Axis, Axis]]
) -> Section | None:
    """Plot the top two columns, each pair of `axes`, and histograms of the top columns."""
    assert target.selection is not None
    table, selection = target.table, target.selection.to_selection()
    scope = Subset(target.focus.mask) if target.focus else None
    # A label's values can identify rows, which a report must not disclose.
    representatives = (group.representative for group in groups.ranked)
    attributes = [each for each in representatives if is_plottable(table.info(each.name))]
    row_groups = RowGroups.from_row_sets(get_row_sets(target))

    def render_figure(x: Axis, y: Axis, splits: Sequence[Attribute] = ()) -> Html:
        sides = [attribute.side for attribute in splits] or [None, None]
        view = ScatterView.from_table(table, x, y, scope, row_groups, sides)
        cuts = [
            get_boundaries(layout, side) if side else []
            for layout, side in zip((view.x, view.y), sides, strict=True)
        ]
        svg = render_scatter(
            view,
            row_groups,
            outlines=get_outlines(view, selection),
            cuts=cuts,
            show_points=False,
        )
        caption = "The top two columns, with their splits. " if splits else ""
        caption += "Larger or stronger cells hold more rows, and are orange by the share selected."
        return render_tag("figure", Html(svg), render_tag("figcaption", caption))

    figures, top_two = [], None
    if len(attributes) > 1:
        top_two = tuple(get_default_axis(table, attribute.name) for attribute in attributes[:2])
        figures.append(render_figure(top_two[0], top_two[1], attributes[:2]))
    figures += [render_figure(*pair) for pair in dict.fromkeys(axes) if pair != top_two]
    if names := [attribute.name for attribute in attributes[:_HISTOGRAM_COUNT]]:
        histograms = compute_histograms(table, names, scope, row_groups)
        grid = render_tag("div", map(Html, map(render_histogram, names, histograms)), class_="grid")
        caption = "Selected rows in orange beside the others, each as shares of their own number."
        figures.append(render_tag("figure", grid, render_tag("figcaption", caption)))
    return Section("Plots", join_html(figures)) if figures else None


def make_rule_section(target: AnalysisTarget) -> Section:
    """Fit and show a rule, or say why there is none."""
    try:
        rule = find_target_rule(target)
    except NoRuleError as error:
        return Section("Rule", render_tag("p", str(error)))
    counts = rule.held_out
    evaluation = render_tag(
        "p",
        f"On {format_count(counts.row_count, 'row')} that it was not fitted on, its precision is ",
        render_tag("b", format_percent(counts.precision)),
        f" (base rate {format_percent(counts.base_rate, 1)}) and its recall is ",
        render_tag("b", format_percent(counts.recall)),
        f". Of all rows, it misses {rule.missed_count:,} and wrongly includes "
        f"{rule.wrongly_included_count:,}.",
    )
    items = (render_tag("li", text) for text in rule.condition_texts)
    code = [_render_code(rule.to_sql), _render_code(lambda: f"df[{rule.to_pandas()}]")]
    return Section("Rule", join_html([render_tag("ul", items, class_="rule"), evaluation, code]))


def make_rows_section(target: AnalysisTarget, row_count: int) -> Section | None:
    """List the first `row_count` selected rows."""
    if not row_count:
        return None
    table, infos = target.table, target.table.infos[:MAX_COLUMNS]
    names = [info.name for info in infos]
    page = row_page(table, _get_selected_mask(target), size=row_count, columns=names)
    note = f"The first {len(page.frame):,} of {format_count(page.row_count, 'selected row')}"
    if len(names) < len(table.names):
        note += f", in the first {len(names):,} of {len(table.names):,} columns"
    cells = render_table(names, page.format_cells(), [info.kind == "number" for info in infos])
    body = [render_tag("p", note, ".", class_="muted"), render_tag("div", cells, class_="rows")]
    return Section("Rows", join_html(body))


def _get_selected_mask(target: AnalysisTarget) -> Mask:
    """Return the selected rows within the focus, including those that are also in the baseline."""
    assert target.selection is not None
    return target.selection.mask & target.focus.mask if target.focus else target.selection.mask


def _count_class_rows(target: AnalysisTarget, class_index: int) -> int:
    return int(target.get_class_mask(class_index).sum())


def _render_condition(rows: ResolvedRows, table: Table) -> Content:
    selection = rows.to_selection()
    return [to_words(selection, table), _render_code(lambda: to_sql(selection, table))]


def _render_code(generate_code: Callable[[], str]) -> Html | None:
    """Return a code block, or None if the code cannot be generated or is too long."""
    try:
        code = generate_code()
    except InputError:
        return None
    return render_tag("pre", code) if len(code) <= MAX_CODE_LENGTH else None
