"""Set aside an accepted split that restates the selection, since it leaves nothing to explain."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.target.rows import ResolvedRows
from gainscope.engine.target.target import AnalysisTarget

EXACT_MATCH_FRACTION = 0.9
"""A split is an exact match if its gain is at least this fraction of the largest possible."""


def set_aside_exact_matches(target: AnalysisTarget) -> tuple[AnalysisTarget, tuple[str, ...]]:
    """Replace each given split that is an exact match by counting its column as selected on.

    Returns:
        The new target, and the columns that were not selected on before.
    """
    exact = [split for split in target.given if _is_exact_match(target, split)]
    if not exact:
        return target, ()
    names = dict.fromkeys(name for split in exact for name in split.columns)
    added = tuple(x for x in names if x in target.candidates and x not in target.defining_columns)
    given = tuple(split for split in target.given if split not in exact)
    return replace(target, given=given, selected_on=(*target.selected_on, *added)), added


def _is_exact_match(target: AnalysisTarget, split: ResolvedRows) -> bool:
    if split.source is None or len(split.source.columns()) != 1:
        return False
    class_masks = map(target.get_class_mask, range(len(target.classes)))
    counts = np.array(
        [(np.count_nonzero(x), np.count_nonzero(x & split.mask)) for x in class_masks]
    )
    totals, left = counts.T
    remaining = _compute_total_entropy(left) + _compute_total_entropy(totals - left)
    return remaining <= (1 - EXACT_MATCH_FRACTION) * _compute_total_entropy(totals)


def _compute_total_entropy(counts: Array) -> float:
    counts = counts[counts > 0]
    return float(counts @ np.log2(counts.sum() / counts))
