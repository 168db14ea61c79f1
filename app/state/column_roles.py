"""Whether analyses use a column: its role, and the user's overrides of it."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Container
from typing import Literal

import msgspec
from msgspec.structs import replace

from gainscope.app.state import State

ColumnRole = Literal["ranked", "identifier", "left_out"]


def set_column_roles(
    state: State,
    names: Collection[str],
    role: ColumnRole | None,
    detected_identifiers: Container[str],
) -> State:
    """Give `role` to the columns `names`, or restore their detected roles if it is None.

    An override is stored only where `role` differs from what `detected_identifiers` implies.
    """
    changed_names = set(names)

    def update_names(current: tuple[str, ...], added: list[str], is_added: bool) -> tuple[str, ...]:
        kept = [name for name in current if name not in changed_names]
        return (*kept, *added) if is_added else tuple(kept)

    detected = [name for name in names if name in detected_identifiers]
    undetected = [name for name in names if name not in detected_identifiers]
    return replace(
        state,
        left_out=update_names(state.left_out, list(names), role == "left_out"),
        identifiers=update_names(state.identifiers, undetected, role == "identifier"),
        non_identifiers=update_names(state.non_identifiers, detected, role == "ranked"),
    )


def compute_role_digest(state: State) -> str:
    """Return a digest of the column roles and the groups, in terms of source names."""
    source_names = {alias: name for name, alias in state.names}
    roles = [
        sorted(source_names.get(name, name) for name in names)
        for names in (state.left_out, state.identifiers, state.non_identifiers)
    ]
    group_key = state.group_key and state.group_key.rename_columns(source_names)
    encoded = msgspec.json.encode([roles, state.use_groups, group_key])
    return hashlib.sha256(encoded).hexdigest()[:16]


def get_overridden_names(state: State) -> set[str]:
    """Return the columns whose role the user has set."""
    return {*state.left_out, *state.identifiers, *state.non_identifiers}
