"""Parses and formats a formula's structure, such as `tanh("mean perimeter", log(area))`."""

from __future__ import annotations

import re
from typing import NamedTuple, cast

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.formatting import format_count
from gainscope.engine.formula.functions import BINARY, FUNCTIONS_BY_ARITY, UNARY, Function
from gainscope.engine.formula.model import MAX_EDGES, Formula, Operation

_TOKEN = re.compile(r'\s*+("(?:[^"]|"")*+"|[(),]|[^(),"]++|")')
_USAGE = 'A shape looks like tanh(weight, log("model year")).'


class Shape(NamedTuple):
    """A function of `children`, which are shapes or column names."""

    function: Function
    children: tuple[Shape | str, ...]

    @property
    def columns(self) -> list[str]:
        """The column name of every leaf, with repeats."""
        return [
            name
            for child in self.children
            for name in ([child] if isinstance(child, str) else child.columns)
        ]


def quote_name(name: str) -> str:
    """Double-quote a column name as SQL does, unless it is an identifier."""
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'


def format_shape(formula: Formula, node_index: int = -1) -> str:
    """Format the subtree at `node_index` in the syntax of `parse_shape`."""
    node = formula.nodes[node_index]
    if not isinstance(node, Operation):
        return quote_name(node.column)
    return f"{node.function}({', '.join(format_shape(formula, child) for child in node.inputs)})"


def parse_shape(text: str) -> Shape:
    """Parse `text`. A name needs quotes only if it contains a parenthesis, comma or quote."""
    tokens = [token.strip() for token in _TOKEN.findall(text.strip())][::-1]
    if sum(token not in "()," for token in tokens) > MAX_EDGES:
        raise InputError(f"A shape may have up to {MAX_EDGES} edges.")
    shape = _parse_node(tokens)
    if tokens:
        raise InputError(f"The shape should end before {tokens[-1]!r}. {_USAGE}")
    return Shape("linear", (shape,)) if isinstance(shape, str) else shape


def _parse_node(tokens: list[str]) -> Shape | str:
    """Pop one node from `tokens`, a stack with the next token last."""
    if not tokens or tokens[-1] in ("(", ")", ",", '"'):
        raise InputError(f"The shape lacks a column or a function, or a quote. {_USAGE}")
    name = tokens.pop()
    if tokens[-1:] != ["("]:
        return name[1:-1].replace('""', '"') if name.startswith('"') else name
    children: list[Shape | str] = []
    while tokens and tokens[-1] == ("," if children else "("):
        tokens.pop()
        children.append(_parse_node(tokens))
    if not tokens or tokens.pop() != ")":
        raise InputError(f"The bracket after {name!r} is never closed. {_USAGE}")
    if name.lower() not in FUNCTIONS_BY_ARITY.get(len(children), ()):
        raise InputError(
            f"There is no function {name!r} of {format_count(len(children), 'input')}. "
            f"One input: {', '.join(UNARY)}. Two: {', '.join(BINARY)}."
        )
    return Shape(cast(Function, name.lower()), tuple(children))
