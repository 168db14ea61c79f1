import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table, fit_tree


def test_documented_example_predictions_and_path(iris, iris_tree):
    held_out = iris.frame().iloc[[0, 50, 100]]
    assert iris_tree.predict(held_out).tolist() == ["setosa", "versicolor", "virginica"]
    assert iris_tree.nodes[""].class_counts == (49, 49, 49)
    by_name = held_out.iloc[1].to_dict()
    for row in (50, (7.0, 3.2, 4.7, 1.4), by_name, held_out.iloc[1], held_out.iloc[1:2]):
        path = iris_tree.path(row)
        assert [(step.question, step.answer, step.value) for step in path] == [
            ("petal length ≤ 2.45?", False, 4.7),
            ("petal width ≤ 1.75?", True, 1.4),
            ("petal length ≤ 4.95?", True, 4.7),
            ("petal width ≤ 1.65?", True, 1.4),
        ]
        assert path.prediction == "versicolor"


def test_path_applies_changes_given_as_text(iris_tree):
    path = iris_tree.path(50, {"petal width": "1.7"})
    assert (path.leaf, path.prediction, path.actual) == ("nyyn", "virginica", None)


def test_path_reads_abbreviated_numbers(iris_tree):
    for text in ("2.5k", "2,500"):
        assert next(iter(iris_tree.path((7.0, 3.2, text, 1.4)))).value == 2500


def test_missing_value_unseen_in_training_takes_larger_branch(iris_tree):
    path = iris_tree.path({})
    assert path.leaf == "nyyy"
    assert "larger side" in str(path)


def test_missing_value_follows_training_branch():
    frame = pd.DataFrame({"x": [1, 2, np.nan, 5, 6, 7, 8, 9], "y": list("aaabbbbb")})
    tree = fit_tree(Table(frame), target="y", chance=False)
    assert str(tree.path({"x": None}).steps[0]) == "x ≤ 3.5 or missing? yes (missing)"


def test_levels_match_by_text_and_unseen_levels_take_no_branch():
    frame = pd.DataFrame({"gears": pd.Categorical([3, 3, 4, 5]), "y": list("aabb")})
    tree = fit_tree(Table(frame), target="y", chance=False)
    assert tree.predict(pd.DataFrame({"gears": [3.0, 4.0, 9.0, None]})).tolist() == list("abbb")
    assert tree.path({"gears": "3"}).prediction == "a"
    assert str(tree.path({"gears": "9"}).steps[0]) == "gears = 3? no (9, a new level)"


def test_text_values_are_parsed_exactly():
    timestamps = pd.Timestamp("2024-06-01 12:00", tz="Asia/Tokyo") + pd.to_timedelta([0, 1], "ns")
    for values, typed in (
        ([2**62, 2**62 + 1], [str(2**62), str(2**62 + 1)]),
        (timestamps, ["2024-06-01 12:00", "2024-06-01T03:00:00.000000001Z"]),
    ):
        tree = fit_tree(Table(pd.DataFrame({"x": values})), [False, True], chance=False)
        assert [tree.path({"x": text}).prediction for text in typed] == [False, True]


def test_paths_predictions_and_selections_agree(mixed_tree):
    table = mixed_tree.table
    predicted = mixed_tree.predict(table)
    paths = [mixed_tree.path(row) for row in range(0, table.n_rows, 5)]
    assert [path.prediction for path in paths] == predicted[::5].tolist()
    for key, node in mixed_tree.nodes.items():
        mask = mixed_tree.get_node_selection(key).mask(table)
        assert mixed_tree.target.count_classes(np.flatnonzero(mask)) == node.class_counts
        assert mask[::5].tolist() == [path.leaf.startswith(key) for path in paths]


def test_probabilities_are_leaf_class_fractions(iris):
    tree = fit_tree(iris, target="species", depth=1)
    assert tree.predict_proba(iris.frame().iloc[[0, 60]]).tolist() == [[1, 0, 0], [0, 0.5, 0.5]]


def test_single_leaf_tree_predicts_majority_class(iris):
    tree = fit_tree(iris, np.arange(150) % 3 > 0)
    assert tree.predict(iris).tolist() == [True] * 150
    assert str(tree.path(3)) == "Verdict: selected (67% of 150 rows)\nActual: not selected"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (150, "0 to 149"),
        (-1, "0 to 149"),
        ({"petal lenght": 3}, "Did you mean 'petal length'"),
        ({"petal length": "long"}, "cannot read 'long'"),
        ((1, 2), "all 4 in column order"),
    ],
)
def test_invalid_row_raises_input_error(iris_tree, row, message):
    with pytest.raises(InputError, match=message):
        iris_tree.path(row)


def test_predict_requires_split_columns(iris, iris_tree):
    with pytest.raises(InputError, match="'petal width'"):
        iris_tree.predict(iris.frame().drop(columns="petal width"))


def test_numeric_class_names_include_column_name():
    tree = fit_tree(Table(pd.DataFrame({"x": [1, 2], "won": [0, 1]})), target="won", chance=False)
    assert tree.class_names == ("won = 0", "won = 1")
    assert tree.predict(pd.DataFrame({"x": [5, 0]})).tolist() == [1, 0]


def test_boolean_level_matches_any_spelling():
    frame = pd.DataFrame({"flag": [True, False] * 50, "y": ["on", "off"] * 50})
    tree = fit_tree(Table(frame), target="y")
    typed = pd.DataFrame({"flag": ["true", "FALSE", "yes", "No", "1", "0"]})
    assert tree.predict(typed).tolist() == ["on", "off"] * 3
    assert tree.path({"flag": "false"}).steps[0].value is False
