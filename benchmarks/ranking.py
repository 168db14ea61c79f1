"""Indexing and ranking, compared with LightGBM, XGBoost and scikit-learn.

`python -m benchmarks.ranking [WORKLOAD...] [SEED]` runs some of: long, noise, wide, both, cars.
Another seed generates other tables; the time depends on the strength of their twentieth column.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable
from statistics import geometric_mean, median

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.reference import verify_top
from benchmarks.tables import make_noise_frame, make_realistic_frame, make_selection_mask
from benchmarks.timing import time_after_pause, time_call
from gainscope.engine import Table, rank, read_table
from gainscope.engine.ranking import warm_up

SELECTED_FRACTIONS = (0.01, 0.1, 0.3, 0.5)
REPEATS = 9
SEED = 7


def rank_top(table: Table, mask: np.ndarray, textbook: bool = False) -> pd.DataFrame:
    return rank(table, mask, textbook=textbook).top(20)


def rank_all(table: Table, mask: np.ndarray) -> pd.DataFrame:
    return rank(table, mask).to_frame()


def compare_with_peers(title: str, frame: pd.DataFrame, *, with_xgboost: bool = False) -> None:
    print(f"\n{title}: {len(frame):,} × {frame.shape[1]:,}")
    table, index_seconds = time_after_pause(Table, frame)
    dataset, peer_seconds = time_after_pause(peers.make_lightgbm_dataset, frame)
    print(
        f"prepare: {index_seconds:.2f} s, LightGBM {peer_seconds:.2f} s: "
        f"{peer_seconds / index_seconds:.1f}× as fast"
    )
    print(f"compile, once: {time_after_pause(warm_up, table)[1]:.2f} s")
    stumps = {name: peers.LightGBMStump(dataset, f"force_{name}_wise") for name in ("row", "col")}
    xgboost = peers.XGBoostStump(frame) if with_xgboost else None
    rng = np.random.default_rng(SEED)
    for stump in filter(None, (*stumps.values(), xgboost)):
        stump.time_split(make_selection_mask(frame, 0.5, rng))

    medians = {}
    for fraction in SELECTED_FRACTIONS:
        durations = defaultdict(list)
        for repeat in range(REPEATS):
            mask = make_selection_mask(frame, fraction, rng)
            for name, textbook in (("top", False), ("textbook", True)):
                top, seconds = time_after_pause(rank_top, table, mask, textbook)
                durations[name].append(seconds)
                if repeat == 0:
                    verify_top(frame, table, mask, top, textbook)
            # A stump returns its own time, which excludes its clean-up.
            for name, stump in stumps.items():
                durations[name].append(time_after_pause(stump.time_split, mask)[0])
            if xgboost and repeat < 3:
                durations["to_frame"].append(time_after_pause(rank_all, table, mask)[1])
                durations["XGBoost"].append(time_after_pause(xgboost.time_split, mask)[0])
        milliseconds = {name: 1000 * median(seconds) for name, seconds in durations.items()}
        milliseconds["LightGBM"] = min(milliseconds.pop(name) for name in stumps)
        medians[f"{fraction:.0%}"] = milliseconds
    result = pd.DataFrame(medians)
    result["geometric mean"] = result.apply(geometric_mean, axis=1)
    pairs = [("top", "LightGBM"), ("textbook", "LightGBM")]
    for name, peer in pairs + [("top", "XGBoost"), ("to_frame", "XGBoost")] * with_xgboost:
        result.loc[f"{peer} / {name}"] = result.loc[peer] / result.loc[name]
    print(result.round(1).rename_axis(columns="median ms").to_string())


def compare_on_cars() -> None:
    table = read_table("cars")
    frame = table.without(["name"]).frame()
    stumps, rng = peers.ScikitStumps(frame), np.random.default_rng(SEED)
    warm_up(table)
    durations, peer_durations = [], []
    for repeat in range(300):
        noisy_weight = frame["weight"] + rng.normal(0, 300, len(frame))
        mask = (noisy_weight > noisy_weight.quantile(rng.uniform(0.5, 0.95))).to_numpy()
        top, seconds = time_call(rank_top, table, mask)
        durations.append(seconds)
        peer_durations.append(stumps.time_split(mask))
        if repeat % 50 == 0:
            verify_top(frame, table, mask, top, textbook=False)
    rank_ms, peer_ms = 1000 * median(durations), 1000 * median(peer_durations)
    speedup = peer_ms / rank_ms
    print(f"\ncars: {rank_ms:.2f} ms, scikit-learn {peer_ms:.2f} ms: {speedup:.1f}× as fast")


WORKLOADS: dict[str, Callable[[int], None]] = {
    "long": lambda seed: compare_with_peers(
        "realistic", make_realistic_frame(10**6, 100, seed), with_xgboost=True
    ),
    "noise": lambda seed: compare_with_peers("noise", make_noise_frame(10**6, 100, seed)),
    "wide": lambda seed: compare_with_peers("realistic", make_realistic_frame(2_000, 20_000, seed)),
    "both": lambda seed: compare_with_peers("realistic", make_realistic_frame(10**5, 2_000, seed)),
    "cars": lambda seed: compare_on_cars(),
}


def main() -> None:
    seed = next((int(argument) for argument in sys.argv[1:] if argument.isdecimal()), SEED)
    for name in [argument for argument in sys.argv[1:] if not argument.isdecimal()] or WORKLOADS:
        WORKLOADS[name](seed)


if __name__ == "__main__":
    main()
