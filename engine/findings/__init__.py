"""Analyses built on a ranking: duplicate groups, the best pair, rules, row pages and exports."""

from gainscope.engine.derived.time_parts import with_time_parts
from gainscope.engine.findings.duplicate_groups import (
    DuplicateGroup,
    GroupedRanking,
    same_story,
)
from gainscope.engine.findings.exports import write_csv, write_rows
from gainscope.engine.findings.pairs import Pair, best_pair
from gainscope.engine.findings.presentation import (
    Findings,
    UnrankedReason,
    collect_findings,
)
from gainscope.engine.findings.rows import RowPage, row_page
from gainscope.engine.findings.rules import NoRuleError, Rule, find_rule, find_target_rule

__all__ = [
    "DuplicateGroup",
    "Findings",
    "GroupedRanking",
    "NoRuleError",
    "Pair",
    "RowPage",
    "Rule",
    "UnrankedReason",
    "best_pair",
    "collect_findings",
    "find_rule",
    "find_target_rule",
    "row_page",
    "same_story",
    "with_time_parts",
    "write_csv",
    "write_rows",
]
