"""Assertions about the values and errors of any source."""

import traceback

import pandas as pd
import pytest

from gainscope.engine import InputError, read_table

TYPES_QUERY = """
    SELECT * FROM (VALUES
        (9223372036854775807, 12.34::decimal(10, 2), 9007199254740993::decimal(20, 0),
         '2024-03-31 01:30:00.000001+02'::timestamptz, '2024-02-29'::date, true, '007'),
        (-9007199254740993, -0.1, 1, '9999-12-31 00:00+00', '0001-01-01', false, 'NA'),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL)
    ) AS t (big, price, whole, moment, day, flag, code)
"""


def get_values(table, name):
    series = table.get_column(name).to_series().astype(object)
    return [None if pd.isna(value) else value for value in series]


def get_all_values(table):
    return {name: get_values(table, name) for name in table.names}


def assert_types_survive(table):
    """Assert that `table` holds the result of `TYPES_QUERY`."""
    assert [info.kind for info in table.infos] == ["number"] * 3 + ["time"] * 2 + ["category"] * 2
    assert get_all_values(table) == {
        "big": [2**63 - 1, -(2**53) - 1, None],
        "price": [12.34, -0.1, None],
        "whole": [2**53 + 1, 1, None],
        "moment": [
            pd.Timestamp("2024-03-30 23:30:00.000001Z"),
            pd.Timestamp("9999-12-31 00:00Z"),
            None,
        ],
        "day": [pd.Timestamp("2024-02-29"), pd.Timestamp("0001-01-01"), None],
        "flag": [True, False, None],
        "code": ["007", "NA", None],
    }


def get_error_traceback(*arguments, **options):
    """Return what Python would print for the `InputError` that `read_table` must raise."""
    with pytest.raises(InputError) as raised:
        read_table(*arguments, **options)
    return "".join(traceback.format_exception(raised.value))
