import datetime

import duckdb
import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import Dialect

from gainscope.engine import InputError, Table
from gainscope.engine.conditions import parse_condition, to_pandas, to_sql, to_words
from gainscope.engine.core.column import to_json_scalar
from gainscope.engine.core.geometry import Axis
from gainscope.engine.selection import (
    And,
    AnySelection,
    Levels,
    Missing,
    Not,
    Or,
    Polygon,
    Range,
    Rows,
)
from tests.engine.conditions.edge_cases import (
    NUMBERS,
    TEXTS,
    TIMESTAMPS,
    ReferenceEngines,
    get_selected_rows,
    make_edge_case_frame,
)

STORED_NUMBERS = [
    value for values in NUMBERS.values() for value in values if value == value and value
]
NEARBY_NUMBERS = [float(np.nextafter(np.float32(v), np.float32(9))) for v in (0.1, 0.3)]
NEARBY_NUMBERS += [
    float(np.float32(0.1)),
    0.30000002,
    16777217,
    16777217.0,
    1e300,
    2.5,
    2.0**63,
    2.0**64,
]
numbers = st.one_of(
    st.sampled_from(STORED_NUMBERS + NEARBY_NUMBERS), st.floats(allow_nan=False)
).map(to_json_scalar)
fractions = st.sampled_from(["", ".000000001", ".000000002", ".5", ".000001"])
timestamps = st.tuples(st.sampled_from(TIMESTAMPS), fractions).map("".join)
zoned = st.tuples(timestamps, st.sampled_from(["", "+00:00", "+02:00"])).map("".join)


def make_range_strategy(names, bounds):
    bounds = st.none() | bounds
    return st.builds(Range, st.sampled_from(names), bounds, bounds, st.booleans(), st.booleans())


def make_levels_strategy(name, values):
    subsets = st.lists(st.sampled_from(values), max_size=3, unique=True).map(tuple)
    return st.builds(Levels, st.just(name), subsets, st.booleans())


clauses = st.one_of(
    make_range_strategy(list(NUMBERS), numbers),
    st.builds(
        lambda name, value: Range(name, value, value), st.sampled_from(list(NUMBERS)), numbers
    ),
    make_range_strategy(["nanos", "whole seconds"], timestamps),
    make_range_strategy(["zoned", "offset"], zoned),
    make_levels_strategy("select", TEXTS),
    make_levels_strategy("x0", ["a", "b", "absent"]),
    make_levels_strategy("flag", [True, False])
    | make_levels_strategy("maybe", [True, False])
    | make_levels_strategy("grade", [1, 30]),
    st.builds(Missing, st.sampled_from(list(make_edge_case_frame()))),
    st.builds(Rows, st.lists(st.integers(0, 149), max_size=4).map(tuple)),
)
selections = st.recursive(
    clauses,
    lambda parts: st.one_of(
        st.builds(Not, parts),
        st.builds(And, st.lists(parts, max_size=3).map(tuple)),
        st.builds(Or, st.lists(parts, max_size=3).map(tuple)),
    ),
    max_leaves=5,
)


def assert_exports_match(selection, table, reference_engines):
    expected = get_selected_rows(selection, table)
    assert reference_engines.select_with_duckdb(to_sql(selection, table)) == expected
    assert reference_engines.select_with_pandas(to_pandas(selection, table)) == expected


@settings(max_examples=500)
@given(selection=clauses | selections)
def test_duckdb_pandas_and_parser_select_same_rows(edge_case_table, reference_engines, selection):
    assert_exports_match(selection, edge_case_table, reference_engines)
    assert get_selected_rows(
        parse_condition(to_sql(selection, edge_case_table), edge_case_table), edge_case_table
    ) == get_selected_rows(selection, edge_case_table)
    assert to_words(selection, edge_case_table)


@given(selection=selections)
def test_selection_round_trips_through_json(edge_case_table, selection):
    decoded = msgspec.json.decode(msgspec.json.encode(selection), type=AnySelection)
    assert decoded == selection
    assert get_selected_rows(decoded, edge_case_table) == get_selected_rows(
        selection, edge_case_table
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_adjacent_floats_are_distinguished(dtype):
    rng = np.random.default_rng(1)
    base = (rng.standard_normal(60) * 10.0 ** rng.integers(-9, 9, 60)).astype(dtype)
    rounded = np.array([float(f"{v:.{rng.integers(1, 16)}g}") for v in base])
    centers = np.concatenate([base, rounded.astype(dtype)])
    neighbors = [
        np.nextafter(centers, np.array(direction, dtype)) for direction in (-np.inf, np.inf)
    ]
    frame = pd.DataFrame({"x": np.concatenate([centers, *neighbors])})
    table, reference_engines = Table(frame), ReferenceEngines(frame)
    for bound in [*base.tolist(), *rounded.tolist()]:
        assert_exports_match(Range("x", high=bound), table, reference_engines)


@pytest.mark.parametrize(
    "x",
    [Axis("double"), Axis("single", "log"), Axis("huge", "symlog"), Axis("x0"), Axis("maybe")],
    ids=str,
)
@pytest.mark.parametrize("y", ["tiny", 'say "when"', "select", "nanos", "zoned", "whole seconds"])
def test_polygon_exports_select_same_rows(edge_case_table, reference_engines, x, y):
    rng = np.random.default_rng(2)
    y_coordinates = Axis(y).compute_coordinates(edge_case_table.get_column(y))
    low, high = np.nanmin(y_coordinates), np.nanmax(y_coordinates)
    ys = low + (high - low) * rng.uniform(-0.3, 1.3, 12)
    polygon = Polygon(x, Axis(y), tuple(rng.uniform(-4, 5, 12).tolist()), tuple(ys.tolist()))
    assert_exports_match(polygon, edge_case_table, reference_engines)
    assert_exports_match(~polygon, edge_case_table, reference_engines)


def test_polygon_with_max_vertices_exports(edge_case_table, reference_engines):
    angles = np.linspace(0, 2 * np.pi, 2_000, endpoint=False)
    xs, ys = (3 * np.cos(angles)).tolist(), (4 * np.sin(angles)).tolist()
    polygon = Polygon(Axis("double"), Axis("tiny"), tuple(xs), tuple(ys))
    assert get_selected_rows(polygon, edge_case_table)
    assert_exports_match(polygon, edge_case_table, reference_engines)


def test_every_sql_keyword_is_usable_as_column_name():
    words = {
        word for (word,) in duckdb.sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    }
    words |= {word.lower() for word in Dialect.get_or_raise("duckdb").tokenizer_class.KEYWORDS}
    frame = pd.DataFrame({word: [1, 2, 3] for word in sorted(words - {"rowid"})})
    table, reference_engines = Table(frame), ReferenceEngines(frame)
    clauses = [Range(word, low=2) & ~Missing(word) for word in table.names]
    assert reference_engines.select_with_duckdb(to_sql(And(tuple(clauses[:400])), table)) == [1, 2]
    assert reference_engines.select_with_duckdb(to_sql(And(tuple(clauses[400:])), table)) == [1, 2]
    for clause in clauses:
        for selection in (clause, Range(clause.columns()[0], high=2, high_open=True)):
            assert parse_condition(to_sql(selection, table), table) == selection


def test_rowid_column_shadows_row_index():
    table = Table(pd.DataFrame({"rowid": [7, 0]}))
    assert get_selected_rows(parse_condition("rowid = 0", table), table) == [1]
    with pytest.raises(InputError, match="Export the rows"):
        to_sql(Rows((0,)), table)


@pytest.mark.parametrize(
    ("selection", "sql", "words", "unnamed"),
    [
        (Range("mpg", high=21.05), "mpg <= 21.05", "mpg ≤ 21.05", "≤ 21.05"),
        (Range("mpg", 1.0, 2, True), "mpg > 1 AND mpg <= 2", "1 < mpg ≤ 2", "> 1, ≤ 2"),
        (
            Range("mpg", 3, low_open=True) | Missing("mpg"),
            "mpg > 3 OR mpg IS NULL",
            "mpg > 3 or missing",
            "> 3 or missing",
        ),
        (Levels("made in", ("a",)), "\"made in\" = 'a'", "made in = a", "a"),
        (
            Levels("made in", tuple("abcde"), others=True),
            "\"made in\" NOT IN ('a', 'b', 'c', 'd', 'e')",
            "made in ≠ a, b, c or 2 more",
            "not a, b, c or 2 more",
        ),
        (
            Range("sold", "2020-01-02 00:00:00"),
            "sold >= TIMESTAMP '2020-01-02 00:00:00'",
            "sold ≥ 2020-01-02",
            "≥ 2020-01-02",
        ),
        (~Range("mpg", 3), "(mpg >= 3) IS NOT TRUE", "not (mpg ≥ 3)", "not (≥ 3)"),
    ],
)
def test_common_selections_have_expected_sql_and_text(selection, sql, words, unnamed):
    sold = [datetime.datetime(2020, 1, 1)]
    table = Table(pd.DataFrame({"mpg": [1.5], "made in": ["a"], "sold": sold}))
    assert to_sql(selection, table) == sql
    assert to_words(selection, table) == words
    assert to_words(selection, table, named=False) == unnamed


def test_long_level_is_truncated_in_the_middle():
    start = "How satisfied were you with the service that you received during visit "
    table = Table(pd.DataFrame({"asked": [start + "1", start + "2"]}))
    words = to_words(Levels("asked", (start + "2",)), table, named=False)
    assert words == "How satisfied were you with the service…received during visit 2"
