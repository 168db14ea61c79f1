"""An exhaustive search in NumPy, against which timed results are verified."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import xlogy

from gainscope.engine import Table, rank
from gainscope.engine.target import resolve_rows


def verify_top(
    frame: pd.DataFrame, table: Table, mask: np.ndarray, top: pd.DataFrame, textbook: bool
) -> None:
    """Assert that `top`, a `top(20)`, is a prefix of the full order, and recompute its gains."""
    attributes = rank(table, mask, textbook=textbook).attributes(0, 20)
    expected = [attribute for attribute in attributes if attribute.above_chance]
    assert [attribute.name for attribute in expected] == list(top["attribute"])
    for attribute, row in zip(expected, top.itertuples(), strict=True):
        if attribute.split.kind != "branches":
            side_mask = resolve_rows(table, row.condition).mask
            assert abs(row.gain - compute_side_gain(side_mask, mask)) < 1e-12
        if attribute.split.kind == "threshold":
            values = frame[attribute.name].to_numpy()
            assert abs(row.gain - compute_best_threshold_gain(values, mask.astype(int))) < 1e-12
        if attribute.split.kind == "band" and frame[attribute.name].dtype.kind == "f":
            values = frame[attribute.name].to_numpy()
            assert row.gain > compute_best_threshold_gain(values, mask.astype(int))
        if attribute.split.kind == "levels" and table.info(attribute.name).distinct > 20:
            assert frame[attribute.name][attribute.split.left.mask(table)].nunique() <= 10


def compute_best_threshold_gain(values: np.ndarray, classes: np.ndarray) -> float:
    """Return the gain of the best threshold, or of missing against present if that wins."""
    one_hot = np.eye(classes.max() + 1, dtype=np.int64)[classes]
    missing_mask = np.isnan(values)
    order = np.argsort(values[~missing_mask])
    sorted_values = values[~missing_mask][order]
    is_boundary = sorted_values[1:] != sorted_values[:-1]
    left = one_hot[~missing_mask][order].cumsum(axis=0)[:-1][is_boundary]
    totals, missing_counts = one_hot.sum(axis=0), one_hot[missing_mask].sum(axis=0)
    if missing_mask.any():
        left = np.concatenate([left, left + missing_counts])
    best_gain = _compute_total_gain(left, totals).max()
    missing_gain = _compute_total_gain(missing_counts, totals)
    if missing_mask.any() and missing_gain >= best_gain - np.log2(len(left)):
        best_gain = missing_gain
    return float(best_gain / len(values))


def compute_side_gain(side_mask: np.ndarray, selected_mask: np.ndarray) -> float:
    left, totals = (np.bincount(x, minlength=2) for x in (selected_mask[side_mask], selected_mask))
    return float(_compute_total_gain(left, totals) / len(side_mask))


def _compute_total_gain(left: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return _sum_entropy(totals) - _sum_entropy(left) - _sum_entropy(totals - left)


def _sum_entropy(counts: np.ndarray) -> np.ndarray:
    """Return the row count times the entropy of `counts[..., class]`, in bits."""
    size = counts.sum(axis=-1)
    return (xlogy(size, size) - xlogy(counts, counts).sum(axis=-1)) / np.log(2)
