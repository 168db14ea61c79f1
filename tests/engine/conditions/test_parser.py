import contextlib
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gainscope.engine.conditions import ConditionError, parse_condition
from gainscope.engine.conditions.parser import MAX_PREDICATES
from gainscope.engine.conditions.sql_writer import quote_identifier
from gainscope.engine.conditions.syntax import MAX_LENGTH, MAX_NESTING
from gainscope.engine.selection import Levels, Range
from tests.engine.conditions.edge_cases import NUMBERS, TEXTS, TIMESTAMPS, get_selected_rows

NUMERALS = """0 1 5 -3 0.1 0.3 1e-1 0.30000004 2.5 -7.25 16777217 127.5 300 1e300 9007199254740993
    9007199254740992.5 9007199254740992e0 9.223372036854776e18 18446744073709551615 'inf'::DOUBLE
    NULL"""
TIMES = [
    f"{kind} '{timestamp}{fraction}'"
    for kind in ("", "TIMESTAMP")
    for timestamp in TIMESTAMPS
    for fraction in ("", ".000000001", ".5")
] + ["DATE '2024-02-29'", "'2021-10-31'", "NULL"]
QUOTED = ["'" + text.replace("'", "''") + "'" for text in [*TEXTS, "b", "zz"]] + ["NULL"]
ZONED = [f"'{timestamp}{offset}'" for timestamp in TIMESTAMPS for offset in ("+00", "+02:00", "Z")]


def make_text_strategy(form, *parts):
    return st.builds(form.format, *parts)


def make_predicate_strategy(names, literals):
    name, literal = st.sampled_from([*map(quote_identifier, names)]), st.sampled_from(literals)
    operator = st.sampled_from(["=", "<>", "!=", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
    negation = st.sampled_from(["", "NOT"])
    return st.one_of(
        make_text_strategy("{} {} {}", name, operator, literal),
        make_text_strategy("{} {} {}", literal, st.sampled_from(["=", "<", ">="]), name),
        make_text_strategy("{} IS {} NULL", name, negation),
        make_text_strategy("{} {} IN ({}, {})", name, negation, literal, literal),
        make_text_strategy("{} {} BETWEEN {} AND {}", name, negation, literal, literal),
    )


predicates = st.one_of(
    make_predicate_strategy(NUMBERS, NUMERALS.split()),
    make_predicate_strategy(["nanos", "whole seconds"], TIMES),
    make_predicate_strategy(["zoned", "offset"], ZONED),
    make_predicate_strategy(["select"], QUOTED),
    make_predicate_strategy(["x0"], ["'a'", "'b'", "'zz'"]),
    make_predicate_strategy(["flag", "maybe"], ["TRUE", "FALSE", "1", "0", "NULL"]),
    st.sampled_from(["maybe", "FLAG", "tiny", "TRUE", "NULL", "single = '0.1'", "maybe = 'true'"]),
    make_text_strategy(
        '"select" {} {}',
        st.sampled_from(["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"]),
        st.sampled_from(["'%'", "'a_b'", "'%\\%'", "'ün%'", "'new%'", "'50!%' ESCAPE '!'", "'_'"]),
    ),
)
FORMS = ["NOT ({})", "({}) AND ({})", "({}) OR ({})", "{} OR NOT {} AND {}"]
FORMS += [f"({{}}) IS {truth}" for truth in ("TRUE", "NOT TRUE", "FALSE", "NOT FALSE")]


@st.composite
def draw_condition(draw, depth=3):
    form = draw(st.sampled_from(["{}"] * 4 + FORMS * (depth > 0)))
    parts = predicates if form == "{}" else draw_condition(depth - 1)
    return form.format(*(draw(parts) for _ in range(form.count("{}"))))


@settings(max_examples=600)
@given(text=draw_condition())
def test_parsed_condition_selects_same_rows_as_duckdb(edge_case_table, reference_engines, text):
    assert get_selected_rows(
        parse_condition(text, edge_case_table), edge_case_table
    ) == reference_engines.select_with_duckdb(text)


def test_simple_conditions_parse_to_single_clauses(edge_case_table):
    assert parse_condition("tiny BETWEEN 1 AND 5", edge_case_table) == Range("tiny", 1, 5)
    assert parse_condition("NOT tiny > 1", edge_case_table) == Range("tiny", high=1)
    assert parse_condition("x0 NOT IN ('a')", edge_case_table) == Levels("x0", ("a",), others=True)


def test_time_without_offset_uses_column_zone(edge_case_table):
    local, absolute = "zoned >= '2024-02-29 01:00'", "zoned >= '2024-02-29 00:00Z'"
    assert get_selected_rows(parse_condition(local, edge_case_table), edge_case_table)
    assert parse_condition(local, edge_case_table) == parse_condition(absolute, edge_case_table)


@pytest.mark.parametrize(
    ("text", "span_text", "reason"),
    [
        ("tiny > 1 AND singel < 2", "singel", "Did you mean 'single'"),
        ("whole seconds > '2020-01-01'", "whole seconds", 'quotes: "whole seconds"'),
        ("x0 = USA", "USA", "single quotes: 'USA'"),
        ("x0 = 5", "x0 = 5", "holds text"),
        ("tiny > 'many'", "tiny > 'many'", "holds numbers"),
        ("nanos > '3/4/2020'", "nanos > '3/4/2020'", "holds times"),
        ("nanos > '2020-01-01 00:00Z'", "nanos > '2020-01-01 00:00Z'", "no time zone"),
        ("tiny >", ">", "missing after"),
        ("tiny > 1\n  oops", "oops", "Unexpected 'oops'"),
        ("(tiny > 1", "(", "never closed"),
        ("x0 = 'a", "'", "never closed"),
        ("tiny > huge", "huge", "constant"),
        ("tiny / 2 > 1", "tiny / 2", "Arithmetic"),
        ("tiny > 1 & flag", "&", "Write AND"),
        ("tiny > 1; flag", ";", "one condition"),
        ("hour(tiny) > 1", "hour(tiny", "not a time"),
        ("  ", "", "empty"),
    ],
)
def test_error_spans_the_offending_text(edge_case_table, text, span_text, reason):
    with pytest.raises(ConditionError, match=reason) as raised:
        parse_condition(text, edge_case_table)
    assert text[raised.value.start : raised.value.stop] == span_text
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_error_message_underlines_its_span(edge_case_table):
    with pytest.raises(ConditionError) as raised:
        parse_condition("flag AND tinny > 1", edge_case_table)
    assert str(raised.value).splitlines()[1:] == ["  flag AND tinny > 1", "           ^^^^^"]


def test_conditions_at_the_limits_are_accepted(edge_case_table):
    expected = get_selected_rows(Range("tiny", 1), edge_case_table)
    nested = "(" * MAX_NESTING + "tiny >= 1" + ")" * MAX_NESTING
    for text in (nested, " OR ".join(["tiny >= 1"] * MAX_PREDICATES)):
        assert (
            get_selected_rows(parse_condition(text, edge_case_table), edge_case_table) == expected
        )


@pytest.mark.parametrize(
    "text",
    [
        "(" * (MAX_NESTING + 1) + "flag" + ")" * (MAX_NESTING + 1),
        "NOT " * 5_000 + "flag",
        "flag" + " IS TRUE" * 5_000,
        " OR ".join(["flag"] * (MAX_PREDICATES + 1)),
        f"tiny IN ({', '.join(['1'] * (MAX_PREDICATES + 1))})",
        "flag" + " " * MAX_LENGTH,
    ],
    ids=["brackets", "negations", "suffixes", "tests", "list", "length"],
)
def test_conditions_over_a_limit_are_rejected(edge_case_table, text):
    with pytest.raises(ConditionError):
        parse_condition(text, edge_case_table)


TOKENS = """tiny flag x0 nanos "select" ( ) ( ) , = < - . :: * NOT AND OR IS IN NULL TRUE LIKE
    BETWEEN ESCAPE 1 1e999999999 1e 0x1F 'a' '2020-13-01' DATE TIMESTAMP INTERVAL CAST AS
    hour rowid ? ' /*"""


@settings(max_examples=400)
@given(tokens=st.lists(st.sampled_from(TOKENS.split()), min_size=1, max_size=6))
def test_random_tokens_give_selection_or_condition_error(edge_case_table, tokens):
    with contextlib.suppress(ConditionError):
        assert (
            len(parse_condition(" ".join(tokens), edge_case_table).mask(edge_case_table))
            == edge_case_table.n_rows
        )
