import numpy as np
import pytest

from gainscope.engine.formula.expression import Expression
from gainscope.engine.formula.functions import logistic
from gainscope.engine.formula.optimizer import Optimizer, _Batch
from gainscope.engine.kernels.kernel import Kernel
from tests.engine.formula.examples import ROW_COUNT, SAMPLES, make_random_expression


def compute_finite_differences(expression, sample):
    """Return the output's derivative by each node's weight, then by each node's bias."""
    derivatives = []
    for field in ("weight", "bias"):
        for node in expression.to_postfix():
            value, outputs = getattr(node, field), []
            for step in (1e-6, -1e-6, 0):
                setattr(node, field, value + step)
                outputs.append(expression.compute_output(sample))
            derivatives.append((outputs[0] - outputs[1]) / 2e-6)
    return np.array(derivatives)


@pytest.mark.parametrize(("is_logistic", "slot_count"), [(False, 10), (True, 10), (False, 20)])
def test_kernel_matches_numpy_and_finite_differences(is_logistic, slot_count):
    sample = SAMPLES[is_logistic][1]
    expressions = [
        make_random_expression(sample, seed, 1 + seed % slot_count) for seed in range(31)
    ]
    balanced = [
        Expression(input_index=i % 4, weight=0.5) for i in range(4 if slot_count == 10 else 8)
    ]
    while len(balanced) > 1:
        balanced = [*balanced[2:], Expression("tanh", balanced[:2])]
    expressions += balanced
    batch = _Batch(Optimizer(sample, slot_count), expressions)
    losses, jacobians, grams = batch.linearize_batch(np.arange(32), batch.parameters, batch.offsets)

    for expression, loss, chunks, gram in zip(expressions, losses, jacobians, grams, strict=True):
        output, y = expression.compute_output(sample), sample.target
        weight, expected = 1, np.sum((y - output) ** 2)
        if is_logistic:
            p = logistic(output)
            weight = np.sqrt(p * (1 - p) + 1e-6)
            expected = -2 * np.sum(np.log(np.where(y, p, 1 - p)))
        assert loss == pytest.approx(expected, rel=1e-4)
        jacobian = np.concatenate(chunks, axis=1)
        is_used = np.tile(np.arange(slot_count) >= slot_count - expression.size, 2)
        derivatives = weight * compute_finite_differences(expression, sample)
        np.testing.assert_allclose(jacobian[:-1][is_used, :ROW_COUNT], derivatives, 2e-3, 2e-3)
        assert not jacobian[:-1][~is_used].any()
        assert not jacobian[:, ROW_COUNT:].any()
        np.testing.assert_allclose(gram, jacobian @ jacobian.T, 1e-3, 1e-5 * gram.max())


def test_sum_converges_to_least_squares():
    sample = SAMPLES[False][1]
    start = Expression("add", [Expression(input_index=0), Expression(input_index=1)])
    [fitted] = Optimizer(sample, 10).fit([start], 30)
    design = np.column_stack([*sample.values[:2], np.ones(ROW_COUNT)])
    expected = design @ np.linalg.lstsq(design, sample.target)[0]
    np.testing.assert_allclose(fitted.expression.compute_output(sample), expected, atol=0.03)


def test_one_compilation_serves_all_structures_and_targets():
    Optimizer(SAMPLES[False][1], 10).fit([Expression(input_index=0)], 1)
    initial_count = Kernel.compilation_count
    for _, sample in SAMPLES.values():
        Optimizer(sample, 10).fit(
            [make_random_expression(sample, size, size) for size in range(1, 11)], 2
        )
    assert Kernel.compilation_count == initial_count


@pytest.mark.parametrize("seed", range(20))
def test_normalize_signs_preserves_output(seed):
    sample = SAMPLES[False][1]
    expression = make_random_expression(sample, seed, 9)
    np.testing.assert_allclose(
        expression.normalize_signs().compute_output(sample),
        expression.compute_output(sample),
        atol=1e-12,
    )
