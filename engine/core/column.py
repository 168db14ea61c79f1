"""A column's values and metadata. Values are stored and compared in their own dtype."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gainscope.engine.core.errors import InputError

Kind = Literal["number", "category", "time", "label"]
Mask = NDArray[np.bool_]
Array = NDArray[Any]
Comparison = Literal["<", "<=", ">", ">="]

Value = bool | int | float | str
"""A cell or a bound as a JSON scalar: times are ISO text, and infinities are "inf" and "-inf"."""

COMPARISON_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Derivation:
    """The record that the column `name` is computed from the columns `sources`.

    This is the part of `engine.derived.DerivedColumn` that tables and shards need.
    """

    name: str
    sources: tuple[str, ...]

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        """Apply `new_names` to every column name in this definition.

        A subclass that stores column names in other fields must extend this method.
        """
        sources = tuple(new_names.get(source, source) for source in self.sources)
        return replace(self, name=new_names.get(self.name, self.name), sources=sources)


@dataclass(frozen=True, slots=True)
class ColumnInfo:
    """A column's metadata, which is available without fetching its values.

    `missing` counts the rows with no value, and `distinct` the distinct values of the others.
    `derivation` is `None` unless the column is derived.
    """

    name: str
    kind: Kind
    dtype: np.dtype[Any]
    missing: int
    distinct: int
    min: Value | None = None
    max: Value | None = None
    zone: str | None = None
    derivation: Derivation | None = None

    @property
    def is_informative(self) -> bool:
        """Whether the column is neither constant nor a label."""
        return self.kind != "label" and self.distinct + (self.missing > 0) > 1

    def rename_columns(self, new_names: Mapping[str, str]) -> ColumnInfo:
        """Apply `new_names` to `name` and `derivation`. Return `self` if neither changes."""
        derivation = self.derivation.rename_columns(new_names) if self.derivation else None
        name = derivation.name if derivation else new_names.get(self.name, self.name)
        if name == self.name and derivation == self.derivation:
            return self
        return replace(self, name=name, derivation=derivation)


@dataclass(frozen=True, eq=False)
class Column:
    """A named, read-only array of shape (row_count,).

    The representation depends on `kind`:

    - number: floats, where NaN is missing, or integers, where `explicit_missing_mask` marks the
      missing rows if there are any.
    - time: `datetime64`, where NaT is missing. The values are in UTC if `zone` is set.
    - category, label: `int32` indices into `levels`, where -1 is missing. Every level occurs, and
      `levels` is in display order.
    """

    name: str
    kind: Kind
    values: Array
    levels: pd.Index | None = None
    explicit_missing_mask: Mask | None = None
    zone: str | None = None

    @property
    def is_ordered(self) -> bool:
        return self.kind in ("number", "time")

    @cached_property
    def missing_mask(self) -> Mask:
        if not self.is_ordered:
            return self.values < 0
        if self.explicit_missing_mask is not None:
            return self.explicit_missing_mask
        return np.asarray(np.isnan(self.values))

    def decode_value(self, raw: Any) -> Value:
        """Convert `raw`, an element of `values` that is not missing, to a `Value` exactly."""
        if self.kind == "time":
            return str(self._localize_times(pd.Timestamp(raw)).isoformat(sep=" "))
        return to_json_scalar(raw if self.levels is None else self.levels[raw])

    def take_rows(self, rows: Array) -> Column:
        """Return the rows at the indices `rows`. The result may have unused levels."""
        mask = None if self.explicit_missing_mask is None else self.explicit_missing_mask.take(rows)
        return replace(self, values=self.values.take(rows), explicit_missing_mask=mask)

    def to_series(self, rows: Array | slice = slice(None)) -> pd.Series:
        """Return `rows` (indices or a mask) as a series of the matching pandas dtype."""
        values = self.values[rows]
        if self.kind == "label" and self.levels is not None:
            # A Categorical would include the levels of all the other rows.
            levels = self.levels.array
            if self.levels.dtype.kind in "iu" and self.missing_mask.any():
                levels = pd.array(self.levels.to_numpy())  # Nullable, to avoid a cast to float.
            values = pd.api.extensions.take(levels, values, allow_fill=True)
        elif self.levels is not None:
            values = pd.Categorical.from_codes(values, self.levels, validate=False)
        elif self.explicit_missing_mask is not None:
            values = pd.arrays.IntegerArray(values, self.explicit_missing_mask[rows])
        elif self.kind == "time":
            values = self._localize_times(pd.DatetimeIndex(values))
        return pd.Series(values, name=self.name)

    def compare_to_bound(self, comparison: Comparison, bound: Value) -> Mask:
        """Evaluate `value <comparison> bound` without rounding. Missing rows are False."""
        if not self.is_ordered:
            raise InputError(f"{self.name!r} is a {self.kind}, so it has no order to compare by.")
        exact = self._to_exact_number(bound)
        values: Array = self.values.view(np.int64) if self.kind == "time" else self.values
        if values.dtype.kind == "f":
            symbol, nearest = round_comparison(comparison, exact, values.dtype)
            return np.asarray(COMPARISON_OPERATORS[symbol](values, values.dtype.type(nearest)))
        if not math.isinf(exact):
            exact = math.floor(exact) if comparison in ("<=", ">") else math.ceil(exact)
        return np.asarray(COMPARISON_OPERATORS[comparison](values, exact) & ~self.missing_mask)

    def count_bounds_reached(self, bounds: Sequence[Value]) -> Array:
        """Return how many of `bounds` each row is greater than or equal to, without rounding.

        `bounds` must ascend and lie in the range of the dtype. The result is arbitrary for a
        missing row.
        """
        values: Array = self.values.view(np.int64) if self.kind == "time" else self.values

        def round_up(exact: int | float | Fraction) -> Any:
            if values.dtype.kind != "f":
                return math.ceil(exact)
            symbol, nearest = round_comparison(">=", exact, values.dtype)
            return nearest if symbol == ">=" else np.nextafter(values.dtype.type(nearest), np.inf)

        ceilings = np.array([round_up(self._to_exact_number(b)) for b in bounds], values.dtype)
        return ceilings.searchsorted(values, side="right")

    def _to_exact_number(self, bound: Value) -> int | float | Fraction:
        """Convert `bound` to a number: for a time column, to ticks of the column's unit."""
        try:
            if self.kind == "number":
                return float(bound) if isinstance(bound, str) else bound
            timestamp = to_timestamp(bound, self.zone)
            ticks = int(timestamp.asm8.view(np.int64))
            nanoseconds = ticks * _get_nanoseconds_per_tick(timestamp.unit)
            unit = np.datetime_data(self.values.dtype)[0]
            return Fraction(nanoseconds, _get_nanoseconds_per_tick(unit))
        except ValueError:
            raise InputError(f"{self.name!r} holds {self.kind}s; {bound!r} is not one.") from None

    def _localize_times(self, times: Any) -> Any:
        return times.tz_localize("UTC").tz_convert(self.zone) if self.zone else times


def to_json_scalar(scalar: Any) -> Value:
    """Convert a NumPy or Python scalar to a `Value`."""
    value: Value = scalar.item() if isinstance(scalar, np.generic) else scalar
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def to_timestamp(value: Value, zone: str | None) -> pd.Timestamp:
    """Convert `value` to a timestamp in `zone`. A value with no offset is local time in `zone`."""
    timestamp = pd.Timestamp(value)
    if timestamp.tz is not None:
        return timestamp.tz_convert(zone)
    return timestamp.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")


def round_to_dtype(number: int | float | Fraction, dtype: np.dtype[np.floating]) -> float:
    """Return the float of `dtype` that is nearest to `number`."""
    with np.errstate(over="ignore"):
        return float(dtype.type(number))


def round_comparison(
    symbol: str, bound: int | float | Fraction, dtype: np.dtype[np.floating]
) -> tuple[str, float]:
    """Return an equivalent operator symbol and bound, where the bound is a float of `dtype`."""
    nearest = round_to_dtype(bound, dtype)
    if nearest == bound:
        return symbol, nearest
    # No value of `dtype` is between `bound` and `nearest`, so only `nearest` itself is in question.
    is_inclusive = (nearest < bound) == (symbol[0] == "<")
    return symbol[0] + "=" * bool(is_inclusive), nearest


def _get_nanoseconds_per_tick(unit: Any) -> int:
    return int(np.timedelta64(1, unit) // np.timedelta64(1, "ns"))
