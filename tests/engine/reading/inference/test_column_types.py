import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gainscope.engine.reading import AmbiguousFormatError, FileOptions
from gainscope.engine.reading.inference.column_types import infer_column, infer_encoded_column
from gainscope.engine.reading.inference.encoded_text import DictionaryEncodedText

MIDNIGHT = " 00:00:00"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2 ", "-3", "+4"], [1, 2, -3, 4]),
        (["1.5", "3504.", ".5", "1e-3", "-inf"], [1.5, 3504, 0.5, 0.001, "-inf"]),
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["2,6", "2", "1,234"], [2.6, 2, 1.234]),
        (["1\u00a0234,5", "1 000"], [1234.5, 1000]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["$65,548 ", "-$3", "$(4.50)", "($1)", "$-2"], [65548, -3, -4.5, -1, -2]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["42.10%", "-3%"], [42.1, -3]),
        (["12 kg", "13.5 kg"], [12, 13.5]),
        (["−4.5", "(3)", "2-", "１２"], [-4.5, -3, -2, 12]),
        (["1", "NA", "?", "", "-", "None", "n/a", "NULL", "."], [1] + [None] * 8),
        (["9223372036854775807", "", "-9007199254740993"], [2**63 - 1, None, -(2**53) - 1]),
        (["18446744073709551615", "n.d.", "1"], [2**64 - 1, None, 1]),
        (["+1200", "-870", "+1234567890"], [1200, -870, 1234567890]),
        (["1970", "1982", "2001"], [1970, 1982, 2001]),
    ],
)
def test_formatted_numbers_are_parsed(read_as_column, cells, expected):
    table = read_as_column(cells)
    assert (table.kinds[1], table["x"]) == ("number", expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["00501", "99950"],
        [*map(str, range(1000, 1500)), "0123"],
        ["123456789012345678901234567890", "1"],
        ["0x1F", "0x10"],
        [*"12345678", "0x10", "0x11"],
        ["1.2.10", "1.3.11"],
        ["192.168.1.1", "10.0.0.2"],
        ["192.168.100.200", "192.168.100.201"],
        ["+4915112345678", "+14155550123"],
        ["2008-09", "2009-10"],
        ["$1", "€2"],
        ["10-20", "20-30"],
        ["US", "NA", "DE", "FR"],
        ["EMEA", "NA", "APAC"],
        ["NA", "US"],
        ["50%", "0.5"],
        ["BrkFace", "None", "Stone"],
        ["Nan", "Null", "Ann"],
        ["yes", "no", "yes"],
        ["T", "F", "t"],
        ["18.00.00", "19.00.00"],
        [*"0120120120120120120120", "3+", "3+"],
        ["<=50K", "<b>x</b>"],
    ],
)
def test_identifiers_and_text_are_preserved(read_as_column, cells):
    assert read_as_column(cells)["x"] == cells


def test_spreadsheet_errors_are_missing_with_a_note(read_as_column):
    cells = [f"{i / 7:.4f}" for i in range(100)]
    cells[0] = cells[50] = cells[99] = "#DIV/0!"
    table = read_as_column(cells)
    assert (table.kinds[1], table["x"].count(None)) == ("number", 3)
    assert "'x': 3 cells ('#DIV/0!') read as missing." in table.notes


def test_rare_invalid_number_is_missing_with_a_note(read_as_column):
    table = read_as_column([*map(str, range(30)), "about 18"])
    assert table["x"] == [*range(30), None]
    assert "'about 18'" in table.notes


def test_missing_tokens_in_text_are_missing(read_as_column):
    assert read_as_column(["MALE", "NA", "FEMALE", " ?", ""])["x"] == [
        "MALE",
        None,
        "FEMALE",
        None,
        None,
    ]


def test_all_missing_column_is_numeric(read_as_column):
    table = read_as_column(["", "NA", " "])
    assert (table.kinds[1], table["x"]) == ("number", [None] * 3)


@pytest.mark.parametrize(
    "cells", [["true", "FALSE", "True"], ["Y", "no", "yes"], ["WAHR", "FALSCH", "WAHR"]]
)
def test_boolean_tokens_are_parsed(read_as_column, cells):
    assert read_as_column([*cells, "NA"])["x"] == [True, False, True, None]


def test_equivalent_levels_merge_and_similar_levels_produce_a_note(read_as_column):
    table = read_as_column(["Zu\u0308rich", " Zürich\u00a0", "zürich."])
    assert table["x"] == ["Zürich", "Zürich", "zürich."]
    assert "'Zürich' and 'zürich.' are kept as different levels" in table.notes


@pytest.mark.parametrize(
    "cell",
    ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "31-JAN-24",
     "January 31st, 2024", "Wed, 31 Jan 2024", "31JAN2024", "2024-01-31T00:00",
     "1/31/2024 12:00 AM"],
)  # fmt: skip
def test_date_formats_are_parsed(read_as_column, cell):
    assert read_as_column([cell, "NA"])["x"] == ["2024-01-31" + MIDNIGHT, None]


def test_times_preserve_nanoseconds_and_distant_years(read_as_column):
    cells = ["2024-01-31 10:00:00.000000001", "2024-01-31 10:00:00.000000002"]
    assert read_as_column(cells)["x"] == cells
    assert read_as_column(["31/12/9999 1:05 PM"])["x"] == ["9999-12-31 13:05:00"]


def test_single_offset_is_preserved_and_mixed_offsets_become_utc(read_as_column):
    assert read_as_column(["2010-01-01T00:00-0330"])["x"] == ["2010-01-01 00:00:00-03:30"]
    table = read_as_column(
        ["2010-03-28 01:00:00+01:00", "2010-03-28 03:00:00+02:00", "2010-03-28T02:00Z"]
    )
    assert table["x"] == [f"2010-03-28 0{hour}:00:00+00:00" for hour in range(3)]
    assert "UTC" in table.notes


def test_ambiguous_dates_raise_with_column_and_option(read_as_column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(
        AmbiguousFormatError, match=r"'x'.*--dates day-first or --dates month-first"
    ):
        read_as_column(cells)
    assert read_as_column(cells, dates="day-first")["x"][0] == "2024-02-01" + MIDNIGHT
    assert read_as_column(cells, dates="month-first")["x"][0] == "2024-01-02" + MIDNIGHT
    assert read_as_column(cells, kinds={"x": "category"})["x"] == cells
    assert read_as_column(cells, ignore=["x"]).names == ["id"]


@pytest.mark.parametrize("mark", "-/")
def test_possibly_year_first_dates_are_ambiguous(read_as_column, mark):
    cells = [cell.replace("-", mark) for cell in ("24-01-15", "24-01-16", "24-02-17")]
    with pytest.raises(AmbiguousFormatError, match="--dates day-first or --dates year-first"):
        read_as_column(cells)
    assert read_as_column(cells, dates="year-first")["x"][2] == "2024-02-17" + MIDNIGHT
    assert read_as_column(cells, dates="day-first")["x"][2] == "2017-02-24" + MIDNIGHT
    assert read_as_column(["15-01-24", "16-01-24"])["x"][1] == "2024-01-16" + MIDNIGHT


def test_quoted_lists_are_not_evidence_of_a_decimal_comma(read_file):
    text = 'picks,weight\n"1,2",1.250\n"1,3",3.125\n'
    with pytest.raises(AmbiguousFormatError, match="'weight'"):
        read_file(text)
    assert read_file(text, kinds={"picks": "category"}).to_dict() == {
        "picks": ["1,2", "1,3"],
        "weight": [1.25, 3.125],
    }


@pytest.mark.parametrize(("mark", "point", "comma"), [(",", 1234, 1.234), (".", 1.234, 1234)])
def test_ambiguous_numbers_require_the_decimal_option(read_as_column, mark, point, comma):
    cells = [f"1{mark}234", f"5{mark}678"]
    with pytest.raises(AmbiguousFormatError, match=r"'x'.*--decimal point or --decimal comma"):
        read_as_column(cells, ";")
    assert read_as_column(cells, ";", decimal="point")["x"][0] == point
    assert read_as_column(cells, ";", decimal="comma")["x"][0] == comma
    assert read_as_column(cells, ",")["x"][0] == point


def test_other_columns_resolve_ambiguity(read_file):
    table = read_file("a;b;c;d\n1.234;01/02/2024;2,5;01/30/2024\n5.678;03/04/2024;3;01/31/2024\n")
    assert (table["a"], table["b"][0]) == ([1234, 5678], "2024-01-02" + MIDNIGHT)
    assert "--decimal" in table.notes and "--dates" in table.notes


plain_cells = st.one_of(
    st.none(),
    st.integers(-(2**65), 2**65).map(str),
    st.integers(0, 2000).map(str),
    st.floats(allow_nan=False).map(repr),
    st.sampled_from(["NA", " 7 ", "007", "+1", "1.234", "1.", "-0", "0x1", "1e3", "?"]),
)


text_cells = st.none() | st.sampled_from(
    [
        "ant",
        "Ant",
        "ant.",
        "bee 2",
        "b",
        "bee ",
        "NA",
        "yes",
        "true",
        "inf",
        "May 2020",
        "USD 5",
        "R$3",
        "a\nb",
        "é",
    ]
)


@settings(max_examples=300)
@given(
    st.lists(plain_cells, min_size=1, max_size=12) | st.lists(text_cells, min_size=1, max_size=3)
)
def test_fast_paths_match_the_general_path(cells):
    text = pa.array(cells, pa.string())
    fast = infer_column("x", text, FileOptions())
    general = infer_encoded_column("x", DictionaryEncodedText.from_text(text), FileOptions(), None)
    assert (fast.column.kind, fast.warnings) == (general.column.kind, general.warnings)
    assert fast.column.to_series().equals(general.column.to_series())


def test_keep_option_preserves_a_missing_token(read_as_column):
    cells = ["Gravel", "NA", "Paved", "NULL"]
    assert "(--keep)" in read_as_column(cells).notes
    assert read_as_column(cells, keep="NA")["x"] == [*cells[:3], None]
