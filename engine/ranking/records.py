"""Each column's best split as an element of a structured array: cheap to build, sort and send."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.ranking.query import TIE_TOLERANCE


class SplitKind(IntEnum):
    NONE = 0
    MISSING = 1
    THRESHOLD = 2
    BAND = 3
    LEVELS = 4
    BRANCHES = 5


@cache
def _get_record_dtype(class_count: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("shard_index", np.int64),
            ("kind", np.int8),
            ("score", float),
            ("gain_ratio", float),
            ("gain", float),
            ("total_gain", float),
            ("cost", float),
            ("penalty", float),  # Subtracted from the total gain before scoring.
            ("split_info", float),
            ("above_chance", bool),
            ("is_concentrated", bool),  # The column has a concentrated value: see `named_levels`.
            ("left_counts", np.int64, (class_count,)),
            ("sorted_indices", np.int64, (2,)),  # Of a threshold, twice, or of a band's ends.
            ("missing_left", bool),
            # For each side, its level codes and their row counts. A right side may be omitted.
            ("levels", object),
        ],
        align=True,
    )


def make_empty_records(shard_indices: Array, class_count: int) -> Array:
    """Return records of kind `NONE` for the columns `shard_indices`."""
    records = np.zeros(len(shard_indices), _get_record_dtype(class_count))
    records["shard_index"] = shard_indices
    return records


def concatenate_records(arrays: Sequence[Array]) -> Array:
    # An explicit dtype skips NumPy's slow field-by-field type promotion.
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, dtype=arrays[0].dtype)


def argmax_by_group(groups: Array, values: Array, tie_breakers: Array, tolerance: float) -> Array:
    """Return the index of the largest of `values` in each group that occurs, in order of group.

    All arrays are `[item]`. Values within `tolerance` of the maximum are tied, and the lowest of
    their `tie_breakers` wins.
    """
    if not len(groups):
        return np.zeros(0, np.intp)
    maxima = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(maxima, groups, values)
    tied = np.flatnonzero(values >= maxima[groups] - tolerance)
    tied = tied[np.lexsort((tie_breakers[tied], groups[tied]))]
    return tied[is_run_start(groups[tied])]


def is_run_start(values: Array) -> Mask:
    """Mark the first element of each run of equal `values`."""
    is_start = np.ones(len(values), bool)
    is_start[1:] = values[1:] != values[:-1]
    return is_start


def argsort_records(records: Array, table_indices: Array) -> Array:
    """Order by above chance first, then score, then having a split, then `table_indices`."""
    by_score = np.argsort(-records["score"], kind="stable")
    scores = records["score"][by_score]
    score_ranks = np.zeros(len(records), np.intp)
    score_ranks[by_score[1:]] = np.cumsum(scores[:-1] - scores[1:] >= TIE_TOLERANCE)
    has_no_split = records["kind"] == SplitKind.NONE
    return np.lexsort((table_indices, has_no_split, score_ranks, ~records["above_chance"]))
