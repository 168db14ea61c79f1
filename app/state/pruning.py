"""Removing the parts of a state that depend on columns that are dropped or change their kind."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from contextlib import suppress

from msgspec.structs import replace

from gainscope.app.state import State
from gainscope.app.state.histograms import DetailView
from gainscope.app.state.selection_edits import get_children
from gainscope.engine import InputError, Selection, Table
from gainscope.engine.conditions import parse_condition
from gainscope.engine.selection import Rows


def prune_state(state: State, table: Table, removed_names: Collection[str]) -> State:
    """Drop the clauses, axes and targets that use `removed_names` or a column derived from one.

    `table` is the user's table before the removal.
    """
    invalid_names = set(removed_names)
    for name, derivation in table.derivations.items():
        if not invalid_names.isdisjoint(derivation.sources):
            invalid_names.add(name)

    def are_valid(names: Iterable[str | None]) -> bool:
        return invalid_names.isdisjoint(names)

    def is_valid(clause: Selection | None) -> bool:
        return clause is None or are_valid(clause.columns())

    for model in state.formula.lassoed:
        if not are_valid(model.source_columns):
            invalid_names.update(definition.name for definition in model.get_derived_columns())

    tree, options, group_key = state.tree, state.formula.options, state.group_key
    if not (is_valid(tree.clicked) and is_valid(tree.explained)):
        tree = replace(tree, clicked=None, explained=None)
    with suppress(InputError):  # `held_out` may be a list of row indices, or invalid already.
        if tree.held_out and not is_valid(parse_condition(tree.held_out, table)):
            tree = replace(tree, held_out="")
    return replace(
        state,
        selection=state.selection if is_valid(state.selection) else None,
        baseline=state.baseline if is_valid(state.baseline) else None,
        focus=tuple(filter(is_valid, state.focus)),
        accepted=tuple(filter(is_valid, state.accepted)),
        group_key=group_key if group_key and are_valid([group_key.column]) else None,
        color=state.color if are_valid([state.color]) else None,
        x=state.x if state.x and are_valid([state.x.column]) else None,
        y=state.y if state.y and are_valid([state.y.column]) else None,
        histograms=replace(
            state.histograms,
            enlarged=state.histograms.enlarged if are_valid([state.histograms.enlarged]) else None,
            zoom=tuple(filter(is_valid, state.histograms.zoom)),
        ),
        detail=state.detail if are_valid([state.detail.column]) else DetailView(),
        tree=tree if are_valid([tree.target]) else replace(tree, target=None),
        formula=replace(
            state.formula,
            options=options if are_valid([options.target]) else replace(options, target=None),
        ),
    )


def drop_picked_rows(state: State) -> State:
    """Drop whatever names rows by index, which in a new version of the table are other records."""

    def is_valid(clause: Selection | None) -> bool:
        if clause is None:
            return True
        return not isinstance(clause, Rows) and all(map(is_valid, get_children(clause)))

    return replace(
        state,
        selection=state.selection if is_valid(state.selection) else None,
        baseline=state.baseline if is_valid(state.baseline) else None,
        focus=tuple(filter(is_valid, state.focus)),
        tree=replace(state.tree, clicked=None, explained=None),
        row=None,
    )


def format_pruning_notice(original: State, pruned: State) -> str | None:
    """Return a notice that lists the conditions that `prune_state` dropped, if there are any."""
    changes = {
        "the selection": pruned.selection != original.selection,
        "the comparison with B": pruned.baseline != original.baseline,
        "a step of the focus": pruned.focus != original.focus,
        "a given split": pruned.accepted != original.accepted,
        "the choice of how rows are counted": pruned.group_key != original.group_key,
        "the tree's held-out condition": pruned.tree.held_out != original.tree.held_out,
    }
    cleared = [label for label, is_changed in changes.items() if is_changed]
    return f"That change cleared {' and '.join(cleared)}. Undo takes it back." if cleared else None
