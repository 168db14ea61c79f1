"""The ranking panel: the columns that distinguish the selected rows, and actions on them."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from gainscope.app.dashboard.column_search import ColumnList, SearchText, list_matches
from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.features.panel.footer import FooterReason, get_unranked_names
from gainscope.app.features.panel.grouping import get_group_key, list_group_choices
from gainscope.app.features.panel.payloads import (
    AttributeRow,
    PanelPayload,
    build_attribute_rows,
    build_panel_payload,
)
from gainscope.app.state import RANKING_FIELDS
from gainscope.app.state.column_roles import set_column_roles
from gainscope.app.state.selection_edits import SelectionMode
from gainscope.engine import InputError, Selection
from gainscope.engine.aggregates.examples import suggest_selections
from gainscope.engine.aggregates.histograms import compute_medians
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.derived import TimePart
from gainscope.engine.findings.described_side import get_enriched_side
from gainscope.engine.ranking import Measure, NoRankingError
from gainscope.engine.target import MAX_GIVEN
from gainscope.engine.target.identifiers import find_identifiers

MAX_PAGE_SIZE = 60

Index = Annotated[int, Meta(ge=0)]


class RankingPanel(ViewFeature[PanelPayload]):
    name = "panel"
    watched_fields = (*RANKING_FIELDS, "fold")

    def compute_payload(self, resolved: ResolvedState) -> PanelPayload:
        return build_panel_payload(resolved)

    @query("rows")
    def get_rows(
        self, resolved: ResolvedState, start: Index, stop: Index
    ) -> list[AttributeRow] | None:
        """Return a slice of the columns after the findings, for scrolling."""
        try:
            attributes = resolved.get_following_attributes(start, min(stop, start + MAX_PAGE_SIZE))
        except NoRankingError:
            return None
        return build_attribute_rows(resolved, attributes)

    @query("medians")
    def get_medians(self, resolved: ResolvedState, column: str) -> list[str | None] | None:
        """Return the medians of the selected rows and of the rows that they are compared with."""
        if not ((row_sets := resolved.row_sets) and column in resolved.table):
            return None
        info = resolved.table.info(column)
        medians = compute_medians(resolved.table, column, [row_sets.selected, row_sets.compared])
        return [None if median is None else format_value(median, info) for median in medians]

    @query("groups")
    def find_group_choices(self, resolved: ResolvedState, search: SearchText) -> ColumnList:
        return list_group_choices(resolved.user_table, search)

    @query("unranked")
    def find_unranked_columns(
        self, resolved: ResolvedState, search: SearchText, reason: FooterReason
    ) -> ColumnList:
        return list_matches(get_unranked_names(resolved).get(reason, ()), search, lambda _: "")

    @command("example")
    async def select_example(self, resolved: ResolvedState, index: Index) -> None:
        examples = await run_on_worker(suggest_selections, resolved.user_table, resolved.focus)
        if index < len(examples):
            self.store.select(examples[index])

    @command("select")
    async def select_side(self, resolved: ResolvedState, column: str, mode: SelectionMode) -> None:
        """Select the side of the split of `column` that the panel describes."""
        self.store.select(await run_on_worker(_require_side, resolved, column), mode)

    @command("accept")
    async def add_given_split(self, resolved: ResolvedState, column: str) -> None:
        side = await run_on_worker(_require_side, resolved, column)
        accepted = tuple(dict.fromkeys((*self.store.state.accepted, side)))
        if len(accepted) > MAX_GIVEN:
            raise InputError(f"Up to {MAX_GIVEN} splits can be given. Take one back first.")
        self.store.update_state(accepted=accepted)

    @command("remove_given")
    def remove_given_split(self, index: Index) -> None:
        accepted = self.store.state.accepted
        self.store.update_state(accepted=accepted[:index] + accepted[index + 1 :])

    @command("leave_out")
    def set_left_out(self, resolved: ResolvedState, column: str, out: bool = True) -> None:
        others = tuple(name for name in self.store.state.left_out if name != column)
        is_left_out = out and column in resolved.user_table
        self.store.update_state(left_out=(*others, column) if is_left_out else others)

    @command("rank_identifier")
    async def rank_identifier(self, resolved: ResolvedState, column: str) -> None:
        """Overrule that `column` is an identifier."""
        table = resolved.user_table
        names, detected = [table.info(column).name], await run_on_worker(find_identifiers, table)
        self.store.set_state(set_column_roles(self.store.state, names, "ranked", detected))

    @command("restore_all")
    def clear_left_out(self) -> None:
        self.store.update_state(left_out=())

    @command("group_by")
    async def set_group_key(self, resolved: ResolvedState, label: str) -> None:
        key = await run_on_worker(get_group_key, resolved.user_table, label)
        self.store.update_state(use_groups=True, group_key=key)

    @command("use_groups")
    def set_group_detection(self, on: bool) -> None:
        """Detect the groups or, if `on` is false, count the rows as independent."""
        self.store.update_state(use_groups=on, group_key=None)

    @command("include_unknown")
    def set_include_unknown(self, on: bool) -> None:
        self.store.update_state(include_unknown=on)

    @command("measure")
    def set_measure(self, measure: Measure) -> None:
        self.store.update_state(measure=measure)

    @command("fold")
    def set_duplicate_grouping(self, on: bool) -> None:
        self.store.update_state(fold=on)

    @command("time_parts")
    def set_time_parts(self, resolved: ResolvedState, on: bool) -> None:
        table = resolved.user_table
        part_names = {info.name for info in table.infos if isinstance(info.derivation, TimePart)}
        state = replace(self.store.state, time_parts=on)
        self.context.set_pruned_state(state, table, () if on else part_names)


def _require_side(resolved: ResolvedState, column: str) -> Selection:
    side = get_enriched_side(resolved.ranking, resolved.ranking.score_columns([column])[0])
    if side.selection is None:
        raise InputError(f"{column!r} has no split here.")
    return side.selection
