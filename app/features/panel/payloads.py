"""What the browser receives for the ranking panel.

The panel describes the selected rows or, if nearly all rows are selected, the unselected ones.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from msgspec.structs import asdict, replace

from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.selection_text import format_selection_parts
from gainscope.app.features.panel.footer import UnrankedColumns, build_footer
from gainscope.app.features.panel.grouping import format_group_label
from gainscope.engine.aggregates.examples import suggest_selections
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.conditions import to_words
from gainscope.engine.core.column import Kind
from gainscope.engine.findings import DuplicateGroup
from gainscope.engine.findings.accounting import (
    SHIFT_TEST_HEADING,
    format_grouping,
    format_unknown_rows,
)
from gainscope.engine.findings.described_side import (
    count_described_rows,
    get_enriched_side,
    is_inverted,
)
from gainscope.engine.ranking import Attribute, NoRankingError
from gainscope.engine.ranking.query import TIE_TOLERANCE
from gainscope.engine.target import GroupKey

_VISIBLE_ROW_COUNT = 12
_MAX_LISTED_DUPLICATES = 12


class AttributeRow(Payload):
    """One ranked column.

    Attributes:
        chance: whether its split is no better than chance.
        exact: whether its split restates the selection.
        any_period: whether it fails the shift test.
        split: the text of the enriched side, which has `side_rows` rows.
        side_described: how many of those are among the described rows.
        selected: the selected rows in each histogram bin; `others` counts the compared rows.
        copies: the first of its `n_copies` near-duplicates, if it represents a group.
    """

    name: str
    kind: Kind
    score: float
    gain: float
    gain_ratio: float
    chance: bool
    exact: bool
    any_period: bool
    split: str | None
    side_rows: int
    side_described: int
    selected: list[int]
    others: list[int]
    copies: list[AttributeRow] | None = None
    n_copies: int | None = None


class SelectedOnRow(Payload):
    """A column that the selection is defined on, and its near-duplicates."""

    name: str
    score: float
    copies: list[AttributeRow]
    n_copies: int


class UnknownRows(Payload):
    """The rows for which the condition is unknown. Both flags are off if no other rest exists."""

    text: str
    excluded: bool
    included_by_user: bool


class PanelPayload(Payload):
    """The settings and, if there is no ranking, either `examples` to select or a `message`."""

    given: list[list[str]]
    unranked: list[UnrankedColumns]
    against: bool
    has_times: bool
    unknown: UnknownRows | None = None
    examples: list[list[str]] | None = None
    message: str | None = None


class RankingPayload(PanelPayload, kw_only=True):
    """The top of the ranking.

    Attributes:
        ranked: the findings, then those that fail the shift test.
        selected_on: the selected-on and set-aside columns.
        following: the best columns below chance, if none is above it.
        n_head: the number of columns in `ranked` and in all lists of near-duplicates.
        described: the number of described rows, out of `rows`.
        set_aside: the indices of the `given` splits that are exact matches.
        counted_as: the statement of the groups, if there are any.
        chosen_group: the picker's label of the group key, if the user chose one.
    """

    ranked: list[AttributeRow]
    selected_on: list[SelectedOnRow]
    following: list[AttributeRow]
    n_head: int
    n_columns: int
    rest_is_chance: bool
    too_few_rows: bool
    tied: list[str]
    inverted: bool
    described: int
    rows: int
    any_period_heading: str
    set_aside: list[int]
    counted_as: str | None = None
    chosen_group: str | None = None


def build_panel_payload(resolved: ResolvedState) -> PanelPayload:
    state, user_table = resolved.state, resolved.user_table
    format_parts = partial(format_selection_parts, table=resolved.table)
    settings = PanelPayload(
        given=list(map(format_parts, state.accepted)),
        unranked=build_footer(resolved),
        against=state.baseline is not None,
        has_times=any(info.kind == "time" for info in user_table.infos),
        unknown=_describe_unknown_rows(resolved),
    )
    if resolved.selected is None:
        examples = suggest_selections(user_table, resolved.focus)
        return replace(settings, examples=list(map(format_parts, examples)))
    try:
        return _build_ranking_payload(resolved, settings)
    except NoRankingError as error:
        return replace(settings, message=str(error))


def build_attribute_rows(
    resolved: ResolvedState, attributes: Sequence[Attribute]
) -> list[AttributeRow]:
    table = resolved.user_table
    bin_counts = _count_bins(resolved, [attribute.name for attribute in attributes])
    rows = []
    for attribute, (selected_counts, compared_counts) in zip(attributes, bin_counts, strict=True):
        side = get_enriched_side(resolved.ranking, attribute)
        row = AttributeRow(
            name=attribute.name,
            kind=table.info(attribute.name).kind,
            score=attribute.score,
            gain=attribute.gain,
            gain_ratio=attribute.gain_ratio,
            chance=not attribute.above_chance,
            exact=attribute.is_exact_match,
            any_period=attribute.passes_shift_test is False,
            split=to_words(side.selection, resolved.table, named=False) if side.selection else None,
            side_rows=side.row_count,
            side_described=side.described_count,
            selected=selected_counts,
            others=compared_counts,
        )
        rows.append(row)
    return rows


def _count_bins(resolved: ResolvedState, names: list[str]) -> list[tuple[list[int], list[int]]]:
    """Return the selected and the compared rows in each bin of each column."""
    row_sets = resolved.row_sets
    assert row_sets
    # Without a baseline, subtraction is cheaper than counting the rest, which is usually large.
    subsets = [row_sets.selected, row_sets.baseline or row_sets.left_out]
    counts = []
    for histogram in compute_histograms(resolved.user_table, names, resolved.focus, subsets):
        selected, others = (each or [0] * len(histogram.totals) for each in histogram.counts)
        if not row_sets.has_baseline:
            bins = zip(histogram.totals, selected, others, strict=True)
            others = [total - chosen - left_out for total, chosen, left_out in bins]
        counts.append((selected, others))
    return counts


def _describe_unknown_rows(resolved: ResolvedState) -> UnknownRows | None:
    if not (resolved.target and (text := format_unknown_rows(resolved.target))):
        return None
    return UnknownRows(text, resolved.target.excludes_unknown, resolved.state.include_unknown)


def _build_ranking_payload(resolved: ResolvedState, settings: PanelPayload) -> RankingPayload:
    ranking, findings, group_key = resolved.ranking, resolved.grouped_ranking, resolved.group_by
    ranked_groups = [*findings.ranked, *findings.failed_shift_test]
    unranked_groups = [*findings.selected_on, *findings.set_aside]
    attributes = [group.representative for group in ranked_groups]
    for group in (*ranked_groups, *unranked_groups):
        attributes += group.duplicates[:_MAX_LISTED_DUPLICATES]
    rows = {row.name: row for row in build_attribute_rows(resolved, attributes)}

    def get_duplicate_rows(group: DuplicateGroup) -> list[AttributeRow]:
        return [rows[duplicate.name] for duplicate in group.duplicates[:_MAX_LISTED_DUPLICATES]]

    def build_ranked_row(group: DuplicateGroup) -> AttributeRow:
        row, copies = rows[group.representative.name], get_duplicate_rows(group)
        return replace(row, copies=copies, n_copies=len(group.duplicates))

    def build_selected_on_row(group: DuplicateGroup) -> SelectedOnRow:
        first, copies = group.representative, get_duplicate_rows(group)
        return SelectedOnRow(first.name, first.score, copies, len(group.duplicates))

    head_count = len(ranked_groups) + len(findings.folded)
    following_names = findings.unranked.get("lower_ranked" if findings.has_more else "chance", ())
    below_chance = [] if rows else resolved.get_following_attributes(0, _VISIBLE_ROW_COUNT)
    top = [group.representative for group in findings.ranked]
    tied_names = [each.name for each in top if top[0].score - each.score < TIE_TOLERANCE]
    return RankingPayload(
        **asdict(settings),
        ranked=list(map(build_ranked_row, ranked_groups)),
        selected_on=list(map(build_selected_on_row, unranked_groups)),
        following=build_attribute_rows(resolved, below_chance),
        n_head=head_count,
        n_columns=head_count + len(following_names),
        rest_is_chance=not findings.has_more,
        too_few_rows=not rows and ranking.has_too_few_rows,
        tied=tied_names if len(tied_names) > 1 else [],
        inverted=is_inverted(ranking),
        described=count_described_rows(ranking),
        rows=ranking.n_rows,
        set_aside=[
            index
            for index, split in enumerate(resolved.state.accepted)
            if set(split.columns()).intersection(ranking.set_aside_names)
        ],
        any_period_heading=SHIFT_TEST_HEADING,
        counted_as=format_grouping(ranking.target),
        chosen_group=format_group_label(group_key) if isinstance(group_key, GroupKey) else None,
    )
