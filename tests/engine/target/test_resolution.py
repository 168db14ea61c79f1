import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table, best_pair
from gainscope.engine.findings import find_target_rule
from gainscope.engine.ranking import ScoringOptions, rank_target
from gainscope.engine.selection import Range, Rows
from gainscope.engine.target import resolve_rows, resolve_target
from gainscope.engine.tree import GrowthOptions, fit_target_tree


@pytest.fixture(scope="module")
def table():
    x = np.arange(10)
    columns = {
        "x": x,
        "doubled": 2 * x,
        "shuffled": 7 * x % 10,
        "kind": ["a", "b", None, "a", "b"] * 2,
        "size": [0.5, np.nan, np.inf, 2, 2, 0.5, 3, 3, 3, 3],
    }
    return Table(pd.DataFrame(columns))


def get_class_rows(target):
    masks = map(target.get_class_mask, range(len(target.classes)))
    return [np.flatnonzero(mask).tolist() for mask in masks]


def test_mask_resolves_without_copy_or_scope(table):
    mask = np.arange(10) < 3
    target = resolve_target(table, mask)
    assert np.shares_memory(target.values, mask)
    assert target.scope is None and target.candidates is table
    assert target.selection.to_selection() == Rows((0, 1, 2))


def test_baseline_excludes_rows_in_both_or_neither(table):
    target = resolve_target(table, "x < 5", against="doubled BETWEEN 6 AND 14", within="x <> 3")
    assert get_class_rows(target) == [[5, 6, 7], [0, 1, 2]]
    assert (target.overlap_count, target.selected_on) == (1, ("x", "doubled"))
    assert target.class_names == ("baseline", "selected")


def test_row_outside_focus_keeps_class_but_missing_value_has_none(table):
    target = resolve_target(table, column="kind", within="x < 5")
    assert get_class_rows(target) == [[0, 3], [1, 4]]
    assert [target.get_row_class(row) for row in (6, 7)] == [1, None]
    assert (target.selected_on, target.excluded_columns) == ((), ("kind",))


def test_numeric_target_excludes_missing_and_infinite_values(table):
    target = resolve_target(table, column="size", numeric=True, within="x < 5")
    assert target.is_numeric and not target.classes
    assert target.values[target.get_scope_rows()].tolist() == [0.5, 2, 2]


def test_left_out_columns_can_still_define_selection(table):
    target = resolve_target(table, "x < 5", left_out=["x"], selected_on=["size"])
    assert "x" not in target.candidates
    assert target.selected_on == ("size",)


def test_restrict_columns_keeps_target_column(table):
    target = resolve_target(table, column="kind", selected_on=["x"]).restrict_columns({"size"})
    assert (target.candidates.names, target.selected_on) == (("kind", "size"), ())


def test_resolved_rows_are_not_evaluated_again(table):
    rows = resolve_rows(table, Range("x", high=4))
    target = resolve_target(table, rows)
    assert target.selection is rows and target.selected_on == ("x",)


def test_near_duplicates_refer_to_selected_on_columns_only(table):
    names = ["doubled", "shuffled"]
    target = resolve_target(table, "x < 5")
    assert target.find_near_duplicates(names) == ["doubled"]
    assert target.allow_selected_on().find_near_duplicates(names) == []
    assert resolve_target(table, column="x").find_near_duplicates(names) == []


def test_all_analyses_count_same_rows(cars):
    target = resolve_target(cars, "origin = 'USA'", against="mpg > 25", within="year > 72")
    ranking = rank_target(target, ScoringOptions())
    row_counts = {
        ranking.n_rows,
        best_pair(ranking).n_rows,
        find_target_rule(target).overall.row_count,
        len(fit_target_tree(target, GrowthOptions()).train_rows),
    }
    assert row_counts == {np.count_nonzero(target.scope)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either"),
        ({"where": "x < 5", "column": "kind"}, "either"),
        ({"column": "kind", "against": "x < 5"}, "requires a selection"),
        ({"where": "x < 5", "given": ["x < 1"] * 6}, "Up to 5 splits"),
        ({"where": "x < 5", "selected_on": ["sise"]}, "Did you mean 'size'"),
        ({"where": "x < 5", "left_out": ["sise"]}, "Did you mean 'size'"),
    ],
)
def test_invalid_argument_raises_input_error(table, arguments, message):
    with pytest.raises(InputError, match=message):
        resolve_target(table, **arguments)
