"""Trees of depth 4 against scikit-learn's, by repeated stratified 10-fold cross-validation.

Both are trained on the same folds. Adult and credit-g are read from GAINSCOPE_TEST_DATA.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from gainscope.engine import Table, fit_tree, read_table

DEPTH = 4
CRITERIA = ("gini", "entropy")
TREE_OPTIONS: dict[str, dict[str, bool | str]] = {
    "default": {},
    "no chance stop": {"chance": False},
    "information gain, no stop": {"chance": False, "measure": "information_gain"},
}


def cross_validate_trees(table: Table, target: str, repeat_count: int) -> dict[str, float]:
    """Return the mean accuracy in percent for each criterion and each set of tree options."""
    frame = table.frame()
    classes = frame[target].cat.codes.to_numpy()
    # scikit-learn does not support categories, so one-hot encode them, including missing.
    matrix = pd.get_dummies(frame.drop(columns=target), dummy_na=True).to_numpy(np.float32)
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=repeat_count, random_state=0)
    scores: dict[str, list[float]] = {name: [] for name in (*CRITERIA, *TREE_OPTIONS)}
    for train_rows, test_rows in folds.split(matrix, classes):
        for criterion in CRITERIA:
            sklearn_tree = DecisionTreeClassifier(
                criterion=criterion, max_depth=DEPTH, random_state=0
            )
            sklearn_tree.fit(matrix[train_rows], classes[train_rows])
            scores[criterion].append(sklearn_tree.score(matrix[test_rows], classes[test_rows]))
        test_frame = frame.iloc[test_rows]
        for name, options in TREE_OPTIONS.items():
            tree = fit_tree(table, target=target, held_out=test_rows, depth=DEPTH, **options)
            scores[name].append(np.mean(tree.predict(test_frame) == test_frame[target].to_numpy()))
    return {name: 100 * float(np.mean(samples)) for name, samples in scores.items()}


def main() -> None:
    repeat_count = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    sources: dict[str, str | Path] = {"iris": "iris", "breast cancer": "breast_cancer"}
    if data_directory := os.environ.get("GAINSCOPE_TEST_DATA"):
        sources["Adult"] = Path(data_directory, "wild", "adult.data")
        sources["credit-g"] = Path(data_directory, "weka", "credit-g.arff")
    else:
        print("Set GAINSCOPE_TEST_DATA to include Adult and credit-g.")
    print(f"Mean accuracy in per cent at depth {DEPTH}, {repeat_count} × 10 folds")
    for name, source in sources.items():
        table = read_table(source)
        target = [info.name for info in table.infos if info.kind == "category"][-1]
        accuracies = cross_validate_trees(table, target, repeat_count)
        sklearn_text = ", ".join(
            f"{accuracies[criterion]:.2f} ({criterion})" for criterion in CRITERIA
        )
        print(f"{name}: scikit-learn {sklearn_text}")
        for variant in TREE_OPTIONS:
            difference = accuracies[variant] - max(accuracies[criterion] for criterion in CRITERIA)
            print(
                f"  {variant:26} {accuracies[variant]:.2f}  {difference:+.2f} vs. best", flush=True
            )


if __name__ == "__main__":
    main()
