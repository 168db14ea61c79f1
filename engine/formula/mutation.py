"""Mutation operators. A mutant's weights are initialized to approximate its parent's output."""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.formula.expression import Expression
from gainscope.engine.formula.functions import BINARY, UNARY, Function, logistic
from gainscope.engine.formula.sample import Sample

_NONLINEAR_UNARY = tuple(function for function in UNARY if function != "linear")
_INITIALIZATION_ROWS = slice(256)
"""The rows that initial weights are computed on."""
_SUGGESTED_PAIR_COUNT = 6


class _InputSuggestions(NamedTuple):
    """Sampling weights of the inputs, and the best pairs of input indices, for one residual."""

    cumulative_weights: list[float]
    pairs: list[tuple[int, int]]


class Mutator:
    """Generates random expressions over the inputs of `sample`, which are in ranking order."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self.sample = sample
        self.random = random.Random(seed)
        self._cumulative_rank_weights = list(
            accumulate(1 / (3 + rank) for rank in range(sample.input_count))
        )
        self._clipped = _standardize_rows(np.clip(sample.values, -3, 3)).astype(np.float32)
        self._squared = _standardize_rows(self._clipped**2)
        self._correlations = self._clipped @ self._clipped.T / sample.row_count
        self._get_suggestions = lru_cache(256)(self._compute_suggestions)

    def make_random_expression(self) -> Expression:
        """Return a small expression that has no parent."""
        return self._align_output(self._make_subtree(None), self._get_target_output())

    def randomize_weights(self, shape: Expression) -> Expression:
        """Return an expression with the structure of `shape` and random weights."""

        def rebuild_node(node: Expression) -> Expression:
            children = [rebuild_node(child) for child in node.children]
            return self._make_node(node.function, children) if node.function else node

        return self._align_output(rebuild_node(shape), self._get_target_output())

    def mutate_expression(self, parent: Expression, donor: Expression, max_size: int) -> Expression:
        """Apply one or two mutations to `parent`; crossover copies a subtree of `donor`.

        The result can still exceed `max_size`.
        """
        mutant = self._apply_mutation(parent, parent, donor)
        if mutant.size > max_size and parent.children:
            # Prune first, because pruning afterward would often undo the mutation.
            mutant = self._apply_mutation(self._prune_node(parent), parent, donor)
        elif self.random.random() < 0.2:
            mutant = self._apply_mutation(mutant, parent, donor)
        return mutant

    def list_simplifications(self, expression: Expression) -> list[Expression]:
        """Return every way to remove one node or one of its children, or to make a node a sum."""
        simplifications = []
        for old in expression.to_postfix():
            replacements = list(old.children)
            if len(old.children) == 2 and old.function != "add":
                replacements.append(Expression("add", old.children))
                if old.function in UNARY:
                    replacements += [Expression(old.function, [child]) for child in old.children]
            simplifications += [self._replace_aligned(expression, old, new) for new in replacements]
        return simplifications

    def _apply_mutation(
        self, expression: Expression, parent: Expression, donor: Expression
    ) -> Expression:
        """Apply one random operator. New inputs are chosen to fit the residual of `parent`."""
        choice, quantile = self.random.choice, self.random.random()
        nodes = expression.to_postfix()
        old = choice(nodes)
        if quantile < 0.36:
            old = expression if self.random.random() < 0.3 else old
            sibling = self._make_leaf(parent) if quantile < 0.24 else self._make_subtree(parent)
            new = self._make_node(choice(("add", *BINARY)), [old, sibling], near_identity=True)
        elif quantile < 0.50:
            new = self._make_node(choice(_NONLINEAR_UNARY), [old], near_identity=True)
        elif quantile < 0.66 and expression.children:
            old = choice([node for node in nodes if node.children])
            functions = BINARY if len(old.children) == 2 else _NONLINEAR_UNARY
            new = self._make_node(choice(functions), old.children)
        elif quantile < 0.78:
            old = choice([node for node in nodes if not node.children])
            new = self._make_leaf(parent)
        elif quantile < 0.84:
            new = choice(donor.to_postfix()).copy()
        elif quantile < 0.92 and len(expression.input_indices) > 1:
            return self._move_subtree(expression)
        else:
            return self._prune_node(expression)
        return self._replace_aligned(expression, old, new)

    def _prune_node(self, expression: Expression) -> Expression:
        """Replace a random internal node with one of its children."""
        if not expression.children:
            return expression
        old = self.random.choice([node for node in expression.to_postfix() if node.children])
        child = old.children[0] if self.random.random() < 0.7 else old.children[-1]
        return self._replace_aligned(expression, old, child)

    def _move_subtree(self, expression: Expression) -> Expression:
        """Detach a child of a random binary node, and attach it beside another random node."""
        binary_nodes = [node for node in expression.to_postfix() if len(node.children) == 2]
        source = self.random.choice(binary_nodes)
        kept, moved = self.random.sample(source.children, 2)
        expression = self._replace_aligned(expression, source, kept)
        old = self.random.choice(expression.to_postfix())
        function = self.random.choice(("add", *BINARY))
        new = self._make_node(function, [old, moved], near_identity=True)
        return self._replace_aligned(expression, old, new)

    def _make_leaf(self, parent: Expression | None) -> Expression:
        quantile = self.random.random()
        if parent and quantile < 0.2:
            return Expression(input_index=self.random.choice(parent.input_indices))
        if quantile > 0.7:
            weights = self._cumulative_rank_weights
        else:
            weights = self._get_suggestions(parent).cumulative_weights
        [index] = self.random.choices(range(len(weights)), cum_weights=weights)
        return Expression(input_index=index)

    def _make_subtree(self, parent: Expression | None) -> Expression:
        """Return one function of one or two inputs."""
        quantile, pairs = self.random.random(), self._get_suggestions(parent).pairs
        if quantile < 0.35:
            return self._make_node(self.random.choice(_NONLINEAR_UNARY), [self._make_leaf(parent)])
        if quantile < 0.7 and pairs:
            pair = pairs[int(len(pairs) * self.random.random() ** 2)]
            leaves = [Expression(input_index=index) for index in pair]
        else:
            leaves = [self._make_leaf(parent), self._make_leaf(parent)]
        return self._make_node(self.random.choice(BINARY), leaves)

    def _compute_suggestions(self, parent: Expression | None) -> _InputSuggestions:
        """Score inputs and input pairs by their correlation with the residual of `parent`."""
        sample, inputs, correlations = self.sample, self._clipped, self._correlations
        residual = sample.target
        if parent:
            output = parent.compute_output(sample) + sample.log_odds_offset
            residual = residual - (logistic(output) if sample.is_logistic else output)
        residual = _standardize_rows(residual).astype(np.float32) / sample.row_count
        linear = inputs @ residual
        input_scores = linear**2 + (self._squared @ residual) ** 2
        # The product or difference of two inputs can explain what neither explains alone.
        product = ((inputs * residual) @ inputs.T) ** 2 / (1 + correlations**2)
        partial = (linear[:, None] - correlations * linear) ** 2 / (1.02 - correlations**2)
        pair_scores = np.tril(product + np.minimum(partial, partial.T), -1)
        best = np.argsort(-pair_scores, axis=None, kind="stable")[:_SUGGESTED_PAIR_COUNT]
        pairs = [divmod(int(i), len(pair_scores)) for i in best if pair_scores.flat[i] > 0]
        return _InputSuggestions(np.cumsum(np.nan_to_num(input_scores) + 1e-9).tolist(), pairs)

    def _make_node(
        self, function: Function, children: Sequence[Expression], near_identity: bool = False
    ) -> Expression:
        """Return a node whose `children` are scaled to the nonlinear range of `function`.

        With `near_identity`, the output is approximately linear in the first child.
        """
        uniform = self.random.uniform
        scaled = []
        for index, child in enumerate(children):
            mean, std = _compute_moments(child.compute_output(self.sample, _INITIALIZATION_ROWS))
            sign = self.random.choice((-1, 1))
            weight, bias = sign * uniform(0.3, 0.9), uniform(-0.8, 0.8)
            if function in ("log", "inverse"):
                minimum = (sign * (child.compute_output(self.sample) - mean)).min() / std
                bias = abs(weight) * (uniform(0.3, 2) - minimum)
            elif near_identity and index:
                weight, bias = 0.3 * weight, 1.0 if function == "multiply" else 0.3 * bias
            elif near_identity and function in ("gaussian", "square"):
                weight, bias = 0.6 * weight, uniform(0.5, 1.2)
            scaled.append(child.scale_output(weight / std, bias - mean * weight / std))
        return Expression(function, scaled)

    def _replace_aligned(self, root: Expression, old: Expression, new: Expression) -> Expression:
        """Substitute `new` for `old` in `root`, rescaled to approximate the output of `old`."""
        reference = old.compute_output(self.sample, _INITIALIZATION_ROWS)
        return root.replace_subtree(old, self._align_output(new, reference))

    def _align_output(self, expression: Expression, reference: Array) -> Expression:
        """Fit the outgoing edge to `reference` by least squares, keeping the weight away from 0."""
        output = expression.compute_output(self.sample, _INITIALIZATION_ROWS)
        mean, std = _compute_moments(output)
        reference_mean, reference_std = _compute_moments(reference)
        slope = float((output - mean) @ reference) / len(output) / std
        weight = float(np.copysign(max(abs(slope), 0.2 * reference_std), slope)) / std
        return expression.scale_output(weight, reference_mean - weight * mean)

    def _get_target_output(self) -> Array:
        """Return the target on the scale of a root's output: for two classes, log-odds of ±2."""
        target = self.sample.target[_INITIALIZATION_ROWS]
        return 4 * target - 2 - self.sample.log_odds_offset if self.sample.is_logistic else target


def _compute_moments(values: Array) -> tuple[float, float]:
    """Return the mean, and a standard deviation of at least 1e-4."""
    mean = float(values.sum()) / len(values)
    centered = values - mean
    return mean, max(float(centered @ centered) / len(values), 1e-8) ** 0.5


def _standardize_rows(values: Array) -> Array:
    """Standardize along the last axis."""
    centered = values - values.mean(-1, keepdims=True)
    return np.asarray(centered / (values.std(-1, keepdims=True) + 1e-9))
