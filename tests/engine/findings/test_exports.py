import csv
import io

import pandas as pd
import pytest

from gainscope.engine import Table, read_table, with_time_parts
from gainscope.engine.findings import exports, write_csv, write_rows
from tests.engine.conditions.edge_cases import make_edge_case_frame

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", " =1", "-"]
NON_FORMULAS = ["-5", "-1.5e3", "a=b", "it's", 'say "x", then\ny']


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(exports, "_BATCH_CELLS", 0)
    monkeypatch.setattr(exports, "_MIN_BATCH_ROWS", 2)


def capture_output(write):
    file = io.BytesIO()
    write(file)
    return io.BytesIO(file.getvalue())


def read_csv_cells(file):
    return list(csv.reader(io.TextIOWrapper(file, "utf-8", newline="")))


@pytest.mark.parametrize("is_result", [False, True])
def test_csv_escapes_formulas_but_not_numbers(is_result):
    frame = pd.DataFrame({"=name": FORMULAS + NON_FORMULAS, "n": -2.5})
    header, *rows = read_csv_cells(
        capture_output(
            lambda f: write_csv(frame, f) if is_result else write_rows(Table(frame), None, f)
        )
    )
    assert header == ["'=name", "n"]
    assert rows == [[text, "-2.5"] for text in [*(f"'{text}" for text in FORMULAS), *NON_FORMULAS]]


def test_parquet_round_trips_across_batches(small_batches):
    frame = make_edge_case_frame()
    table = with_time_parts(Table(frame))
    actual = pd.read_parquet(
        capture_output(lambda file: write_rows(table, "tiny > 0", file, "parquet"))
    )
    expected = frame[frame.tiny > 0]
    assert list(actual) == list(frame)
    for name in frame:
        assert actual[name].dropna().tolist() == expected[name].dropna().tolist()
        assert actual[name].isna().tolist() == expected[name].isna().tolist()


def test_csv_round_trips_numbers_and_times():
    frame = make_edge_case_frame()
    actual = pd.read_csv(
        capture_output(lambda file: write_rows(Table(frame), None, file)), dtype=str
    )
    for name in ("double", "single", "huge", "unsigned", "nanos"):
        assert actual[name].astype(frame[name].dtype).equals(frame[name].reset_index(drop=True))
    assert pd.to_datetime(actual.zoned, utc=True).dropna().tolist() == frame.zoned.dropna().tolist()


def test_empty_selection_writes_header():
    table = Table(pd.DataFrame({"a": [1], "b": ["x"]}))
    assert read_csv_cells(capture_output(lambda file: write_rows(table, "a > 1", file))) == [
        ["a", "b"]
    ]


def test_parquet_omits_levels_of_unselected_rows(small_batches):
    names = pd.Categorical(["zoe", "ann", None, None, "secret"] * 2, ["zoe", "secret", "ann"])
    table = Table(pd.DataFrame({"names": names, "n": [0, 1, 2, 3, 4] * 2}))
    file = capture_output(lambda file: write_rows(table, "n < 4", file, "parquet"))
    actual = pd.read_parquet(file).names
    assert actual.cat.categories.tolist() == ["zoe", "ann"]
    assert actual.cat.codes.tolist() == [0, 1, -1, -1] * 2


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("kind", ["number", "category", "label"])
def test_large_nullable_integers_round_trip(small_batches, tmp_path, kind, format):
    ids = pd.DataFrame({"id": pd.array([*range(2**60, 2**60 + 29), None], "Int64"), "n": 1})
    ids.to_parquet(tmp_path / "ids.parquet")
    table = read_table(tmp_path / "ids.parquet", kinds={"id": kind})
    file = capture_output(lambda file: write_rows(table, None, file, format))
    actual = pd.read_csv(file, dtype="Int64") if format == "csv" else pd.read_parquet(file)
    assert actual.id.astype("Int64").equals(ids.id)


def test_csv_times_use_coarsest_exact_unit(small_batches):
    days = pd.Series(pd.to_datetime(["2024-08-20", None, "2024-08-21"]))
    frame = pd.DataFrame({"day": days, "when": days + pd.to_timedelta([0, 0, 5], "s")})
    assert read_csv_cells(capture_output(lambda file: write_rows(Table(frame), None, file)))[
        1:
    ] == [
        ["2024-08-20", "2024-08-20 00:00:00"],
        ["", ""],
        ["2024-08-21", "2024-08-21 00:00:05"],
    ]
