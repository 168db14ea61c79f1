import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table
from gainscope.engine.target import near_duplicates
from gainscope.engine.target.near_duplicates import DuplicateDetector


@pytest.mark.parametrize("row_count", [300, 20_000])
def test_detection_matches_pandas_spearman(row_count):
    rng = np.random.default_rng(1)
    x = rng.normal(size=row_count)
    columns = {
        f"n{index}": x + scale * rng.normal(size=row_count)
        for index, scale in enumerate([0, 0.13, 0.14, 2])
    }
    columns |= {
        f"e{index}": x + scale * rng.normal(size=row_count)
        for index, scale in enumerate([0.19, 0.195, 0.2])
    }
    columns["tied"] = np.round(4 * x)
    columns["sparse"] = np.where((abs(x) < 0.5) | (rng.random(row_count) < 0.1), np.nan, x)
    columns["rare"] = 1.0 * (x >= np.sort(x)[-3])
    columns["rare too"] = 5 * columns["rare"]
    columns["constant"] = np.zeros(row_count)
    frame = pd.DataFrame(columns)
    expected = frame.corr("spearman").abs() >= 0.98
    are_duplicates = DuplicateDetector(Table(frame), list(frame)).are_duplicates
    assert [[are_duplicates(a, b) for b in frame] for a in frame] == expected.to_numpy().tolist()
    assert expected["rare"]["rare too"] and 0 < expected["n0"][["e0", "e1", "e2", "n1"]].sum() < 4


def test_sample_rejects_unrelated_columns(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 2)), columns=["a", "b"])
    monkeypatch.delattr(near_duplicates, "_test_all_rows")
    assert not DuplicateDetector(Table(frame), ["a", "b"]).are_duplicates("a", "b")


def test_category_duplicates_one_to_one_mapping():
    codes = np.random.default_rng(0).integers(0, 4, 200)
    frame = pd.DataFrame(
        {"code": codes, "name": np.array(list("cadb"))[codes], "shuffled": np.roll(codes, 1)}
    )
    are_duplicates = DuplicateDetector(Table(frame), list(frame)).are_duplicates
    assert are_duplicates("code", "name")
    assert not are_duplicates("shuffled", "name")


def test_columns_with_few_shared_rows_are_not_duplicates():
    x = np.arange(100.0)
    frame = pd.DataFrame(
        {"early": np.where(x < 55, x, np.nan), "late": np.where(x > 45, x, np.nan)}
    )
    assert not DuplicateDetector(Table(frame), list(frame)).are_duplicates("early", "late")
