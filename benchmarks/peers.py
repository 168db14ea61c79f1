"""Other libraries' stumps, each prepared so that only the search for a split is timed."""

from __future__ import annotations

import time

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.tree import DecisionTreeClassifier

from gainscope.engine.core.parallel import CORE_COUNT

_LIGHTGBM_PARAMETERS = {"max_bin": 255, "num_threads": CORE_COUNT, "verbose": -1}


def to_float_matrix(frame: pd.DataFrame) -> np.ndarray:
    """Convert `frame` to one float32 matrix, with categories as their codes."""
    columns = (
        series.cat.codes.where(series.notna()) if series.dtype == "category" else series
        for _, series in frame.items()
    )
    return np.column_stack([column.to_numpy(np.float32) for column in columns])


def make_lightgbm_dataset(frame: pd.DataFrame) -> lightgbm.Dataset:
    return lightgbm.Dataset(frame, np.zeros(len(frame)), params=_LIGHTGBM_PARAMETERS).construct()


class LightGBMStump:
    """One 255-bin stump. The booster is reused, and squared error needs no Hessians."""

    def __init__(self, dataset: lightgbm.Dataset, layout: str) -> None:
        options = {"num_leaves": 2, "objective": "l2", "boost_from_average": False, layout: True}
        self._dataset = dataset
        self._booster = lightgbm.Booster(_LIGHTGBM_PARAMETERS | options, dataset)

    def time_split(self, mask: np.ndarray) -> float:
        start = time.perf_counter()
        self._dataset.set_label(mask.astype(np.float32))
        self._booster.update()
        elapsed = time.perf_counter() - start
        assert self._booster.feature_importance().sum() == 1
        self._booster.rollback_one_iter()
        return elapsed


class XGBoostStump:
    """One stump by the exact method. The matrix caches its sorted columns on first use."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._matrix = xgboost.DMatrix(to_float_matrix(frame), nthread=CORE_COUNT)

    def time_split(self, mask: np.ndarray) -> float:
        start = time.perf_counter()
        self._matrix.set_label(mask.astype(np.float32))
        xgboost.train(
            {"tree_method": "exact", "max_depth": 1, "nthread": CORE_COUNT}, self._matrix, 1
        )
        return time.perf_counter() - start


class ScikitStumps:
    """An entropy stump for each column that is not a label."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._columns = [column.reshape(-1, 1).copy() for column in to_float_matrix(frame).T]

    def time_split(self, mask: np.ndarray) -> float:
        start = time.perf_counter()
        for column in self._columns:
            DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(column, mask)
        return time.perf_counter() - start
