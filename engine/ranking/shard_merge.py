"""Requesting records from each shard of a table, and merging them into one order."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.ranking.records import (
    argsort_records,
    concatenate_records,
    make_empty_records,
)
from gainscope.engine.shard import LocalShard, Shard
from gainscope.engine.table import Table


class ScoredColumns(NamedTuple):
    """Records, and the index of each record's column in the table."""

    records: Array
    table_indices: Array

    def take(self, selector: Array) -> ScoredColumns:
        """Select by a mask or by indices."""
        return ScoredColumns(self.records[selector], self.table_indices[selector])


def score_table(
    table: Table,
    query: RankingQuery,
    requested_mask: Mask,
    limit: int | None,
    selected_on_mask: Mask,
    min_above_chance: int,
) -> ScoredColumns:
    """Run `search.score_shard` on each shard, and sort the records. Masks are by table index.

    With a `limit`, each shard is first asked for its probable part of the best columns. It is asked
    again, for `limit`, only if all of that part is among them.
    """
    indices_by_shard = table.shard_column_indices
    masks = {shard: requested_mask[i] & (i >= 0) for shard, i in indices_by_shard.items()}
    requested_count = np.count_nonzero(requested_mask)
    quotas = {
        shard: limit and _estimate_quota(limit, np.count_nonzero(mask) / requested_count)
        for shard, mask in masks.items()
        if mask.any()
    }
    records_by_shard: dict[Shard, Array] = {}
    no_indices = np.zeros(0, np.intp)
    scored = ScoredColumns(make_empty_records(no_indices, query.totals.shape[1]), no_indices)
    while quotas:
        futures = {
            shard: shard.submit(
                _score_shard,
                query,
                masks[shard],
                quota,
                selected_on_mask[indices_by_shard[shard]],
                min_above_chance,
            )
            for shard, quota in quotas.items()
        }
        records_by_shard |= {shard: future.result() for shard, future in futures.items()}
        scored = ScoredColumns(
            concatenate_records(list(records_by_shard.values())),
            np.concatenate(
                [indices_by_shard[s][x["shard_index"]] for s, x in records_by_shard.items()]
            ),
        )
        scored = scored.take(argsort_records(*scored))
        listable_mask = get_listable_mask(scored, selected_on_mask, min_above_chance)
        best = scored.table_indices[listable_mask][:limit]
        quotas = {
            shard: limit
            for shard, quota in quotas.items()
            if quota and quota != limit and np.isin(best, indices_by_shard[shard]).sum() >= quota
        }
    return scored


def get_listable_mask(scored: ScoredColumns, selected_on_mask: Mask, min_above_chance: int) -> Mask:
    """Mark the records that may be in a top k. None is in `selected_on_mask[table index]`.

    They are those above chance or, if fewer than `min_above_chance` are, all with a positive score.
    """
    is_eligible = ~selected_on_mask[scored.table_indices]
    above_chance = scored.records["above_chance"] & is_eligible
    if above_chance.sum() >= min_above_chance:
        return np.asarray(above_chance)
    return np.asarray((scored.records["score"] > 0) & is_eligible)


def _estimate_quota(limit: int, column_fraction: float) -> int:
    """Return how many of the best `limit` to request from a shard with this fraction of columns.

    If the best are distributed at random, one ranking in ten needs a second request. A table's main
    shard gets the full `limit`, because the few columns outside it are not a random sample.
    """
    if column_fraction > 0.6:
        return limit
    mean = limit * column_fraction
    deviation = math.sqrt(mean * (1 - column_fraction))
    z_score = NormalDist().inv_cdf(1 - column_fraction / 10)
    return min(limit, math.ceil(mean + 0.5 + z_score * deviation))


def _score_shard(
    shard: LocalShard,
    query: RankingQuery,
    requested_mask: Mask,
    limit: int | None,
    selected_on_mask: Mask,
    min_above_chance: int,
) -> Array:
    # The lazy import loads TensorFlow only in the process that holds the columns.
    from gainscope.engine.ranking.search import score_shard

    return score_shard(
        shard.index, query, requested_mask, limit, selected_on_mask, min_above_chance
    )
