"""The cost of each finding relative to a ranking, and the rule search against pysubgroup's.

    python -m benchmarks.findings [cost] [adult] [pairs]

`adult` reads the Adult file from GAINSCOPE_TEST_DATA, and runs pysubgroup through uv.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import numpy as np

from benchmarks.tables import make_noise_frame, make_realistic_frame, make_selection_mask
from benchmarks.timing import time_call
from gainscope.engine import (
    Ranking,
    Selection,
    Table,
    best_pair,
    find_rule,
    rank,
    read_table,
    same_story,
)
from gainscope.engine.ranking import Attribute

SELECTED_FRACTIONS = (0.01, 0.1, 0.3, 0.5)
REPEAT_COUNT = 5
SPLIT_COUNT = 3
SELECTED_ON = ("c0", "c1")
"""The columns that `make_selection_mask` selects on."""


def benchmark_cost(row_count: int = 1_000_000, column_count: int = 100) -> None:
    frame = make_realistic_frame(row_count, column_count)
    table, rng = Table(frame), np.random.default_rng(0)
    print(
        f"{row_count:,} x {column_count:,}: medians of {REPEAT_COUNT} new selections, in rankings"
    )
    _time_steps(table, make_selection_mask(frame, 0.2, rng))  # Compiles the kernels.
    for fraction in SELECTED_FRACTIONS:
        samples = defaultdict(list)
        for _ in range(REPEAT_COUNT):
            mask = make_selection_mask(frame, fraction, rng)
            for step, seconds in _time_steps(table, mask).items():
                samples[step].append(seconds)
        ranking_seconds = median(samples.pop("ranking"))
        ratios = ", ".join(
            f"{step} {median(times) / ranking_seconds:.2f}" for step, times in samples.items()
        )
        print(f"  {fraction:4.0%} selected: ranking {1e3 * ranking_seconds:.0f} ms; {ratios}")


def _time_steps(table: Table, mask: np.ndarray) -> dict[str, float]:
    def rank_top_20(given: list[Selection]) -> tuple[Ranking, list[Attribute]]:
        ranking = rank(table, mask, given=given, selected_on=SELECTED_ON)
        return ranking, ranking.best(20)

    seconds = {}
    (ranking, first_top), seconds["ranking"] = time_call(rank_top_20, [])
    _, seconds["same story"] = time_call(same_story, ranking)
    (_, second_top), seconds["what else"] = time_call(rank_top_20, [first_top[0].side])
    assert second_top[0].split != first_top[0].split
    _, seconds["what else again"] = time_call(rank_top_20, [first_top[0].side, second_top[0].side])
    rule, seconds["rule"] = time_call(find_rule, table, mask, selected_on=SELECTED_ON)
    assert rule.precision > rule.held_out.base_rate
    return seconds


def benchmark_adult() -> None:
    data_directory = os.environ.get("GAINSCOPE_TEST_DATA")
    if not data_directory:
        print("Adult: skipped, because GAINSCOPE_TEST_DATA is not set")
        return
    frame = read_table(Path(data_directory) / "wild" / "adult.data").frame()
    target = (frame.pop(frame.columns[-1]) == ">50K").to_numpy()

    def find_rule_in_frame(seed: int) -> object:
        return find_rule(Table(frame), target, seed=seed)

    find_rule_in_frame(99)  # Compiles the kernels.
    timed_rules = [time_call(find_rule_in_frame, seed) for seed in range(SPLIT_COUNT)]
    rules, times = zip(*timed_rules, strict=True)
    held_out_masks = {f"held_out_{index}": rule.held_out_mask for index, rule in enumerate(rules)}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "adult.csv"
        frame.assign(target=target, **held_out_masks).to_csv(path, index=False)
        command = ["uv", "run", "-q", "--script", Path(__file__).with_name("subgroups.py"), path]
        peer_runs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    seconds, f1 = median(times), mean(rule.held_out.f1 for rule in rules)
    print(f"Adult, income over 50K: {SPLIT_COUNT} shared splits; times include preparation")
    print(f"  Gainscope: held-out F1 {f1:.3f} in {seconds:.3f} s")
    print(f"    {rules[0]}")
    for name, runs in peer_runs.items():
        peer_f1 = mean(run["f1"] for run in runs)
        peer_seconds = median(run["seconds"] for run in runs)
        print(
            f"  pysubgroup, {name}: F1 {peer_f1:.3f} in {peer_seconds:.3f} s, "
            f"{peer_seconds / seconds:.1f}x as long"
        )
        print(f"    {runs[0]['rule']}")


def benchmark_pairs() -> None:
    print("Best pair: a two-column XOR among noise at 20,000 rows")
    for column_count in (202, 2_000, 5_000):
        frame = make_noise_frame(20_000, column_count)
        ranking = rank(Table(frame), ((frame.c57 > 0) ^ (frame.c163 > 0)).to_numpy())
        _, cold_seconds = time_call(best_pair, ranking)
        pair, warm_seconds = time_call(best_pair, ranking)
        assert {pair.x, pair.y} == {"c57", "c163"} and pair.above_chance and not pair.cut_short
        print(
            f"  {column_count:,} columns: found in {warm_seconds:.2f} s "
            f"({cold_seconds:.2f} s with compilation)"
        )


def main() -> None:
    parts = {"cost": benchmark_cost, "adult": benchmark_adult, "pairs": benchmark_pairs}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
