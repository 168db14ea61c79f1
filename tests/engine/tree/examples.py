"""Example data for the tree tests."""

import numpy as np
import pandas as pd

IRIS_OPTIONS = {
    "target": "species",
    "held_out": [0, 50, 100],
    "measure": "information_gain",
    "chance": False,
}
"""The `fit_tree` arguments of the worked example in docs/trees.md."""


def make_mixed_frame(seed, row_count=120, missing_fraction=0.1, levels="abcde"):
    """Return a random frame with a column of every kind."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=row_count).round(2),
            "small": rng.normal(size=row_count).astype(np.float32),
            "big": pd.array(2**60 + rng.integers(0, 9, row_count), "Int64"),
            "when": pd.Timestamp("2024-01-01", tz="Europe/Paris")
            + pd.to_timedelta(rng.integers(0, 5000, row_count), "h"),
            "kind": rng.choice(list(levels), row_count),
            "flag": pd.array(rng.random(row_count) < 0.5, "boolean"),
        }
    )
    return frame.mask(rng.random(frame.shape) < missing_fraction)
