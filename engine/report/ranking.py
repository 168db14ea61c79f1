"""The report's ranking section, which shows what the page's panel shows."""

from __future__ import annotations

from collections.abc import Sequence

from gainscope.engine.conditions import to_words
from gainscope.engine.core.formatting import format_count, format_percent
from gainscope.engine.findings import DuplicateGroup, Findings
from gainscope.engine.findings.accounting import (
    EXCLUSION_LABELS,
    SHIFT_TEST_HEADING,
    format_chance_baseline,
    format_conclusion,
    format_names,
    list_excluded_columns,
)
from gainscope.engine.findings.described_side import (
    count_described_rows,
    get_enriched_side,
    is_inverted,
)
from gainscope.engine.ranking import Ranking
from gainscope.engine.report.markup import (
    Content,
    Html,
    Section,
    join_html,
    render_table,
    render_tag,
)

_MAX_LISTED_NAMES = 20


def make_ranking_section(ranking: Ranking, findings: Findings, *, has_given: bool) -> Section:
    title = "What else sets these rows apart" if has_given else "What sets these rows apart"
    body: list[Content] = []
    described_count = count_described_rows(ranking)
    adjective, noun = "selected", "the selection"
    if is_inverted(ranking):
        adjective, noun = "unselected", "the unselected"
        text = f"So this describes the {format_count(described_count, 'row')} left unselected."
        body.append(render_tag("p", f"Nearly all rows are selected. {text}"))
    if conclusion := format_conclusion(ranking, findings):
        body.append(render_tag("p", conclusion))
    if findings.ranked:
        body.append(_render_groups(ranking, findings.ranked, 1))
    if findings.failed_shift_test:
        body.append(render_tag("h3", SHIFT_TEST_HEADING))
        body.append(_render_groups(ranking, findings.failed_shift_test, len(findings.ranked) + 1))
    if findings.ranked or findings.failed_shift_test:
        base_rate = format_percent(described_count / ranking.n_rows, 1)
        explanation = (
            f"Precision is the share of a split's rows that are {adjective}, against {base_rate} "
            f"of all. Recall is its share of {noun}. {ranking.above_chance_count:,} of "
            f"{format_count(len(ranking), 'column')} did better than in "
            f"{format_chance_baseline(ranking)}."
        )
        body.append(render_tag("p", explanation, class_="muted"))
    notes = [
        f"Same story as {group.representative.name}: {_format_duplicates(group)}"
        for group in (*findings.selected_on, *findings.set_aside)
        if group.duplicates
    ]
    notes += [
        f"{EXCLUSION_LABELS[reason]}: {format_names(names, _MAX_LISTED_NAMES)}"
        for reason, names in list_excluded_columns(findings).items()
    ]
    return Section(title, join_html([body, (render_tag("small", note) for note in notes)]))


def _render_groups(ranking: Ranking, groups: Sequence[DuplicateGroup], first_rank: int) -> Html:
    measure = ranking.options.measure.replace("_", " ").capitalize()
    return render_table(
        ["#", "Column", "Split", measure, "Precision", "Recall"],
        (
            [str(rank), *_render_group_cells(group, ranking)]
            for rank, group in enumerate(groups, start=first_rank)
        ),
        [True, False, False, True, True, True],
    )


def _render_group_cells(group: DuplicateGroup, ranking: Ranking) -> list[Content]:
    attribute = group.representative
    side = get_enriched_side(ranking, attribute)
    remarks = ["Exact match"] if attribute.is_exact_match else []
    if group.duplicates:
        remarks.append(f"Same story: {_format_duplicates(group)}")
    bar = render_tag("i", style=f"width: {min(attribute.score, 1):.1%}")
    return [
        [render_tag("b", attribute.name), (render_tag("small", remark) for remark in remarks)],
        to_words(side.selection, ranking.table, named=False) if side.selection else None,
        [render_tag("span", bar, class_="bar"), f"{attribute.score:.3f}"],
        format_percent(side.described_count / max(side.row_count, 1)),
        format_percent(side.described_count / count_described_rows(ranking)),
    ]


def _format_duplicates(group: DuplicateGroup) -> str:
    return format_names(group.names[1:], _MAX_LISTED_NAMES)
