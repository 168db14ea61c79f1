import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from gainscope.engine import Table, fit_tree
from gainscope.engine.tree import evaluation


def test_held_out_rows_are_predicted_by_fitted_tree(cars):
    tree = fit_tree(cars, target="origin", held_out="year >= 80")
    test_frame = cars.frame().query("year >= 80")
    result = tree.evaluate()
    expected = confusion_matrix(test_frame.origin, tree.predict(test_frame), labels=tree.classes)
    assert result.confusion.tolist() == expected.tolist()
    assert (len(tree.train_rows), result.row_count) == (307, 85)
    assert result.baseline == (test_frame.origin == "USA").mean()


def test_cross_validation_detects_overfitting():
    rng = np.random.default_rng(0)
    table, classes = Table(pd.DataFrame(rng.random((200, 3)))), rng.random(200) < 0.5
    tree = fit_tree(table, classes, chance=False, measure="information_gain")
    assert (tree.predict(table) == classes).all()
    assert tree.evaluate().row_count == 200
    assert tree.evaluate().accuracy < 0.62


def test_large_table_uses_one_stratified_fold(iris, monkeypatch):
    monkeypatch.setattr(evaluation, "MIN_SINGLE_FOLD_ROWS", 100)
    result = fit_tree(iris, target="species").evaluate()
    assert result.confusion.sum(axis=1).tolist() == [10, 10, 10]
    assert result.accuracy > 0.85 and result.baseline == 1 / 3


def test_cross_validation_accepts_two_rows():
    tree = fit_tree(Table(pd.DataFrame({"x": [1, 2]})), [True, False], chance=False)
    assert tree.evaluate().accuracy == 0
