"""Pure edits of a selection: combining, replacing and removing clauses, and toggling rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from gainscope.app.state import State
from gainscope.engine import InputError, Selection
from gainscope.engine.selection import And, Levels, Not, Or, Range, Rows

SelectionMode = Literal["replace", "add", "intersect", "subtract"]

MAX_DEPTH = 80
MAX_CLAUSES = 5_000


def apply_clause(state: State, clause: Selection, mode: SelectionMode) -> State:
    """Combine `clause` with the selection of `state`. Replacing it also drops the given splits."""
    selection = combine_selection(state.selection, clause, mode)
    return replace(state, selection=selection, accepted=() if mode == "replace" else state.accepted)


def combine_selection(
    selection: Selection | None, clause: Selection, mode: SelectionMode
) -> Selection:
    """Apply the set operation `mode`. Raises `InputError` if the result is too large."""
    if mode == "subtract":
        return _check_size(~clause if selection is None else selection - clause)
    if selection is None or mode == "replace":
        return _check_size(clause)
    operator = And if mode == "intersect" else Or
    parts = list(get_children(selection)) if isinstance(selection, operator) else [selection]
    for index, part in enumerate(parts):
        if mode == "add" and (merged := _merge_clauses(part, clause)):
            parts[index] = merged
            break
    else:
        parts.append(clause)
    return _check_size(operator.combine(*dict.fromkeys(parts)))


def replace_clause(
    selection: Selection, path: Sequence[int], replacement: Selection | None
) -> Selection | None:
    """Replace the clause at `path`, a list of child indices. `None` removes it."""
    if not path:
        return replacement
    parts: list[Selection | None] = list(get_children(selection))
    parts[path[0]] = replace_clause(get_clause(selection, path[:1]), path[1:], replacement)
    remaining = [part for part in parts if part is not None]
    if not remaining:
        return None
    if isinstance(selection, And | Or):
        return _check_size(type(selection).combine(*remaining))
    return _check_size(~remaining[0])


def get_clause(selection: Selection | None, path: Sequence[int]) -> Selection:
    """Return the clause at `path`, a list of child indices."""
    for index in path:
        parts = get_children(selection) if selection else ()
        selection = parts[index] if 0 <= index < len(parts) else None
    if selection is None:
        raise InputError("That clause is no longer part of the selection.")
    return selection


def get_children(selection: Selection) -> Sequence[Selection]:
    if isinstance(selection, Not):
        return (selection.part,)
    return selection.parts if isinstance(selection, And | Or) else ()


def set_rows_selected(
    selection: Selection | None, row_indices: Iterable[int], is_selected: bool
) -> Selection | None:
    """Add rows to `selection`, or remove them.

    The result has the form `(base OR added rows) AND NOT removed rows`, so it does not grow deeper
    with repeated calls.
    """
    added: set[int] = set()
    removed: set[int] = set()
    match selection:
        case And(parts=(*others, Not(part=Rows() as last))) if others:
            selection, removed = And.combine(*others), set(last.rows)
    match selection:
        case Rows(rows=listed):
            selection, added = None, set(listed) - removed
        case Or(parts=(*others, Rows() as last)) if others:
            selection, added = Or.combine(*others), set(last.rows)
    changed = set(row_indices)
    added = added | changed if is_selected else added - changed
    removed = removed - changed if is_selected else removed | changed
    added_clauses = [Rows(tuple(sorted(added)))] if added else []
    if selection is None:
        return added_clauses[0] if added_clauses else None
    union = Or.combine(selection, *added_clauses)
    return union - Rows(tuple(sorted(removed))) if removed else union


def _check_size(selection: Selection) -> Selection:
    level, clause_count = [selection], 0
    for _ in range(MAX_DEPTH):
        level = [part for clause in level for part in get_children(clause)]
        clause_count += len(level)
    if level or clause_count > MAX_CLAUSES:
        raise InputError(
            f"A selection can have {MAX_CLAUSES:,} clauses, nested {MAX_DEPTH} deep. "
            "Remove some, or focus on it and select afresh."
        )
    return selection


def _merge_clauses(first: Selection, second: Selection) -> Selection | None:
    """Return the union as one clause, if they are level sets or adjacent ranges of one column."""
    if isinstance(first, Range) and isinstance(second, Range) and first.column == second.column:
        return _merge_ranges(first, second) or _merge_ranges(second, first)
    if not (isinstance(first, Levels) and isinstance(second, Levels)):
        return None
    if first.column != second.column or first.others or second.others:
        return None
    return Levels(first.column, tuple(dict.fromkeys(first.levels + second.levels)))


def _merge_ranges(lower: Range, upper: Range) -> Range | None:
    """Return one range if both are numeric and `upper` starts exactly where `lower` ends."""
    bounds = [bound for bound in (lower.low, lower.high, upper.high) if bound is not None]
    is_adjacent = (
        lower.high is not None and lower.high == upper.low and lower.high_open != upper.low_open
    )
    is_numeric = not any(isinstance(bound, str) for bound in bounds)
    if is_adjacent and is_numeric and bounds == sorted(set(bounds)):
        return Range(lower.column, lower.low, upper.high, lower.low_open, upper.high_open)
    return None
