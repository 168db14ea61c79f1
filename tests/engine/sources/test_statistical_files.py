from datetime import date

import pandas as pd
import pyreadstat
import pytest

from gainscope.engine import InputError, read_table
from tests.engine.sources.values import get_all_values, get_values

LABELS = {1: "Poor", 2: "Fair", 3: "Good", 9: "Refused"}


def test_spss_labels_and_declared_missing_values(tmp_path):
    frame = pd.DataFrame(
        {"health": [3, 1, 9, 2], "income": [10.5, -8, -9, 20], "town": ["a", "", "x", "b"]}
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "survey",
        variable_value_labels={"health": LABELS, "income": {-9: "Refused"}, "town": {"a": "Ayr"}},
        missing_ranges={"health": [9], "income": [{"lo": -9, "hi": -1}], "town": ["x"]},
        compress=True,
    )
    table = read_table(tmp_path / "survey")
    assert list(table.get_column("health").levels) == ["Poor", "Fair", "Good"]
    assert get_all_values(table) == {
        "health": ["Good", "Poor", None, "Fair"],
        "income": [10.5, None, None, 20],
        "town": ["Ayr", None, None, "b"],
    }


@pytest.mark.parametrize("version", [10, 15])
def test_stata_labels_and_extended_missing_values(tmp_path, version):
    pyreadstat.write_dta(
        pd.DataFrame({"health": [3, "a", 1, 5], "twin": [1, 2, 1, 2]}),
        tmp_path / "survey",
        version=version,
        variable_value_labels={"health": LABELS | {"a": "Skipped"}, "twin": {1: "No", 2: "No"}},
        missing_user_values={"health": ["a"]},
    )
    assert get_all_values(read_table(tmp_path / "survey")) == {
        "health": ["Good", None, "Poor", "5"],
        "twin": ["No (1)", "No (2)"] * 2,
    }


def test_measurement_with_a_label_stays_a_number(tmp_path):
    labels = {"age": {90: "90 or more"}}
    frame = pd.DataFrame({"age": range(60, 91)})
    pyreadstat.write_sav(frame, tmp_path / "x.sav", variable_value_labels=labels)
    table = read_table(tmp_path / "x.sav")
    assert table.info("age").max == 90
    assert "90 = 90 or more" in table.notes[0]


@pytest.mark.parametrize("unit", ["tc", "td", "tw", "tm", "tq", "th"])
def test_stata_times_agree_with_pandas(tmp_path, unit):
    path = tmp_path / "x.dta"
    times = pd.to_datetime(["2024-08-17 10:30:01", None, "1931-02-03 00:00:00"])
    pd.DataFrame({"t": times}).to_stata(path, convert_dates={"t": unit}, write_index=False)
    first, _, last = pd.read_stata(path)["t"]
    assert get_values(read_table(path), "t") == [first, None, last]


def test_custom_date_format_and_long_duration(tmp_path):
    formats = {"x": "%tdDD/NN/CCYY"}
    pyreadstat.write_dta(pd.DataFrame({"x": [1.0]}), tmp_path / "a", variable_format=formats)
    assert get_values(read_table(tmp_path / "a"), "x") == [pd.Timestamp("1960-01-02")]
    frame = pd.DataFrame({"x": [90_000.0, None]})
    pyreadstat.write_sav(frame, tmp_path / "b", variable_format={"x": "TIME8"})
    assert get_values(read_table(tmp_path / "b"), "x") == [90_000, None]


@pytest.mark.parametrize("suffix", ["xport", "por", "sav", "dta"])
def test_values_limits_and_truncation(tmp_path, suffix):
    frame = pd.DataFrame({"X": [1.5, None], "CODE": ["007", "b"], "DAY": [date(2024, 2, 29), None]})
    getattr(pyreadstat, f"write_{suffix}")(frame, path := tmp_path / "data")
    assert get_all_values(read_table(path)) == {
        "X": [1.5, None],
        "CODE": ["007", "b"],
        "DAY": [pd.Timestamp("2024-02-29"), None],
    }
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="cannot be read"):
        read_table(path)


def test_size_limit_applies_after_decompression(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": [0.0] * 20_000}), tmp_path / "x", compress=True)
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "x", max_bytes=10_000)
