"""Generated tables with dependent rows, identifiers, duplicates and unanswered questions."""

import numpy as np
import pandas as pd

ORDER_COUNT = 400
UNANSWERED_COUNT = 150


def make_order_lines():
    """Three lines for each order. `rush` is a property of the order, and `late` of the line."""
    rng = np.random.default_rng(0)
    orders = np.repeat(np.arange(ORDER_COUNT), 3)
    row_count = len(orders)
    is_rush = (rng.random(ORDER_COUNT) < 0.3)[orders]
    is_late = rng.random(row_count) < 0.3
    has_complaint = rng.random(row_count) < np.where(is_late, 0.8, 0.1)
    liked = np.where(rng.random(row_count) < np.where(is_late, 0.2, 0.7), "yes", "no").astype(
        object
    )
    liked[rng.choice(row_count, UNANSWERED_COUNT, replace=False)] = None
    columns = {
        "line_id": np.arange(1, row_count + 1),
        "order_id": [f"A{number}" for number in rng.permutation(ORDER_COUNT)[orders]],
        "rush": np.where(is_rush, "yes", "no"),
        "fee": (rng.normal(size=ORDER_COUNT)[orders] + 2 * is_rush).round(2),
        "late": np.where(is_late, "yes", "no"),
        "delay": np.where(is_late, rng.uniform(1, 9, row_count), rng.uniform(-9, 0, row_count)),
        "distance": rng.normal(size=row_count) + is_late,
        "liked": liked,
        "country": "NZ",
    }
    for number in range(1, 7):
        ratings = rng.integers(1, 6, row_count)
        columns[f"complaint_{number}"] = np.where(has_complaint, ratings, np.nan)
    return pd.DataFrame(columns)


def make_incident_series():
    """Hourly rows, in which only `errors` responds to an incident in rows 900 to 1,099."""
    rng = np.random.default_rng(0)
    hours = np.arange(2_000)
    return pd.DataFrame(
        {
            "when": pd.date_range("2024-01-01", periods=len(hours), freq="h"),
            "errors": rng.normal(size=len(hours)) + 2 * ((hours >= 900) & (hours < 1_100)),
            "tide": np.sin(hours * 2 * np.pi / 700) + rng.normal(0, 0.1, len(hours)),
        }
    )


INCIDENT = "\"when\" >= '2024-02-07 12:00' AND \"when\" < '2024-02-15 20:00'"
