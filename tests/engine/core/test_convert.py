import datetime as dt
from decimal import Decimal

import dateutil.tz
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from gainscope.engine import Table
from gainscope.engine.core.convert import convert_frame

NEW_YEAR = "2024-01-01 00:00:00"
TIMES = pd.to_datetime(["2024-01-01", None])
UTC_PLUS_ONE = dt.timezone(dt.timedelta(hours=1))


def make_object_series(*values):
    return pd.Series(values, dtype=object)


def make_arrow_array(values, kind=None):
    return pd.arrays.ArrowExtensionArray(pa.array(values, kind))


@pytest.mark.parametrize(
    ("data", "kind", "expected"),
    [
        *((np.array([1, 2], t), "number", [1, 2]) for t in ("i1", "u8", "f2", ">f8", ">i4", "g")),
        *((pd.array([1, None], t), "number", [1, None]) for t in ("Int8", "UInt64", "Float32")),
        (pd.arrays.SparseArray([1.5, np.nan]), "number", [1.5, None]),
        (pd.to_timedelta(["90s", None]), "number", [90, None]),
        (
            make_object_series(2**63 - 1, None, pd.NA, np.nan),
            "number",
            [2**63 - 1, None, None, None],
        ),
        (make_object_series(1, 2.5, None), "number", [1, 2.5, None]),
        (make_object_series(Decimal("1.5"), 2, None), "number", [1.5, 2, None]),
        (make_object_series(dt.timedelta(minutes=1), None), "number", [60, None]),
        (make_object_series(None, None), "number", [None, None]),
        (make_arrow_array([2**63 - 1, None]), "number", [2**63 - 1, None]),
        (make_arrow_array([Decimal("0.1"), None]), "number", [0.1, None]),
        (make_arrow_array([None, None]), "number", [None, None]),
        (TIMES, "time", [NEW_YEAR, None]),
        (TIMES.as_unit("s").tz_localize("Asia/Tokyo"), "time", [NEW_YEAR + "+09:00", None]),
        (TIMES.tz_localize(UTC_PLUS_ONE), "time", [NEW_YEAR + "+01:00", None]),
        (TIMES.tz_localize(dateutil.tz.tzutc()), "time", [NEW_YEAR + "+00:00", None]),
        (TIMES.to_period("M"), "time", [NEW_YEAR, None]),
        (make_object_series(dt.date(2024, 1, 1), None), "time", [NEW_YEAR, None]),
        (make_arrow_array([dt.date(2024, 1, 1), None]), "time", [NEW_YEAR, None]),
        (
            make_object_series(
                dt.datetime(2024, 1, 1, 1, tzinfo=UTC_PLUS_ONE),
                dt.datetime(2024, 1, 1, tzinfo=dt.UTC),
            ),
            "time",
            [NEW_YEAR + "+00:00"] * 2,
        ),
        ([True, False], "category", [True, False]),
        (pd.array([True, None]), "category", [True, None]),
        (make_object_series(True, None), "category", [True, None]),
        (make_arrow_array([True, None]), "category", [True, None]),
        *((pd.array(["a", None], t), "category", ["a", None]) for t in ("str", "string", object)),
        (
            make_arrow_array(["a", None], pa.dictionary(pa.int8(), pa.string())),
            "category",
            ["a", None],
        ),
        (pd.Categorical([3, None], [5, 3]), "category", [3, None]),
        (pd.Categorical([0.5, np.inf]), "category", ["0.5", "inf"]),
        (pd.Categorical([1, "1", "a"]), "category", ["1", "1", "a"]),
        (pd.Categorical([None, None]), "category", [None, None]),
        (pd.Categorical(TIMES), "category", [NEW_YEAR, None]),
        (pd.cut([1, 9], [0, 5]), "category", ["(0, 5]", None]),
        (pd.interval_range(0, 1), "category", ["(0, 1]"]),
        ([1 + 2j], "category", ["(1+2j)"]),
        (make_object_series(dt.time(10, 30)), "category", ["10:30:00"]),
        (make_object_series(10**30, 1), "category", [str(10**30), "1"]),
        (make_object_series(b"a\xff", "\ud800", 1), "category", ["a\\xff", "\\ud800", "1"]),
        (
            make_object_series([1], {"a": 2}, (3,), None),
            "category",
            ["[1]", '{"a": 2}', "(3,)", None],
        ),
        (make_arrow_array([[1], None]), "category", ["[1]", None]),
        ([f"row {i}" for i in range(21)], "label", [f"row {i}" for i in range(21)]),
    ],
)
def test_dtype_converts_to_expected_kind_and_values(data, kind, expected):
    column = Table(pd.DataFrame({"x": data})).get_column("x")
    pairs = zip(column.values, column.missing_mask, strict=True)
    values = [None if missing else column.decode_value(raw) for raw, missing in pairs]
    assert (column.kind, values) == (kind, expected)
    assert all(type(value) in (bool, int, float, str, type(None)) for value in values)
    assert column.to_series().isna().tolist() == [value is None for value in expected]


def test_categories_keep_order_and_drop_unused_levels():
    sizes = pd.Categorical(["large", "small"], ["small", "medium", "large"])
    assert list(convert_frame(pd.DataFrame({"x": sizes}))[0].levels) == ["small", "large"]


def test_labels_are_deduplicated_without_modifying_frame():
    index = pd.MultiIndex.from_tuples([("a", 1), ("a", 1)])
    frame = pd.DataFrame(np.eye(2, 6), index, [0, "0", "x", "x", ("a", "b"), ""])
    before = frame.copy()
    assert Table(frame).names == ("0", "0 (2)", "x", "x (2)", "a b", "column 6")
    pd.testing.assert_frame_equal(frame, before)


def test_arrays_are_shared_and_isolated_from_later_writes():
    frame = pd.DataFrame({"x": [1.0, 2.0], "n": [1, 2], "t": TIMES})
    table = Table(frame)
    assert all(
        np.shares_memory(table.get_column(name).values, frame[name].to_numpy()) for name in frame
    )
    frame.loc[0, "x"] = 9
    assert table.get_column("x").values[0] == 1
