"""A formula's input nodes, which map a column to numbers of about unit scale.

`Number` and `Category` are stored formats: keep their tags, field order and encoded field names.
"""

from __future__ import annotations

import msgspec
import numpy as np
import pandas as pd

from gainscope.engine.core.column import Array, Value, to_json_scalar
from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.level_matching import match_levels

MAX_LEVELS = 100
"""This many of a category's most frequent levels have their own weight; the rest share one."""

_MIN_LEVEL_ROWS = 2
_PRIOR_ROWS = 5


class Number(msgspec.Struct, frozen=True, tag="number", omit_defaults=True):
    """`(x - center) / scale`, where `x` is clipped to `[low, high]`, or is `fill` if missing.

    Attributes:
        is_time: whether `x` is a time, in days since 1970 UTC.
        is_clipped: whether any training row was below `low`, and whether any was above `high`.
        has_missing: whether any training row was missing.
    """

    column: str
    center: float = msgspec.field(name="centre")
    scale: float
    low: float
    high: float
    fill: float
    is_time: bool = False
    is_clipped: tuple[bool, bool] = msgspec.field(default=(False, False), name="reached")
    has_missing: bool = False

    def __post_init__(self) -> None:
        if not (self.scale > 0 and self.low <= self.high):
            raise InputError(
                f"The input node of {self.column!r} needs scale > 0 and low <= high, but has "
                f"scale={self.scale}, low={self.low} and high={self.high}."
            )

    def compute_output(self, series: pd.Series) -> Array:
        return self.scale_values(to_float_array(series, self.is_time))

    def scale_values(self, values: Array) -> Array:
        clipped = np.where(np.isnan(values), self.fill, np.clip(values, self.low, self.high))
        return np.asarray((clipped - self.center) / self.scale)

    def encode_levels(self, series: pd.Series) -> Array:
        """Return each row's index into the learned offsets: 1 if it is missing, otherwise 0."""
        return np.asarray(series.isna(), np.intp)

    def add_offsets(self, offsets: Array) -> Number:
        """Return a node whose output for missing rows is greater by `offsets[1]`."""
        return msgspec.structs.replace(self, fill=self.fill + self.scale * float(offsets[1]))


class Category(msgspec.Struct, frozen=True, tag="category"):
    """A lookup table. `weights` has an entry per level, then for other levels, then for missing."""

    column: str
    levels: tuple[Value, ...]
    weights: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.weights) != len(self.levels) + 2:
            raise InputError(
                f"The input node of {self.column!r} needs {len(self.levels) + 2} weights, "
                f"but has {len(self.weights)}."
            )

    def compute_output(self, series: pd.Series) -> Array:
        return np.asarray(np.array(self.weights)[self.encode_levels(series)])

    def encode_levels(self, series: pd.Series) -> Array:
        """Return each row's index into `weights`."""
        other_index = len(self.levels)
        index_by_level = {level: index for index, level in enumerate(self.levels)}
        codes, levels = pd.factorize(series)
        indices = [
            index_by_level.get(level, other_index) for level in match_levels(self.levels, levels)
        ]
        return np.asarray(np.array([*indices, other_index + 1])[codes])

    def add_offsets(self, offsets: Array) -> Category:
        """Return a node with `offsets` added to `weights`."""
        weights = self.weights + offsets[: len(self.weights)]
        return Category(self.column, self.levels, tuple(weights.tolist()))


Input = Number | Category


def to_float_array(series: pd.Series, is_time: bool = False) -> Array:
    """Convert to float64 with NaN for missing. Times become days since 1970 UTC."""
    try:
        if is_time:
            times = pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
            return np.asarray((times - np.datetime64(0, "us")) / np.timedelta64(1, "D"))
        return np.asarray(series.to_numpy(np.float64, na_value=np.nan))
    except (TypeError, ValueError):
        kind = "times" if is_time else "numbers"
        raise InputError(f"The formula needs {kind} in {series.name!r}.") from None


def make_input_node(series: pd.Series, target: Array) -> Input | None:
    """Return the initial input node for a column, or None if the column is constant."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _make_category_node(series, target)
    return _make_number_node(series, target)


def _make_number_node(series: pd.Series, target: Array) -> Number | None:
    is_time = series.dtype.kind == "M"
    values = to_float_array(series, is_time)
    is_finite = np.abs(values) < 1e300
    if not is_finite.any():
        return None
    finite = values[is_finite]
    quantiles = np.quantile(finite, [0, 0.01, 0.5, 0.99, 1], method="nearest")
    minimum, low, median, high, maximum = quantiles
    if low == high:
        low, high = minimum, maximum
    low, high = 2 * low - high, 2 * high - low
    if minimum < low or maximum > high:
        # Extreme values are clipped as outliers, unless that weakens the correlation with `target`.
        clipped_correlation = _compute_abs_correlation(
            np.clip(finite, low, high), target[is_finite]
        )
        if _compute_abs_correlation(finite, target[is_finite]) > clipped_correlation + 0.005:
            low, high = 2 * minimum - maximum, 2 * maximum - minimum
    scale = compute_std(np.clip(finite, low, high))
    has_missing = bool(np.isnan(values).any())
    if not scale and not has_missing:
        return None
    return Number(
        column=str(series.name),
        center=float(median),
        scale=scale or 1.0,
        low=float(low),
        high=float(high),
        fill=float(median),
        is_time=is_time,
        is_clipped=(bool((values < low).any()), bool((values > high).any())),
        has_missing=has_missing,
    )


def _make_category_node(series: pd.Series, target: Array) -> Category | None:
    """Initialize each level's weight to its mean target, shrunk toward the overall mean."""
    counts = series.value_counts(sort=False)
    frequent = counts[counts >= _MIN_LEVEL_ROWS].nlargest(MAX_LEVELS).sort_index()
    levels = tuple(to_json_scalar(level) for level in frequent.index)
    weight_count = len(levels) + 2
    codes = Category(str(series.name), levels, (0.0,) * weight_count).encode_levels(series)
    if codes.min() == codes.max():
        return None
    sums = np.bincount(codes, target - target.mean(), weight_count)
    means = sums / (np.bincount(codes, minlength=weight_count) + _PRIOR_ROWS)
    if means[codes].std() < 1e-9:
        # In a balanced design the means are equal, and equal weights have zero gradient.
        means[: len(levels)] = np.linspace(-1, 1, len(levels))
    return Category(str(series.name), levels, tuple((means / (means[codes].std() or 1)).tolist()))


def compute_std(values: Array) -> float:
    """Return the standard deviation, without overflow or underflow at extreme magnitudes."""
    value_range = float(np.ptp(values))
    return value_range and value_range * float(np.std((values - values[0]) / value_range))


def _compute_abs_correlation(x: Array, y: Array) -> float:
    scaled = (x - x[0]) / (compute_std(x) or 1)
    return abs(float(np.mean(scaled * (y - y.mean())))) / (float(y.std()) or 1)
