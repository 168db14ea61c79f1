"""Ten million rows against one million: the time to index and to rank, and peak memory."""

from __future__ import annotations

import resource
import sys
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np

from benchmarks.ranking import SEED, SELECTED_FRACTIONS, rank_top
from benchmarks.reference import compute_side_gain
from benchmarks.tables import make_realistic_frame, make_selection_mask
from benchmarks.timing import time_after_pause
from gainscope.engine import Table, rank
from gainscope.engine.ranking import warm_up


class Measurement(NamedTuple):
    index_seconds: float
    rank_seconds: float
    frame_bytes: int


def measure_size(row_count: int) -> Measurement:
    frame = make_realistic_frame(row_count, 100, SEED, float32=True)
    table, index_seconds = time_after_pause(Table, frame)
    warm_up(table)
    rng, medians = np.random.default_rng(SEED), []
    for fraction in SELECTED_FRACTIONS:
        durations = []
        for _ in range(5):
            mask = make_selection_mask(frame, fraction, rng)
            durations.append(time_after_pause(rank_top, table, mask)[1])
        [best] = rank(table, mask).best(1)
        assert abs(best.gain - compute_side_gain(best.side.mask(table), mask)) < 1e-12
        medians.append(median(durations))
    rank_seconds = geometric_mean(medians)
    print(
        f"{row_count:,} × 100 float32: prepare {index_seconds:.2f} s, "
        f"rank {1000 * rank_seconds:.1f} ms"
    )
    return Measurement(index_seconds, rank_seconds, frame.memory_usage().sum())


def main() -> None:
    small, large = measure_size(1_000_000), measure_size(10_000_000)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes *= 1 if sys.platform == "darwin" else 1024
    print(
        f"preparing {large.index_seconds / small.index_seconds:.1f}×, "
        f"ranking {large.rank_seconds / small.rank_seconds:.1f}× their 1M time"
    )
    print(
        f"peak memory {peak_bytes / 1e9:.1f} GB, "
        f"{peak_bytes / large.frame_bytes:.2f}× the raw data, which it includes"
    )


if __name__ == "__main__":
    main()
