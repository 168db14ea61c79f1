"""Batched Levenberg-Marquardt optimization of expression parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.formula.expression import Expression
from gainscope.engine.formula.kernel import CHUNK_ROWS, LANE_COUNT, OPCODES, linearize_programs
from gainscope.engine.formula.sample import Sample

MAX_TRAIN_ROWS = LANE_COUNT * CHUNK_ROWS
"""The largest sample: one expression on this many rows fills one kernel call."""

_PRIOR_SCALE = 10.0
"""A weight `w` adds `_PRIOR_SCALE * log(1 + w² / _PRIOR_SCALE)` to the deviance, which keeps it
finite on separable classes. A ridge penalty would reward redundant nodes for splitting a weight."""
_CONVERGENCE_TOLERANCE = 0.05
"""An expression has converged when its expected deviance reduction is below this."""


class ScoredExpression(NamedTuple):
    """A fitted expression. `score` is deviance + complexity + prior penalty; lower is better."""

    score: float
    score_without_prior: float
    expression: Expression
    complexity: float


class Optimizer:
    """Fits expressions of up to `slot_count` nodes on one sample.

    Attributes:
        chunk_count: the lanes that one expression occupies; a power of two.
        values, codes: the sample's, zero-padded to `chunk_count * CHUNK_ROWS` rows.
        targets: the kernel's `targets` argument.
    """

    def __init__(self, sample: Sample, slot_count: int) -> None:
        self.sample = sample
        self.slot_count = slot_count
        self.chunk_count = 1 << ((sample.row_count - 1) // CHUNK_ROWS).bit_length()
        self.values = self._pad_rows(sample.values.astype(np.float32))
        self.codes = self._pad_rows(sample.codes)
        targets = self._pad_rows(np.array([sample.target, np.ones(sample.row_count)], np.float32))
        repeats = (1, LANE_COUNT // self.chunk_count, 1)
        self.targets = np.tile(targets.reshape(2, -1, CHUNK_ROWS), repeats)

    def _pad_rows(self, array: Array) -> Array:
        return np.pad(array, [(0, 0), (0, self.chunk_count * CHUNK_ROWS - array.shape[1])])

    def fit(
        self,
        expressions: Sequence[Expression],
        max_steps: int,
        cutoffs: Sequence[float] | None = None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> list[ScoredExpression]:
        """Optimize each expression, stopping early if its score is unlikely to reach its cutoff."""
        if not expressions:
            return []
        batch = _Batch(self, expressions)
        complexities = np.array([each.compute_complexity(self.sample) for each in expressions])
        deviance_cutoffs = np.inf if cutoffs is None else np.array(cutoffs) - complexities
        per_call = LANE_COUNT // self.chunk_count
        active = np.arange(len(expressions))
        for step in range(max_steps):
            with np.errstate(all="ignore"):
                for start in range(0, len(active), per_call):
                    batch.run_step(active[start : start + per_call])
                is_active = batch.expected_gain > _CONVERGENCE_TOLERANCE
                is_active &= np.isfinite(batch.deviance)
                if step >= 3:
                    is_active &= batch.deviance - 4 * batch.expected_gain < deviance_cutoffs
            active = active[is_active[active]]
            if not len(active) or should_stop():
                break
        scores = batch.deviance + complexities
        scores_without_prior = scores - _compute_prior_penalty(batch.parameters)
        return [
            ScoredExpression(
                scores[i], scores_without_prior[i], batch.build_expression(i), complexities[i]
            )
            for i in range(len(expressions))
        ]


def compile_kernel(slot_count: int) -> None:
    """Compile the kernel for `slot_count` by calling it on zeros."""
    slots, rows = (2, slot_count, LANE_COUNT, 1), (LANE_COUNT, CHUNK_ROWS)
    floats = (np.zeros(shape, np.float32) for shape in (slots, (slot_count, *rows), (2, *rows)))
    linearize_programs(np.zeros(slots, np.int32), *floats, np.array(False))


def _compute_prior_penalty(parameters: Array) -> Array:
    return np.asarray(_PRIOR_SCALE * np.log1p(parameters**2 / _PRIOR_SCALE).sum(1))


class _Batch:
    """Optimizer state for several expressions: the best parameters so far and the next step.

    `parameters` and `steps` are `[expressions, 2 * slots]`: weights, then biases. A category can
    have a hundred levels, so level `offsets` stay out of the Gram matrix. Each row has exactly one
    level, so their step is a weighted mean of residuals.
    """

    def __init__(self, optimizer: Optimizer, expressions: Sequence[Expression]) -> None:
        self.optimizer = optimizer
        self.sample = sample = optimizer.sample
        self.expressions = expressions
        count, slot_count = len(expressions), optimizer.slot_count
        self.programs = np.zeros((count, 2, slot_count), np.int32)
        self.input_indices = np.zeros((count, slot_count), np.intp)
        self.parameters = np.zeros((count, 2 * slot_count))
        self.offsets: list[dict[int, Array]] = [{} for _ in expressions]
        for i, expression in enumerate(expressions):
            for slot, node in enumerate(expression.to_postfix(), slot_count - expression.size):
                self.programs[i, :, slot] = OPCODES[node.function], len(node.children)
                self.input_indices[i, slot] = node.input_index
                self.parameters[i, slot::slot_count] = node.weight, node.bias
                if not node.children and (level_count := sample.level_counts[node.input_index]):
                    initial = node.offsets
                    self.offsets[i][slot] = np.zeros(level_count) if initial is None else initial
        self.steps = np.zeros_like(self.parameters)
        self.offset_steps = [dict.fromkeys(offsets, np.zeros(1)) for offsets in self.offsets]
        self.gram = np.zeros((count, 2 * slot_count + 1, 2 * slot_count + 1))
        self.deviance = np.full(count, np.inf)
        self.damping = np.full(count, 0.03)
        self.expected_gain = np.full(count, np.inf)

    def run_step(self, indices: Array) -> None:
        """Try the pending steps at `indices`, accept those that improve, and compute the next."""
        trial = self.parameters[indices] + self.steps[indices]
        offsets = [
            {slot: old + self.offset_steps[i][slot] for slot, old in self.offsets[i].items()}
            for i in indices
        ]
        loss, jacobian, gram = self.linearize_batch(indices, trial, offsets)
        variance = self.sample.estimate_variance(loss)
        deviance = self.sample.compute_deviance(loss) + _compute_prior_penalty(trial)
        deviance += [sum(offset @ offset for offset in each.values()) for each in offsets]
        gain = self.deviance[indices] - deviance
        is_accepted = (gain > 0) & np.isfinite(gram).all((1, 2))

        accepted = indices[is_accepted]
        self.parameters[accepted] = trial[is_accepted]
        self.deviance[accepted] = deviance[is_accepted]
        self.gram[accepted] = (gram / variance[:, None, None])[is_accepted]
        self.damping[indices] *= np.where(is_accepted, 0.2, 8)
        predicted_gain = self._solve_steps(indices)
        self.expected_gain[indices] = np.maximum(predicted_gain, np.where(is_accepted, gain / 2, 0))
        for k, i in enumerate(indices):
            if is_accepted[k] and offsets[k]:
                self.offsets[i] = offsets[k]
                self._solve_offset_steps(i, jacobian[k], variance[k])
            elif offsets[k]:
                self.offset_steps[i] = {
                    slot: step / 4 for slot, step in self.offset_steps[i].items()
                }

    def linearize_batch(
        self, indices: Array, trial: Array, offsets: list[dict[int, Array]]
    ) -> tuple[Array, Array, Array]:
        """Run the kernel at the parameters `trial` for the expressions at `indices`.

        Return the loss and Gram matrix summed over chunks, and the Jacobian of each chunk.
        """
        optimizer, count = self.optimizer, len(indices)
        # Spare lanes repeat expressions, because the kernel's shapes are fixed.
        order = np.arange(LANE_COUNT // optimizer.chunk_count) % count
        lanes = np.repeat(order, optimizer.chunk_count)
        inputs = optimizer.values[self.input_indices[indices[order]].T]
        for k, offsets_by_slot in enumerate(offsets):
            for slot, offset in offsets_by_slot.items():
                inputs[slot, k] += offset[optimizer.codes[self.input_indices[indices[k], slot]]]
        parameters = trial.astype(np.float32).reshape(count, 2, -1)
        parameters[:, 1, -1] += self.sample.log_odds_offset
        results = linearize_programs(
            self.programs[indices[lanes]].transpose(1, 2, 0)[..., None],
            parameters[lanes].transpose(1, 2, 0)[..., None],
            inputs.reshape(optimizer.slot_count, LANE_COUNT, CHUNK_ROWS),
            optimizer.targets,
            np.array(self.sample.is_logistic),
        )
        loss, jacobian, gram = (
            result.reshape(len(order), -1, *result.shape[1:])[:count] for result in results
        )
        return loss.sum(1, np.float64), jacobian, gram.sum(1, np.float64)

    def _solve_steps(self, indices: Array) -> Array:
        """Set the damped Gauss-Newton steps, and return their predicted deviance reduction."""
        gram = self.gram[indices]
        curvature = gram[:, :-1, :-1]
        ridge = 1 / (1 + self.parameters[indices] ** 2 / _PRIOR_SCALE)
        gradient = gram[:, :-1, -1] - ridge * self.parameters[indices]
        diagonal = np.einsum("gii->gi", curvature)
        # The matrix is singular by construction; the minimum damping covers float32 rounding.
        damping = np.maximum(self.damping[indices], 1e-6)[:, None]
        diagonal += ridge + damping * (diagonal + 1e-3 * diagonal.mean(1, keepdims=True))
        self.steps[indices] = steps = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        return np.asarray((steps * gradient).sum(1))

    def _solve_offset_steps(self, index: int, jacobian: Array, variance: float) -> None:
        """Fit each leaf's level offsets, in turn, to the residual left by the previous steps."""
        slot_count = self.optimizer.slot_count
        residual = (np.append(-self.steps[index], 1).astype(np.float32) @ jacobian).ravel()
        for slot, offsets in self.offsets[index].items():
            input_index = self.input_indices[index, slot]
            codes = self.optimizer.codes[input_index]
            slope = jacobian[:, slot_count + slot].ravel() * self.parameters[index, slot]
            gradient = np.bincount(codes, slope * residual, len(offsets)) / variance - offsets
            curvature = np.bincount(codes, slope * slope, len(offsets)) / variance + 1
            step = gradient / (curvature * (1 + self.damping[index]))
            if not self.sample.is_category[input_index]:
                # A number learns only its fill value, which has code 1.
                step[0] = 0
            self.offset_steps[index][slot] = step
            self.expected_gain[index] += step @ gradient
            residual = residual - slope * step[codes]

    def build_expression(self, index: int) -> Expression:
        """Return the expression at `index` with its best parameters."""
        slot_count, values = self.optimizer.slot_count, self.parameters[index].tolist()
        original = self.expressions[index]
        stack: list[Expression] = []
        for slot, node in enumerate(original.to_postfix(), slot_count - original.size):
            children = [stack.pop() for _ in node.children][::-1]
            weight, bias = values[slot::slot_count]
            stack.append(
                Expression(
                    node.function,
                    children,
                    weight,
                    bias,
                    input_index=node.input_index,
                    offsets=self.offsets[index].get(slot),
                )
            )
        return stack[0]
