"""The panel's footer, which accounts for every column that the ranking does not list."""

from __future__ import annotations

from contextlib import suppress
from typing import Literal

from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.engine.findings.accounting import (
    EXCLUSION_LABELS,
    ExclusionReason,
    list_excluded_columns,
)
from gainscope.engine.ranking import NoRankingError

FooterReason = Literal[ExclusionReason, "unused"]

_UNUSED_LABEL = "Switched off in Columns"
_MAX_LISTED_NAMES = 3


class UnrankedColumns(Payload):
    """The first `names` of the `count` columns that are not ranked for `reason`."""

    reason: FooterReason
    label: str
    names: list[str]
    count: int


def build_footer(resolved: ResolvedState) -> list[UnrankedColumns]:
    return [
        UnrankedColumns(
            reason,
            _UNUSED_LABEL if reason == "unused" else EXCLUSION_LABELS[reason],
            names[:_MAX_LISTED_NAMES],
            len(names),
        )
        for reason, names in get_unranked_names(resolved).items()
        if names
    ]


def get_unranked_names(resolved: ResolvedState) -> dict[FooterReason, list[str]]:
    """Return the names for each reason. With no ranking, only the left-out columns are listed."""
    state, aliases = resolved.state, dict(resolved.state.names)
    names: dict[FooterReason, list[str]] = {}
    with suppress(NoRankingError):
        names.update(list_excluded_columns(resolved.grouped_ranking).items())
        unused_names = (name for name in state.choices.ignore if name in resolved.source_table)
        names["unused"] = [aliases.get(name, name) for name in unused_names]
    names["left_out"] = [name for name in state.left_out if name in resolved.user_table]
    return names
