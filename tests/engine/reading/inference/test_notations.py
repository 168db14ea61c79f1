"""Log times, explicit time formats, symbols, suppressed cells and codes."""

import pandas as pd
import pytest

from gainscope.engine import InputError, Table, read_table
from gainscope.engine.reading import AmbiguousFormatError, ColumnOverrides, FileOptions


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("20141013T093000", "2014-10-13 09:30:00"),
        ("20141013T093000Z", "2014-10-13 09:30:00+00:00"),
        ("20141013_093005", "2014-10-13 09:30:05"),
        ("20180101:0930", "2018-01-01 09:30:00"),
        ("20171223-22:15:29:606", "2017-12-23 22:15:29.606000"),
        ("2005-06-03-15.42.50.675872", "2005-06-03 15:42:50.675872"),
        ("2017-05-16_13:53:08", "2017-05-16 13:53:08"),
        ("2024:03:04 10:00:00", "2024-03-04 10:00:00"),
        ("[04/Mar/2024:10:00:00 +0100]", "2024-03-04 10:00:00+01:00"),
        ("Mon Mar  4 10:00:00 2024", "2024-03-04 10:00:00"),
        ("Mon Mar 04 10:00:00 +0000 2024", "2024-03-04 10:00:00+00:00"),
        ("2024-03-04 10:00:00 +0100 CET", "2024-03-04 10:00:00+01:00"),
        ("2024. 03. 01.", "2024-03-01 00:00:00"),
        ("2024年3月1日", "2024-03-01 00:00:00"),
    ],
)
def test_log_and_compact_times_are_parsed(read_as_column, cell, expected):
    assert read_as_column([cell, "NA"])["x"] == [expected, None]


def test_time_format_applies_to_the_columns_that_match(read_file):
    text = "at,day,n\n01.02.2024 10h30,20240201,201411\nNA,20240202,201412\n"
    table = read_file(text, time_format="%d.%m.%Y %Hh%M")
    assert (table["at"], table.kinds[1]) == (["2024-02-01 10:30:00", None], "number")
    assert read_file(text, time_format="%Y%m%d").kinds == ["category", "time", "number"]
    assert "No column matches '%H|%M'" in read_file(text, time_format="%H|%M").notes
    for time_format in ("%Q", "%Y %Y", "yyyy"):
        with pytest.raises(InputError, match="format"):
            read_file(text, time_format=time_format)


def test_times_of_day_are_joined_to_adjacent_dates(read_file):
    rows = "".join(f"2017-05-{16 + i // 20},00:00:{i:02}.008\n" for i in range(30))
    assert read_file("Date,Time\n" + rows)["Time"][-1] == "2017-05-17 00:00:29.008000"
    assert read_file("Date,Lap\n" + rows).kinds == ["time", "label"]


def test_serial_dates_get_a_note(read_file):
    assert "'Date': numbers that may be" in read_file("Date,n\n45296,45296\n45297,45297\n").notes


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "cp850", "cp862", "latin-1", "mac-roman"])
@pytest.mark.parametrize("template", ["£{}", "{} €", "-€{}"])
def test_steady_symbol_is_removed_under_any_encoding(read_file, encoding, template):
    text = "item,price\n" + "".join(f"tea,{template.format(n)}\n" for n in ("4.50", "12.25"))
    prices = read_file(text.encode("cp1252"), encoding=encoding)["price"]
    assert prices == ([-4.5, -12.25] if template[0] == "-" else [4.5, 12.25])


def test_space_may_follow_the_sign(read_as_column):
    assert read_as_column(["+ £1,100.00", "£79.09", "- £2.00"])["x"] == [1100, 79.09, -2]


@pytest.mark.parametrize("token", ["<=5", "<10", "≤5", "Suppressed"])
def test_counts_with_suppressed_cells_are_numbers(read_as_column, token):
    table = read_as_column([token] * 10 + ["12", "17", "230"])
    assert table["x"] == [None] * 10 + [12, 17, 230]
    assert f"10 cells ('{token}') read as missing" in table.notes


@pytest.mark.parametrize(
    "cells",
    [
        ["008.45", "008.8", "250.00", "250.0"],
        [*["250.00", "401.9"] * 10, "038.9"],
        ["1E01", "2E02", "3E11"],
        [*map(str, range(700000, 700100)), "C700004"],
        [*map(str, range(1, 100)), "12A", "14B", "3C"],
        ["01", "02", "04", "56"],
        ["20240101-0001", "20240101-0002"],
        ["<1", "<1", "1", "2", "3"],
        ["3万", "5000"],
        ["1½", "2½"],
        ["APAC", "EUR", "NA"],
    ],
    ids=lambda cells: cells[-1],
)
def test_codes_and_scales_stay_as_written(read_as_column, cells):
    assert read_as_column(cells)["x"] == cells


def test_padded_codes_in_a_large_file_stay_as_written(read_file):
    table = read_file("code,x\n" + "008.45,1.5\n250.0,2.5\n" * 60_000)
    assert list(table.columns["code"].levels) == ["008.45", "250.0"]


def test_padded_numbers_are_numbers(read_as_column, read_file):
    assert read_as_column(["005.2", "012.0"])["x"] == [5.2, 12]
    assert read_as_column(["1e5", "2e6"])["x"] == [1e5, 2e6]
    assert read_as_column([f"{month:02}" for month in range(1, 13)])["x"] == list(range(1, 13))
    assert read_file("id,hour\na,08\nb,17\n")["hour"] == [8, 17]


def test_points_that_may_separate_thousands_are_ambiguous(read_as_column):
    cells = ["1.234", "950", "12.500"]
    with pytest.raises(AmbiguousFormatError):
        read_as_column(cells)
    assert read_as_column(cells, decimal="comma")["x"] == [1234, 950, 12500]
    assert read_as_column(["1.234", "12.500"])["x"] == [1.234, 12.5]


@pytest.fixture
def sensor_path(tmp_path):
    path = tmp_path / "sensor.csv"
    path.write_text("id;co\n1;10,5\n2;-200\n3;2,5\n4;-200,0\n5;-99,9\n")
    return path


def test_missing_value_matches_as_the_file_spells_it(read_file, sensor_path):
    assert read_file(sensor_path, missing=["-99,9"])["co"] == [10.5, -200, 2.5, -200, None]
    table = ColumnOverrides(missing=("-99,9",)).apply_to_table(read_table(sensor_path))
    assert table.info("co").missing == 1
    assert "'7' is declared missing, but matches no cell" in read_file(sensor_path, missing=7).notes
    assert read_file("a,b\n31/12/9999,1\n13/01/2024,2\n", missing="31/12/9999")["a"][0] is None


def test_category_keeps_missing_values_and_sorts_by_value(sensor_path):
    overrides = ColumnOverrides(kinds=(("co", "category"),), missing=("-200",))
    as_written = read_table(sensor_path, as_written=("co",))
    for table in (
        read_table(sensor_path, overrides=overrides),
        overrides.apply_to_table(as_written),
    ):
        assert list(table.get_column("co").levels) == ["-99,9", "2,5", "10,5"]


def test_row_counts_of_one_sheet_are_not_defaults_for_another():
    defaults = FileOptions(sheet="a", skip_rows=2, decimal="comma")
    assert FileOptions(sheet="a").with_defaults(defaults) == defaults
    assert FileOptions(sheet="b").with_defaults(defaults) == FileOptions(sheet="b", decimal="comma")


def test_placeholder_among_numbers_in_a_frame_is_missing():
    numbers = [i / 2 for i in range(30)]
    digits = list(map(str, numbers))
    frame = pd.DataFrame(
        {
            "mixed": [*numbers, "n/a"],
            "few": [1, 2] * 15 + ["?"],
            "digits": [*digits, "n/a"],
            "no_placeholder": [*digits, "1"],
            "codes": [*(f"{i:03}" for i in range(30)), "n/a"],
        }
    )
    table = Table(frame)
    assert [info.kind for info in table.infos] == ["number"] * 3 + ["label"] * 2
    assert table.frame()["mixed"].dropna().tolist() == numbers
    assert table.notes[0] == "'mixed': numbers, with 1 placeholder read as missing."
