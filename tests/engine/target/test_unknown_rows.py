"""Rows for which a condition is unknown are on neither side, as DuckDB evaluates it."""

import itertools

import duckdb
import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table, find_rule, rank
from gainscope.engine.core.geometry import Axis
from gainscope.engine.selection import Polygon, Range
from gainscope.engine.target import resolve_target

FRAME = pd.DataFrame(
    itertools.product([1, 2, 3, None], [1, 2, 3, None], ["u", "v", None]), columns=["a", "b", "c"]
)


@pytest.fixture(scope="module")
def table():
    return Table(FRAME)


@pytest.mark.parametrize(
    "condition",
    [
        "a = 1",
        "a <> 1",
        "NOT (a = 1)",
        "c <> 'u'",
        "c LIKE 'u%'",
        "a NOT BETWEEN 2 AND 3",
        "a NOT IN (1, 2)",
        "a = 1 OR b = 2",
        "a = 1 AND b = 2",
        "NOT (a = 1 AND (b > 1 OR c = 'u'))",
        "a IS NULL",
        "a IS NOT NULL",
        "a > 1 OR a IS NULL",
        "a > 1 AND a IS NOT NULL",
        "a IS NULL AND b = 1",
        "(a > 1) IS TRUE",
        "(a > 1) IS NOT TRUE",
        "(a > 1 OR b > 2) IS FALSE",
        "c IS DISTINCT FROM 'u'",
        "c IS NOT DISTINCT FROM 'u' AND a > 1",
    ],
)
def test_classes_follow_three_valued_logic(table, condition):
    rows = duckdb.from_df(FRAME).select(condition).fetchall()
    expected = [None if value is None else int(value) for (value,) in rows]
    target = resolve_target(table, condition)
    assert [target.get_row_class(row) for row in range(len(FRAME))] == expected
    assert target.unknown_count == expected.count(None)


def test_invert_masks_the_option_and_textbook_keep_every_row(table):
    selection = Range("a", high=1)
    assert rank(table, selection).n_rows == 36
    for ranking in (
        rank(table, ~selection),
        rank(table, selection.mask(table)),
        rank(table, selection, include_unknown=True),
        rank(table, selection, textbook=True),
    ):
        assert ranking.n_rows == 48


def test_a_lasso_is_unknown_where_a_coordinate_is_missing(table):
    lasso = Polygon(Axis("a"), Axis("b"), (0, 2.5, 2.5, 0), (0, 0, 2.5, 2.5))
    expected = FRAME["a"].notna() & FRAME["b"].notna()
    np.testing.assert_array_equal(resolve_target(table, lasso).scope, expected)


def test_unknown_rows_are_counted_in_focus(table):
    assert resolve_target(table, "a = 1", within="c = 'u'").unknown_count == 4


def test_unknown_rows_are_the_rest_if_there_is_no_other():
    table = Table(pd.DataFrame({"squash": ["yes", None, None] * 10, "x": range(30)}))
    ranking = rank(table, "squash = 'yes'")
    assert (ranking.class_sizes, ranking.target.excludes_unknown) == ([20, 10], False)


@pytest.mark.parametrize(
    ("baseline", "expected_sizes", "unknown_count"),
    [
        ("b = 1", [6, 6], 6),
        ("a = 2", [12, 12], 0),
        ("a = 2 OR a IS NULL", [24, 12], 0),
        (~Range("a", high=1), [36, 12], 0),
    ],
)
def test_baseline(table, baseline, expected_sizes, unknown_count):
    ranking = rank(table, "a = 1", against=baseline)
    assert (ranking.class_sizes, ranking.unknown_count) == (expected_sizes, unknown_count)


def test_a_rule_covers_no_unknown_row():
    rng = np.random.default_rng(0)
    x = rng.random(400)
    answers = np.where(rng.random(400) < 0.2, np.nan, x + rng.normal(0, 0.2, 400))
    table = Table(pd.DataFrame({"x": x, "answer": answers}))
    rule = find_rule(table, "answer > 0.5")
    assert rule.overall.row_count == np.count_nonzero(~np.isnan(answers))
    assert rule.covered.mask(table).sum() == rule.overall.covered_count
    assert rule.wrongly_included.mask(table).sum() == rule.wrongly_included_count
