"""Translate a SQL condition to a selection.

A SQL predicate is true, false or unknown, but a selection is only true or false. So each node is
translated for a requested truth value: NOT requests the opposite value from its operand, and rows
where a predicate is unknown match neither request.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import compress

from sqlglot import exp

from gainscope.engine.conditions.errors import ConditionError
from gainscope.engine.conditions.levels import get_levels
from gainscope.engine.conditions.literals import (
    SqlLiteral,
    cast_to_level,
    get_equal_range,
    parse_literal,
    unify_types,
)
from gainscope.engine.conditions.sql_names import get_sql_names
from gainscope.engine.conditions.sql_writer import ROW_INDEX_NAME, TIME_FUNCTIONS, write_column_sql
from gainscope.engine.conditions.syntax import (
    MAX_NESTING,
    NESTING_ERROR,
    find_unquoted_name_error,
    parse_syntax_tree,
)
from gainscope.engine.core.column import COMPARISON_OPERATORS, ColumnInfo, Value
from gainscope.engine.core.errors import InputError
from gainscope.engine.derived import TimePart, TimeUnit
from gainscope.engine.selection import (
    And,
    Levels,
    Missing,
    Not,
    Or,
    Pattern,
    Range,
    Rows,
    Selection,
)
from gainscope.engine.table import Table

MAX_PREDICATES = 1_000
"""Each predicate scans a column. A list of levels counts as one, whatever its length."""

MAX_PATTERN_LENGTH = 1_000

_ALL, _NONE = And(()), Or(())
_OPERATOR_SYMBOLS = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TIME_UNITS = {function: unit for unit, function in TIME_FUNCTIONS.items()}
_SYNTAX_HINT = (
    "Compare a column with a constant, using =, <>, <, <=, >, >=, BETWEEN, IN, LIKE or IS NULL."
)


def parse_selection(text: str, table: Table) -> Selection:
    tree = parse_syntax_tree(text, table)
    try:
        return _Translator(text, table).translate_node(tree, True, 0)
    except RecursionError:
        raise ConditionError(NESTING_ERROR, text, 0, len(text)) from None


class _Translator:
    def __init__(self, text: str, table: Table) -> None:
        self.text, self.table = text, table
        self.get_levels = cache(lambda name: get_levels(table, name))
        self.predicate_count = 0

    def translate_node(self, node: exp.Expr, truth: bool, depth: int) -> Selection:
        """Return the selection of rows for which `node` evaluates to `truth`."""
        node = node.unnest()
        if depth > 3 * MAX_NESTING:
            raise self.make_error(NESTING_ERROR, node)
        if node.args.get("negate"):
            truth = not truth
        match node:
            case exp.Not():
                return self.translate_node(node.this, not truth, depth + 1)
            case exp.And() | exp.Or():
                parts = [self.translate_node(part, truth, depth + 1) for part in node.flatten()]
                return (And if isinstance(node, exp.And) == truth else Or).combine(*parts)
            case exp.Is(expression=exp.Boolean(this=operand_truth)):
                matches = self.translate_node(node.this, operand_truth, depth + 1)
                return self.make_unknown_false(matches) if truth else ~matches
            case exp.Boolean() | exp.Null():
                return _ALL if node.this is truth else _NONE
        with self.locate_errors(node):
            return self.translate_predicate(node, truth)

    def translate_predicate(self, node: exp.Expr, truth: bool) -> Selection:
        self.count_predicates(1)
        match node:
            case exp.Column():
                return self.translate_membership(node, [exp.false()], not truth)
            case exp.Is(expression=exp.Null()):
                missing = Missing(self.resolve_column(node.this).name)
                return missing if truth else ~missing
            case exp.In() if node.expressions:
                return self.translate_membership(node.this, node.expressions, truth)
            case exp.Between() if not node.args.get("symmetric"):
                info = self.resolve_column(node.this)
                low, high = self.resolve_literals([node.args["low"], node.args["high"]])
                above, below = (
                    self.translate_inequality(info, ">=", low, truth),
                    self.translate_inequality(info, "<=", high, truth),
                )
                return _join_bounds(above, below, truth)
            case exp.Like() | exp.ILike():
                return self.translate_like(node, None, truth)
            case exp.Escape(this=exp.Like() | exp.ILike() as like):
                return self.translate_like(
                    like, node.expression.name, truth != bool(like.args.get("negate"))
                )
            case exp.NullSafeEQ() | exp.NullSafeNEQ():
                if isinstance(node.expression, exp.Null):
                    equal_rows: Selection = Missing(self.resolve_column(node.this).name)
                else:
                    equal_rows = self.translate_membership(node.this, [node.expression], True)
                is_equal = isinstance(node, exp.NullSafeEQ) == truth
                return self.make_unknown_false(equal_rows) if is_equal else ~equal_rows
            case (
                exp.LT(this=exp.LT() | exp.LTE() as first)
                | exp.LTE(this=exp.LT() | exp.LTE() as first)
            ):
                return self.translate_chain(first, node, truth)
            case exp.Binary() if type(node) in _OPERATOR_SYMBOLS:
                return self.translate_comparison(
                    node.left, _OPERATOR_SYMBOLS[type(node)], node.right, truth
                )
        raise self.make_syntax_error(_SYNTAX_HINT, node)

    def make_unknown_false(self, selection: Selection) -> Selection:
        """Return the same rows in a form that analyses never take as unknown, as for IS TRUE."""
        is_nullable = any(self.table.info(name).missing for name in selection.columns())
        if not is_nullable or isinstance(selection, Missing | Not):
            return selection
        if isinstance(selection, Range | Levels | Pattern):
            return selection - Missing(selection.column)
        return Not(Not(selection))  # type: ignore[arg-type]

    def translate_comparison(
        self, left: exp.Expr, symbol: str, right: exp.Expr, truth: bool
    ) -> Selection:
        if not left.find(exp.Column):
            left, symbol, right = right, _MIRRORED.get(symbol, symbol), left
        if symbol in ("=", "<>"):
            return self.translate_membership(left, [right], truth == (symbol == "="))
        return self.translate_inequality(
            self.resolve_column(left), symbol, self.resolve_literals([right])[0], truth
        )

    def translate_chain(self, first: exp.Binary, second: exp.Binary, truth: bool) -> Selection:
        """Translate `low < column <= high`, which is how the page writes a range."""
        column = first.right
        above = self.translate_comparison(first.left, _OPERATOR_SYMBOLS[type(first)], column, truth)
        below = self.translate_comparison(
            column, _OPERATOR_SYMBOLS[type(second)], second.right, truth
        )
        return _join_bounds(above, below, truth)

    def translate_inequality(
        self, info: ColumnInfo, symbol: str, bound: SqlLiteral | None, truth: bool
    ) -> Selection:
        if bound is None:
            return _NONE
        symbol = symbol if truth else _NEGATED[symbol]
        if info.kind in ("number", "time"):
            low, high = get_equal_range(bound, info)
            if symbol[0] == "<":
                return Range(
                    info.name, high=low if symbol == "<" else high, high_open=symbol == "<"
                )
            return Range(info.name, low=high if symbol == ">" else low, low_open=symbol == ">")
        levels = self.get_levels(info.name)
        value = cast_to_level(bound, info, levels[0]) if levels else None
        return _make_levels_clause(
            info.name, levels, [COMPARISON_OPERATORS[symbol](item, value) for item in levels]
        )

    def translate_membership(
        self, subject: exp.Expr, nodes: list[exp.Expr], truth: bool
    ) -> Selection:
        is_row_index = isinstance(subject, exp.Column) and subject.name == ROW_INDEX_NAME
        if is_row_index and not self.match_names(ROW_INDEX_NAME):
            return self.translate_row_indices(nodes, truth)
        info = self.resolve_column(subject)
        literals = self.resolve_literals(nodes)
        non_null = [literal for literal in literals if literal]
        if not truth and len(non_null) < len(literals):
            return _NONE
        if info.kind not in ("number", "time"):
            if not (levels := self.get_levels(info.name)):
                return _NONE
            values = dict.fromkeys(cast_to_level(literal, info, levels[0]) for literal in non_null)
            return Levels(info.name, tuple(values), others=not truth)
        self.count_predicates(len(nodes) - 1)
        if truth:
            return Or.combine(
                *(Range(info.name, *get_equal_range(literal, info)) for literal in non_null)
            )
        inequality_pairs = (
            [self.translate_inequality(info, symbol, literal, True) for symbol in "<>"]
            for literal in non_null
        )
        return And.combine(*(Or.combine(*inequalities) for inequalities in inequality_pairs))

    def translate_row_indices(self, nodes: list[exp.Expr], truth: bool) -> Selection:
        if not all(node.is_int and len(node.name) < 20 for node in nodes):
            raise InputError(f"{ROW_INDEX_NAME} is a row index: an integer, counted from 0.")
        indices = {int(node.to_py()) for node in nodes}
        rows = Rows(tuple(sorted(row for row in indices if 0 <= row < self.table.n_rows)))
        return rows if truth else ~rows

    def translate_like(self, node: exp.Expr, escape: str | None, truth: bool) -> Selection:
        info = self.resolve_column(node.this)
        levels = self.get_levels(info.name)
        if info.kind in ("number", "time") or not all(isinstance(item, str) for item in levels):
            raise InputError(f"LIKE is for text, which {info.name!r} does not hold.")
        if not node.expression.is_string:
            raise InputError("Write the pattern in single quotes, such as '%ford%'.")
        pattern = _to_arrow_pattern(node.expression.name, escape)
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise InputError(f"A pattern can have at most {MAX_PATTERN_LENGTH:,} characters.")
        return Pattern(info.name, pattern, isinstance(node, exp.ILike), negated=not truth)

    def resolve_literals(self, nodes: list[exp.Expr]) -> list[SqlLiteral | None]:
        """Parse `nodes` as literals of one common type. NULL becomes `None`."""
        return unify_types(
            [None if isinstance(n, exp.Null) else self.resolve_literal(n) for n in nodes]
        )

    def resolve_literal(self, node: exp.Expr) -> SqlLiteral:
        if literal := parse_literal(node):
            return literal
        if isinstance(node, exp.Column) and not self.match_names(node.name):
            text = node.name.replace("'", "''")
            raise self.make_error(f"Put text in single quotes: '{text}'", node)
        raise self.make_syntax_error(
            "This must be a constant: a number, or text in single quotes.", node
        )

    def resolve_column(self, node: exp.Expr) -> ColumnInfo:
        node = node.unnest()
        if isinstance(node, exp.Column) and not node.table:
            names = self.match_names(node.name)
            with self.locate_errors(node):
                return self.table.info(names[0] if len(names) == 1 else node.name)
        if isinstance(node, exp.Func):
            name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
            if (unit := _TIME_UNITS.get(name.lower())) and (source := node.find(exp.Column)):
                return self.resolve_time_part(node, unit, source)
        if node.is_string or node.is_number:
            raise self.make_error("This is a constant. Put a column's name in double quotes.", node)
        raise self.make_syntax_error(
            f"Arithmetic and functions are not supported. {_SYNTAX_HINT}", node
        )

    def resolve_time_part(self, call: exp.Expr, unit: TimeUnit, source: exp.Column) -> ColumnInfo:
        source_names = self.match_names(source.name) or [source.name]
        for name, part in self.table.derivations.items():
            if not (
                isinstance(part, TimePart) and part.unit == unit and part.source in source_names
            ):
                continue
            info = self.table.info(name)
            canonical_sql = write_column_sql(info)
            if source.parent is call or call == parse_syntax_tree(canonical_sql, self.table):
                return info
            raise self.make_error(f"Write this as {canonical_sql}.", call)
        info = self.resolve_column(source)
        if info.kind != "time":
            raise self.make_error(f"{info.name!r} is not a time, so it has no {unit}.", call)
        reason = f"The {unit} of {info.name!r} is not a column here. Turn on the parts of a time."
        raise self.make_error(reason, call)

    def match_names(self, name: str) -> list[str]:
        """Return the exact match for `name`, or else all column names that differ only in case."""
        if name in self.table:
            return [name]
        sql_names = get_sql_names(self.table)
        return [item for item in self.table.names if item.lower() == name.lower()] or [
            item for item, sql_name in sql_names.items() if sql_name.lower() == name.lower()
        ]

    def count_predicates(self, count: int) -> None:
        self.predicate_count += count
        if self.predicate_count > MAX_PREDICATES:
            raise InputError(f"A condition can make at most {MAX_PREDICATES:,} comparisons.")

    @contextmanager
    def locate_errors(self, node: exp.Expr) -> Iterator[None]:
        """Convert an `InputError` to a `ConditionError` that spans `node`."""
        try:
            yield
        except ConditionError:
            raise
        except InputError as error:
            raise self.make_error(str(error), node) from None

    def make_syntax_error(self, reason: str, node: exp.Expr) -> ConditionError:
        return find_unquoted_name_error(self.text, self.table) or self.make_error(reason, node)

    def make_error(self, reason: str, node: exp.Expr) -> ConditionError:
        spans = [item.meta for item in node.walk() if "start" in item.meta]
        start = min((span["start"] for span in spans), default=0)
        stop = max((span["end"] + 1 for span in spans), default=len(self.text))
        return ConditionError(reason, self.text, start, stop)


def _join_bounds(above: Selection, below: Selection, truth: bool) -> Selection:
    """Join the translations of a lower and an upper bound on one column."""
    if truth and isinstance(above, Range) and isinstance(below, Range):
        return Range(above.column, above.low, below.high, above.low_open, below.high_open)
    return above & below if truth else above | below


def _make_levels_clause(name: str, levels: list[Value], level_mask: list[bool]) -> Levels:
    """Select the `levels` where `level_mask` is true. Most of a long list becomes `others`."""
    others = sum(level_mask) > max(len(levels) // 2, 20)
    return Levels(name, tuple(compress(levels, (item != others for item in level_mask))), others)


def _to_arrow_pattern(pattern: str, escape: str | None) -> str:
    """Convert a LIKE `pattern` whose escape character is `escape` to Arrow's backslash form."""
    escaped, characters = [], iter(pattern)
    for character in characters:
        is_literal = character == escape or character == "\\"
        if character == escape:
            character = next(characters, "")
            if not character:
                raise InputError("A pattern cannot end with its escape character.")
        escaped.append("\\" + character if is_literal and character in "\\%_" else character)
    return "".join(escaped)
