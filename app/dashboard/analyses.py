"""Results that several features show. Call these functions on a worker."""

from __future__ import annotations

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import COLUMN_ROLE_FIELDS, SELECTION_FIELDS
from gainscope.engine.aggregates.axes import is_plottable
from gainscope.engine.aggregates.initial_axes import choose_initial_axes
from gainscope.engine.core.geometry import Axis
from gainscope.engine.findings import NoRuleError, Rule, find_target_rule

RULE_FIELDS = (*SELECTION_FIELDS, *COLUMN_ROLE_FIELDS, "rule")
"""The fields of the state that determine the rule, and whether it is shown."""


def get_rule(resolved: ResolvedState) -> Rule:
    """Return the cached rule for the selection. Raises `NoRuleError` with the reason."""
    if (target := resolved.target) is None:
        raise NoRuleError("Select some rows first.")
    return resolved.get_cached("rule", lambda: find_target_rule(target))


def get_scatter_axes(resolved: ResolvedState) -> tuple[Axis, Axis] | None:
    """Return the main scatterplot's axes, with a default for any that is unset or unplottable."""
    table = resolved.table
    x, y = (
        axis if axis and axis.column in table and is_plottable(table.info(axis.column)) else None
        for axis in (resolved.state.x, resolved.state.y)
    )
    if x and y:
        return x, y
    defaults = choose_initial_axes(resolved.user_table, resolved.identifier_names)
    return (x or defaults[0], y or defaults[-1]) if defaults else None
