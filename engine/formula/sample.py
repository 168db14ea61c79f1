"""The bounded sample of rows that expressions are fitted on."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gainscope.engine.core.column import Array
from gainscope.engine.formula.inputs import Category, Input

_MIN_MINORITY_FRACTION = 0.2


def sample_indices(target: Array, is_logistic: bool, size: int, rng: np.random.Generator) -> Array:
    """Return up to `size` indices into `target`, shuffled, oversampling a rare class."""
    if not is_logistic or len(target) <= size:
        return rng.choice(len(target), min(size, len(target)), replace=False)
    is_minority = target == (target.mean() < 0.5)
    minority, majority = np.flatnonzero(is_minority), np.flatnonzero(~is_minority)
    minority_fraction = max(_MIN_MINORITY_FRACTION, is_minority.mean())
    minority_count = min(len(minority), round(size * minority_fraction))
    majority_count = min(len(majority), size - minority_count)
    sampled = [
        rng.choice(minority, minority_count, replace=False),
        rng.choice(majority, majority_count, replace=False),
    ]
    return rng.permutation(np.concatenate(sampled))


class Sample:
    """Scaled inputs and the target for some rows.

    `base_rate` is the positive class's rate in the population, or None for regression.

    Attributes:
        target: `[rows]`, standardized for regression and 0 or 1 for classification.
        values: `[inputs, rows]`, the output of each input node.
        codes: `[inputs, rows]`, the index of each row's learned offset.
        level_counts: `[inputs]`, the number of offsets to learn; 0 for a complete number column.
        log_odds_offset: the shift in log-odds that oversampling causes.
    """

    def __init__(
        self, inputs: Sequence[Input], frame: pd.DataFrame, target: Array, base_rate: float | None
    ) -> None:
        self.target = target
        self.row_count = len(target)
        self.input_count = len(inputs)
        self.is_logistic = base_rate is not None
        self.log_odds_offset = (
            0.0
            if base_rate is None
            else _compute_log_odds(target.mean()) - _compute_log_odds(base_rate)
        )
        self.values = np.array([node.compute_output(frame[node.column]) for node in inputs])
        self.codes = np.array([node.encode_levels(frame[node.column]) for node in inputs])
        self.is_category = np.array([isinstance(node, Category) for node in inputs])
        self.level_counts = np.array(
            [
                len(node.weights) if isinstance(node, Category) else 2 * node.has_missing
                for node in inputs
            ]
        )

    @property
    def null_deviance(self) -> float:
        """The deviance of predicting the mean."""
        if not self.is_logistic:
            return float(self.compute_deviance(np.asarray(self.target.var() * self.row_count)))
        rate = float(self.target.mean())
        return -2 * self.row_count * (rate * math.log(rate) + (1 - rate) * math.log(1 - rate))

    def compute_deviance(self, loss: Array) -> Array:
        """Convert the kernel's `loss` to twice the negative log-likelihood, up to a constant."""
        return loss if self.is_logistic else self.row_count * np.log(self.estimate_variance(loss))

    def estimate_variance(self, loss: Array) -> Array:
        """Return the variance of a weighted residual, kept above float32 rounding error."""
        return np.ones_like(loss) if self.is_logistic else loss / self.row_count + 1e-6


def _compute_log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
