from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table, rank
from gainscope.engine.conditions import parse_condition, to_pandas, to_sql
from gainscope.engine.derived import TimePart, with_time_parts
from gainscope.engine.selection import Levels, Missing, Range
from tests.engine.conditions.edge_cases import ReferenceEngines, get_selected_rows


def make_times(zone=None):
    timestamps = pd.Series(pd.date_range("1969-06-01", "2022-01-01", periods=900, tz="UTC"))
    return timestamps.dt.tz_convert(zone).mask(np.arange(900) % 11 == 0)


@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York", "+05:45", "-03:30"])
def test_conditions_on_parts_export_and_parse_back(zone):
    frame = pd.DataFrame({"sold at": make_times(zone)})
    table, reference_engines = with_time_parts(Table(frame)), ReferenceEngines(frame)
    for selection in (
        Range("sold at (hour)", 8.5, 17),
        ~Levels("sold at (weekday)", ("Saturday", "Sunday")),
        Levels("sold at (month)", ("May",), others=True) | Missing("sold at (month)"),
    ):
        expected, sql = get_selected_rows(selection, table), to_sql(selection, table)
        assert 0 < len(expected) < 900
        assert (
            reference_engines.select_with_duckdb(sql)
            == reference_engines.select_with_pandas(to_pandas(selection, table))
            == expected
        )
        assert get_selected_rows(parse_condition(sql, table), table) == expected


def test_part_is_ranked_like_any_column():
    frame = pd.DataFrame({"t": make_times()})
    best = rank(with_time_parts(Table(frame)), (frame.t.dt.day_of_week == 6).to_numpy()).best(1)[0]
    assert (best.name, best.side) == ("t (weekday)", Levels("t (weekday)", ("Sunday",)))


def test_constant_parts_are_omitted_and_levels_are_in_calendar_order():
    table = with_time_parts(Table(pd.DataFrame({"day": pd.date_range("2024-03-30", periods=3)})))
    assert table.names == ("day", "day (weekday)", "day (month)")
    assert table.get_column("day (weekday)").levels.tolist() == ["Monday", "Saturday", "Sunday"]


def test_parts_are_shared_between_views():
    table = Table(pd.DataFrame({"a": make_times(), "b": make_times()}))
    full_table, view = with_time_parts(table), with_time_parts(table.without(["b"]))
    assert view.names == ("a", "a (hour)", "a (weekday)", "a (month)")
    assert view.get_column("a (hour)") is full_table.get_column("a (hour)")
    assert with_time_parts(full_table).names == full_table.names


def test_stored_column_with_part_name_is_kept():
    table = with_time_parts(Table(pd.DataFrame({"t": make_times(), "t (hour)": 99})))
    assert table.info("t (hour)").max == 99
    assert to_sql(Range("t (hour)", 1), table) == '"t (hour)" >= 1'


def test_condition_on_absent_part_reports_remedy():
    with pytest.raises(InputError, match="parts of a time"):
        parse_condition("hour(t) > 3", Table(pd.DataFrame({"t": make_times()})))


def test_parts_share_one_shard_and_follow_replaced_source():
    table = Table(pd.DataFrame({"a": make_times(), "b": make_times()}))
    assert len(with_time_parts(table).shard_column_indices) == 2
    a = table.get_column("a")
    shifted_table = table.with_columns([replace(a, values=a.values + np.timedelta64(1, "h"))])
    parts = with_time_parts(shifted_table).frame().dropna()
    assert parts.columns.tolist() == list(with_time_parts(table).names)
    assert (parts["a (hour)"] == parts["a"].dt.hour).all()


def test_parts_of_selected_on_time_are_selected_on():
    ranking = rank(with_time_parts(Table(pd.DataFrame({"t": make_times()}))), "t < '1969-09-01'")
    assert ranking.selected_on_names == ["t", "t (hour)", "t (weekday)", "t (month)"]


def test_part_records_its_definition():
    table = with_time_parts(Table(pd.DataFrame({"t": make_times("Asia/Tokyo")})))
    part = table.info("t (hour)").derivation
    assert part == TimePart("t (hour)", ("t",), "hour", "Asia/Tokyo")
    assert part.compute_column(table).to_series().equals(table.frame()["t (hour)"])


@pytest.mark.parametrize("rename_first", [False, True])
def test_parts_follow_renamed_source_without_being_recomputed(rename_first):
    frame = pd.DataFrame({"a": make_times(), "b": make_times("Asia/Tokyo")})
    table, new_names = Table(frame), {"a": "b", "b": "c"}
    if rename_first:
        actual = with_time_parts(table.rename_columns(new_names))
    else:
        actual = with_time_parts(table).rename_columns(new_names)
    expected = with_time_parts(Table(frame.rename(columns=new_names)))
    assert actual.infos == expected.infos
    assert actual.frame().equals(expected.frame())
    original_hours = with_time_parts(table).get_column("a (hour)")
    assert actual.get_column("b (hour)").values is original_hours.values
    assert to_sql(Range("b (hour)", 1), actual) == "hour(b) >= 1"


def test_renaming_frees_part_name_of_stored_column():
    table = Table(pd.DataFrame({"t": make_times(), "t (hour)": 99}))
    renamed = with_time_parts(table.rename_columns({"t (hour)": "code"}))
    assert (renamed.info("code").max, renamed.info("t (hour)").max) == (99, 23)
