import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table
from gainscope.engine.target import resolve_target
from gainscope.engine.target.holdout import (
    draw_test_mask,
    split_every_fourth_row,
    split_folds,
    split_named_rows,
)


def make_target(selected, within=None):
    table = Table(pd.DataFrame({"x": np.arange(len(selected))}))
    return resolve_target(table, selected, within=within)


@pytest.mark.parametrize("held_out", [[0, 2, 9], "0, 2 9", "x IN (0, 2, 9)"])
def test_named_rows_are_intersected_with_scope(held_out):
    split = split_named_rows(make_target(np.arange(10) < 3, "x < 5"), held_out)
    assert (split.train_rows.tolist(), split.test_rows.tolist()) == ([1, 3, 4], [0, 2])


def test_every_fourth_row_is_held_out_by_default():
    split = split_every_fourth_row(make_target(np.arange(40) < 20))
    assert split.test_rows.tolist() == list(range(3, 40, 4))


def test_period_of_four_falls_back_to_stratified_split():
    selected = np.arange(80) % 4 == 3
    split = split_every_fourth_row(make_target(selected))
    assert np.bincount(selected[split.test_rows]).tolist() == [15, 5]


def test_folds_are_stratified_and_partition_scope():
    target = make_target(np.arange(60) < 10, "x < 50")
    splits = list(split_folds(target, 5))
    assert sorted(np.concatenate([split.test_rows for split in splits])) == list(range(50))
    for split in splits:
        assert target.count_classes(split.test_rows) == (8, 2)
        assert sorted(np.concatenate(split)) == list(range(50))


def test_random_test_mask_is_stratified_within_scope():
    target = make_target(np.arange(60_000) < 100, "x < 50_000")
    mask = draw_test_mask(target, 0.3, np.random.default_rng(0))
    assert mask[:100].sum() == 30
    assert mask[100:50_000].mean() == pytest.approx(0.3, abs=0.01)
    assert not mask[50_000:].any()
