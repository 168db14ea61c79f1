"""Evolutionary search over expression structures."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from operator import attrgetter

import numpy as np

from gainscope.engine.formula.expression import Expression
from gainscope.engine.formula.kernel import LANE_COUNT
from gainscope.engine.formula.mutation import Mutator
from gainscope.engine.formula.optimizer import Optimizer, ScoredExpression
from gainscope.engine.formula.sample import Sample

SCREENING_ROWS = 1024

_CANDIDATES_PER_ROUND = 128
_ELITES_PER_SIZE = 8
_MAX_ELITES_PER_INPUT_SET = 3
_MIN_PROMOTIONS = 3
_SCREENING_STEPS = 12
_REFINEMENT_STEPS = 20
_RESTART_COUNT = 64
_MAX_ATTEMPTS_PER_KEY = 2
_MIN_RELATIVE_GAIN = 0.003
"""At any row count, a larger expression must reduce the squared error by this fraction, or
increase the explained deviance by three times this fraction."""

_get_score = attrgetter("score")


class Evolution:
    """Keeps a few elite expressions of each size, and mutates them.

    Candidates are fitted on the small `screening_sample`. The most promising are promoted: fitted
    again on `full_sample`. Only those enter `best_by_size`, so every round ends with a result.
    """

    def __init__(
        self,
        screening_sample: Sample,
        full_sample: Sample,
        *,
        max_edges: int,
        max_columns: int,
        slot_count: int,
        seed: int,
    ) -> None:
        self.best_by_size: dict[int, ScoredExpression] = {}
        self.fitted_count = 0
        self._screening_optimizer = Optimizer(screening_sample, slot_count)
        self._full_optimizer = Optimizer(full_sample, slot_count)
        self._mutator = Mutator(screening_sample, seed)
        self._max_edges = max_edges
        self._max_columns = max_columns
        self._elites_by_size: dict[int, list[ScoredExpression]] = {}
        self._attempts_by_key: Counter[str] = Counter()
        self._simplified_keys: set[str] = set()
        self._promoted_scores: dict[str, float] = {}

    def run_round(self, should_stop: Callable[[], bool]) -> bool:
        """Run one generation. Return False if no candidate was left to fit."""
        candidates = self._generate_candidates()
        cutoffs = [self._get_elite_cutoff(_count_edges(each)) for each in candidates]
        for scored in self._screening_optimizer.fit(
            candidates, _SCREENING_STEPS, cutoffs, should_stop
        ):
            self._update_elites(scored)
        self.fitted_count += len(candidates)
        promoted = self._promote_elites()
        cutoffs = [self._get_best_score(_count_edges(each)) for each in promoted]
        for scored in self._full_optimizer.fit(promoted, _REFINEMENT_STEPS, cutoffs, should_stop):
            self._update_best(scored)
        return bool(candidates or promoted)

    def fit_shape(self, shape: Expression, should_stop: Callable[[], bool]) -> None:
        """Fit the parameters of one structure from `_RESTART_COUNT` random initializations."""
        starts = [self._mutator.randomize_weights(shape) for _ in range(_RESTART_COUNT)]
        screened = self._screening_optimizer.fit(starts, 2 * _SCREENING_STEPS, None, should_stop)
        best = [scored.expression for scored in sorted(screened, key=_get_score)[:_MIN_PROMOTIONS]]
        for scored in self._full_optimizer.fit(best, 3 * _REFINEMENT_STEPS, None, should_stop):
            self._update_best(scored)
        self.fitted_count += len(starts)

    def get_pareto_front(self) -> list[ScoredExpression]:
        """Return the best expressions, smallest first, that each improve enough on the previous."""
        sample = self._full_optimizer.sample
        front: list[ScoredExpression] = []
        for _, scored in sorted(self.best_by_size.items()):
            explained = max(sample.null_deviance - scored.score_without_prior, 0)
            min_gain = _MIN_RELATIVE_GAIN * (
                3 * explained if sample.is_logistic else sample.row_count
            )
            # A node that only amplifies its input lowers the prior's penalty and nothing else.
            if not front or (
                scored.score < front[-1].score
                and scored.score_without_prior < front[-1].score_without_prior - min_gain
            ):
                front.append(scored)
        return front

    def _generate_candidates(self) -> list[Expression]:
        candidates = []
        if not self._attempts_by_key:
            input_count = self._screening_optimizer.sample.input_count
            candidates = [Expression(input_index=i, weight=0.1) for i in range(input_count)]
        elif (best := self.get_pareto_front()[-1].expression).key not in self._simplified_keys:
            self._simplified_keys.add(best.key)
            candidates = self._mutator.list_simplifications(best)
        parents, weights = self._get_weighted_parents()
        random = self._mutator.random
        for _ in range(4 * _CANDIDATES_PER_ROUND):
            if len(candidates) == _CANDIDATES_PER_ROUND:
                break
            with np.errstate(all="ignore"):
                if not parents or random.random() < 0.04:
                    candidate = self._mutator.make_random_expression()
                else:
                    parent, donor = random.choices(parents, weights, k=2)
                    candidate = self._mutator.mutate_expression(parent, donor, self._max_edges)
            if (
                candidate.size <= self._max_edges
                and len(set(candidate.input_indices)) <= self._max_columns
                and self._attempts_by_key[candidate.key] < _MAX_ATTEMPTS_PER_KEY
                and not candidate.has_duplicate_term
            ):
                self._attempts_by_key[candidate.key] += 1
                candidates.append(candidate)
        return candidates

    def _get_weighted_parents(self) -> tuple[list[Expression], list[float]]:
        """Return the parents and their sampling weights, which favor larger and better ones."""
        weighted = [
            (scored.expression, size / (2 + rank))
            for size, elites in self._elites_by_size.items()
            for rank, scored in enumerate(elites)
        ]
        weighted += [(scored.expression, size) for size, scored in self.best_by_size.items()]
        return [parent for parent, _ in weighted], [weight for _, weight in weighted]

    def _get_elite_cutoff(self, size: int) -> float:
        elites = self._elites_by_size.get(size, [])
        return elites[-1].score if len(elites) == _ELITES_PER_SIZE else math.inf

    def _get_best_score(self, size: int) -> float:
        return self.best_by_size[size].score if size in self.best_by_size else math.inf

    def _update_elites(self, candidate: ScoredExpression) -> None:
        size = _count_edges(candidate.expression)
        if not candidate.score < self._get_elite_cutoff(size):
            return
        elites_by_key: dict[str, ScoredExpression] = {}
        input_set_counts: Counter[tuple[int, ...]] = Counter()
        for scored in sorted([*self._elites_by_size.get(size, []), candidate], key=_get_score):
            # The cap per input set keeps the population diverse.
            key, input_set = scored.expression.key, tuple(sorted(scored.expression.input_indices))
            if key not in elites_by_key and input_set_counts[input_set] < _MAX_ELITES_PER_INPUT_SET:
                elites_by_key[key] = scored
                input_set_counts[input_set] += 1
        self._elites_by_size[size] = list(elites_by_key.values())[:_ELITES_PER_SIZE]

    def _promote_elites(self) -> list[Expression]:
        """Return the top elites that were never promoted, or have improved since they were."""
        eligible = []
        best_smaller_score = math.inf
        for size, elites in sorted(self._elites_by_size.items()):
            rank_penalty = 0 if elites[0].score < best_smaller_score else 3
            for rank, scored in enumerate(elites):
                if scored.score < self._promoted_scores.get(scored.expression.key, math.inf) - 2:
                    eligible.append((rank + rank_penalty, scored.score, size, scored))
            best_smaller_score = min(best_smaller_score, elites[0].score)
        eligible.sort(key=lambda entry: entry[:3])
        count = max(_MIN_PROMOTIONS, LANE_COUNT // self._full_optimizer.chunk_count)
        promoted = [entry[-1] for entry in eligible[:count]]
        self._promoted_scores.update({scored.expression.key: scored.score for scored in promoted})
        return [scored.expression for scored in promoted]

    def _update_best(self, candidate: ScoredExpression) -> None:
        size = _count_edges(candidate.expression)
        if candidate.score < self._get_best_score(size):
            self.best_by_size[size] = candidate


def _count_edges(expression: Expression) -> int:
    """Return the edge count of the formula, in which a single leaf feeds a `linear` node."""
    return max(expression.size, 2)
