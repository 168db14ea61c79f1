"""Generated tables and selections for benchmarks and tests."""

from __future__ import annotations

import numpy as np
import pandas as pd

FACTOR_COUNT = 8
LEVEL_COUNTS = (2, 5, 12, 40, 300, 5000)


def make_realistic_frame(
    row_count: int, column_count: int, seed: int = 0, *, float32: bool = False
) -> pd.DataFrame:
    """Generate columns from a few latent factors, with which most correlate only weakly.

    Of each ten columns, one is a category (2 to 5,000 levels), two are skewed, two heavily tied and
    five continuous. Numbers alternate between float32 and float64, and every other pair is 5%
    missing. With `float32`, all are float32 numbers. The first two are continuous and complete.
    """
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((FACTOR_COUNT, row_count), np.float32)
    columns = {}
    for i in range(column_count):
        is_strong = i < 2 or rng.random() < 0.1
        loading = float(rng.uniform(0.6, 0.95) if is_strong else rng.uniform(0, 0.15))
        noise = rng.standard_normal(row_count, np.float32)
        signal = (factors[0] + factors[1 + i % (FACTOR_COUNT - 1)]) * 0.5**0.5
        x = loading * signal + (1 - loading**2) ** 0.5 * noise
        if i % 10 == 9 and not float32:
            level_count = min(LEVEL_COUNTS[i // 10 % len(LEVEL_COUNTS)], row_count // 4)
            columns[f"c{i}"] = _make_categorical(x, level_count, rng)
            continue
        x = x.astype(np.float32 if float32 or i % 2 == 0 else np.float64)
        x += (rng.random(row_count) * 1e-6).astype(x.dtype)
        if i % 10 in (3, 4):
            x = np.exp(1.5 * x)
        elif i % 10 == 5:
            x = np.round(2 * x)
        elif i % 10 == 6:
            x = np.maximum(np.round(100 * x), 0)
        if i % 4 >= 2:
            x[rng.random(row_count) < 0.05] = np.nan
        columns[f"c{i}"] = x
    return pd.DataFrame(columns, copy=False)


def make_noise_frame(row_count: int, column_count: int, seed: int = 0) -> pd.DataFrame:
    """Generate independent standard normal columns."""
    values = np.random.default_rng(seed).standard_normal((column_count, row_count), np.float32)
    return pd.DataFrame(values.T, copy=False).add_prefix("c")


def make_selection_mask(
    frame: pd.DataFrame, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """Select `fraction` of the rows by a noisy random projection of the first two columns."""
    angle = rng.uniform(0, np.pi / 2)
    x, y = frame.iloc[:, 0].to_numpy(), frame.iloc[:, 1].to_numpy()
    projection = np.cos(angle) * x + np.sin(angle) * y
    projection = projection + 0.2 * rng.standard_normal(len(frame), np.float32)
    return projection > np.quantile(projection, 1 - fraction)


def _make_categorical(x: np.ndarray, level_count: int, rng: np.random.Generator) -> pd.Categorical:
    """Discretize `x` into levels of uneven size with shuffled names, and make 5% missing."""
    codes = (level_count / (1 + np.exp(1 - 1.5 * x))).astype(np.int32).clip(0, level_count - 1)
    codes = rng.permutation(level_count)[codes]
    codes[rng.random(len(x)) < 0.05] = -1
    return pd.Categorical.from_codes(codes, [f"level {k}" for k in range(level_count)])
