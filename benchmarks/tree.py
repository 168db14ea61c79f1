"""A tree of depth 4 on 1M × 100, against scikit-learn's and one 16-leaf LightGBM tree.

All three are trained on the same rows and evaluated on 20% additional rows. The time to build
Gainscope's index and LightGBM's bins is reported separately; scikit-learn has no such step.
"""

from __future__ import annotations

import sys

import lightgbm
import numpy as np
from sklearn.tree import DecisionTreeClassifier

from benchmarks.peers import make_lightgbm_dataset, to_float_matrix
from benchmarks.tables import make_realistic_frame, make_selection_mask
from benchmarks.timing import time_call, time_median
from gainscope.engine import Table, fit_tree
from gainscope.engine.core.parallel import CORE_COUNT
from gainscope.engine.ranking import warm_up

DEPTH = 4
COLUMN_COUNT = 100
REPEAT_COUNT = 3


def main() -> None:
    row_count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    frame = make_realistic_frame(row_count + row_count // 5, COLUMN_COUNT)
    rng = np.random.default_rng(0)
    # Replace the two columns that define the classes with noise, so that no small tree is exact.
    classes = make_selection_mask(frame, 0.3, rng)
    frame[["c0", "c1"]] = rng.standard_normal((len(frame), 2), np.float32)
    train_frame, test_frame, labels = frame[:row_count], frame[row_count:], classes[:row_count]

    def print_result(
        name: str, seconds: float, leaf_count: int, predictions: np.ndarray, remark: str
    ) -> None:
        accuracy = np.mean(predictions == classes[row_count:])
        assert accuracy > 1 - labels.mean(), f"{name} is no better than the majority class"
        print(f"{name:13}{seconds:8.2f} s {leaf_count:3} leaves  accuracy {accuracy:.2%}  {remark}")

    print(f"Depth {DEPTH} on {row_count:,} × {COLUMN_COUNT}, {CORE_COUNT} cores")
    table, index_seconds = time_call(lambda: Table(train_frame))
    _, warm_up_seconds = time_call(lambda: warm_up(table))
    tree, tree_seconds = time_median(lambda: fit_tree(table, labels, depth=DEPTH), REPEAT_COUNT)
    remark = f"after {index_seconds:.1f} s to index and {warm_up_seconds:.1f} s to load and compile"
    print_result("Gainscope", tree_seconds, len(tree.leaves), tree.predict(test_frame), remark)

    dataset, bin_seconds = time_call(lambda: make_lightgbm_dataset(train_frame))
    dataset.set_label(labels.astype(np.float32))
    options = {"objective": "l2", "num_leaves": 2**DEPTH, "learning_rate": 1, "verbose": -1}
    booster, lightgbm_seconds = min(
        (
            time_median(
                lambda parameters=options | {layout: True}: lightgbm.train(parameters, dataset, 1),
                REPEAT_COUNT,
            )
            for layout in ("force_row_wise", "force_col_wise")
        ),
        key=lambda timed_result: timed_result[1],
    )
    leaf_count = booster.dump_model()["tree_info"][0]["num_leaves"]
    print_result(
        "LightGBM",
        lightgbm_seconds,
        leaf_count,
        booster.predict(test_frame) > 0.5,
        f"after {bin_seconds:.1f} s to bin",
    )

    train_matrix = to_float_matrix(train_frame)
    sklearn_tree, sklearn_seconds = time_call(
        lambda: DecisionTreeClassifier(criterion="entropy", max_depth=DEPTH).fit(
            train_matrix, labels
        )
    )
    print_result(
        "scikit-learn",
        sklearn_seconds,
        sklearn_tree.get_n_leaves(),
        sklearn_tree.predict(to_float_matrix(test_frame)),
        "",
    )
    total_seconds = tree_seconds + index_seconds + warm_up_seconds
    print(
        f"{sklearn_seconds / tree_seconds:.1f}× as fast as scikit-learn "
        f"({sklearn_seconds / total_seconds:.1f}× with preparation); "
        f"{lightgbm_seconds / tree_seconds:.2f}× as fast as LightGBM"
    )


if __name__ == "__main__":
    main()
