"""A ranking as the page, the commands and the report present it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from gainscope.engine.core.column import ColumnInfo
from gainscope.engine.findings.duplicate_groups import (
    MAX_SEARCH_DEPTH,
    DuplicateGroup,
    GroupedRanking,
    group_attributes,
)
from gainscope.engine.ranking import Ranking
from gainscope.engine.table import Table

UnrankedReason = Literal["left_out", "empty", "constant", "text", "chance", "lower_ranked"]
"""Why a column is not listed.

`text` is a label with no split above chance. `lower_ranked` replaces `chance` and `text` if the
search stopped before the last column above chance.
"""

_MIN_DISTINCT_FINDINGS = 10


@dataclass(frozen=True)
class Findings(GroupedRanking):
    """Every column of a table, in exactly one of these fields.

    Attributes:
        ranked: the distinct findings, best first.
        selected_on: the selected-on columns and their near-duplicates.
        failed_shift_test: findings that other periods of `time_column` show too, best first.
        set_aside: the exact matches that were given, and their duplicates.
        identifiers: the identifiers that are not selected on.
        unranked: the other columns in table order, for each reason that occurs.
        time_column: the time column of the shift test, or None if there was no test.
    """

    failed_shift_test: list[DuplicateGroup]
    set_aside: list[DuplicateGroup]
    identifiers: list[str]
    unranked: dict[UnrankedReason, list[str]]
    time_column: str | None

    @property
    def groups(self) -> list[DuplicateGroup]:
        return [*self.selected_on, *self.set_aside, *self.ranked, *self.failed_shift_test]

    @property
    def has_more(self) -> bool:
        """Whether a larger `k` may list more."""
        return "lower_ranked" in self.unranked


def collect_findings(
    ranking: Ranking, k: int = 20, *, fold: bool = True, table: Table | None = None
) -> Findings:
    """Present the best `k` columns, or more if they hold under `min(k, 10)` distinct findings.

    Args:
        k: also the maximum length of `ranked` and `failed_shift_test` together.
        fold: whether to list duplicates under a better column.
        table: the table that the ranked columns were taken from. Its others are `left_out`.
    """
    depth = k
    while True:
        best = ranking.best(depth)
        is_complete = len(best) < depth or len(best) == len(ranking)
        grouped = group_attributes(ranking, best, fold=fold)
        has_enough = len(grouped.ranked) >= min(k, _MIN_DISTINCT_FINDINGS)
        if is_complete or has_enough or depth >= MAX_SEARCH_DEPTH:
            break
        depth = min(4 * depth, MAX_SEARCH_DEPTH)

    is_complete = is_complete and len(grouped.ranked) <= k
    groups = grouped.ranked[:k]
    listed = {name for group in (*grouped.selected_on, *groups) for name in group.names}
    listed.update(ranking.identifier_names)
    unranked: dict[UnrankedReason, list[str]] = {reason: [] for reason in get_args(UnrankedReason)}
    unranked["left_out"] = [x for x in table.names if x not in ranking.table] if table else []
    for info in ranking.table.infos:
        if info.name not in listed:
            unranked[_get_unranked_reason(info, is_complete)].append(info.name)
    set_aside = [x for x in grouped.selected_on if x.names[0] in ranking.set_aside_names]
    return Findings(
        ranked=[x for x in groups if x.representative.passes_shift_test is not False],
        selected_on=[x for x in grouped.selected_on if x not in set_aside],
        failed_shift_test=[x for x in groups if x.representative.passes_shift_test is False],
        set_aside=set_aside,
        identifiers=ranking.identifier_names,
        unranked={reason: names for reason, names in unranked.items() if names},
        time_column=ranking.shift_time_column if groups else None,
    )


def _get_unranked_reason(info: ColumnInfo, is_complete: bool) -> UnrankedReason:
    if not info.distinct:
        return "empty"
    if info.distinct == 1 and not info.missing:
        return "constant"
    if not is_complete:
        return "lower_ranked"
    return "text" if info.kind == "label" else "chance"
