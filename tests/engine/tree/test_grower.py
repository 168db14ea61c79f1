import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from gainscope.engine import InputError, Table, fit_tree, rank, read_table
from gainscope.engine.tree.formatting import format_summary
from tests.engine.tree.examples import IRIS_OPTIONS, make_mixed_frame


def grow_reference_tree(x, y, depth, min_leaf, key=""):
    """Return each node's class counts and split column, by exhaustive search."""

    def compute_total_entropy(classes):
        return len(classes) * entropy(np.bincount(classes), base=2)

    best, best_gain = None, 1e-9
    for column in range(x.shape[1]) if len(key) < depth else ():
        for value in np.unique(x[:, column])[:-1]:
            is_yes = x[:, column] <= value
            gain = (
                compute_total_entropy(y)
                - compute_total_entropy(y[is_yes])
                - compute_total_entropy(y[~is_yes])
            )
            if gain > best_gain + 1e-9 and min(is_yes.sum(), (~is_yes).sum()) >= min_leaf:
                best, best_gain = (column, is_yes), gain
    summaries = {key: (tuple(np.bincount(y, minlength=3)), best and str(best[0]))}
    for branch, side in (("y", best[1]), ("n", ~best[1])) if best else ():
        summaries |= grow_reference_tree(x[side], y[side], depth, min_leaf, key + branch)
    return summaries


def get_node_summaries(tree):
    return {
        key: (node.class_counts, node.split_rule and node.split_rule.column)
        for key, node in tree.nodes.items()
    }


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("min_leaf", [1, 7])
def test_growth_matches_exhaustive_search(seed, min_leaf):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 12, (80, 4))
    y = (x[:, 1] // 5 + (rng.random(80) < 0.4)) % 3
    table = Table(pd.DataFrame(x).assign(y=y))
    options = {"measure": "information_gain", "chance": False, "depth": 5, "min_leaf": min_leaf}
    assert get_node_summaries(fit_tree(table, target="y", **options)) == grow_reference_tree(
        x, y, 5, min_leaf
    )


def test_tree_is_invariant_to_scale(iris, iris_tree):
    frame = iris.frame()
    frame[frame.columns[:4]] /= 1e9
    scaled_tree = fit_tree(Table(frame), **IRIS_OPTIONS)
    assert get_node_summaries(scaled_tree) == get_node_summaries(iris_tree)
    thresholds = [
        [node.split_rule.threshold for node in tree.nodes.values() if node.split_rule]
        for tree in (scaled_tree, iris_tree)
    ]
    assert np.multiply(thresholds[0], 1e9) == pytest.approx(thresholds[1])


def test_tie_selects_earlier_column(iris):
    frame = iris.frame()
    for names in (["petal length", "petal width"], ["petal width", "petal length"]):
        tree = fit_tree(Table(frame[[*names, "species"]]), target="species")
        assert tree.nodes[""].split_rule.column == names[0]


def test_root_is_top_ranked_split_excluding_selected_on(cars):
    tree = fit_tree(cars, "origin = 'USA'")
    assert tree.nodes[""].split_rule.format_question(cars) == "displacement ≤ 190.5?"
    assert tree.nodes[""].gain == rank(cars, "origin = 'USA'").best(1)[0].gain
    assert "origin" not in tree.columns
    assert fit_tree(cars, "origin = 'USA'", use_selected_on=True).columns == ("origin",)


def test_middle_class_uses_two_thresholds_instead_of_band(iris):
    tree = fit_tree(iris, "species = 'versicolor'", depth=2)
    kinds = [node.split_rule.kind for node in tree.nodes.values() if node.split_rule]
    assert kinds == ["threshold", "threshold"]


def test_contact_lenses_gains_match_published_values(public_data_directory):
    table = read_table(public_data_directory / "weka" / "contact-lenses.arff")
    options = {"target": "contact-lenses", "measure": "information_gain"}
    gains = {
        attribute.name: attribute.gain
        for attribute in rank(table, textbook=True, **options).attributes()
    }
    expected = {
        "tear-prod-rate": 0.548795,
        "astigmatism": 0.377005,
        "spectacle-prescrip": 0.039511,
        "age": 0.039397,
    }
    assert gains == pytest.approx(expected, abs=1e-6)
    root = fit_tree(table, chance=False, **options).nodes[""]
    assert (root.split_rule.column, round(root.gain, 6)) == ("tear-prod-rate", 0.548795)


def test_random_classes_stop_at_root_by_default():
    table = Table(make_mixed_frame(5, row_count=400))
    rng = np.random.default_rng(6)
    trees = [fit_tree(table, rng.random(400) < 0.3) for _ in range(100)]
    assert sum(tree.nodes[""].stop_reason == "chance" for tree in trees) >= 95


def test_leaf_with_highest_total_gain_splits_first(iris):
    tree = fit_tree(iris, target="species", chance=False, max_leaves=4)
    assert list(tree.nodes) == ["", "y", "n", "ny", "nyy", "nyn", "nn"]
    assert [leaf.stop_reason for leaf in tree.leaves] == ["pure", "leaves", "leaves", "leaves"]


def test_focus_and_baseline_restrict_train_rows():
    # Column c separates the classes, but is too weakly correlated to be a near-duplicate of a.
    c = [*range(8), *range(19, 7, -1)]
    table = Table(pd.DataFrame({"a": range(20), "b": range(20), "c": c}))
    tree = fit_tree(table, "a < 8", against="b BETWEEN 6 AND 15", within="c > 0", chance=False)
    assert tree.train_rows.tolist() == [*range(1, 6), *range(8, 16)]
    assert (tree.nodes[""].class_counts, tree.class_names) == ((8, 5), ("baseline", "selected"))
    assert tree.columns == ("c",)


def test_unlabeled_rows_are_excluded():
    table = Table(pd.DataFrame({"x": range(6), "y": ["a", "a", None, None, "b", "b"]}))
    tree = fit_tree(table, target="y", chance=False)
    assert tree.nodes[""].class_counts == (2, 2)
    assert tree.path(2).actual is None


def test_progress_is_monotonic_and_can_cancel(iris):
    fractions = []
    fit_tree(iris, target="species", chance=False, progress=fractions.append)
    assert fractions == sorted(fractions) and fractions[0] == 0 and 0.5 < fractions[-1] <= 1

    def cancel_growth(fraction):
        if fraction:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        fit_tree(iris, target="species", progress=cancel_growth)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"target": "specis"}, "Did you mean 'species'"),
        ({"target": "species", "depth": 0}, "depth is a whole number"),
        ({"target": "species", "min_leaf": 0.5}, "smallest leaf"),
        ({"target": "species", "max_leaves": 10**6}, "4,096"),
        ({"target": "species", "measure": "gini"}, "gain_ratio or information_gain"),
        ({"target": "species", "held_out": [150]}, "0 to 149"),
        ({"target": "species", "held_out": "species = 'rose'"}, "rose|None of the held-out"),
        ({"target": "species", "held_out": "species <> 'setosa'"}, "apart from the held-out"),
        ({"where": '"petal width" > 99'}, "No rows are selected"),
        ({"where": '"petal width" > 0'}, "no rows to compare with"),
    ],
)
def test_invalid_argument_raises_input_error(iris, options, message):
    with pytest.raises(InputError, match=message):
        fit_tree(iris, **options)


@pytest.fixture(scope="module")
def duplicated_table():
    """Column x, more near-duplicates of it than one batch tests, and a correlated column."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    duplicates = {f"duplicate {index}": np.exp(x) + index for index in range(40)}
    return Table(pd.DataFrame({"x": x, **duplicates, "correlated": x + rng.normal(size=500)}))


def test_near_duplicates_of_selected_on_columns_are_excluded(duplicated_table):
    tree = fit_tree(duplicated_table, "x > 0")
    assert tree.columns == ("correlated",)
    assert len(tree.near_duplicates) == 40
    assert "near-copies: duplicate 0, " in format_summary(tree)
    assert tree.evaluate().accuracy < 0.9


def test_use_selected_on_allows_near_duplicates(duplicated_table):
    table = duplicated_table.select_columns(["duplicate 0", "x"])
    assert fit_tree(table, "x > 0", use_selected_on=True).columns == ("duplicate 0",)


def test_near_duplicate_of_target_column_is_allowed():
    table = Table(pd.DataFrame({"flag": [0, 1] * 20, "y": ["off", "on"] * 20}))
    assert fit_tree(table, target="y").columns == ("flag",)


def test_modifying_masks_after_fitting_has_no_effect():
    x = np.arange(100)
    where, within = x < 30, x < 90
    tree = fit_tree(Table(pd.DataFrame({"x": x})), where, within=within)
    where[:], within[:] = False, False
    assert tree.evaluate().confusion.sum(axis=1).tolist() == [60, 30]
