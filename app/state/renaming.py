"""Giving a column an alias, and updating every reference to it in a state."""

from __future__ import annotations

import re
from collections.abc import Mapping

from msgspec.structs import replace

from gainscope.app.state import State
from gainscope.app.state.formula import FormulaState
from gainscope.engine import InputError, Selection, Table
from gainscope.engine.core.geometry import Axis
from gainscope.engine.derived import get_time_part_names
from gainscope.engine.formula.derived import rename_models

_TOKEN = re.compile(r"""'[^']*+'|"((?:[^"]|"")*+)"|\b([^\W\d]\w*+)(?!\s*\()""")
"""A string literal, a quoted identifier (group 1), or a bare one that is not a call (group 2)."""


def rename_column(state: State, source_table: Table, source_name: str, alias: str) -> State:
    """Return `state` with `alias` for the column `source_name`. A blank `alias` resets it."""
    aliases = dict(state.names)
    old_name = aliases.pop(source_name, source_table.info(source_name).name)
    new_name = alias.strip() or source_name
    used_names = {aliases.get(name, name) for name in source_table.names if name != source_name}
    if state.time_parts:
        kinds = {info.name: info.kind for info in source_table.infos} | dict(state.choices.kinds)
        time_names = (aliases.get(name, name) for name, kind in kinds.items() if kind == "time")
        part_names = {part for name in time_names for part in get_time_part_names(name)}
        used_names |= part_names - {source_name}
    if new_name in used_names:
        raise InputError(f"Another column is called {new_name!r}.")
    if new_name != source_name:
        aliases[source_name] = new_name
    return _set_aliases(state, source_table, {old_name: new_name}, aliases)


def reset_column_names(state: State, source_table: Table) -> State:
    """Return `state` without any alias."""
    return replace_aliases(state, source_table, {})


def replace_aliases(state: State, source_table: Table, aliases: Mapping[str, str]) -> State:
    """Return `state` with `aliases` (source name to alias) in place of `state.names`."""
    old_aliases = dict(state.names)
    new_names = {
        old_aliases.get(name, name): aliases.get(name, name) for name in (*old_aliases, *aliases)
    }
    return _set_aliases(state, source_table, new_names, aliases)


def _set_aliases(
    state: State, source_table: Table, new_names: dict[str, str], aliases: Mapping[str, str]
) -> State:
    """Store `aliases`, and apply `new_names` (old name to new) and the renames that they imply."""
    if state.time_parts:
        reserved_names = {*source_table.names, *aliases.values()}
        for old_name, new_name in list(new_names.items()):
            pairs = zip(get_time_part_names(old_name), get_time_part_names(new_name), strict=True)
            new_names |= {old: new for old, new in pairs if old not in reserved_names}

    # A condition matches a name case-insensitively, unless another column matches it exactly.
    old_aliases = dict(state.names)
    old_names = {old_aliases.get(name, name) for name in source_table.names}
    casefolded_names = {old.casefold(): new for old, new in new_names.items()}
    for identifier in map(_get_identifier, _TOKEN.finditer(state.tree.held_out)):
        if identifier not in old_names and identifier.casefold() in casefolded_names:
            new_names[identifier] = casefolded_names[identifier.casefold()]
    return replace(_rename_references(state, new_names), names=tuple(aliases.items()))


def _rename_references(state: State, column_names: Mapping[str, str]) -> State:
    """Rewrite every field that refers to a column. A new such field must be added here."""
    lassoed, new_names = rename_models(state.formula.lassoed, column_names)

    def rename_name(name: str | None) -> str | None:
        return None if name is None else new_names.get(name, name)

    def rename_clause(clause: Selection | None) -> Selection | None:
        return clause and clause.rename_columns(new_names)

    def rename_axis(axis: Axis | None) -> Axis | None:
        return axis and replace(axis, column=rename_name(axis.column))

    tree, options, stored = state.tree, state.formula.options, state.formula.found
    return replace(
        state,
        selection=rename_clause(state.selection),
        focus=tuple(map(rename_clause, state.focus)),
        baseline=rename_clause(state.baseline),
        accepted=tuple(map(rename_clause, state.accepted)),
        left_out=tuple(map(rename_name, state.left_out)),
        identifiers=tuple(map(rename_name, state.identifiers)),
        non_identifiers=tuple(map(rename_name, state.non_identifiers)),
        group_key=state.group_key and state.group_key.rename_columns(new_names),
        x=rename_axis(state.x),
        y=rename_axis(state.y),
        color=rename_name(state.color),
        histograms=replace(
            state.histograms,
            enlarged=rename_name(state.histograms.enlarged),
            zoom=tuple(map(rename_clause, state.histograms.zoom)),
        ),
        detail=replace(
            state.detail,
            column=rename_name(state.detail.column),
            zoom=tuple(map(rename_clause, state.detail.zoom)),
        ),
        rows=replace(state.rows, sort=rename_name(state.rows.sort)),
        tree=replace(
            tree,
            target=rename_name(tree.target),
            held_out=_rename_identifiers(tree.held_out, new_names),
            clicked=rename_clause(tree.clicked),
            explained=rename_clause(tree.explained),
        ),
        formula=FormulaState(
            options=replace(
                options,
                target=rename_name(options.target),
                shape=_rename_identifiers(options.shape, new_names),
            ),
            found=stored and stored.rename_columns(new_names),
            lassoed=lassoed,
        ),
    )


def _rename_identifiers(text: str, new_names: Mapping[str, str]) -> str:
    """Rename the columns in an expression that the user typed, and keep the rest verbatim."""

    def rename_token(token: re.Match[str]) -> str:
        name = _get_identifier(token)
        return '"' + new_names[name].replace('"', '""') + '"' if name in new_names else token[0]

    return _TOKEN.sub(rename_token, text)


def _get_identifier(token: re.Match[str]) -> str:
    """Return the unquoted identifier, or an empty string for a string literal."""
    return token[2] or (token[1] or "").replace('""', '"')
