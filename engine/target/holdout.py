"""Every train/test split and cross-validation fold. Each one partitions the target's scope.

Unless the caller names the rows, the rows of one group are on the same side.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.errors import InputError
from gainscope.engine.selection import Rows, Selection
from gainscope.engine.table import Table
from gainscope.engine.target.rows import ResolvedRows, Where, resolve_rows
from gainscope.engine.target.sampling import sample_rows
from gainscope.engine.target.target import AnalysisTarget

HeldOut = Where | Sequence[int]
"""The `held_out` argument: a `Where`, or row indices as integers or as text such as "0, 50"."""

_ROW_INDEX_LIST = re.compile(r"(?:[\s,]*+[0-9]{1,18}+\b)++[\s,]*")
_MIN_BERNOULLI_ROWS = 20_000
"""From this class size, one random byte per row replaces the slower exact-size sample."""


class TrainTestSplit(NamedTuple):
    """Disjoint, ascending row indices."""

    train_rows: Array
    test_rows: Array


def resolve_held_out(table: Table, held_out: HeldOut) -> Mask:
    """Return the mask of the rows that `held_out` names."""
    if isinstance(held_out, str) and _ROW_INDEX_LIST.fullmatch(held_out):
        return Rows(tuple(map(int, held_out.replace(",", " ").split()))).mask(table)
    if not isinstance(held_out, str | Selection | ResolvedRows):
        indices = np.asarray(held_out)
        if indices.dtype.kind in "iu":
            return Rows(tuple(indices.ravel().tolist())).mask(table)
    return resolve_rows(table, held_out).mask  # type: ignore[arg-type]


def split_named_rows(target: AnalysisTarget, held_out: HeldOut) -> TrainTestSplit:
    """Hold out the rows that the user named. At least one of them must be in scope."""
    rows = target.get_scope_rows()
    is_test = resolve_held_out(target.table, held_out)[rows]
    if not is_test.any():
        raise InputError("None of the held-out rows is among the rows to explain.")
    return _partition_rows(rows, is_test)


def split_every_fourth_row(target: AnalysisTarget) -> TrainTestSplit:
    """Hold out the rows whose index is 3 modulo 4. The target must vary within the scope.

    If those rows are unrepresentative, as in data with a period of four, hold out every fourth row
    in order of the target's values instead. With groups, hold out every fourth group in that order.
    """
    rows = target.get_scope_rows()
    if (ranks := _rank_groups(target, np.random.default_rng(0))) is not None:
        return _partition_rows(rows, ranks % 4 == 1)
    values = target.values[rows]
    is_test = rows % 4 == 3
    if not _is_representative(values, is_test):
        is_test[:] = False
        is_test[_sort_with_random_ties(values)[1::4]] = True
    return _partition_rows(rows, is_test)


def split_folds(target: AnalysisTarget, fold_count: int) -> Iterator[TrainTestSplit]:
    """Yield the splits of stratified cross-validation: `fold_count`, or one per row or group."""
    rows = target.get_scope_rows()
    ranks = _rank_groups(target, np.random.default_rng(0))
    if ranks is None:
        ranks = np.empty(len(rows), np.intp)
        ranks[_sort_with_random_ties(target.values[rows])] = np.arange(len(rows))
    folds = ranks % fold_count
    for fold in range(int(folds.max(initial=-1)) + 1):
        yield _partition_rows(rows, folds == fold)


def draw_test_mask(target: AnalysisTarget, fraction: float, rng: np.random.Generator) -> Mask:
    """Return a mask of a random `fraction` of each class in scope.

    The fraction is exact for small classes, and holds in expectation for large ones. With groups,
    it is a fraction of the groups.
    """
    test_mask = np.zeros(target.table.n_rows, bool)
    if (ranks := _rank_groups(target, rng)) is not None:
        test_mask[target.get_scope_rows()] = (ranks * fraction + rng.random()) % 1 < fraction
        return test_mask
    draws: Mask | None = None
    for class_index in reversed(range(len(target.classes))):
        class_mask = target.get_class_mask(class_index)
        class_size = int(np.count_nonzero(class_mask))
        if class_size < _MIN_BERNOULLI_ROWS:
            test_mask[sample_rows(class_mask, round(fraction * class_size), rng)] = True
            continue
        if draws is None:
            draws = np.frombuffer(rng.bytes(len(test_mask)), np.uint8) < round(256 * fraction)
        test_mask |= class_mask & draws
    return test_mask


def _rank_groups(target: AnalysisTarget, rng: np.random.Generator) -> Array | None:
    """Return, for each row in scope, its group's rank by mean target value, with random ties.

    Evenly spaced ranks are a stratified sample. Return None with fewer than two groups.
    """
    if target.grouping is None or target.grouping.count < 2:
        return None
    grouped_rows = target.grouping.grouped_rows
    sizes = grouped_rows.sizes
    sums = np.bincount(grouped_rows.codes, target.values[grouped_rows.rows], len(sizes))
    groups = rng.permutation(np.flatnonzero(sizes))
    ranks = np.empty(len(sizes), np.intp)
    ranks[groups[np.argsort(sums[groups] / sizes[groups], kind="stable")]] = np.arange(len(groups))
    return np.asarray(ranks[grouped_rows.codes])


def _partition_rows(rows: Array, is_test: Mask) -> TrainTestSplit:
    return TrainTestSplit(rows[~is_test], rows[is_test])


def _sort_with_random_ties(values: Array) -> Array:
    """Return the indices that sort `values`, with ties in a fixed pseudorandom order."""
    permutation = np.random.default_rng(0).permutation(len(values))
    return permutation[np.argsort(values[permutation], kind="stable")]


def _is_representative(values: Array, is_test: Mask) -> bool:
    """Return True if about a quarter is held out, both parts vary, and their means are close."""
    values = values / np.abs(values).max()
    test_values, train_values = values[is_test], values[~is_test]
    if not 0.15 < is_test.mean() < 0.35 or not np.ptp(test_values) or not np.ptp(train_values):
        return False
    standard_error = values.std() / np.sqrt(len(test_values))
    return bool(abs(test_values.mean() - train_values.mean()) < 4.5 * standard_error)
