"""Seeded tables of numerical edge cases."""

import numpy as np
import pandas as pd


def make_edge_case_frame(rng, row_count):
    """Return a frame, and the latent variable with which most of its columns correlate."""
    latent = rng.normal(size=row_count)

    def draw_values():
        return rng.choice([0, 0.5, 3]) * rng.choice([latent, np.abs(latent)]) + rng.normal(
            size=row_count
        )

    def draw_quantiles(count):
        return (draw_values().argsort().argsort() * count // row_count).astype(np.int64)

    def add_missing(values, dtype=None):
        fraction = rng.choice([0.05, 0.4])
        return pd.Series(values, dtype=dtype).mask(
            (rng.random(row_count) < fraction) & (draw_values() > -0.5)
        )

    def to_level_names(codes):
        return np.array([f"v{code}" for code in codes], object)

    frame = pd.DataFrame(
        {
            "smooth": draw_values(),
            "single": add_missing(draw_values().astype(np.float32)),
            "tied": add_missing(np.round(draw_values())),
            "mostly zero": np.maximum(draw_values() - 1, 0) * rng.choice([-1, 1], row_count),
            "infinite": add_missing(
                np.array([-np.inf, -1e308, 0, 1e308, np.inf])[draw_quantiles(5)]
            ),
            "tiny": draw_values() * 1e-310,
            "neighbors": 1 + draw_quantiles(9) * 2.0**-52,
            "single neighbors": (1 + draw_quantiles(9) * 2.0**-23).astype(np.float32),
            "big": add_missing(2**63 - 1 - draw_quantiles(70), "Int64"),
            "wide": np.where(draw_values() > 0, 2**62, -(2**62)) + draw_quantiles(4),
            "unsigned": np.uint64(2**64 - 1) - draw_quantiles(6).astype(np.uint64),
            "byte": add_missing(127 - draw_quantiles(5), "Int8"),
            "time": add_missing(
                np.datetime64("2024-03-01", "ns") + draw_quantiles(80).astype("m8[ns]")
            ),
            "day": np.datetime64("1969-12-20", "s") + draw_quantiles(30).astype("m8[D]"),
            "constant": np.ones(row_count),
            "empty": np.full(row_count, np.nan),
            "flag": draw_values() > 0,
            "few": add_missing(to_level_names(draw_quantiles(4))),
            "many": add_missing(to_level_names(draw_quantiles(45) ** 2 // 60)),
            "very many": to_level_names(draw_quantiles(max(row_count // 3, 1))),
            "label": to_level_names(range(row_count)),
        }
    )
    is_repeated = latent > 0.7
    codes = np.where(is_repeated, -1 - (latent > 1.2), np.arange(row_count))
    frame["repeated label"] = pd.Series(to_level_names(codes)).mask(latent < -1)
    return frame, latent


def make_random_selection(rng, latent):
    """Return a mask that correlates with `latent` and is neither empty nor full."""
    scores = latent + rng.choice([0, 0.5, 5]) * rng.normal(size=len(latent))
    scores = rng.choice([scores, -np.abs(scores)])
    count = np.clip(int(rng.choice([0.02, 0.3, 0.5, 0.9]) * len(scores)), 1, len(scores) - 1)
    return scores.argsort().argsort() >= len(scores) - count
