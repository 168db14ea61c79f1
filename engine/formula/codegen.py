"""Generates Python source for a formula, with NumPy as its only dependency."""

from __future__ import annotations

from gainscope.engine.core.missing_tokens import TEXT_MISSING_TOKENS
from gainscope.engine.formula.functions import MAX_EXP_ARGUMENT, MIN_POSITIVE_ARGUMENT
from gainscope.engine.formula.inputs import Category, Number
from gainscope.engine.formula.model import Formula, Node, Operation
from gainscope.engine.reading.inference.tokens import BOOLEAN_TOKENS

_NUMBER_HELPER = """
def number(values, low, high, fill):
    x = np.asarray(values, float)
    return np.where(np.isnan(x), fill, np.clip(x, low, high))
"""

_SENTINEL_HELPER = """
def check_sentinels(values, low, high):
    # The fitted rows had missing values. Here a code such as -999 may stand for them.
    x = np.asarray(values, float)
    outliers, counts = np.unique(x[(x < low) | (x > high)], return_counts=True)
    if (counts > 1).any() and not np.isnan(x).any():
        raise ValueError(f"If {outliers[counts.argmax()]} means missing, replace it with NaN.")
    return x
"""

_DAYS_HELPER = """
def days(values):
    since = np.asarray(values, "datetime64[us]") - np.datetime64(0, "us")
    return since / np.timedelta64(1, "D")
"""

# A CSV reader may keep padding, read "020" as 20, or disagree about which words mean missing.
_CATEGORY_HELPER = f"""
MISSING_WORDS = {("", *TEXT_MISSING_TOKENS)!r}
BOOLEAN_WORDS = {BOOLEAN_TOKENS!r}

def category(values, weights, other, missing):
    def parse_number(value):
        try:
            return float(value)
        except ValueError:
            return None

    numbers = {{level: parse_number(level) for level in weights}}
    is_boolean = any(isinstance(level, bool) for level in weights)

    def get_weight(value):
        text = str(value).strip()
        is_text = isinstance(value, str) or parse_number(text) is None
        boolean = BOOLEAN_WORDS.get(text.lower()) if is_boolean else None
        for level in (value, text if is_text else None, boolean):
            if level in weights:
                return weights[level]
        if text in MISSING_WORDS:
            return missing
        number = parse_number(text)
        matches = [
            level
            for level in weights
            if number is not None and numbers[level] == number
            and not (isinstance(value, str) and isinstance(level, str))
        ]
        if len(matches) > 1:
            raise ValueError(f"{{value}} could be any of {{matches}}. Read the column as text.")
        return weights[matches[0]] if matches else other

    # NaN is unequal to itself, and comparing pandas' NA gives NA.
    values = [None if str(value == value) != "True" else value for value in values]
    distinct = set(values) - {{None}}
    absent = set(weights) - {{str(value).strip() for value in distinct}}
    if None in values and (lost := sorted(absent & {{"None", *MISSING_WORDS}})):
        raise ValueError(f"The levels {{lost}} may have been read as NaN. Keep them as text.")
    weight_by_value = {{value: get_weight(value) for value in distinct}}
    return np.array([weight_by_value.get(value, missing) for value in values], float)
"""


def to_numpy(formula: Formula) -> str:
    """Return a module that defines `predict(data)`. Names and levels appear only as literals."""
    nodes = formula.nodes
    helper_usage = {
        _NUMBER_HELPER: any(isinstance(node, Number) for node in nodes),
        _SENTINEL_HELPER: any(isinstance(node, Number) and node.has_missing for node in nodes),
        _DAYS_HELPER: any(isinstance(node, Number) and node.is_time for node in nodes),
        _CATEGORY_HELPER: any(isinstance(node, Category) for node in nodes),
    }
    output = _format_edge(len(nodes) - 1, formula.weight, formula.bias)
    if formula.is_logistic:
        output = f"np.exp(-np.logaddexp(0, -({output})))"
    description = "The probability" if formula.is_logistic else "The prediction"
    body = [
        f'"""{description} for each row of a DataFrame, or of a dict of columns."""',
        *(f"n{index} = {_format_node(node)}" for index, node in enumerate(nodes)),
        f"return {output}",
    ]
    predict = "\ndef predict(data):\n" + "".join(f"    {line}\n" for line in body)
    helpers = [helper for helper, is_used in helper_usage.items() if is_used]
    return "\n".join(["import numpy as np\n", predict, *helpers])


def _format_node(node: Node) -> str:
    if isinstance(node, Operation):
        return _format_operation(node)
    values = f"data[{node.column!r}]"
    if isinstance(node, Category):
        *weights, other, missing = node.weights
        weight_by_level = dict(zip(node.levels, weights, strict=True))
        return f"category({values}, {weight_by_level!r}, {other!r}, {missing!r})"
    values = f"days({values})" if node.is_time else values
    if node.has_missing:
        # Values that were clipped during the fit are known not to be sentinels.
        low = "-np.inf" if node.is_clipped[0] else repr(node.low)
        high = "np.inf" if node.is_clipped[1] else repr(node.high)
        values = f"check_sentinels({values}, {low}, {high})"
    clipped = f"number({values}, {node.low!r}, {node.high!r}, {node.fill!r})"
    return f"({clipped}{_format_addend(-node.center)}) / {node.scale!r}"


def _format_operation(node: Operation) -> str:
    arguments = list(map(_format_edge, node.inputs, node.weights, node.biases))
    total = " + ".join(arguments).replace("+ -", "- ")
    match node.function:
        case "linear" | "add":
            return total
        case "multiply":
            return " * ".join(f"({argument})" for argument in arguments)
        case "tanh":
            return f"np.tanh({total})"
        case "gaussian":
            return f"np.exp(-{' - '.join(f'({argument}) ** 2' for argument in arguments)})"
        case "square":
            return f"({total}) ** 2"
        case "exp":
            limit = MAX_EXP_ARGUMENT if node.limit is None else node.limit
            return f"np.exp(np.minimum({total}, {limit!r}))"
        case "log":
            return f"np.log(np.maximum({total}, {node.limit or MIN_POSITIVE_ARGUMENT!r}))"
        case "inverse":
            return f"1 / np.maximum({total}, {node.limit or MIN_POSITIVE_ARGUMENT!r})"


def _format_edge(source_index: int, weight: float, bias: float) -> str:
    return f"{weight!r} * n{source_index}{_format_addend(bias)}"


def _format_addend(value: float) -> str:
    return f" {'-' if value < 0 else '+'} {abs(value)!r}" if value else ""
