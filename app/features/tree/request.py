"""Which tree a state asks for, and how it is grown."""

from __future__ import annotations

from dataclasses import dataclass, field

from msgspec.structs import replace

from gainscope.app.dashboard.analyses import get_scatter_axes
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import COLUMN_ROLE_FIELDS, State, get_field_values
from gainscope.engine import InputError, Selection
from gainscope.engine.conditions import to_words
from gainscope.engine.core.progress import Progress
from gainscope.engine.render.tree.drawing import TreeDrawing
from gainscope.engine.target import AnalysisTarget
from gainscope.engine.tree import GrowthOptions, Tree, fit_target_tree

MAX_LEAVES = 256
"""The most leaves that the page draws."""


def get_explained_selection(state: State) -> Selection | None:
    """Return the selection that the tree explains, which clicking its nodes does not change."""
    is_from_clicks = state.selection is not None and state.selection == state.tree.clicked
    return state.tree.explained if is_from_clicks else state.selection


def get_plotted_columns(resolved: ResolvedState) -> set[str]:
    return {axis.column for axis in get_scatter_axes(resolved) or ()}


def format_explained_selection(resolved: ResolvedState) -> str | None:
    """Return the text of the selection that the tree explains, or `None` for a target column."""
    selection = get_explained_selection(resolved.state)
    if resolved.state.tree.target is not None or selection is None:
        return None
    is_resolvable = all(name in resolved.table for name in selection.columns())
    return to_words(selection, resolved.table) if is_resolvable else "the earlier selection"


@dataclass(frozen=True)
class TreeRequest:
    """The key of a tree: two requests are equal if they grow the same tree."""

    inputs: tuple[object, ...]
    resolved: ResolvedState = field(compare=False)

    @classmethod
    def from_state(cls, resolved: ResolvedState) -> TreeRequest | None:
        """Return `None` if the state has neither a target column nor a selection."""
        state, options = resolved.state, resolved.state.tree
        selection = get_explained_selection(state)
        if options.target is None and selection is None:
            return None
        inputs = (
            resolved.user_table,
            replace(options, clicked=None, explained=None),
            (selection, state.baseline, state.include_unknown) if options.target is None else None,
            options.plotted_only and {axis and axis.column for axis in (state.x, state.y)},
            get_field_values(state, ("focus", "measure", *COLUMN_ROLE_FIELDS)),
        )
        return cls(inputs, resolved)

    def format_subject(self) -> str | None:
        return self.resolved.state.tree.target or format_explained_selection(self.resolved)

    def can_replace_axes(self) -> bool:
        """Return False if the selection or the tree is defined on the plotted columns."""
        selection, options = self.resolved.state.selection, self.resolved.state.tree
        is_drawn = selection and get_plotted_columns(self.resolved) <= set(selection.columns())
        return not (is_drawn or options.plotted_only)

    def grow_tree(self, progress: Progress) -> Tree:
        state, options = self.resolved.state, self.resolved.state.tree
        if (options.max_leaves or 0) > MAX_LEAVES:
            raise InputError(
                f"The page draws up to {MAX_LEAVES} leaves; `gainscope tree` has more."
            )
        is_unbounded = options.depth is not None or not options.chance
        growth_options = GrowthOptions(
            measure=state.measure,
            depth=options.depth,
            min_leaf=options.min_leaf,
            max_leaves=options.max_leaves or (MAX_LEAVES if is_unbounded else None),
            chance=options.chance,
        )
        held_out = options.held_out if options.held_out.strip() else None
        tree = fit_target_tree(self._resolve_target(), growth_options, held_out, progress)
        # The first drawing scans every row for its cached histograms, so it belongs in the job.
        TreeDrawing(tree, "cards", ()).to_svg()
        return tree

    def _resolve_target(self) -> AnalysisTarget:
        resolved, state = self.resolved, self.resolved.state
        options = state.tree
        if options.target is not None:
            target = resolved.resolve_column_target(options.target)
        else:
            if (selection := get_explained_selection(state)) != state.selection:
                state = replace(state, selection=selection)
                resolved = ResolvedState(state, resolved.source_table, resolved)
            assert resolved.target
            target = resolved.target
        if options.plotted_only:
            plotted_names = get_plotted_columns(resolved).intersection(resolved.user_table.names)
            target = target.restrict_columns(plotted_names)
        is_allowed = options.use_selected_on or options.plotted_only
        return target.allow_selected_on() if is_allowed else target
