"""Groups give the same ranking on a cluster as on one machine."""

import numpy as np
import pandas as pd

from benchmarks.groups import select_whole_groups
from gainscope.engine import rank


def test_grouped_ranking_equals_the_local_one(frame, local_table, remote_table):
    mask = select_whole_groups(pd.factorize(frame["when"])[0], 0.4, np.random.default_rng(0))
    local, remote = rank(local_table, mask), rank(remote_table, mask)
    assert remote.grouping.key == local.grouping.key
    assert remote.above_chance_count < rank(local_table, mask, group_by=None).above_chance_count
    pd.testing.assert_frame_equal(remote.to_frame(), local.to_frame())
