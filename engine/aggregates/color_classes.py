"""A column reduced to the few classes that a scatterplot can distinguish by color."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gainscope.engine.aggregates.bins import get_bins
from gainscope.engine.aggregates.column_stats import get_present_values
from gainscope.engine.aggregates.subset import Subset, get_scope_key
from gainscope.engine.core.cache import get_cached
from gainscope.engine.core.column import Array, Column

MAX_LEVEL_CLASSES = 7
MAX_ORDERED_CLASSES = 12


@dataclass(frozen=True, eq=False)
class ColorClasses:
    """Classes of a column's values: `value_count` of its own, then pooled levels, then missing.

    Attributes:
        codes: each row's class index as uint8. Arbitrary for a row out of scope.
        labels: the text of each of the first `value_count` classes, unless `ticks` describe them.
        ticks: `(fraction, text)` pairs along the first `value_count` classes.
        other_count: the number of pooled levels.
    """

    column: str
    codes: Array
    value_count: int
    is_ordered: bool
    has_missing: bool
    labels: tuple[str, ...] = ()
    ticks: tuple[tuple[float, str], ...] = ()
    other_count: int = 0

    @property
    def class_count(self) -> int:
        return self.value_count + 2

    @property
    def nbytes(self) -> int:
        return self.codes.nbytes


def get_color_classes(column: Column, scope: Subset | None) -> ColorClasses:
    classify = _classify_ordered if column.is_ordered else _classify_levels
    key = "color classes", get_scope_key(scope)
    return get_cached(column, key, lambda: classify(column, scope))


def _classify_levels(column: Column, scope: Subset | None) -> ColorClasses:
    """Give each of the most frequent levels a class."""
    assert column.levels is not None
    values = get_present_values(column, scope)
    counts = np.bincount(values)
    present_count = int(np.count_nonzero(counts))
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(present_count, MAX_LEVEL_CLASSES)])
    level_codes = np.full(len(column.levels) + 1, len(shown), np.uint8)
    level_codes[shown], level_codes[-1] = np.arange(len(shown)), len(shown) + 1
    return ColorClasses(
        column.name,
        level_codes.take(column.values),
        len(shown),
        is_ordered=False,
        has_missing=len(values) < (scope.count if scope else len(column.values)),
        labels=tuple(map(str, column.levels[shown].tolist())),
        other_count=present_count - len(shown),
    )


def _classify_ordered(column: Column, scope: Subset | None) -> ColorClasses:
    """Merge adjacent bins of the column's histogram, which handles skew, outliers and times."""
    bins = get_bins(column, scope)
    bin_count = len(bins.clauses) - bins.has_missing
    value_count = min(bin_count, MAX_ORDERED_CLASSES)
    bin_codes = np.append(np.arange(bin_count) * value_count // max(bin_count, 1), value_count + 1)
    has_labels = bin_count <= MAX_LEVEL_CLASSES
    return ColorClasses(
        column.name,
        bin_codes.astype(np.uint8).take(bins.assign_bins(column), mode="clip"),
        value_count,
        is_ordered=True,
        has_missing=bins.has_missing,
        labels=bins.labels[:bin_count] if has_labels else (),
        ticks=() if has_labels else tuple((edge / bin_count, text) for edge, text in bins.ticks),
    )
