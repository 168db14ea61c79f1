"""The checks that follow the split search: the chance test for groups, and the shift test.

Both can only move a column down the order, and they run only on columns found above chance.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from gainscope.engine.core.column import Mask
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import argsort_records
from gainscope.engine.ranking.shard_merge import ScoredColumns
from gainscope.engine.ranking.shift_test import ShiftTest
from gainscope.engine.ranking.splits import Split, build_splits
from gainscope.engine.shard import LocalShard
from gainscope.engine.table import SingleColumnTable, Table
from gainscope.engine.target import AnalysisTarget, Grouping


class ColumnChecks:
    """Checks the columns of one ranking, each at most once.

    Attributes:
        shift_results: by table index, the result of each column that has had the shift test.
    """

    def __init__(
        self,
        target: AnalysisTarget,
        query: RankingQuery,
        shift_test: ShiftTest | None,
        unlisted_mask: Mask,
    ) -> None:
        """`unlisted_mask[table index]` marks the columns that are exempt from `shift_test`."""
        self._target, self._table, self._query = target, target.candidates, query
        self._shift_test, self._unlisted_mask = shift_test, unlisted_mask
        self._chance_results: dict[int, bool] = {}
        self.shift_results: dict[int, bool | None] = {}

    def apply_checks(self, scored: ScoredColumns) -> ScoredColumns:
        """Return the sorted `scored` with its final `above_chance` values, in its final order."""
        options, indices = self._query.options, np.flatnonzero(scored.records["above_chance"])
        if not len(indices) or options.textbook:
            return scored
        if options.chance and (grouping := self._target.grouping):
            scored = ScoredColumns(scored.records.copy(), scored.table_indices)
            results = self._test_chance(scored.take(indices), grouping)
            scored.records["above_chance"][indices] = results
            scored = scored.take(argsort_records(*scored))
        if self._shift_test is None or self._shift_test.time_column is None:
            return scored
        is_tested = scored.records["above_chance"] & ~self._unlisted_mask[scored.table_indices]
        table_indices = scored.table_indices[is_tested].tolist()
        passes = self._shift_test.test_columns([self._table.names[i] for i in table_indices])
        self.shift_results.update(zip(table_indices, passes, strict=True))
        sort_keys = ~self.get_passing_mask(scored), ~scored.records["above_chance"]
        return scored.take(np.lexsort(sort_keys))

    def get_passing_mask(self, scored: ScoredColumns) -> Mask:
        """Mark the checked columns that are above chance and do not fail the shift test."""
        fails = [self.shift_results.get(i) is False for i in scored.table_indices.tolist()]
        return np.asarray(scored.records["above_chance"] & ~np.array(fails, bool))

    def _test_chance(self, scored: ScoredColumns, grouping: Grouping) -> list[bool]:
        """Return whether each total gain, divided by its design effect, is still above chance.

        A column with a concentrated value always is.
        """
        records, results = scored.records, self._chance_results
        gain_factors = records["total_gain"] / self._query.get_chance_threshold(records["cost"])
        is_new = np.array([i not in results for i in scored.table_indices.tolist()], bool)
        is_pending = is_new & (gain_factors <= grouping.max_design_effect)
        is_pending &= ~records["is_concentrated"]
        pending = scored.take(is_pending)
        names = [self._table.names[i] for i in pending.table_indices.tolist()]
        splits = dict(zip(names, fetch_splits(self._table, self._query, pending), strict=True))
        futures = [
            shard.submit(_compute_design_effects, {x: splits[x] for x in shard_names}, grouping)
            for shard, shard_names in self._table.group_by_shard(names).items()
        ]
        effects = {name: x for future in futures for name, x in future.result().items()}
        passes = np.array([effects[name] for name in names]) < gain_factors[is_pending]
        results.update(zip(pending.table_indices.tolist(), passes.tolist(), strict=True))
        return [results.get(i, True) for i in scored.table_indices.tolist()]


def fetch_splits(table: Table, query: RankingQuery, scored: ScoredColumns) -> list[Split | None]:
    """Build each record's split on the shard that holds its column."""
    requests = []
    for shard, table_indices in table.shard_column_indices.items():
        # A table index belongs to one shard, so only this shard's records can match.
        mapped_indices = table_indices.take(scored.records["shard_index"], mode="clip")
        if len(indices := np.flatnonzero(mapped_indices == scored.table_indices)):
            future = shard.submit(build_splits, query, scored.records[indices])
            requests.append((indices.tolist(), future))
    splits: dict[int, Split | None] = {}
    for record_indices, future in requests:
        splits.update(zip(record_indices, future.result(), strict=True))
    return [splits[i] for i in range(len(scored.records))]


def _compute_design_effects(
    shard: LocalShard, splits: Mapping[str, Split], grouping: Grouping
) -> dict[str, float]:
    return {
        name: grouping.compute_design_effect(
            split.left.mask(SingleColumnTable(shard.columns[name]))
        )
        for name, split in splits.items()
    }
