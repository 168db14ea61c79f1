"""Splits of categories with over 20 levels, and of labels."""

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table, fit_tree, rank
from gainscope.engine.conditions import parse_condition, to_pandas, to_sql, to_words
from gainscope.engine.selection import Levels, Missing


@pytest.fixture(scope="module")
def frame():
    """In `node`, one value has rows 0 to 59. `cabin` is present in the last 200 rows."""
    rows = np.arange(900)
    sizes = np.arange(5, 35)
    states = np.resize(np.arange(len(sizes)).repeat(sizes), len(rows))
    return pd.DataFrame(
        {
            "state": [f"s{state:02}" for state in states],
            "node": np.where(rows < 60, "it's", [f"n {row}" for row in rows]),
            "cabin": pd.Series([f"c {row}" for row in rows]).where(rows >= 700),
            "service": np.array(["No", "Yes", "No internet service"])[rows % 3],
        }
    )


@pytest.fixture(scope="module")
def table(frame):
    return Table(frame)


@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_split_that_needs_more_levels_names_its_ten_strongest(is_inverted):
    states = np.arange(59).repeat([*range(20, 160, 10), *[30] * 45])
    frame, mask = pd.DataFrame({"state": [f"s{state}" for state in states]}), states < 14
    [attribute] = rank(Table(frame), mask != is_inverted, group_by=None).attributes()
    expected = [f"s{state}" for state in range(4, 14)]
    assert attribute.above_chance
    assert set(attribute.split.left.levels) == set(expected)
    assert attribute.split.right == Levels("state", attribute.split.left.levels, others=True)


def test_a_label_splits_on_a_frequent_value_or_on_missing(table):
    rows = np.arange(table.n_rows)
    assert table.info("node").kind == table.info("cabin").kind == "label"
    [best] = rank(table, (rows < 60) | (rows % 11 == 0), group_by=None).best(1)
    assert best.side == Levels("node", ("it's",))
    [best] = rank(table, rows >= 690, group_by=None).best(1)
    assert best.side == ~Missing("cabin")


def test_rare_values_of_a_label_share_one_bin(table):
    [group] = next(iter(table.shard_column_indices)).index.groups
    assert list(np.diff(group.bin_starts)[group.is_label]) == [3, 2]


def test_a_label_has_no_split_below_chance_or_in_textbook_mode(table):
    rows = np.arange(table.n_rows)
    for ranking in (rank(table, rows % 2 == 0), rank(table, rows < 60, textbook=True)):
        assert [x.split for x in ranking.score_columns(["node", "cabin"])] == [None, None]


@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_label_has_no_split_on_a_value_with_under_a_tenth_of_its_class(is_inverted):
    rows = np.arange(3000)
    table = Table(pd.DataFrame({"text": np.where(rows < 100, "ok", [f"t {row}" for row in rows])}))
    for class_size, has_split in ((1000, True), (1001, False)):
        [attribute] = rank(table, (rows < class_size) != is_inverted, group_by=None).attributes()
        assert (attribute.split is not None) == has_split


def test_a_concentrated_value_is_above_chance_whatever_the_groups(table):
    rows = np.arange(table.n_rows)
    ranking = rank(table, (rows < 60) | (rows % 11 == 0), group_by="node")
    assert ranking.score_columns(["node"])[0].above_chance


def test_both_sides_of_a_label_split_export_to_sql_and_pandas(frame, table):
    mask = np.arange(table.n_rows) < 60
    [attribute] = rank(table, mask).score_columns(["node"])
    for side, expected in ((attribute.split.left, mask), (attribute.split.right, ~mask)):
        assert list(parse_condition(to_sql(side, table), table).mask(table)) == list(expected)
        assert list(eval(to_pandas(side, table), {"df": frame, "pd": pd})) == list(expected)


@pytest.mark.parametrize("stop", [60, 500])
def test_a_tree_splits_on_a_label_and_predicts_new_values(stop):
    rows = np.arange(1200)
    frame = pd.DataFrame({"node": np.where(rows < stop, "hot", [f"n {row}" for row in rows])})
    tree = fit_tree(Table(frame), rows < stop, group_by=None)
    predicted = tree.predict(pd.DataFrame({"node": ["hot", "n 700", "new", None]}))
    assert list(predicted) == [True, False, False, False]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (("No",), "No"),
        (("No", "Yes"), "not No internet service"),
        (("No", "Yes", "No internet service"), "present"),
    ],
)
def test_text_names_the_shorter_list_of_levels(table, levels, expected):
    assert to_words(Levels("service", levels), table, named=False) == expected
