"""The functions that a node can apply to its weighted inputs."""

from __future__ import annotations

from typing import Literal

import numpy as np

from gainscope.engine.core.column import Array

Function = Literal[
    "linear", "add", "multiply", "tanh", "gaussian", "exp", "log", "square", "inverse"
]

UNARY: tuple[Function, ...] = ("linear", "tanh", "gaussian", "exp", "log", "square", "inverse")
BINARY: tuple[Function, ...] = ("add", "multiply", "tanh", "gaussian")
FUNCTIONS_BY_ARITY = {1: UNARY, 2: BINARY}

MIN_POSITIVE_ARGUMENT = 0.02
"""Lower bound on the argument of `log` and `inverse`, which avoids their singularity at 0."""
MAX_EXP_ARGUMENT = 12.0


def apply_function(function: Function, arguments: list[Array], limit: float | None = None) -> Array:
    """Evaluate `function` elementwise on one or two `arguments`.

    `limit` overrides `MIN_POSITIVE_ARGUMENT` or `MAX_EXP_ARGUMENT`.
    """
    first = arguments[0]
    result: Array
    match function:
        case "linear" | "add":
            result = sum(arguments[1:], first)
        case "multiply":
            result = first * arguments[1]
        case "tanh":
            result = np.tanh(sum(arguments[1:], first))
        case "gaussian":
            result = np.exp(-sum(argument * argument for argument in arguments))
        case "square":
            result = first * first
        case "exp":
            result = np.exp(np.minimum(first, MAX_EXP_ARGUMENT if limit is None else limit))
        case "log":
            result = np.log(np.maximum(first, limit or MIN_POSITIVE_ARGUMENT))
        case "inverse":
            result = 1 / np.maximum(first, limit or MIN_POSITIVE_ARGUMENT)
    return result


def logistic(x: Array) -> Array:
    """Return 1 / (1 + exp(-x)), without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0, -x)))
