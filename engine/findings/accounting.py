"""How an analysis treats each row and column, as the page, the commands and the report state it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from gainscope.engine.aggregates.row_sets import RowSets
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.core.formatting import format_count
from gainscope.engine.findings.presentation import Findings
from gainscope.engine.ranking import Ranking
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.target.identifiers import has_weight_name

ExclusionReason = Literal[
    "selected_on", "set_aside", "identifier", "weight", "text", "constant", "empty", "left_out"
]

EXCLUSION_LABELS: dict[ExclusionReason, str] = {
    "selected_on": "Selected on",
    "set_aside": "Set aside",
    "identifier": "Identifiers",
    "weight": "Survey weights",
    "text": "Too many different values",
    "constant": "Only one value",
    "empty": "No values",
    "left_out": "Left out",
}

SHIFT_TEST_HEADING = "True of these rows, but any period shows as much"


def list_excluded_columns(findings: Findings) -> dict[ExclusionReason, list[str]]:
    """Return the columns that have no rank, for each reason that occurs.

    Every other column is a finding, a duplicate, below chance or lower ranked.
    """
    names_by_reason: dict[ExclusionReason, list[str]] = {
        "selected_on": [group.representative.name for group in findings.selected_on],
        "set_aside": [group.representative.name for group in findings.set_aside],
        "identifier": [name for name in findings.identifiers if not has_weight_name(name)],
        "weight": [name for name in findings.identifiers if has_weight_name(name)],
        "text": findings.unranked.get("text", []),
        "constant": findings.unranked.get("constant", []),
        "empty": findings.unranked.get("empty", []),
        "left_out": findings.unranked.get("left_out", []),
    }
    return {reason: names for reason, names in names_by_reason.items() if names}


def add_duplicate_column(frame: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Return a ranking's frame with `same_story_as`: the column that each is folded under."""
    folded = findings.folded
    return frame.assign(same_story_as=[folded.get(name) for name in frame["attribute"]])


def format_conclusion(ranking: Ranking, findings: Findings) -> str | None:
    """Say why there is no finding, or return None if there is one."""
    if findings.ranked:
        return None
    if findings.failed_shift_test:
        return "Nothing is particular to this period."
    if ranking.has_too_few_rows:
        return "Too few rows to tell."
    return f"No column is stronger than in {format_chance_baseline(ranking)}."


def format_chance_baseline(ranking: Ranking) -> str:
    """Name what "chance" means for `ranking`."""
    return f"a random selection of {'whole groups' if ranking.grouping else 'this many rows'}"


def get_row_sets(target: AnalysisTarget) -> RowSets:
    """Return the rows on each side of `target`, which must be a selection, and on neither."""
    assert target.selection is not None
    left_out = None
    if target.overlap_count or target.excludes_unknown:
        mask = np.zeros(target.table.n_rows, bool)
        if target.baseline:
            mask |= target.selection.mask & target.baseline.mask
        if target.unknown and target.excludes_unknown:
            mask |= target.unknown.mask
        left_out = Subset(mask & target.focus.mask if target.focus else mask)
    compared, selected = (Subset(target.get_class_mask(index)) for index in (0, 1))
    return RowSets(selected, compared, left_out, target.baseline is not None)


def count_known_rows(target: AnalysisTarget) -> int:
    """Return the denominator of the selected count: the focus without its excluded unknown rows.

    With a baseline it is the whole focus, since an unknown row may then be a selected one.
    """
    row_count = int(np.count_nonzero(target.focus.mask)) if target.focus else target.table.n_rows
    is_reduced = target.excludes_unknown and target.baseline is None
    return row_count - target.unknown_count if is_reduced else row_count


def format_grouping(target: AnalysisTarget) -> str | None:
    """Return "Counted as 5,111 orders", or None if the rows count as independent."""
    return f"Counted as {target.grouping.text}" if target.grouping else None


def format_unknown_rows(target: AnalysisTarget) -> str | None:
    """State where the rows with an unknown condition are counted, or return None if none exist."""
    if not target.unknown_count:
        return None
    subject = f"{format_count(target.unknown_count, 'row')} with no value"
    verb = "is" if target.unknown_count == 1 else "are"
    if target.excludes_unknown:
        return f"{subject} {verb} on neither side"
    return f"{subject} {verb} counted {'too' if target.baseline else 'with the rest'}"


def format_row_statements(target: AnalysisTarget) -> list[str]:
    """Return a sentence for the groups and one for the unknown rows, each only if it applies."""
    return [f"{text}." for text in (format_grouping(target), format_unknown_rows(target)) if text]


def format_names(names: Sequence[str], max_count: int) -> str:
    """Join `names`, as in "a, b and 12 more" if there are more than `max_count`."""
    if len(names) <= max_count:
        return ", ".join(names)
    return f"{', '.join(names[: max_count - 1])} and {len(names) - max_count + 1:,} more"
