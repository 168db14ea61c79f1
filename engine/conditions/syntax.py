"""Parse text into a sqlglot syntax tree, within limits that bound the parser's running time."""

from __future__ import annotations

import re

from sqlglot import Dialect, ParseError, Token, TokenError, TokenType, exp

from gainscope.engine.conditions.errors import ConditionError
from gainscope.engine.conditions.sql_writer import quote_identifier
from gainscope.engine.conditions.typed_values import ABBREVIATED_NUMBER, expand_number
from gainscope.engine.table import Table

MAX_LENGTH = 200_000
MAX_NESTING = 30
NESTING_ERROR = f"A condition can be nested at most {MAX_NESTING} deep."

_DUCKDB = Dialect.get_or_raise("duckdb")
_MAX_CALLS = 3
_GROUP_PREFIX_TOKENS = {TokenType.AND, TokenType.OR, TokenType.NOT, TokenType.L_PAREN}
_SUBQUERY_ERROR = "A condition cannot hold a query. Write only what would follow WHERE."
_REJECTED_TOKENS = {
    TokenType.SELECT: _SUBQUERY_ERROR,
    TokenType.WHERE: "Leave out the word WHERE.",
    TokenType.SEMICOLON: "Write one condition, with no semicolon.",
    TokenType.L_BRACKET: "Write a list in round brackets, and a name in double quotes.",
    TokenType.L_BRACE: "Write a list in round brackets.",
    TokenType.CASE: "A condition cannot hold CASE. Join tests with AND and OR.",
    TokenType.AMP: "Write AND in place of &.",
    TokenType.DAMP: "Write AND in place of &&.",
    TokenType.PIPE: "Write OR in place of |.",
    TokenType.DPIPE: "Write OR in place of ||.",
}
_SYMBOL_TOKEN_TYPES = {"≥": TokenType.GTE, "≤": TokenType.LTE, "≠": TokenType.NEQ}
_ASCII_SYMBOLS = {**dict.fromkeys(_SYMBOL_TOKEN_TYPES, "="), "−": "-"}
_QUOTED_OR_SYMBOL = re.compile(r"""'[^']*'|"[^"]*"|[≥≤≠−]""")
_BALANCED_QUOTES = re.compile(r"""(?:[^'"]|'[^']*'|"[^"]*")*+""")


def parse_syntax_tree(text: str, table: Table) -> exp.Expr:
    if len(text) > MAX_LENGTH:
        reason = f"A condition can have at most {MAX_LENGTH:,} characters."
        raise ConditionError(reason, text, MAX_LENGTH, len(text))
    tokens = _merge_abbreviated_numbers(_tokenize_condition(text), text)
    if not tokens:
        raise ConditionError("The condition is empty. Write one such as: price > 100", text, 0, 0)
    _validate_tokens(tokens, text, table)
    try:
        tree = _DUCKDB.parser().parse_into(exp.Condition, tokens, text)[0]
    except RecursionError:
        raise ConditionError(NESTING_ERROR, text, 0, len(text)) from None
    except ParseError as error:
        raise _translate_parse_error(error, tokens, text, table) from None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        # sqlglot builds some calls without checking their arguments.
        tree = None
    if tree is None:
        raise ConditionError("This cannot be read as a condition.", text, 0, len(text))
    return tree


def _tokenize_condition(text: str) -> list[Token]:
    # Each symbol is replaced by one character, so that token offsets still refer to `text`.
    ascii_text = _QUOTED_OR_SYMBOL.sub(lambda match: _ASCII_SYMBOLS.get(match[0], match[0]), text)
    try:
        tokens = _DUCKDB.tokenize(ascii_text)
    except TokenError:
        balanced = _BALANCED_QUOTES.match(text)
        if balanced and balanced.end() < len(text):
            reason = "This quotation mark is never closed."
            raise ConditionError(reason, text, balanced.end(), balanced.end() + 1) from None
        raise ConditionError("This cannot be read as a condition.", text, 0, len(text)) from None
    for token in tokens:
        if token.start == token.end and text[token.start] in _SYMBOL_TOKEN_TYPES:
            token.token_type = _SYMBOL_TOKEN_TYPES[text[token.start]]
    return tokens


def _merge_abbreviated_numbers(tokens: list[Token], text: str) -> list[Token]:
    """Turn "250,000" and "250k" into one number token. In a list, a comma separates values."""
    merged: list[Token] = []
    is_list_stack: list[bool] = []
    for token in tokens:
        if merged and token.end <= merged[-1].end:
            continue
        if token.token_type == TokenType.L_PAREN:
            is_list_stack.append(bool(merged) and merged[-1].token_type not in _GROUP_PREFIX_TOKENS)
        elif token.token_type == TokenType.R_PAREN:
            del is_list_stack[-1:]
        elif token.token_type == TokenType.NUMBER:
            end = text.find(",", token.start) if any(is_list_stack) else -1
            match = ABBREVIATED_NUMBER.match(text, token.start, len(text) if end < 0 else end)
            if match and (match["suffix"] or "," in match[0]):
                token.text, token.end = expand_number(match), match.end() - 1
                merged.append(token)
                continue
        merged.append(token)
    return merged


def _validate_tokens(tokens: list[Token], text: str, table: Table) -> None:
    """Reject unsupported tokens and deep nesting. sqlglot backtracks in nested function calls."""
    open_parentheses: list[tuple[Token, bool]] = []
    for i, token in enumerate(tokens):
        reason = _REJECTED_TOKENS.get(token.token_type)
        if token.token_type == TokenType.L_PAREN:
            open_parentheses.append(
                (token, i > 0 and tokens[i - 1].token_type not in _GROUP_PREFIX_TOKENS)
            )
            if len(open_parentheses) > MAX_NESTING:
                reason = NESTING_ERROR
            elif sum(is_call for _, is_call in open_parentheses) > _MAX_CALLS:
                reason = "Compare a column with a constant; calls cannot be nested like this."
        elif token.token_type == TokenType.R_PAREN:
            reason = None if open_parentheses else "This bracket was never opened."
            del open_parentheses[-1:]
        if reason:
            hint = (
                find_unquoted_name_error(text, table)
                if token.token_type in _REJECTED_TOKENS
                else None
            )
            raise hint or ConditionError(reason, text, token.start, token.end + 1)
    if open_parentheses:
        start = open_parentheses[-1][0].start
        raise ConditionError("This bracket is never closed.", text, start, start + 1)


def _translate_parse_error(
    error: ParseError, tokens: list[Token], text: str, table: Table
) -> ConditionError:
    location = (error.errors[0]["line"], error.errors[0]["col"]) if error.errors else None
    token = next((t for t in tokens if (t.line, t.col) == location), tokens[-1])
    if "`" in text[: token.end + 1]:
        start = text.index("`")
        return ConditionError("Put a column's name in double quotes.", text, start, start + 1)
    token_text = text[token.start : token.end + 1]
    is_truncated = token is tokens[-1] and "Unexpected" not in str(error.errors[:1])
    reason = (
        f"Something is missing after {token_text!r}."
        if is_truncated
        else f"Unexpected {token_text!r}."
    )
    return find_unquoted_name_error(text, table) or ConditionError(
        reason, text, token.start, token.end + 1
    )


def find_unquoted_name_error(text: str, table: Table) -> ConditionError | None:
    """Return an error for a column name in `text` that needs quotes and has none, if any.

    That is the most common cause of a syntax error.
    """
    unquoted_text = re.sub(r"""'[^']*'|"[^"]*\"""", lambda m: " " * len(m[0]), text[:2_000])
    names_to_quote = (
        name for name in table.names if quote_identifier(name) != name and not name.isdigit()
    )
    for name in sorted(
        (name for name in names_to_quote if name.strip() and name in unquoted_text), key=len
    )[::-1]:
        if match := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", unquoted_text):
            reason = f"Put this column's name in double quotes: {quote_identifier(name)}"
            return ConditionError(reason, text, *match.span())
    return None
