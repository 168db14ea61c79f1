"""A generated table of a shop's orders, and the selections and columns to analyze in it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

SELECTIONS = ("days_late >= 3", "days_late >= 4")
"""One for a feature's first use, and another for its second, so that no result is cached."""

TOP_COLUMN = "returned"
"""The first column in the ranking of either selection."""

TARGET = "region"
FOCUS = "channel <> 'store'"
BASELINE = "days_late <= 1"
SORT_COLUMN = "total"
FORMULA_ROUNDS = 3

_WORDS = np.array(
    ["please", "leave", "at", "the", "door", "ring", "twice", "gift", "wrap", "it, thanks", "café"]
)


def make_orders_frame(row_count: int, column_count: int) -> pd.DataFrame:
    """Return 16 order columns, then purchase-history columns up to `column_count`."""
    rng = np.random.default_rng(0)
    customer = (row_count // 3 * rng.random(row_count) ** 2).astype(np.int64)
    loyalty = rng.random(row_count // 3)[customer]
    postcode = rng.integers(1_000, 9_999, row_count // 3)[customer]
    region = postcode // 750 % 12
    seconds = np.sort(rng.integers(0, 3 * 365 * 86_400, row_count))
    ordered = pd.Timestamp("2022-01-01") + pd.to_timedelta(seconds, "s")
    express = rng.random(row_count) < 0.1 + 0.4 * loyalty
    product = rng.zipf(1.3, row_count) % 3_000
    price = np.round(rng.lognormal(3.5, 1.3, 3_000), 2)[product]
    quantity = rng.geometric(0.6, row_count)
    late = rng.poisson((1 + region % 4 / 2 + 2 * (ordered.month == 12)) * (1 - 0.6 * express))
    columns = {
        "order_id": 7_100_000_000 + np.arange(row_count),
        "ordered_at": ordered,
        "paid_on": _add_missing_values(
            ordered.normalize() + pd.to_timedelta(quantity, "D"), 0.9, rng
        ),
        "customer_id": 100_000 + customer,
        "email": [f"customer{number}@example.com" for number in customer],
        "postcode": [f"{code:05}" for code in postcode],
        "region": [f"R{code:02}" for code in region],
        "channel": rng.choice(
            ["web", "app", "store", "phone"], row_count, p=[0.5, 0.3, 0.15, 0.05]
        ),
        "product": [f"SKU-{code:04}" for code in product],
        "price": [f"${amount:,.2f}" for amount in price],
        "quantity": quantity,
        "total": np.round(price * quantity * rng.choice([1, 1, 0.9, 0.75], row_count), 2),
        "express": express,
        "note": _make_free_text(row_count, 0.3, rng),
        "days_late": late,
        "returned": rng.random(row_count) < np.where(late >= 3, 0.85, 0.04),
    }
    history = _iter_history_columns(loyalty, ordered, rng)
    return pd.DataFrame(columns | dict(next(history) for _ in range(column_count - len(columns))))


def _iter_history_columns(
    loyalty: np.ndarray, ordered: pd.DatetimeIndex, rng: np.random.Generator
) -> Iterator[tuple[str, object]]:
    row_count, department = len(loyalty), 0
    while department := department + 1:
        visits = rng.poisson(rng.lognormal(-0.5, 1) * (0.3 + loyalty))
        days = pd.to_timedelta(rng.integers(1, 400, row_count), "D")
        yield f"visits {department}", visits
        yield f"spend {department}", np.round(visits * rng.lognormal(3, 1, row_count), 2)
        yield f"subscribed {department}", rng.random(row_count) < 0.3 * loyalty
        yield f"last visit {department}", (ordered.normalize() - days).where(visits > 0)
        yield f"voucher {department}", np.char.add("V", (rng.zipf(1.6, row_count) % 90).astype(str))
        if department % 10 == 0:
            yield f"review {department}", _make_free_text(row_count, 0.1, rng)


def _make_free_text(row_count: int, present_fraction: float, rng: np.random.Generator) -> pd.Series:
    return _add_missing_values(
        list(map(" ".join, rng.choice(_WORDS, (row_count, 7)).tolist())), present_fraction, rng
    )


def _add_missing_values(
    values: object, present_fraction: float, rng: np.random.Generator
) -> pd.Series:
    series = pd.Series(values)
    return series.where(rng.random(len(series)) < present_fraction)
