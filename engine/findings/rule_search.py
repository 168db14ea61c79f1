"""A beam search for the conjunction with the highest F1, over binned and sampled rows.

F1 is `2 * true_positives / (selected + covered)`. A rule's F1 exceeds a trial value `f` exactly if
`true_positives - f / 2 * covered` is large enough, and that objective is a sum over bins. The best
interval of bins, or set of levels, is therefore found directly, and a few iterations of raising
`f` converge to the optimum (Dinkelbach's method).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.findings.rule_bins import BINS_PER_COLUMN, MISSING_BIN, BinnedColumn

_BEAM_WIDTH = 4
_DINKELBACH_ITERATIONS = 4
_REFINEMENT_PASSES = 2
_MIN_F1_GAIN = 0.002
"""The fixed F1 penalty for each bound or list of levels."""
_PENALTY_ROWS_PER_BIT = 0.12
"""The further penalty, in true positives per bit of choice, which prevents overfitting."""

_get_score = attrgetter("score")


@dataclass(frozen=True)
class RuleCandidate:
    """A conjunction of conditions.

    Attributes:
        bin_masks: the bins that each condition selects, by column index.
        penalties: the penalty of each condition, by column index.
        score: the F1 minus all penalties.
    """

    bin_masks: dict[int, Mask]
    penalties: dict[int, float]
    score: float

    def remove_condition(self, column_index: int) -> RuleCandidate:
        """Return an unscored copy without the condition on one column."""
        indices = [index for index in self.bin_masks if index != column_index]
        return RuleCandidate(
            {index: self.bin_masks[index] for index in indices},
            {index: self.penalties[index] for index in indices},
            -math.inf,
        )


class BeamSearch:
    """A search over `columns`, whose first `selected_count` rows are selected.

    Each unselected row counts as `unselected_weight` rows, which undoes the stratified sampling.
    """

    def __init__(
        self, columns: Sequence[BinnedColumn], selected_count: int, unselected_weight: float
    ) -> None:
        self._columns = columns
        self._selected_count, self._unselected_weight = selected_count, unselected_weight
        self._is_ordered = np.array([column.sample.is_ordered for column in columns])
        self._bin_counts = np.array([column.binning.bin_count for column in columns])
        # [row, column]: flat indices into a histogram of shape [class, column, bin].
        self._flat_bins = np.stack([column.bins for column in columns], axis=1).astype(np.uint16)
        self._flat_bins += np.arange(len(columns), dtype=np.uint16) * BINS_PER_COLUMN
        self._flat_bins[selected_count:] += len(columns) * BINS_PER_COLUMN
        self._extension_cache: dict[frozenset[tuple[int, bytes]], list[RuleCandidate]] = {}

    def find_best(self, max_conditions: int) -> RuleCandidate:
        """Return the best candidate, which is empty if no condition outweighs its penalty."""
        selected_count = self._selected_count
        covered = selected_count + self._unselected_weight * (len(self._flat_bins) - selected_count)
        best = RuleCandidate({}, {}, 2 * selected_count / (selected_count + covered))
        beam = [best]
        for _ in range(max_conditions):
            children = [child for parent in beam for child in self._extend_candidate(parent)]
            children.sort(key=_get_score, reverse=True)
            best_by_columns = {frozenset(child.bin_masks): child for child in reversed(children)}
            survivors = sorted(best_by_columns.values(), key=_get_score, reverse=True)[:_BEAM_WIDTH]
            beam = [self._refine_candidate(candidate) for candidate in survivors]
            best = max([best, *beam], key=_get_score)
        return best

    def _refine_candidate(self, candidate: RuleCandidate) -> RuleCandidate:
        """Refit each condition given the others, since an early one is usually too strict."""
        for _ in range(_REFINEMENT_PASSES):
            previous_score = candidate.score
            for column_index in list(candidate.bin_masks):
                alternatives = self._extend_candidate(candidate.remove_condition(column_index))
                candidate = max([candidate, *alternatives], key=_get_score)
            if candidate.score < previous_score + _MIN_F1_GAIN:
                break
        return candidate

    def _extend_candidate(self, parent: RuleCandidate) -> list[RuleCandidate]:
        """Return `parent` plus the best condition on each unused column that has one."""
        key = frozenset((index, mask.tobytes()) for index, mask in parent.bin_masks.items())
        if key not in self._extension_cache:
            bin_masks, penalties, scores = self._find_conditions(*self._count_bins(parent))
            scores -= sum(parent.penalties.values())
            self._extension_cache[key] = [
                RuleCandidate(
                    parent.bin_masks | {index: bin_masks[index]},
                    parent.penalties | {index: penalties[index]},
                    scores[index],
                )
                for index in np.flatnonzero(np.isfinite(scores)).tolist()
                if index not in parent.bin_masks
            ]
        return self._extension_cache[key]

    def _count_bins(self, candidate: RuleCandidate) -> tuple[Array, Array]:
        """Return `[column, bin]` counts of the selected, and all, rows that `candidate` covers."""
        flat_bins = self._flat_bins
        if candidate.bin_masks:
            row_masks = [
                mask.take(self._columns[index].bins) for index, mask in candidate.bin_masks.items()
            ]
            flat_bins = flat_bins.compress(np.logical_and.reduce(row_masks), axis=0)
        counts = np.bincount(flat_bins.ravel(), minlength=2 * len(self._columns) * BINS_PER_COLUMN)
        positives, negatives = counts.reshape(2, -1, BINS_PER_COLUMN)
        return positives, positives + self._unselected_weight * negatives

    def _find_conditions(self, positives: Array, covered: Array) -> tuple[Mask, Array, Array]:
        """Return each column's best bin mask, penalty and score (-inf if it excludes no rows)."""
        selected_count = self._selected_count
        choice_bits = np.where(self._is_ordered, np.log2(self._bin_counts), self._bin_counts - 1)
        choice_bits += math.log2(len(self._columns))
        unit_penalties = _MIN_F1_GAIN + _PENALTY_ROWS_PER_BIT * choice_bits / selected_count
        denominators = selected_count + covered.sum(axis=1)
        f1 = 2 * positives.sum(axis=1) / denominators
        for _ in range(_DINKELBACH_ITERATIONS):
            objective = positives - f1[:, None] / 2 * covered
            intervals, bound_counts = self._find_intervals(
                objective, unit_penalties * denominators / 2
            )
            bin_masks = np.where(self._is_ordered[:, None], intervals, objective > 0)
            bin_masks[:, MISSING_BIN] = objective[:, MISSING_BIN] > 0
            denominators = selected_count + (covered * bin_masks).sum(axis=1)
            f1 = 2 * (positives * bin_masks).sum(axis=1) / denominators
        penalties = unit_penalties * np.where(self._is_ordered, np.maximum(bound_counts, 1), 1)
        is_useful = (covered * ~bin_masks).any(axis=1) & (f1 > 0)
        return bin_masks, penalties, np.where(is_useful, f1 - penalties, -np.inf)

    def _find_intervals(self, objective: Array, bound_penalties: Array) -> tuple[Mask, Array]:
        """Return each column's maximum-sum interval of present bins, and its number of bounds.

        An interval may be empty. Each end that is inside the column's range is a penalized bound.
        """
        edges = np.arange(BINS_PER_COLUMN)
        prefix_sums = np.zeros(objective.shape)
        np.cumsum(objective[:, :MISSING_BIN], axis=1, out=prefix_sums[:, 1:])
        is_interior = (edges > 0) & (edges < self._bin_counts[:, None])
        start_sums = prefix_sums + is_interior * bound_penalties[:, None]
        stop_sums = prefix_sums - is_interior * bound_penalties[:, None]
        stops = (stop_sums - np.minimum.accumulate(start_sums, axis=1)).argmax(axis=1)[:, None]
        starts = np.where(edges <= stops, start_sums, np.inf).argmin(axis=1)[:, None]
        bound_counts = (is_interior & ((edges == starts) | (edges == stops))).sum(axis=1)
        return (edges >= starts) & (edges < stops), bound_counts
