"""Choose the key whose groups explain the dependence between the rows of a target.

A wrong choice costs findings, so a key is used only if enough groups remain to find something.
"""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.table import Table
from gainscope.engine.target.group_keys import (
    MIN_GROUP_COUNT,
    GroupKey,
    get_group_codes,
    get_sampled_pairs,
    is_named_as_key,
    list_group_candidates,
)
from gainscope.engine.target.groups import GroupedRows, Grouping

MIN_CORRELATION = 0.2

_WHOLE_GROUP_CORRELATION = 0.9
"""From this correlation, the classes consist of whole groups."""
_MIN_KEY_DESIGN_EFFECT = 1.25
_MIN_DESIGN_EFFECT = 1.9
"""For a column that is not named as a key, in which a few values may repeat by coincidence."""
_MIN_Z_SCORE = 4
_MIN_GROUPS = 100
_MIN_WHOLE_GROUPS = 50
_MIN_CLASS_GROUPS = 8
_MIN_SERIAL_CLASS_GROUPS = 30
_MAX_ADJACENT_RATIO = 0.4
"""Above this ratio of adjacent to intraclass correlation, the target follows the key's order."""
_COARSER_KEY_RATIO = 0.9
_COARSER_PERIOD_RATIO = 1 / 3
"""A coarser key, or a period, needs this fraction of the highest correlation."""
_COARSER_DESIGN_EFFECT_RATIO = 1.5
_EQUIVALENT_RATIO = 0.95
_MIN_SCREENED_ROWS = 32_768
_SCREENED_DISCORDANT_PAIRS = 1_500


class _Option(NamedTuple):
    """An acceptable grouping, and the design effect of a split that keeps its groups whole."""

    grouping: Grouping
    design_effect: float
    is_key: bool
    is_serial: bool


class GroupDetector:
    """Tests keys for one target.

    `values` and `scope` are those of an `AnalysisTarget`, and `identifiers` its overrides.
    `source_names` are the columns that its conditions use.
    """

    def __init__(
        self,
        table: Table,
        values: Array,
        scope: Mask | None,
        identifiers: Mapping[str, bool],
        source_names: Container[str],
    ) -> None:
        self._table, self._values, self._scope = table, values, scope
        self._identifiers, self._source_names = identifiers, source_names

    def detect_grouping(self, column: str | None = None) -> Grouping | None:
        """Return the best grouping, or None. `column` restricts the search to its time scales."""
        keys = [candidate.key for candidate in list_group_candidates(self._table)]
        keys += [
            GroupKey(name)
            for name, is_identifier in self._identifiers.items()
            if is_identifier and self._table.info(name).kind == "number"
        ]
        keys = [key for key in dict.fromkeys(keys) if column in (None, key.column)]
        if not keys:
            return None
        class_sizes = self._count_classes()
        if class_sizes is not None and np.count_nonzero(class_sizes) < 2:
            return None
        if not (keys := [key for key in keys if self._may_be_correlated(key, class_sizes)]):
            return None
        rows = slice(None) if self._scope is None else np.flatnonzero(self._scope)
        options = [x for key in keys if (x := self._evaluate_key(key, rows, class_sizes))]
        return _choose_option(options).grouping if options else None

    def _count_classes(self) -> Array | None:
        values, scope = self._values, self._scope
        if values.dtype.kind == "f":
            return None
        if scope is None:
            return _count_values(values)
        counts = _count_values(values * scope)
        counts[0] -= len(scope) - np.count_nonzero(scope)
        return counts

    def _may_be_correlated(self, key: GroupKey, class_sizes: Array | None) -> bool:
        """Return False if sampled pairs put the correlation 5 deviations under the minimum."""
        if class_sizes is None or self._table.n_rows < _MIN_SCREENED_ROWS:
            return True
        impurity, scope_fraction = _get_impurity(class_sizes), class_sizes.sum() / len(self._values)
        pair_count = int(_SCREENED_DISCORDANT_PAIRS / impurity / scope_fraction**2)
        pairs = get_sampled_pairs(self._table, key)[:, :pair_count]
        if self._scope is not None:
            pairs = pairs.compress(self._scope.take(pairs).all(axis=0), axis=1)
        first, second = self._values.take(pairs)
        if len(first):  # The rows that have a group may be more mixed than the others.
            impurity = max(impurity, _get_impurity(_count_values(first)))
        expected_count = (1 - MIN_CORRELATION) * impurity * len(first)
        max_count = expected_count + 5 * math.sqrt(expected_count) + 5
        return bool(np.count_nonzero(first != second) <= max_count)

    def _evaluate_key(
        self, key: GroupKey, rows: Array | slice, class_sizes: Array | None
    ) -> _Option | None:
        all_rows = GroupedRows(get_group_codes(self._table, key), rows)
        grouped_rows = all_rows.drop_missing()
        sizes = grouped_rows.sizes
        effective_count = _count_effective_groups(sizes)
        if effective_count < MIN_GROUP_COUNT:
            return None
        correlation, adjacent_correlation = grouped_rows.compute_correlations(self._values)
        design_effect = 1 + correlation * (len(grouped_rows.codes) / effective_count - 1)
        info = self._table.info(key.column)
        is_key = self._identifiers.get(key.column, is_named_as_key(info))
        min_design_effect = _MIN_KEY_DESIGN_EFFECT if is_key else _MIN_DESIGN_EFFECT
        if correlation < MIN_CORRELATION or design_effect < min_design_effect:
            return None
        if correlation < _MIN_Z_SCORE * _get_null_deviation(sizes[sizes > 0], class_sizes):
            return None

        is_serial = adjacent_correlation > _MAX_ADJACENT_RATIO * correlation
        # Such a number is a quantity that predicts the target, and such a period is part of a
        # longer stretch, which the shift test allows for.
        is_period = grouped_rows.groups.value_count < info.distinct
        if is_serial and not is_key and (info.kind == "number" or is_period):
            return None
        min_count = _MIN_GROUPS
        if correlation >= _WHOLE_GROUP_CORRELATION and not is_serial:
            min_count = MIN_GROUP_COUNT if is_key or info.kind == "time" else _MIN_WHOLE_GROUPS
        min_class_count = _MIN_SERIAL_CLASS_GROUPS if is_serial else _MIN_CLASS_GROUPS
        class_count = self._count_class_groups(grouped_rows, class_sizes)
        if effective_count < min_count or class_count < min_class_count:
            return None
        # A column that is selected on cannot be a finding, so nothing is lost by preferring it.
        is_serial = is_serial and key.column not in self._source_names
        return _Option(Grouping(key, correlation, True, all_rows), design_effect, is_key, is_serial)

    def _count_class_groups(self, grouped_rows: GroupedRows, class_sizes: Array | None) -> float:
        """Return the smaller effective group count of the two largest classes.

        Groups of one row say nothing about dependence, and do not count.
        """
        if class_sizes is None:
            return math.inf
        values = self._values[grouped_rows.rows]
        codes, is_shared = grouped_rows.codes, grouped_rows.sizes > 1
        counts = (
            np.bincount(codes.compress(values == index), minlength=len(is_shared))
            for index in np.argsort(class_sizes, kind="stable")[-2:].tolist()
        )
        return min(_count_effective_groups(class_counts * is_shared) for class_counts in counts)


def _choose_option(options: Sequence[_Option]) -> _Option:
    """Start from the highest correlation, and prefer a coarser key that inflates gains more.

    If whole orders are selected, customers have a lower correlation and the same design effect.
    A serial key, such as the postal codes of a region, is more likely a finding, so it comes last.
    """
    min_correlation = _EQUIVALENT_RATIO * max(option.grouping.correlation for option in options)
    best = max(
        (option for option in options if option.grouping.correlation >= min_correlation),
        key=lambda x: (not x.is_serial, x.grouping.correlation, x.design_effect),
    )

    def is_preferred(option: _Option) -> bool:
        ratio = _COARSER_PERIOD_RATIO if option.grouping.key.time_scale else _COARSER_KEY_RATIO
        return (
            (best.is_serial or not option.is_serial)
            and option.grouping.correlation >= ratio * best.grouping.correlation
            and option.design_effect >= _COARSER_DESIGN_EFFECT_RATIO * best.design_effect
        )

    best = max(filter(is_preferred, options), key=lambda x: x.design_effect, default=best)
    # Of equivalent keys, such as a customer's name and ID, the one named as a key reads best.
    equivalent_keys = (
        option
        for option in options
        if option.is_key
        and option.is_serial == best.is_serial
        and option.grouping.correlation >= _EQUIVALENT_RATIO * best.grouping.correlation
        and option.design_effect >= _EQUIVALENT_RATIO * best.design_effect
    )
    return next(equivalent_keys, best)


def _count_values(class_indices: Array) -> Array:
    """Return the number of `class_indices` in each class."""
    if class_indices.max(initial=0) > 1:
        return np.bincount(class_indices)
    selected_count = np.count_nonzero(class_indices)
    return np.array([len(class_indices) - selected_count, selected_count])


def _count_effective_groups(sizes: Array) -> float:
    """Return the number of equal groups in which two rows are as likely to share a group."""
    return int(sizes.sum()) ** 2 / max(int(sizes @ sizes), 1)


def _get_impurity(class_sizes: Array) -> float:
    """Return the probability that two independent rows have different classes."""
    return float(1 - ((class_sizes / class_sizes.sum()) ** 2).sum())


def _get_null_deviation(sizes: Array, class_sizes: Array | None) -> float:
    """Return the standard deviation of the correlation of independent rows (Fleiss and Cuzick)."""
    row_count, group_count = int(sizes.sum()), len(sizes)
    excess_kurtosis = 0 if class_sizes is None else max(2 / _get_impurity(class_sizes) - 6, 0)
    imbalance = max(float((1 / sizes).sum()) - group_count**2 / row_count, 0)
    freedom = row_count - group_count
    return math.sqrt(excess_kurtosis * imbalance + 2 * group_count * freedom / row_count) / freedom
