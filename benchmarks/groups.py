"""False alarms and power when whole groups are selected, and the time that groups cost.

    python -m benchmarks.groups [generated] [public] [cost]

`public` reads superstore, weather and flights from GAINSCOPE_TEST_DATA.
"""

from __future__ import annotations

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from benchmarks.tables import make_realistic_frame, make_selection_mask
from gainscope.engine import Table, rank, read_table
from gainscope.engine.core.column import Column

TRIAL_COUNT = 40
SELECTED_FRACTIONS = (0.05, 0.1, 0.3, 0.5)
PLANTED_FRACTION = 0.3
"""The selected fraction at a planted value of 0. One standard deviation adds 1 to the log odds."""


def make_order_frame(order_count: int, seed: int = 0) -> pd.DataFrame:
    """Generate shuffled order lines. Orders are nested in customers, and crossed with days.

    The keys are an integer with an ordinary name, text, and a time whose values are distinct. Each
    of the three levels has a number and a category of its own.
    """
    rng = np.random.default_rng(seed)
    customer_count, day_count = order_count // 5, 365
    orders = np.arange(order_count).repeat(rng.geometric(0.25, order_count))
    customers = rng.integers(customer_count, size=order_count)[orders]
    days = rng.integers(day_count, size=order_count)[orders]
    microseconds = (days + rng.random(len(orders))) * 86_400e6
    columns = {
        "basket": 10_000 + 7 * orders,
        "customer": np.char.add("C", customers.astype(str)),
        "time": np.datetime64("2024-01-01", "us") + microseconds.astype("m8[us]"),
        "price": rng.lognormal(size=len(orders)),
    }
    for level, codes in {"order": orders, "customer": customers, "day": days}.items():
        columns[f"{level} score"] = rng.normal(size=codes.max() + 1)[codes]
        columns[f"{level} category"] = rng.choice(list("abcdef"), codes.max() + 1)[codes]
    return pd.DataFrame(columns).sample(frac=1, random_state=seed, ignore_index=True)


def select_whole_groups(
    codes: np.ndarray, probabilities: np.ndarray | float, rng: np.random.Generator
) -> np.ndarray:
    """Select each group independently. `codes` has each row's group index."""
    return (rng.random(codes.max() + 1) < probabilities)[codes]


def benchmark_table(label: str, table: Table, groups: pd.Series) -> None:
    """Print the false alarms with and without groups, and how often a planted column is found."""
    codes, rng = pd.factorize(groups)[0], np.random.default_rng(0)
    planted = rng.normal(size=codes.max() + 1)
    planted_table = table.with_columns([Column("planted", "number", planted[codes])])
    counts: Counter[str] = Counter()
    keys: Counter[str] = Counter()
    for trial in range(TRIAL_COUNT):
        mask = select_whole_groups(codes, SELECTED_FRACTIONS[trial % len(SELECTED_FRACTIONS)], rng)
        ranking = rank(table, mask)
        keys[ranking.grouping.key.text if ranking.grouping else "none"] += 1
        counts["false alarms"] += bool(ranking.best(1))
        counts["without groups"] += bool(rank(table, mask, group_by=None).best(1))
        mask = select_whole_groups(codes, expit(logit(PLANTED_FRACTION) + planted), rng)
        [attribute] = rank(planted_table, mask).score_columns(["planted"])
        counts["planted found"] += attribute.above_chance
    results = ", ".join(f"{name} {count}" for name, count in counts.items())
    print(f"{label} ({len(planted):,}), of {TRIAL_COUNT}: {results}; keys {dict(keys)}", flush=True)


def iter_generated_cases() -> Iterator[tuple[str, Table, pd.Series]]:
    frame = make_order_frame(3_000)
    table = Table(frame)
    yield "generated, orders", table, frame["basket"]
    yield "generated, customers", table, frame["customer"]
    yield "generated, days", table, frame["time"].dt.floor("D")


def iter_public_cases() -> Iterator[tuple[str, Table, pd.Series]]:
    directory = Path(os.environ["GAINSCOPE_TEST_DATA"]) / "analysis"
    table = read_table(directory / "superstore.csv")
    for label, name in (
        ("orders", "Order ID"),
        ("customers", "Customer ID"),
        ("days", "Order Date"),
    ):
        yield f"superstore, {label}", table, table.frame(names=[name])[name]
    for file_name in ("weather.csv", "flights.csv.zip"):
        table = read_table(directory / file_name)
        # These are local days, whereas the only time column is in UTC.
        dates = table.frame(names=["month", "day"]).astype(int)
        yield f"{file_name.partition('.')[0]}, days", table, 31 * dates["month"] + dates["day"]


def benchmark_cost(row_count: int = 1_000_000, column_count: int = 100) -> None:
    """Print the median processor time of `top(20)`, alternating with and without detection."""
    frame = make_realistic_frame(row_count, column_count)
    table, rng = Table(frame), np.random.default_rng(0)
    for fraction in (0.01, 0.03, 0.3):
        seconds: dict[str | None, list[float]] = {"auto": [], None: []}
        for repeat in range(16):
            mask = make_selection_mask(frame, fraction, rng)
            for group_by in list(seconds)[:: 1 if repeat % 2 else -1]:
                start = time.process_time()
                rank(table, mask, group_by=group_by).top(20)
                seconds[group_by].append(time.process_time() - start)
        automatic, independent = (1e3 * median(times[2:]) for times in seconds.values())
        print(f"{fraction:4.0%} selected: {automatic:.1f} ms, {independent:.1f} ms without groups")


if __name__ == "__main__":
    parts = sys.argv[1:] or ["generated", "public", "cost"]
    for part, iter_cases in (("generated", iter_generated_cases), ("public", iter_public_cases)):
        for case in iter_cases() if part in parts else ():
            benchmark_table(*case)
    if "cost" in parts:
        benchmark_cost()
