"""Detect pairs of columns that encode the same variable, independently of any selection.

A row sample rejects clearly unrelated pairs. Every other pair is tested once on all rows.
"""

from __future__ import annotations

import hashlib
import math
import weakref
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from gainscope.engine.core.cache import Cache, get_cached
from gainscope.engine.core.column import Array, Column, ColumnInfo
from gainscope.engine.table import Table

MIN_CORRELATION = 0.98
"""The minimum absolute Spearman correlation, over the rows where both columns are present."""

MIN_DETERMINATION = 0.85
"""The minimum `_compute_determination` at which one category refines another."""

_SAMPLE_SIZE = 4_096
_MIN_SHARED_ROWS = 5
_ROUNDING_TOLERANCE = 1e-12

_sample_results = Cache(128 << 20)


class _DenseRanks:
    """The dense ranks of some rows of a column.

    Attributes:
        codes: each row's index among the sorted distinct values, or -1 if it is missing.
        non_modal_count: the number of present rows that differ from the most frequent value.
        normalized: `_normalize_ranks(codes)`, or None if any row is missing.
        digest: a hash of `codes`, used as a cache key.
    """

    def __init__(self, column: Column, rows: Array | slice) -> None:
        is_present = ~column.missing_mask[rows]
        self.codes = np.full(len(is_present), -1, np.int32)
        self.codes[is_present] = np.unique(column.values[rows][is_present], return_inverse=True)[1]
        counts = np.bincount(self.codes[is_present], minlength=1)
        self.present_count = int(counts.sum())
        self.non_modal_count = self.present_count - int(counts.max())
        self.normalized = _normalize_ranks(self.codes) if is_present.all() else None
        self.digest = hashlib.sha256(self.codes).digest()
        self.nbytes = 3 * self.codes.nbytes


class DuplicateDetector:
    """Tests pairs among the columns `names`, whose samples it fetches in one batch."""

    def __init__(self, table: Table, names: Sequence[str]) -> None:
        self._table = table
        self._samples = dict(zip(names, table.map_columns(_rank_samples, names), strict=True))

    def are_duplicates(self, first_name: str, second_name: str) -> bool:
        """Return True if ordered columns are correlated, or unordered ones map one to one."""
        infos = self._table.info(first_name), self._table.info(second_name)
        is_ordered = all(map(_has_order, infos))
        has_label = any(info.kind == "label" for info in infos)
        if not is_ordered and (has_label or infos[0].distinct != infos[1].distinct):
            return False
        first, second = self._samples[first_name], self._samples[second_name]
        is_exact = self._table.n_rows <= _SAMPLE_SIZE
        test = _test_exactly if is_exact else _test_sample
        key = first.digest, second.digest, is_ordered, is_exact
        if not _sample_results.get_or_compute(key, partial(test, first, second, is_ordered)):
            return False
        if is_exact:
            return True
        columns = self._table.get_columns(sorted((first_name, second_name)))
        return _test_all_rows(columns, is_ordered)

    def is_refinement(self, fine_name: str, coarse_name: str) -> bool:
        """Return True if the level of a category or a label almost determines another category."""
        fine, coarse = self._table.info(fine_name), self._table.info(coarse_name)
        if (
            fine.kind not in ("category", "label")
            or coarse.kind != "category"
            or coarse.distinct < 3
            or fine.distinct < MIN_DETERMINATION * coarse.distinct
        ):
            return False
        compute = partial(_compute_determination, is_label=fine.kind == "label")
        samples = self._samples[fine_name], self._samples[coarse_name]
        determination, trial_count = _sample_results.get_or_compute(
            ("determination", fine.kind, *(sample.digest for sample in samples)),
            partial(compute, *(sample.codes for sample in samples)),
        )
        if self._table.n_rows > _SAMPLE_SIZE:
            if determination < MIN_DETERMINATION - 4 / math.sqrt(max(trial_count, 1)):
                return False
            columns = self._table.get_columns([fine_name, coarse_name])
            determination, trial_count = get_cached(
                columns[0],
                ("determines", weakref.ref(columns[1])),
                partial(compute, *(column.values for column in columns)),
            )
        return determination >= MIN_DETERMINATION and trial_count >= _MIN_SHARED_ROWS


def _compute_determination(
    fine_codes: Array, coarse_codes: Array, *, is_label: bool
) -> tuple[float, float]:
    """Return Goodman and Kruskal's lambda, and the error count that it is a fraction of.

    Lambda is the fraction of errors in predicting the coarse level that the fine level removes. One
    row of each fine level is discounted, since a level of one row would predict anything. Missing
    is a level of the coarse column only. A label's most frequent value is ignored, because it
    may be the only one that repeats, and is then a finding of its own.
    """
    is_present = fine_codes >= 0
    if is_label:
        is_present &= fine_codes != np.bincount(fine_codes[is_present], minlength=1).argmax()
    fine_codes, coarse_codes = fine_codes[is_present], coarse_codes[is_present] + 1
    if not len(fine_codes):
        return 0.0, 0.0
    coarse_sizes = np.bincount(coarse_codes)
    keys = fine_codes.astype(np.int64) * len(coarse_sizes) + coarse_codes
    pairs, pair_sizes = np.unique(keys, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // len(coarse_sizes), prepend=-1))
    error_count = len(keys) - np.maximum.reduceat(pair_sizes, starts).sum()
    baseline_error_count = (len(keys) - len(starts)) * (1 - coarse_sizes.max() / len(keys))
    return float(1 - error_count / max(baseline_error_count, 1)), float(baseline_error_count)


def _has_order(info: ColumnInfo) -> bool:
    return info.kind in ("number", "time") or info.distinct == 2


def _rank_samples(columns: list[Column]) -> list[_DenseRanks]:
    rows = get_sample_rows(len(columns[0].values))
    return [
        get_cached(column, "sample ranks", partial(_DenseRanks, column, rows)) for column in columns
    ]


@lru_cache(maxsize=16)
def get_sample_rows(row_count: int) -> Array:
    """Return the ascending indices of a fixed random sample: all rows, in a small table."""
    rng = np.random.default_rng(0)
    return np.sort(rng.choice(row_count, min(row_count, _SAMPLE_SIZE), replace=False))


def _test_all_rows(columns: Sequence[Column], is_ordered: bool) -> bool:
    def compute_result() -> bool:
        first, second = (
            get_cached(column, "ranks", partial(_DenseRanks, column, slice(None)))
            for column in columns
        )
        return _test_exactly(first, second, is_ordered)

    return get_cached(columns[0], ("is duplicate of", weakref.ref(columns[1])), compute_result)


def _test_sample(first: _DenseRanks, second: _DenseRanks, is_ordered: bool) -> bool:
    """Return False if the sample shows that the columns are not near-duplicates."""
    codes = _get_shared_codes(first, second)
    if not is_ordered:
        return _is_bijection(*codes)
    if 4 * len(codes[0]) < max(first.present_count, second.present_count):
        return True
    # Only rows that differ from the mode carry information about the correlation.
    margin = 4 / math.sqrt(max(first.non_modal_count, second.non_modal_count, 1))
    return abs(_compute_correlation(first, second, *codes)) >= MIN_CORRELATION - margin


def _test_exactly(first: _DenseRanks, second: _DenseRanks, is_ordered: bool) -> bool:
    """Apply the definition. Columns present on mostly different rows are never near-duplicates."""
    codes = _get_shared_codes(first, second)
    if len(codes[0]) < max(_MIN_SHARED_ROWS, min(first.present_count, second.present_count) / 2):
        return False
    if is_ordered:
        correlation = _compute_correlation(first, second, *codes)
        return abs(correlation) >= MIN_CORRELATION - _ROUNDING_TOLERANCE
    return bool(np.ptp(codes[0]) > 0) and _is_bijection(*codes)


def _get_shared_codes(first: _DenseRanks, second: _DenseRanks) -> tuple[Array, Array]:
    """Return each column's codes on the rows where both are present."""
    if first.normalized is not None and second.normalized is not None:
        return first.codes, second.codes
    rows = np.flatnonzero((first.codes | second.codes) >= 0)
    return first.codes.take(rows), second.codes.take(rows)


def _compute_correlation(
    first: _DenseRanks, second: _DenseRanks, first_codes: Array, second_codes: Array
) -> float:
    if first.normalized is not None and second.normalized is not None:
        return float(first.normalized @ second.normalized)
    return float(_normalize_ranks(first_codes) @ _normalize_ranks(second_codes))


def _normalize_ranks(codes: Array) -> Array:
    """Return average ranks, centered and scaled to unit norm; zeros if `codes` is constant."""
    counts = np.bincount(codes)
    ranks = counts.cumsum() - (counts + len(codes)) / 2
    return np.asarray((ranks / (math.sqrt(counts @ ranks**2) or 1)).take(codes))


def _is_bijection(first_codes: Array, second_codes: Array) -> bool:
    for source, destination in ((first_codes, second_codes), (second_codes, first_codes)):
        mapping = np.zeros(source.max(initial=0) + 1, np.int32)
        mapping[source] = destination
        if not np.array_equal(mapping[source], destination):
            return False
    return True
