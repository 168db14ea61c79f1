import msgspec
import pandas as pd
import pytest

from gainscope.engine import InputError, Table
from gainscope.engine.conditions import parse_condition, to_pandas, to_sql, to_words
from gainscope.engine.conditions.typed_values import parse_typed_range, parse_typed_value
from gainscope.engine.selection import AnySelection, Range

FRAME = pd.DataFrame(
    {
        "price": [-5, 1, 250, 250_000, 1_500_000],
        "sold": pd.date_range("2004-05-30", periods=5),
        "note": pd.Categorical(["a ≥ 1,000", "50%", "5\\0\n", None, "A.b"]),
    }
)


@pytest.fixture(scope="module")
def table():
    return Table(FRAME)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("250,000", 250_000),
        ("250k", 250_000),
        ("−1.5M", -1_500_000),
        ("1,234.5", 1234.5),
        ("9007199254740993", 9007199254740993),
        ("1e-3", 0.001),
    ],
)
def test_chips_and_conditions_read_numbers_alike(table, text, expected):
    assert parse_typed_value(text, table.info("price")) == expected
    assert parse_condition(f"price ≥ {text}", table) == Range("price", expected)


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("price", "2,5", "with a point"),
        ("price", "0,250", "with a point"),
        ("sold", "01/06/2004", "year first"),
        ("sold", "30/06/2004", "year first"),
    ],
)
def test_ambiguous_values_are_refused(table, column, text, message):
    with pytest.raises(InputError, match=message):
        parse_typed_value(text, table.info(column))


@pytest.mark.parametrize(
    ("column", "low", "high"), [("price", "2M", "250k"), ("sold", "2004-06", "2004-05-31")]
)
def test_reversed_bounds_are_refused(table, column, low, high):
    flags = {"low_open": False, "high_open": False}
    with pytest.raises(InputError, match="above the upper bound"):
        parse_typed_range(table.info(column), low, high, **flags)
    assert parse_typed_range(table.info(column), high, low, **flags).mask(table).sum() == 2


@pytest.mark.parametrize(
    "selection",
    [Range("price", 1, 250, low_open=True), Range("price", high=-5), Range("price", 250)],
)
def test_the_text_of_a_range_chip_is_a_condition(table, selection):
    assert parse_condition(to_words(selection, table), table) == selection


@pytest.mark.parametrize(
    ("condition", "expected_rows"),
    [
        ("price IN (1,250, 250k)", [1, 2, 3]),
        ("price ≠ 1 AND (price < 1,000)", [0, 2]),
        ("NOT (1 ≤ price < 250k)", [0, 3, 4]),
        ("note = 'a ≥ 1,000'", [0]),
        ("note ILIKE 'a%'", [0, 4]),
        ("note NOT LIKE '_.%'", [0, 1, 2]),
        ("note LIKE '%!%' ESCAPE '!'", [1]),
        ("note LIKE '5\\0_'", [2]),
    ],
)
def test_conditions_and_their_exports_select_the_expected_rows(table, condition, expected_rows):
    selection = parse_condition(condition, table)
    assert selection.mask(table).nonzero()[0].tolist() == expected_rows
    assert parse_condition(to_sql(selection, table), table) == selection
    assert FRAME.index[eval(to_pandas(selection, table), {"df": FRAME})].tolist() == expected_rows


def test_like_is_stored_as_its_pattern():
    table = Table(pd.DataFrame({"name": [f"user {index}" for index in range(5_000)]}))
    selection = parse_condition("name LIKE 'user 1%'", table)
    stored = msgspec.json.encode(selection)
    assert stored == b'{"type":"pattern","column":"name","pattern":"user 1%"}'
    assert msgspec.json.decode(stored, type=AnySelection).mask(table).sum() == 1_111
