"""Held-out scores, and the two baseline models that a formula is compared with."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from gainscope.engine.core.column import Array
from gainscope.engine.formula.sample import Sample
from gainscope.engine.table import Table
from gainscope.engine.tree import fit_tree

_TREE_DEPTH = 3
_TREE_MIN_LEAF_ROWS = 3


def compute_score(actual: Array, predicted: Array, is_logistic: bool) -> float | None:
    """Return the AUC or R², or None if `actual` is constant."""
    if actual.min() == actual.max():
        return None
    if is_logistic:
        return float(roc_auc_score(actual, predicted))
    magnitude = np.abs(actual).max()
    return float(r2_score(actual / magnitude, predicted / magnitude))


def evaluate_linear_model(train: Sample, test: Sample) -> float | None:
    """Score a lightly regularized linear or logistic regression on all inputs."""
    if train.is_logistic:
        model = LogisticRegression(tol=1e-3, max_iter=1000)
    else:
        model = Ridge(solver="lsqr")
    model.fit(_build_design_matrix(train), train.target)
    predict = model.decision_function if train.is_logistic else model.predict
    return compute_score(test.target, predict(_build_design_matrix(test)), train.is_logistic)


def evaluate_regression_tree(train: Sample, test: Sample) -> float | None:
    model = DecisionTreeRegressor(
        max_depth=_TREE_DEPTH, min_samples_leaf=_TREE_MIN_LEAF_ROWS, random_state=0
    )
    model.fit(train.values.T, train.target)
    return compute_score(test.target, model.predict(test.values.T), is_logistic=False)


def evaluate_classification_tree(
    table: Table, target: Array, train_rows: Array, test_frame: pd.DataFrame
) -> float | None:
    """Score a tree on the columns of `test_frame`, whose index holds row indices of `table`."""
    train_mask = np.zeros(table.n_rows, bool)
    train_mask[train_rows] = True
    tree = fit_tree(
        table.select_columns(sorted(test_frame.columns, key=table.column_indices.__getitem__)),
        target == 1,
        within=train_mask,
        measure="information_gain",
        depth=_TREE_DEPTH,
        min_leaf=_TREE_MIN_LEAF_ROWS,
        chance=False,
        identifiers=dict.fromkeys(test_frame.columns, False),
    )
    predicted = tree.predict_proba(test_frame)[:, 1]
    return compute_score(target[test_frame.index], predicted, is_logistic=True)


def _build_design_matrix(sample: Sample) -> Array | sparse.sparray:
    """Return the scaled numbers, with one-hot columns for levels and for missing numbers."""
    numbers: Array = sample.values[~sample.is_category].T
    indicators = [
        sparse.eye_array(level_count, format="csr")[codes]
        for level_count, codes in zip(sample.level_counts, sample.codes, strict=True)
        if level_count
    ]
    return sparse.hstack([sparse.csr_array(numbers), *indicators]) if indicators else numbers
