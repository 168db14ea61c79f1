"""The rule at the bottom of the panel. It is searched for only while its section is open."""

from __future__ import annotations

from gainscope.app.dashboard.analyses import RULE_FIELDS, get_rule
from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.selection_text import CodeLanguage, format_selection_code
from gainscope.engine.conditions import to_sql
from gainscope.engine.findings import NoRuleError
from gainscope.engine.selection import And, Selection

_MAX_TOOLTIP_LENGTH = 1_000


class NoRulePayload(Payload):
    """`offered` says whether the section can be opened, and `message` why it has no rule."""

    offered: bool
    message: str | None = None


class RulePayload(Payload):
    """`in_full` is each condition as SQL. The last four fields are row counts."""

    offered: bool
    conditions: list[str]
    in_full: list[str]
    precision: float
    recall: float
    base_rate: float
    held_out: int
    covered: int
    missed: int
    wrongly_included: int


class RuleSection(ViewFeature[RulePayload | NoRulePayload]):
    name = "rule"
    watched_fields = RULE_FIELDS

    def compute_payload(self, resolved: ResolvedState) -> RulePayload | NoRulePayload:
        if not (resolved.state.rule and resolved.selected):
            return NoRulePayload(offered=resolved.selected is not None)
        try:
            rule = get_rule(resolved)
        except NoRuleError as error:
            return NoRulePayload(offered=True, message=str(error))
        sql_texts = [to_sql(condition, resolved.table) for condition in rule.conditions]
        return RulePayload(
            offered=True,
            conditions=list(rule.condition_texts),
            in_full=[text[:_MAX_TOOLTIP_LENGTH] for text in sql_texts],
            precision=rule.precision,
            recall=rule.recall,
            base_rate=rule.held_out.base_rate,
            held_out=rule.held_out.row_count,
            covered=rule.overall.covered_count,
            missed=rule.missed_count,
            wrongly_included=rule.wrongly_included_count,
        )

    @command("open")
    def set_open(self, on: bool) -> None:
        self.store.update_state(rule=on, undoable=False)

    @command("select")
    async def select_covered_rows(self, resolved: ResolvedState) -> None:
        """Select exactly the rows that `RulePayload.covered` counts."""
        self.store.select(await run_on_worker(_get_covered_selection, resolved))

    @query("code")
    def get_code(self, resolved: ResolvedState, language: CodeLanguage) -> str:
        return format_selection_code(get_rule(resolved).covered, resolved, language)


def _get_covered_selection(resolved: ResolvedState) -> Selection:
    """Return the rule's conditions, restricted to labeled rows only if they match other rows."""
    rule = get_rule(resolved)
    conditions = And.combine(*rule.conditions)
    if resolved.get_subset(conditions).count == rule.overall.covered_count:
        return conditions
    return And.combine(conditions, *rule.target.get_labeled_clauses())
