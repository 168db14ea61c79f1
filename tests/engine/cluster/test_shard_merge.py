"""The top k columns do not depend on how the columns are distributed over shards."""

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table, rank
from gainscope.engine.core.convert import convert_frame
from gainscope.engine.shard import LocalShard

ROW_COUNT, COLUMN_COUNT = 600, 32


@pytest.mark.parametrize("strengths", ["rising", "shuffled", "tied", "few"])
@pytest.mark.parametrize("shard_count", [2, 4])
def test_top_k_is_prefix_of_full_ranking(strengths, shard_count):
    rng = np.random.default_rng(0)
    mask = rng.random(ROW_COUNT) < 0.4
    shifts = {
        "rising": np.linspace(0, 3, COLUMN_COUNT),
        "shuffled": rng.permutation(np.linspace(0, 3, COLUMN_COUNT)),
        "tied": np.full(COLUMN_COUNT, 50),
        "few": np.arange(COLUMN_COUNT) < 5,
    }[strengths]
    frame = pd.DataFrame(rng.normal(size=(ROW_COUNT, COLUMN_COUNT)) + mask[:, None] * shifts)
    columns, width = convert_frame(frame), COLUMN_COUNT // shard_count
    shards = [LocalShard(columns[i : i + width]) for i in range(0, COLUMN_COUNT, width)]
    table = Table.from_shards(ROW_COUNT, shards)
    full_ranking = [a.name for a in rank(table, mask).attributes() if a.above_chance]
    for k in (1, 3, 7, 12, 20):
        assert [a.name for a in rank(table, mask).best(k)] == full_ranking[:k]
