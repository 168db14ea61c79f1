"""A fitted formula: an immutable, serializable expression tree.

`Operation` and `Formula` are stored formats: keep their tags, field order and encoded field names.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from gainscope.engine.core.column import Array
from gainscope.engine.core.convert import convert_series, deduplicate_names
from gainscope.engine.core.errors import InputError
from gainscope.engine.formula.functions import (
    FUNCTIONS_BY_ARITY,
    Function,
    apply_function,
    logistic,
)
from gainscope.engine.formula.inputs import Category, Number

DEFAULT_EDGES = 10
MAX_EDGES = 20


class Operation(msgspec.Struct, frozen=True, tag="operation", omit_defaults=True):
    """A function of one or two earlier nodes, each passed as `weight * output + bias`.

    Attributes:
        inputs: indices into `Formula.nodes`.
        limit: the minimum argument of `log` or `inverse`, or the maximum of `exp`, set slightly
            beyond the training rows' range. None if they reach the function's default limit.
    """

    function: Function
    inputs: tuple[int, ...]
    weights: tuple[float, ...]
    biases: tuple[float, ...]
    limit: float | None = None

    def __post_init__(self) -> None:
        lengths = {len(self.inputs), len(self.weights), len(self.biases)}
        if self.function not in FUNCTIONS_BY_ARITY.get(len(self.inputs), ()) or len(lengths) > 1:
            raise InputError(
                f"A {self.function} node cannot have {len(self.inputs)} inputs, "
                f"{len(self.weights)} weights and {len(self.biases)} biases."
            )

    def compute_output(self, inputs: Sequence[Array]) -> Array:
        arguments = [
            weight * values + bias
            for weight, values, bias in zip(self.weights, inputs, self.biases, strict=True)
        ]
        return apply_function(self.function, arguments, self.limit)


Node = Number | Category | Operation


class Formula(msgspec.Struct, frozen=True, omit_defaults=True):
    """An expression tree from columns to one output, `weight * root + bias`.

    Attributes:
        target: the predicted column, or None for a selection.
        nodes: in topological order, with the root last. Every other node has exactly one parent.
        positive: the class whose log-odds the output is, or None for regression.
    """

    target: str | None
    nodes: tuple[Node, ...]
    weight: float
    bias: float
    positive: str | None = None

    def __post_init__(self) -> None:
        edges = [
            (child, parent)
            for parent, node in enumerate(self.nodes)
            if isinstance(node, Operation)
            for child in node.inputs
        ]
        if (
            not 2 <= len(self.nodes) <= MAX_EDGES
            or sorted(child for child, _ in edges) != list(range(len(self.nodes) - 1))
            or any(child >= parent for child, parent in edges)
        ):
            raise InputError(
                f"A formula's nodes must be a tree of 2 to {MAX_EDGES} nodes in topological order."
            )

    @property
    def is_logistic(self) -> bool:
        return self.positive is not None

    @property
    def n_edges(self) -> int:
        """The number of edges, including the one from the root to the output."""
        return len(self.nodes)

    @property
    def columns(self) -> tuple[str, ...]:
        """The distinct input columns, in depth-first order."""
        return self._get_subtree_columns(len(self.nodes) - 1)

    def _get_subtree_columns(self, node_index: int) -> tuple[str, ...]:
        node = self.nodes[node_index]
        if not isinstance(node, Operation):
            return (node.column,)
        names = (name for child in node.inputs for name in self._get_subtree_columns(child))
        return tuple(dict.fromkeys(names))

    def rename_columns(self, new_names: Mapping[str, str]) -> Formula:
        """Return a copy with each column in `new_names` (old name to new) renamed."""
        nodes = tuple(
            node
            if isinstance(node, Operation)
            else replace(node, column=new_names.get(node.column, node.column))
            for node in self.nodes
        )
        target = None if self.target is None else new_names.get(self.target, self.target)
        return replace(self, target=target, nodes=nodes)

    def compute_node_outputs(self, frame: pd.DataFrame) -> list[Array]:
        """Return each node's output for the rows of `frame`."""
        if not isinstance(frame, pd.DataFrame):
            raise InputError("Give the rows to predict as a DataFrame.")
        indices = {name: index for index, name in enumerate(deduplicate_names(frame.columns))}
        outputs: list[Array] = []
        for node in self.nodes:
            if isinstance(node, Operation):
                outputs.append(node.compute_output([outputs[child] for child in node.inputs]))
            elif node.column in indices:
                column = convert_series(node.column, frame.iloc[:, indices[node.column]])
                outputs.append(node.compute_output(column.to_series()))
            else:
                raise InputError(f"The formula needs a column {node.column!r}.")
        return outputs

    def to_target_units(self, root_output: Array) -> Array:
        """Convert the root node's output to a prediction."""
        output = np.asarray(self.weight * root_output + self.bias)
        return logistic(output) if self.is_logistic else output

    def predict(self, frame: pd.DataFrame) -> Array:
        """Return each row's predicted target or, for two classes, probability of `positive`."""
        return self.to_target_units(self.compute_node_outputs(frame)[-1])
