"""The result of `rank`: columns in order, scored on demand."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pandas as pd

from gainscope.engine.conditions import to_sql
from gainscope.engine.core.column import ColumnInfo, Mask, Value
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.level_pooling import MAX_UNPOOLED_LEVELS
from gainscope.engine.ranking.column_checks import ColumnChecks, fetch_splits
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.shard_merge import ScoredColumns, get_listable_mask, score_table
from gainscope.engine.ranking.shift_test import ShiftTest
from gainscope.engine.ranking.splits import Split
from gainscope.engine.selection import Selection
from gainscope.engine.target import AnalysisTarget, Grouping
from gainscope.engine.target.exact_matches import EXACT_MATCH_FRACTION

_DEPTH_FACTOR = 4
_TEXT_DTYPE = pd.StringDtype(na_value=np.nan)


@dataclass(frozen=True, slots=True)
class Attribute:
    """One column's entry in a ranking. docs/scoring.md defines the figures.

    `side` is the side of `split` with the higher rate of selected rows. With more than two classes,
    "selected" means `enriched_class`: the class that a side has most in excess of its overall rate.
    """

    name: str
    score: float
    gain_ratio: float
    gain: float
    cost: float
    above_chance: bool
    selected_on: bool
    split: Split | None = None
    side: Selection | None = None
    side_row_count: int = 0
    side_selected_count: int = 0
    precision: float = math.nan
    recall: float = math.nan
    enriched_class: Value | None = None
    is_identifier: bool = False
    passes_shift_test: bool | None = None
    is_exact_match: bool = False

    @property
    def split_point(self) -> Value | None:
        return self.split.split_points[0] if self.split and self.split.kind == "threshold" else None


class _EnrichedSide(NamedTuple):
    """The fields of an `Attribute` that follow `split`, in order."""

    side: Selection | None = None
    row_count: int = 0
    selected_count: int = 0
    precision: float = math.nan
    recall: float = math.nan
    enriched_class: Value | None = None


class _Prefix(NamedTuple):
    """The start of the full order, as far as one top-k search determined it."""

    attributes: list[Attribute]
    above_chance_count: int
    has_all_above_chance: bool
    has_all_with_gain: bool

    def covers_request(self, k: int, min_above_chance: int) -> bool:
        ends_at_chance = self.has_all_above_chance and self.above_chance_count >= min_above_chance
        return k <= len(self.attributes) or self.has_all_with_gain or ends_at_chance


class Ranking:
    """Every column's best split for one query. Made by `rank`.

    Attributes:
        n_rows: the rows in scope.
        n_selected: the selected rows; for a target of two classes, those of the second; for a
            target of more, None.
        overlap_count: the rows excluded for being in both the selection and its baseline.
        unknown_count: the rows for which the selection's or the baseline's condition is unknown.
        set_aside_names: the columns of given splits that restate the selection. They count as
            selected on.
        classes: the value of each class: `(False, True)`, or a target's levels.
        class_sizes: the rows in scope of each class.
    """

    def __init__(
        self,
        target: AnalysisTarget,
        query: RankingQuery,
        set_aside_names: Sequence[str],
        *,
        shift_test: bool,
    ) -> None:
        self.target, self.query, self.options = target, query, query.options
        self.table = table = target.candidates
        self.n_rows, self.overlap_count = query.row_count, target.overlap_count
        self.unknown_count, self.classes = target.unknown_count, target.classes
        self.class_sizes: list[int] = query.totals.sum(axis=0).tolist()
        self.n_selected = self.class_sizes[1] if len(self.classes) == 2 else None
        self._selected_on_mask = self._make_column_mask(target.defining_columns)
        identifiers = () if self.options.textbook else target.identifiers
        self._identifier_mask = self._make_column_mask(identifiers)
        self._unlisted_mask = self._selected_on_mask | self._identifier_mask
        self.set_aside_names, self._has_shift_test = tuple(set_aside_names), shift_test
        self.shift_test = ShiftTest(table, query)
        self._checks = ColumnChecks(
            target, query, self.shift_test if shift_test else None, self._unlisted_mask
        )
        self.selected_on_names = [table.names[i] for i in np.flatnonzero(self._selected_on_mask)]
        self._scored_selected_on: ScoredColumns | None = None
        # A tuple, replaced on each change, so that other threads can iterate over it.
        self._prefixes: tuple[_Prefix, ...] = (_Prefix([], 0, False, False),)

    def __repr__(self) -> str:
        return f"<Ranking of {len(self.table.names):,} columns over {self.n_rows:,} rows>"

    def __len__(self) -> int:
        """Count the columns that are neither selected on nor identifiers."""
        return int(np.count_nonzero(~self._unlisted_mask))

    @property
    def grouping(self) -> Grouping | None:
        """The groups of dependent rows that the chance test allows for."""
        return None if self.options.textbook else self.target.grouping

    @property
    def group_column(self) -> str | None:
        """The column of `grouping`."""
        return self.grouping.key.column if self.grouping else None

    @property
    def shift_time_column(self) -> str | None:
        """The time column of the shift test, or None if there is no test."""
        return self.shift_test.time_column if self._has_shift_test else None

    @property
    def identifier_names(self) -> list[str]:
        """The identifiers that are not selected on."""
        mask = self._identifier_mask & ~self._selected_on_mask
        return [self.table.names[i] for i in np.flatnonzero(mask)]

    def best(self, k: int = 20) -> list[Attribute]:
        """Return the best `k` that are above chance and not listed apart, without scoring all."""
        return self.get_top_k(k, min_above_chance=0)

    def get_top_k(self, k: int, min_above_chance: int | None = None) -> list[Attribute]:
        """Return `best(k)`, extended to `k` if it has fewer than `min_above_chance` (default `k`).

        The extension consists of the best columns below chance that have a positive score.
        """
        if k < 0:
            raise InputError(f"Cannot list the best {k} columns.")
        minimum = k if min_above_chance is None else min(min_above_chance, k)
        cached = (prefix for prefix in self._prefixes if prefix.covers_request(k, minimum))
        prefix = next(cached, None) or self._search_prefix(k, minimum)
        if prefix.above_chance_count >= minimum:
            k = min(k, prefix.above_chance_count)
        return prefix.attributes[:k]

    def attributes(self, start: int = 0, stop: int | None = None) -> list[Attribute]:
        """Return a slice of the full order, without those listed apart. Scores all columns."""
        scored = self._all_scored
        indices = np.flatnonzero(~self._unlisted_mask[scored.table_indices])[start:stop]
        return self._build_attributes(scored.take(indices))

    def score_columns(self, names: Sequence[str]) -> list[Attribute]:
        """Return the attributes of the columns `names`, best first."""
        requested_mask = self._make_column_mask([self.table.info(name).name for name in names])
        if not self._is_fully_scored:
            return self._build_attributes(
                self._checks.apply_checks(self._score_table(requested_mask))
            )
        scored = self._all_scored
        return self._build_attributes(scored.take(requested_mask[scored.table_indices]))

    @cached_property
    def selected_on(self) -> list[Attribute]:
        """The columns that the selection itself uses."""
        if self._scored_selected_on is None:
            return self.score_columns(self.selected_on_names)
        return self._build_attributes(self._checks.apply_checks(self._scored_selected_on))

    @cached_property
    def identifiers(self) -> list[Attribute]:
        """The attributes of `identifier_names`."""
        return self.score_columns(self.identifier_names)

    @cached_property
    def above_chance_count(self) -> int:
        """The number of columns above chance and not listed apart. Scores all columns."""
        mask = get_listable_mask(self._all_scored, self._unlisted_mask, min_above_chance=0)
        return int(np.count_nonzero(mask))

    @cached_property
    def has_too_few_rows(self) -> bool:
        """Whether even a perfect split of the lowest cost would be no better than chance."""
        max_gain = self.n_rows * self.query.entropy
        if max_gain > self.query.get_chance_threshold(math.log2(2 * self.n_rows**2)):
            return False
        infos = zip(self.table.infos, self._unlisted_mask, strict=True)
        costs = [_get_min_cost(info, self.n_rows) for info, is_unlisted in infos if not is_unlisted]
        min_cost = min((cost for cost in costs if cost is not None), default=0.0)
        return bool(max_gain <= self.query.get_chance_threshold(min_cost))

    def top(self, k: int = 20) -> pd.DataFrame:
        """Return `best(k)` as a frame."""
        return self._build_frame(self.best(k))

    def to_frame(self) -> pd.DataFrame:
        """Return every column, best first."""
        return self._build_frame(self._build_attributes(self._all_scored))

    @cached_property
    def _all_scored(self) -> ScoredColumns:
        return self._checks.apply_checks(self._score_table(np.ones_like(self._selected_on_mask)))

    @property
    def _is_fully_scored(self) -> bool:
        return "_all_scored" in vars(self)

    def _make_column_mask(self, names: Sequence[str]) -> Mask:
        mask = np.zeros(len(self.table.names), bool)
        mask[[self.table.column_indices[name] for name in names if name in self.table]] = True
        return mask

    def _score_table(
        self, requested_mask: Mask, limit: int | None = None, min_above_chance: int = 0
    ) -> ScoredColumns:
        return score_table(
            self.table, self.query, requested_mask, limit, self._selected_on_mask, min_above_chance
        )

    def _search_prefix(self, k: int, min_above_chance: int) -> _Prefix:
        """Run a top-k search and cache its result, including the columns selected on."""
        if self._is_fully_scored or len(self.table.names) <= k:
            scored = self._all_scored
        else:
            scored = self._search_checked(k, min_above_chance)
        listable_mask = get_listable_mask(scored, self._unlisted_mask, min_above_chance)
        attributes = self._build_attributes(scored.take(np.flatnonzero(listable_mask)[:k]))
        above_chance_count = sum(attribute.above_chance for attribute in attributes)
        prefix = _Prefix(
            attributes,
            above_chance_count,
            has_all_above_chance=above_chance_count < k,
            has_all_with_gain=above_chance_count < min_above_chance and len(attributes) < k,
        )
        self._prefixes = (*self._prefixes, prefix)
        return prefix

    def _search_checked(self, k: int, min_above_chance: int) -> ScoredColumns:
        """Return columns that start as the full order does, searching deeper if checks demote some.

        The search knows neither groups nor the shift test, and both only move a column down.
        """
        requested_mask = self._selected_on_mask | ~self._identifier_mask
        depth, minimum = k, min_above_chance
        while True:
            found = self._score_table(requested_mask, depth, minimum)
            self._scored_selected_on = found.take(self._selected_on_mask[found.table_indices])
            listable_mask = get_listable_mask(found, self._unlisted_mask, minimum)
            found = found.take(np.flatnonzero(listable_mask)[:depth])
            found_count = int(found.records["above_chance"].sum())
            checked = self._checks.apply_checks(found)
            above_chance = checked.records["above_chance"]
            if self._checks.get_passing_mask(checked).sum() >= k:
                return checked
            if found_count == depth:
                depth *= _DEPTH_FACTOR
            elif above_chance.sum() >= min_above_chance or (
                minimum > found_count and depth - found_count >= k - above_chance.sum()
            ):
                return checked
            else:
                depth = minimum = found_count + k

    def _build_attributes(self, scored: ScoredColumns) -> list[Attribute]:
        records, table_indices = scored
        splits = fetch_splits(self.table, self.query, scored)
        field_names = "score", "gain_ratio", "gain", "cost", "above_chance"
        leading_fields = zip(
            [self.table.names[i] for i in table_indices.tolist()],
            *(records[field].tolist() for field in field_names),
            self._selected_on_mask[table_indices].tolist(),
            splits,
            strict=True,
        )
        sides = (
            self._get_enriched_side(split, left_counts) if split else _EnrichedSide()
            for split, left_counts in zip(splits, records["left_counts"].tolist(), strict=True)
        )
        is_exact_match = records["gain"] >= EXACT_MATCH_FRACTION * self.query.entropy
        is_exact_match &= records["above_chance"]
        flags = zip(
            self._identifier_mask[table_indices].tolist(),
            map(self._checks.shift_results.get, table_indices.tolist()),
            (is_exact_match & ~self._selected_on_mask[table_indices]).tolist(),
            strict=True,
        )
        parts = zip(leading_fields, sides, flags, strict=True)
        return list(starmap(Attribute, ([*fields, *side, *flag] for fields, side, flag in parts)))

    def _get_enriched_side(self, split: Split, left_counts: list[int]) -> _EnrichedSide:
        class_sizes, left_size = self.class_sizes, sum(left_counts)
        excesses = [
            count * self.n_rows - class_size * left_size
            for count, class_size in zip(left_counts, class_sizes, strict=True)
        ]
        class_index = 1
        if len(class_sizes) != 2:
            class_index = max(range(len(class_sizes)), key=lambda i: abs(excesses[i]))
        class_size = class_sizes[class_index]
        side, size, selected_count = split.left, left_size, left_counts[class_index]
        if excesses[class_index] < 0:
            side, size, selected_count = (
                split.right,
                self.n_rows - size,
                class_size - selected_count,
            )
        precision, recall = selected_count / size, selected_count / max(class_size, 1)
        return _EnrichedSide(
            side, size, selected_count, precision, recall, self.classes[class_index]
        )

    def _build_frame(self, attributes: list[Attribute]) -> pd.DataFrame:
        def collect_fields(dtype: type, *fields: str) -> dict[str, np.ndarray]:
            return {x: np.array([getattr(a, x) for a in attributes], dtype) for x in fields}

        conditions = [None if a.side is None else to_sql(a.side, self.table) for a in attributes]
        columns = {
            "attribute": pd.array([a.name for a in attributes], _TEXT_DTYPE),
            **collect_fields(float, "score", "gain_ratio", "gain"),
            # A `Series` keeps its object dtype, whereas pandas would infer one for an array.
            "split_point": pd.Series([a.split_point for a in attributes], dtype=object),
            "condition": pd.array(conditions, _TEXT_DTYPE),
            **collect_fields(float, "precision", "recall"),
            **collect_fields(bool, "above_chance", "selected_on", "is_identifier"),
            "passes_shift_test": pd.array([a.passes_shift_test for a in attributes], "boolean"),
            **collect_fields(bool, "is_exact_match"),
        }
        frame = pd.DataFrame(columns, copy=False)
        if len(self.classes) > 2:
            frame["class"] = [a.enriched_class for a in attributes]
        return frame


def _get_min_cost(info: ColumnInfo, row_count: int) -> float | None:
    """Return the lowest cost of any split of a column, or None if it has no split."""
    value_count = min(info.distinct + (info.missing > 0), row_count)
    if value_count < 2 or (info.kind == "label" and not info.missing):
        return None
    if info.kind == "category" and info.distinct <= MAX_UNPOOLED_LEVELS:
        return math.log2(value_count * (value_count - 1))
    return 0 if info.missing else math.log2(value_count - 1)
