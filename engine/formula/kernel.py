"""A compiled, batched interpreter that linearizes expressions around their parameters.

Expressions are passed as data, so one compilation serves every expression and table. A *lane* is
one expression on one chunk of rows: a call holds many expressions on few rows, or few on many.

An expression is a program for a stack machine. It fills the last instruction slots in postfix
order; earlier slots are inputs with weight 0. Every slot pushes `weight * function(inputs) + bias`.
The slots run in a loop because XLA takes four times as long to compile them unrolled.
"""

from __future__ import annotations

from typing import Any

from gainscope.engine.formula.functions import MAX_EXP_ARGUMENT, MIN_POSITIVE_ARGUMENT, Function
from gainscope.engine.kernels.kernel import Kernel
from gainscope.engine.kernels.runtime import tf

LANE_COUNT = 64
CHUNK_ROWS = 256

_ADD, _MULTIPLY, _TANH, _GAUSSIAN, _EXP, _LOG, _SQUARE, _INVERSE = range(8)
OPCODES: dict[Function | None, int] = {
    None: _ADD,
    "linear": _ADD,
    "add": _ADD,
    "multiply": _MULTIPLY,
    "tanh": _TANH,
    "gaussian": _GAUSSIAN,
    "exp": _EXP,
    "log": _LOG,
    "square": _SQUARE,
    "inverse": _INVERSE,
}

_MIN_VARIANCE = 1e-6
"""Keeps the weighted residual finite when a predicted probability is 0 or 1."""


@Kernel
def linearize_programs(
    programs: Any, parameters: Any, inputs: Any, targets: Any, is_logistic: Any
) -> Any:
    """Return each lane's loss, Jacobian and Gram matrix, by reverse-mode differentiation.

    There are `S` slots, `G` lanes and `N` rows per chunk.

    Args:
        programs: `[2, S, G, 1]`, opcodes and arities.
        parameters: `[2, S, G, 1]`, weights and biases.
        inputs: `[S, G, N]`, read where the arity is 0.
        targets: `[2, G, N]`, the target and a mask that is 0 for padding.

    Returns:
        The loss `[G]`, which is the deviance or the sum of squares. The Jacobian `[G, 2S + 1, N]`:
        the output's derivative by each weight, then by each bias, then the residual, all weighted
        for a Gauss-Newton step. The Gram matrix, which is the Jacobian times its transpose.
    """
    (opcodes, arities), (weights, biases) = tf.unstack(programs), tf.unstack(parameters)
    slot_count = inputs.shape[0]
    zero = tf.zeros(inputs.shape[1:])
    # This depth suffices because the child with more leaves is always evaluated first.
    empty_stack = [zero] * ((slot_count + 1) // 2).bit_length()

    def make_tape() -> Any:
        return tf.TensorArray(tf.float32, slot_count, element_shape=zero.shape)

    def step_forward(slot: Any, tapes: list[Any], stack: list[Any]) -> Any:
        arity = arities[slot]
        first_argument = tf.where(arity == 2, stack[1], 0.0)
        value, *derivatives = _evaluate_opcode(opcodes[slot], first_argument, stack[0])
        value = tf.where(arity == 0, inputs[slot], value)
        tapes = [tape.write(slot, x) for tape, x in zip(tapes, [value, *derivatives], strict=True)]
        rest = _shift_stack(stack, is_push=arity == 0, is_pop=arity == 2)
        return slot + 1, tapes, [weights[slot] * value + biases[slot], *rest]

    initial = (0, [make_tape(), make_tape(), make_tape()], empty_stack)
    _, tapes, stack = tf.while_loop(lambda slot, *_: slot < slot_count, step_forward, initial)
    values, du, dv = (tape.stack() for tape in tapes)
    loss, residual, row_weight = _compute_loss(stack[0], targets[0], targets[1], is_logistic)

    def step_backward(slot: Any, adjoints: Any, stack: list[Any]) -> Any:
        arity, adjoint = arities[slot], stack[0] * weights[slot]
        top = tf.where(arity == 0, stack[1], adjoint * dv[slot])
        rest = _shift_stack([adjoint * du[slot], *stack[1:]], is_push=arity == 2, is_pop=arity == 0)
        return slot - 1, adjoints.write(slot, stack[0]), [top, *rest]

    final = (slot_count - 1, make_tape(), [row_weight, *empty_stack[1:]])
    adjoints = tf.while_loop(lambda slot, *_: slot >= 0, step_backward, final)[1].stack()
    jacobian = tf.transpose(tf.concat([adjoints * values, adjoints, [residual]], 0), [1, 0, 2])
    return loss, jacobian, tf.matmul(jacobian, jacobian, transpose_b=True)


def _shift_stack(stack: list[Any], is_push: Any, is_pop: Any) -> list[Any]:
    """Return the entries below the new top, in lanes that push, pop or replace the top."""
    popped = [*stack[2:], 0.0]
    return [
        tf.where(is_push, stack[depth], tf.where(is_pop, popped[depth], stack[depth + 1]))
        for depth in range(len(stack) - 1)
    ]


def _evaluate_opcode(opcode: Any, u: Any, v: Any) -> tuple[Any, Any, Any]:
    """Return a function's value and its derivatives by `u` and `v`. If unary, `u` is 0.

    Every lane evaluates every function, so they share one exponential and one division.
    """

    def select_case(cases: dict[int, Any], default: Any) -> Any:
        for case, result in cases.items():
            default = tf.where(opcode == case, result, default)
        return default

    exponent = select_case({_TANH: 2 * (u + v), _GAUSSIAN: -(u * u + v * v)}, v)
    exp = tf.exp(tf.clip_by_value(exponent, -30.0, MAX_EXP_ARGUMENT))
    positive_v = tf.maximum(v, MIN_POSITIVE_ARGUMENT)
    inverse = 1 / select_case({_TANH: 1 + exp}, positive_v)
    value = select_case(
        {
            _ADD: u + v,
            _MULTIPLY: u * v,
            _TANH: 1 - 2 * inverse,
            _LOG: tf.math.log(positive_v),
            _SQUARE: v * v,
            _INVERSE: inverse,
        },
        exp,
    )
    du = select_case({_MULTIPLY: v, _TANH: 1 - value * value, _GAUSSIAN: -2 * u * value}, 1.0)
    dv = select_case(
        {
            _MULTIPLY: u,
            _TANH: 1 - value * value,
            _GAUSSIAN: -2 * v * value,
            _EXP: tf.where(v < MAX_EXP_ARGUMENT, value, 0.0),
            _LOG: tf.where(v > MIN_POSITIVE_ARGUMENT, inverse, 0.0),
            _SQUARE: 2 * v,
            _INVERSE: tf.where(v > MIN_POSITIVE_ARGUMENT, -value * value, 0.0),
        },
        1.0,
    )
    return value, du, dv


def _compute_loss(output: Any, target: Any, mask: Any, is_logistic: Any) -> tuple[Any, Any, Any]:
    """Return each lane's loss, and each row's weighted residual and weight."""
    tail = tf.exp(-tf.minimum(tf.abs(output), 30.0))
    probability = tf.where(output > 0, 1.0, tail) / (1 + tail)
    variance = probability * (1 - probability) + _MIN_VARIANCE
    std = tf.where(is_logistic, tf.sqrt(variance), 1.0)
    residual = mask * (target - tf.where(is_logistic, probability, output)) / std
    deviance = 2 * (tf.maximum(output, 0.0) - output * target + tf.math.log(1 + tail))
    loss = tf.where(is_logistic, mask * deviance, residual * residual)
    return tf.reduce_sum(loss, 1), residual, mask * std
