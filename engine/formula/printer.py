"""Prints a formula in its columns' original units, with input scaling folded into the weights."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape

from gainscope.engine.formula.functions import MAX_EXP_ARGUMENT, MIN_POSITIVE_ARGUMENT
from gainscope.engine.formula.inputs import Category, Input, Number
from gainscope.engine.formula.model import Formula, Operation
from gainscope.engine.formula.shapes import quote_name

_SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True)
class Notation:
    """The syntax of one output format. The strings other than `minus` are format templates."""

    format_name: Callable[[str], str] = quote_name
    format_text: Callable[[str], str] = str
    function: str = "{}"
    parentheses: str = "({})"
    product: str = "{} * {}"
    quotient: str = "{} / {}"
    parenthesize_divisor: bool = True
    square: str = "{}^2"
    power_of_ten: str = "{}e{}"
    minus: str = "-"


_LATEX_ESCAPES = {
    **{ord(char): f"\\{char}" for char in "#$%&_{}"},
    ord("\\"): r"\textbackslash{}",
    ord("^"): r"\textasciicircum{}",
    ord("~"): r"\textasciitilde{}",
    **dict.fromkeys([*range(32), *range(127, 160)], " "),
}


def _format_latex_text(text: str) -> str:
    return rf"\text{{{text.translate(_LATEX_ESCAPES)}}}"


TEXT = Notation()
HTML = Notation(
    format_name=lambda name: f"<var>{escape(name)}</var>",
    format_text=escape,
    product="{}·{}",
    square="{}²",
    power_of_ten="{}×10<sup>{}</sup>",
    minus="−",
)
LATEX = Notation(
    format_name=_format_latex_text,
    format_text=_format_latex_text,
    function=r"\operatorname{{{}}}",
    parentheses=r"\left({}\right)",
    product=r"{} \cdot {}",
    quotient=r"\frac{{{}}}{{{}}}",
    parenthesize_divisor=False,
    square="{}^{{2}}",
    power_of_ten=r"{} \times 10^{{{}}}",
)


def to_text(formula: Formula) -> str:
    printer = FormulaPrinter(formula, TEXT)
    return "\n".join([printer.format_equation(), *(f"  {note}" for note in printer.format_notes())])


def to_latex(formula: Formula) -> str:
    printer = FormulaPrinter(formula, LATEX)
    lines = (printer.format_equation(), *printer.format_notes())
    body = " \\\\\n".join(f"& {line}" for line in lines)
    return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"


@dataclass(frozen=True)
class _LinearCombination:
    """A constant plus weighted terms.

    Attributes:
        terms: the weight for each `(formatted term, is_divisor)`.
        magnitude: the approximate range of the value. A much smaller constant is rounding error.
    """

    terms: dict[tuple[str, bool], float] = field(default_factory=dict)
    constant: float = 0
    magnitude: float = 0

    def __add__(self, other: _LinearCombination) -> _LinearCombination:
        terms = {
            term: self.terms.get(term, 0) + other.terms.get(term, 0)
            for term in self.terms | other.terms
        }
        return _LinearCombination(
            terms, self.constant + other.constant, self.magnitude + other.magnitude
        )

    def apply_affine(self, weight: float, bias: float = 0) -> _LinearCombination:
        terms = {term: weight * term_weight for term, term_weight in self.terms.items()}
        return _LinearCombination(
            terms, weight * self.constant + bias, abs(weight) * self.magnitude
        )

    @property
    def leading_weight(self) -> float:
        """The first term's weight, or 1 if that is 0."""
        return next(iter(self.terms.values())) or 1


def _make_term(text: str, weight: float = 1, is_divisor: bool = False) -> _LinearCombination:
    return _LinearCombination({(text, is_divisor): weight})


class FormulaPrinter:
    """Formats one formula in one notation, omitting limits that no training row reached."""

    def __init__(self, formula: Formula, notation: Notation) -> None:
        self._formula, self._notation = formula, notation
        inputs = [node for node in formula.nodes if not isinstance(node, Operation)]
        self._symbols: dict[Input, str] = {}
        for node in dict.fromkeys(inputs):
            prime_count = sum(other.column == node.column for other in self._symbols)
            self._symbols[node] = self._format_symbol(node) + "'" * prime_count
        # A column far from 0, such as a longitude or a date, loses digits to cancellation.
        ratios = [abs(node.center) / node.scale for node in inputs if isinstance(node, Number)]
        self._digits = min(_SIGNIFICANT_DIGITS + int(math.log10(max([1, *ratios]))), 17)

    def format_equation(self) -> str:
        formula, notation = self._formula, self._notation
        output = self._expand_output(-1).apply_affine(formula.weight, formula.bias)
        right_side = self._format_sum(output)
        if formula.positive is None:
            return f"{notation.format_name(formula.target or '')} = {right_side}"
        event = notation.format_text(formula.positive)
        if formula.target is not None:
            event = f"{notation.format_name(formula.target)} = {event}"
        return f"{self._format_call('P', event)} = {self._format_call('logistic', right_side)}"

    def format_notes(self, max_levels: int | None = None) -> list[str]:
        """Define each symbol that is not just a column's value.

        The weights of a category with more than `max_levels` levels are not listed.
        """
        notes = []
        for node, symbol in self._symbols.items():
            if isinstance(node, Category):
                details = self._describe_category(node, max_levels)
            else:
                details = self._describe_number(node)
            if details:
                notes.append(symbol + self._notation.format_text(": " + ", ".join(details)))
        return notes

    def _describe_category(self, node: Category, max_levels: int | None) -> list[str]:
        if max_levels is not None and len(node.levels) > max_levels:
            return [f"a weight for each of {len(node.levels)} levels"]
        names = [*map(str, node.levels), "(other)", "(missing)"]
        details = [
            f"{name} {self._format_note_number(weight)}"
            for name, weight in zip(names, node.weights, strict=True)
            if weight
        ]
        return [*details, "anything else 0"] if 0 in node.weights else details

    def _describe_number(self, node: Number) -> list[str]:
        details = ["days since 1970-01-01"] if node.is_time else []
        for applies, template, value in (
            (node.is_clipped[0], "taken as at least {}", node.low),
            (node.is_clipped[1], "taken as at most {}", node.high),
            (node.has_missing, "{} if missing", node.fill),
        ):
            if applies:
                details.append(template.format(self._format_note_number(value, self._digits)))
        return details

    def _format_note_number(self, value: float, digits: int = _SIGNIFICANT_DIGITS) -> str:
        text = f"{value:.{digits}g}"
        if "e+" in text and abs(value) < 1e9:
            text = f"{float(text):.0f}"
        return text.replace("-", self._notation.minus)

    def _format_symbol(self, node: Input) -> str:
        name = self._notation.format_name(node.column)
        if isinstance(node, Category):
            return self._format_call("w", name)
        return self._format_call("days", name) if node.is_time else name

    def _expand_output(self, node_index: int) -> _LinearCombination:
        """Expand a node. Its output has a magnitude of about 1, whatever its columns' units."""
        node = self._formula.nodes[node_index]
        if isinstance(node, Category):
            expanded = _make_term(self._symbols[node])
        elif isinstance(node, Number):
            expanded = self._expand_number(node)
        else:
            expanded = self._expand_operation(node)
        return replace(expanded, magnitude=1)

    def _expand_number(self, node: Number) -> _LinearCombination:
        notation, symbol, unit = self._notation, self._symbols[node], 1.0
        if not 1e-15 < node.scale < 1e15:
            # Folding this scale into a product of weights would overflow.
            unit = 10.0 ** round(math.log10(node.scale))
            quotient = notation.quotient.format(symbol, self._format_number(unit))
            symbol = notation.parentheses.format(quotient)
        return _make_term(symbol).apply_affine(unit / node.scale, -node.center / node.scale)

    def _expand_operation(self, node: Operation) -> _LinearCombination:
        notation = self._notation
        arguments = [
            self._expand_output(source).apply_affine(weight, bias)
            for source, weight, bias in zip(node.inputs, node.weights, node.biases, strict=True)
        ]
        total = sum(arguments, _LinearCombination())
        match node.function:
            case "linear" | "add":
                return total
            case "tanh":
                sign = math.copysign(1, total.leading_weight)
                argument = self._format_sum(total.apply_affine(sign))
                return _make_term(self._format_call("tanh", argument), sign)
            case "multiply":
                product = notation.product.format(*map(self._format_factor, arguments))
                return _make_term(product, math.prod(each.leading_weight for each in arguments))
            case "square":
                return self._expand_square(total)
            case "gaussian":
                squares = sum(map(self._expand_square, arguments), _LinearCombination())
                exponent = self._format_sum(squares.apply_affine(-1))
                return _make_term(self._format_call("exp", exponent))
            case "exp":
                exponent = self._format_bounded(total, node, "min", MAX_EXP_ARGUMENT)
                return _make_term(self._format_call("exp", exponent))
            case "log" | "inverse":
                scale = abs(total.leading_weight)
                bound = MIN_POSITIVE_ARGUMENT / scale
                argument = self._format_bounded(total.apply_affine(1 / scale), node, "max", bound)
                if node.function == "log":
                    logarithm = _make_term(self._format_call("log", argument))
                    return logarithm.apply_affine(1, math.log(scale))
                if notation.parenthesize_divisor and node.limit is not None:
                    argument = notation.parentheses.format(argument)
                return _make_term(argument, 1 / scale, is_divisor=True)

    def _expand_square(self, base: _LinearCombination) -> _LinearCombination:
        text = self._notation.square.format(self._format_factor(base))
        return _make_term(text, base.leading_weight * base.leading_weight)

    def _format_bounded(
        self, argument: _LinearCombination, node: Operation, function: str, bound: float
    ) -> str:
        """Format `argument`, as `function(argument, bound)` if training rows reached `bound`."""
        text = self._format_sum(argument)
        if node.limit is not None:
            return text
        return self._format_call(function, f"{text}, {self._format_number(bound)}")

    def _format_factor(self, factor: _LinearCombination) -> str:
        """Format `factor` divided by its leading weight, parenthesized unless it is one symbol."""
        text = self._format_sum(factor.apply_affine(1 / factor.leading_weight))
        return text if text in self._symbols.values() else self._notation.parentheses.format(text)

    def _format_call(self, function: str, argument: str) -> str:
        notation = self._notation
        return notation.function.format(function) + notation.parentheses.format(argument)

    def _format_sum(self, total: _LinearCombination) -> str:
        notation, signed_terms = self._notation, []
        for (text, is_divisor), weight in total.terms.items():
            coefficient = self._format_number(abs(weight))
            if is_divisor:
                text = notation.quotient.format(coefficient, text)
            elif coefficient != "1":
                text = notation.product.format(coefficient, text)
            signed_terms.append((weight < 0, text))
        if abs(total.constant) > 1e-5 * total.magnitude:
            # Print "3 - x" rather than "-x + 3".
            is_first = signed_terms[0][0] and total.constant > 0
            constant = (total.constant < 0, self._format_number(abs(total.constant)))
            signed_terms.insert(0 if is_first else len(signed_terms), constant)
        (is_first_negative, first), *rest = signed_terms
        tail = (f" {notation.minus if is_negative else '+'} {text}" for is_negative, text in rest)
        return notation.minus * is_first_negative + first + "".join(tail)

    def _format_number(self, magnitude: float) -> str:
        rounded = float(f"{magnitude:.{self._digits}g}")
        mantissa, _, exponent = f"{rounded:.{max(self._digits, 7)}g}".partition("e")
        if not exponent:
            return mantissa
        power = str(int(exponent)).replace("-", self._notation.minus)
        return self._notation.power_of_ten.format(mantissa, power)
