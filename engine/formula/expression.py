"""Expression trees: the form of a formula that the search mutates and the kernel evaluates."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from gainscope.engine.core.column import Array
from gainscope.engine.formula.functions import (
    MAX_EXP_ARGUMENT,
    MIN_POSITIVE_ARGUMENT,
    Function,
    apply_function,
)
from gainscope.engine.formula.inputs import Input
from gainscope.engine.formula.model import Node, Operation
from gainscope.engine.formula.sample import Sample


class Expression:
    """A subtree, with the `weight` and `bias` of its outgoing edge. Treat it as immutable.

    Nodes are compared by identity, so a tree must not contain the same object twice.

    Attributes:
        function: None for a leaf.
        input_index: a leaf's index into the inputs of a `Sample`.
        offsets: the learned value that a leaf adds for each level code, or None.
        size: the number of nodes.
        input_indices: the `input_index` of every leaf, with repeats.
        key: equal for expressions that differ only in their parameters.
    """

    __slots__ = (
        "bias",
        "children",
        "function",
        "input_index",
        "input_indices",
        "key",
        "offsets",
        "size",
        "weight",
    )

    def __init__(
        self,
        function: Function | None = None,
        children: Sequence[Expression] = (),
        weight: float = 1.0,
        bias: float = 0.0,
        *,
        input_index: int = 0,
        offsets: Array | None = None,
    ) -> None:
        self.function = function
        # Every function is commutative, and this order minimizes the kernel's stack depth.
        self.children: list[Expression] = sorted(
            children, key=lambda child: (-len(child.input_indices), child.key)
        )
        self.weight = weight
        self.bias = bias
        self.input_index = input_index
        self.offsets = offsets
        self.size: int = 1 + sum(child.size for child in children)
        self.input_indices: list[int] = [
            index for child in self.children for index in child.input_indices
        ] or [input_index]
        self.key: str = (
            f"{function}({','.join(sorted(self._get_term_keys()))})"
            if children
            else str(input_index)
        )

    def _get_term_keys(self) -> Iterator[str]:
        """Yield the children's keys, flattening nested sums because addition is associative."""
        for child in self.children:
            if child.function == "add" and self.function in ("add", "tanh"):
                yield from child._get_term_keys()
            else:
                yield child.key

    @property
    def has_duplicate_term(self) -> bool:
        """Whether any sum adds an input to itself."""
        terms = self._get_term_keys() if self.function in ("add", "tanh") else ()
        leaves = [term for term in terms if term.isdigit()]
        return len(set(leaves)) < len(leaves) or any(
            child.has_duplicate_term for child in self.children
        )

    def to_postfix(self) -> list[Expression]:
        return [node for child in self.children for node in child.to_postfix()] + [self]

    def scale_output(self, weight: float, bias: float) -> Expression:
        """Return an expression whose output is `weight * output + bias`."""
        return self._rebuild_node(self.children, weight * self.weight, weight * self.bias + bias)

    def copy(self) -> Expression:
        """Return a deep copy."""
        return self._rebuild_node([child.copy() for child in self.children], self.weight, self.bias)

    def replace_subtree(self, old: Expression, new: Expression) -> Expression:
        """Return a tree with `new` substituted for `old`, sharing the unchanged subtrees."""
        if self is old:
            return new
        children = [child.replace_subtree(old, new) for child in self.children]
        if children == self.children:
            return self
        return self._rebuild_node(children, self.weight, self.bias)

    def _rebuild_node(
        self, children: Sequence[Expression], weight: float, bias: float
    ) -> Expression:
        return Expression(
            self.function,
            children,
            weight,
            bias,
            input_index=self.input_index,
            offsets=self.offsets,
        )

    def compute_output(self, sample: Sample, rows: slice = slice(None)) -> Array:
        """Evaluate in NumPy, including the outgoing edge. This is the kernel's reference."""
        if self.function:
            arguments = [child.compute_output(sample, rows) for child in self.children]
            value = apply_function(self.function, arguments)
        else:
            value = sample.values[self.input_index, rows]
            if self.offsets is not None:
                value = value + self.offsets[sample.codes[self.input_index, rows]]
        return self.weight * value + self.bias

    def compute_complexity(self, sample: Sample) -> float:
        """Return the description length in units of deviance: a weight and a choice per node."""
        weight_cost = math.log(sample.row_count)
        if self.function is None:
            level_count = int(sample.level_counts[self.input_index])
            is_category = sample.is_category[self.input_index]
            learned_count = max(level_count - 4, 0) if is_category else level_count / 2
            return weight_cost + 2 * math.log(sample.input_count) + 3 * learned_count
        node_cost = 0 if self.function in ("add", "linear") else weight_cost + 4
        return node_cost + sum(child.compute_complexity(sample) for child in self.children)

    def normalize_signs(self) -> Expression:
        """Return an equivalent expression, using symmetries to make weights positive."""
        if self.function is None:
            return self
        children, weight = list(self.children), self.weight
        if weight < 0 and self.function in ("linear", "add", "tanh"):
            children, weight = [child.scale_output(-1, 0) for child in children], -weight
        elif self.function in ("gaussian", "square", "multiply"):
            signs = [math.copysign(1, child.weight) for child in children]
            children = [
                child.scale_output(sign, 0) for child, sign in zip(children, signs, strict=True)
            ]
            weight *= math.prod(signs) if self.function == "multiply" else 1
        normalized = [child.normalize_signs() for child in children]
        return self._rebuild_node(normalized, weight, self.bias)

    def to_nodes(self, inputs: Sequence[Input], sample: Sample) -> tuple[Node, ...]:
        """Convert to `Formula.nodes`, which exclude the root's outgoing edge."""
        expressions = self.to_postfix()
        nodes: list[Node] = []
        for expression in expressions:
            if expression.function is None:
                node, offsets = inputs[expression.input_index], expression.offsets
                nodes.append(node if offsets is None else node.add_offsets(offsets))
                continue
            biases = [float(child.bias) for child in expression.children]
            if expression.function in ("add", "tanh") and len(biases) == 2:
                biases = [0.0, sum(biases)]
            indices = tuple(expressions.index(child) for child in expression.children)
            weights = tuple(float(child.weight) for child in expression.children)
            limit = expression._compute_argument_limit(sample)
            nodes.append(Operation(expression.function, indices, weights, tuple(biases), limit))
        return tuple(nodes)

    def _compute_argument_limit(self, sample: Sample) -> float | None:
        """Return `Operation.limit`, which bounds extrapolation beyond the rows of `sample`."""
        if self.function == "exp":
            maximum = float(self.children[0].compute_output(sample).max())
            return maximum + 1 if maximum < MAX_EXP_ARGUMENT else None
        if self.function in ("log", "inverse"):
            minimum = float(self.children[0].compute_output(sample).min())
            if minimum > MIN_POSITIVE_ARGUMENT:
                return minimum / (2 if self.function == "inverse" else 20)
        return None
