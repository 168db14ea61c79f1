"""The Tree tab: a tree is grown in a job, then drawn, traced and selected from."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from gainscope.app.dashboard.background import BackgroundResult, Outcome
from gainscope.app.dashboard.column_search import ColumnList, SearchText, list_columns
from gainscope.app.dashboard.context import PageContext
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.overlays import Overlays, Region
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.scheduler import Job
from gainscope.app.features.tree.payloads import (
    Size,
    TreePayload,
    choose_collapsed_keys,
    describe_decision_path,
    describe_evaluation,
    get_labeled_selection,
    get_selected_keys,
    is_tree_target,
    render_drawings,
    suggest_targets,
)
from gainscope.app.features.tree.request import (
    TreeRequest,
    format_explained_selection,
    get_explained_selection,
    get_plotted_columns,
)
from gainscope.app.state import COLUMN_ROLE_FIELDS, SELECTION_FIELDS
from gainscope.app.state.selection_edits import SelectionMode, combine_selection
from gainscope.app.state.tree import TreeOptions
from gainscope.engine import InputError
from gainscope.engine.aggregates.axes import get_default_axis
from gainscope.engine.core.geometry import Axis
from gainscope.engine.ranking import Measure
from gainscope.engine.render.tree.colors import get_tree_colors
from gainscope.engine.render.tree.dot import render_dot
from gainscope.engine.render.tree.drawing import TreeDrawing, TreeLayout
from gainscope.engine.report import Section
from gainscope.engine.report.tree import make_tree_section
from gainscope.engine.tree import Evaluation, Tree
from gainscope.engine.tree.formatting import format_summary


@dataclasses.dataclass(frozen=True)
class _GrownTree:
    """The job's value. `axes` are the tree's columns if it has exactly two."""

    number: int
    tree: Tree
    axes: tuple[Axis, ...]
    can_replace_axes: bool
    evaluation: Evaluation | None = None


class _TypedValues(NamedTuple):
    """The texts, by column name, that override the values of the row `row_index`."""

    row_index: int | None
    texts: Mapping[str, str]


class _Result(NamedTuple):
    payload: TreePayload
    collapsed_keys: frozenset[str] = frozenset()
    regions: tuple[Region, ...] = ()


class TreeTab(ViewFeature[_Result]):
    """Workers read its attributes, so they are replaced and never mutated."""

    name = "tree"
    tabs = ("tree",)
    watched_fields = (
        *SELECTION_FIELDS,
        *COLUMN_ROLE_FIELDS,
        "measure",
        "tree",
        "row",
        "x",
        "y",
        "tab",
    )

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._result: BackgroundResult[TreeRequest, _GrownTree] = BackgroundResult(
            self.scheduler, self.name, self._on_outcome
        )
        self._tree_numbers = itertools.count(1)
        self._user_collapsed_keys: frozenset[str] | None = None
        """`None` until the user collapses or expands a node; the tree then fits the viewport."""
        self._displayed_collapsed_keys: frozenset[str] = frozenset()
        self._viewport: Size | None = None
        self._typed_values = _TypedValues(None, {})
        self._applied_axes: tuple[Axis, ...] = ()
        self._render_drawings = lru_cache(maxsize=1)(render_drawings)
        self._choose_collapsed_keys = lru_cache(maxsize=1)(choose_collapsed_keys)
        context.report_sections.append(self._make_report_section)

    def on_state_resolved(self, resolved: ResolvedState) -> None:
        state, request = resolved.state, TreeRequest.from_state(resolved)
        if not self.is_visible(state):
            self.context.overlays = Overlays()
        if state.row != self._typed_values.row_index:
            self._typed_values = _TypedValues(state.row, {})
        if request == self._result.requested_key:
            return
        self._user_collapsed_keys = None
        self._render_drawings.cache_clear()
        self._choose_collapsed_keys.cache_clear()
        if request and self.is_visible(state):
            self._result.request(request, partial(self._grow_tree, request))
        else:
            self._result.clear()
        self.invalidate_payload()

    def compute_payload(self, resolved: ResolvedState) -> _Result:
        state, request = resolved.state, TreeRequest.from_state(resolved)
        payload = TreePayload(
            options=asdict(replace(state.tree, clicked=None, explained=None)),
            measure=state.measure,
            examples=[] if request else suggest_targets(resolved.user_table),
            phase="growing" if request else "idle",
        )
        outcome = self._result.get_latest()
        if outcome is None:
            return _Result(payload)
        if outcome.key != request:
            # The browser keeps the earlier tree on screen until the new one is grown.
            label = f"The earlier tree explains {outcome.key.format_subject()}"
            return _Result(replace(payload, summary=label if outcome.value else None))
        if outcome.value is None:
            return _Result(replace(payload, phase="refused", error=outcome.error))
        return self._describe_tree(resolved, outcome.value, payload)

    def publish_payload(self, result: _Result) -> None:
        self._displayed_collapsed_keys = result.collapsed_keys
        self.publisher.publish(self.name, result.payload)
        if self.is_visible(self.store.state):
            self.context.overlays = Overlays(self.context.overlays.highlight, result.regions)

    @query("targets")
    def list_targets(self, resolved: ResolvedState, search: SearchText) -> ColumnList:
        return list_columns(
            resolved.user_table, search, is_tree_target, lambda info: f"{info.distinct} classes"
        )

    @query("export")
    def export_tree(self, form: Literal["svg", "dot", "sql"], layout: TreeLayout) -> str:
        """Return the URL of a download."""
        if (tree := self._get_tree()) is None:
            raise InputError("There is no tree to export yet.")
        path = describe_decision_path(tree, *self._typed_values).path
        leaf_key = path.leaf if path else None
        if form == "svg":
            text = TreeDrawing(tree, layout, self._user_collapsed_keys or ()).to_svg(leaf_key)
        else:
            text = render_dot(tree, leaf_key) if form == "dot" else tree.to_sql()
        return self.session.create_download(f"tree.{form}", lambda file: file.write(text.encode()))

    @command("options")
    def update_options(self, changes: dict[str, object]) -> None:
        """Replace some fields of `TreeOptions`, or the state's `measure`."""
        state = self.store.state
        measure = msgspec.convert(changes.pop("measure", state.measure), Measure)
        options = msgspec.convert(msgspec.to_builtins(state.tree) | changes, TreeOptions)
        self.store.update_state(tree=options, measure=measure)

    @command("resume")
    def resume_job(self) -> None:
        """Continue the job that the user cancelled."""
        if request := self._result.requested_key:
            self._result.start(request, partial(self._grow_tree, request))

    @command("hover")
    def highlight_node(self, key: str | None = None) -> None:
        tree = self._get_tree()
        rows = (
            get_labeled_selection(tree, key)
            if tree and key is not None and key in tree.nodes
            else None
        )
        self.context.overlays = Overlays(rows, self.context.overlays.regions)

    @command("select")
    def select_node(self, number: int, key: str, mode: SelectionMode = "replace") -> None:
        state, grown = self.store.state, self._get_grown_tree()
        if grown is None or number != grown.number:
            return
        clause, options = get_labeled_selection(grown.tree, key), state.tree
        if options.target is None:
            clicked = combine_selection(state.selection, clause, mode)
            options = replace(options, clicked=clicked, explained=get_explained_selection(state))
        self.store.select(clause, mode, tree=options)

    @command("release")
    def reset_explained_selection(self, keep: Literal["current", "earlier"]) -> None:
        """After clicks on nodes, explain the selection that they made, or restore the earlier."""
        state = self.store.state
        self.store.update_state(
            selection=state.selection if keep == "current" else get_explained_selection(state),
            tree=replace(state.tree, clicked=None, explained=None),
        )

    @command("collapse")
    def toggle_collapsed(self, key: str) -> None:
        if (tree := self._get_tree()) and key in tree.nodes and tree.nodes[key].split_rule:
            self._user_collapsed_keys = self._displayed_collapsed_keys ^ {key}
            self._displayed_collapsed_keys = self._user_collapsed_keys
            self.invalidate_payload()

    @command("expand")
    def expand_all_nodes(self) -> None:
        self._user_collapsed_keys = frozenset()
        self.invalidate_payload()

    @command("resize")
    def set_viewport(self, width: float, height: float) -> None:
        """Set the size of the largest drawing that is readable in the browser."""
        self._viewport = (width, height)
        self.invalidate_payload()

    @command("follow")
    def pick_row(self, row: int | None = None) -> None:
        """Pick a row, or none, and discard any typed values."""
        self.store.pick_row(row)
        self._typed_values = _TypedValues(row, {})
        self.invalidate_payload()

    @command("set_value")
    def set_typed_value(self, column: str, text: str) -> None:
        if (tree := self._get_tree()) and column in tree.columns:
            texts = {**self._typed_values.texts, column: text}
            self._typed_values = _TypedValues(self.store.state.row, texts)
            self.invalidate_payload()

    @command("plot")
    def plot_tree_columns(self) -> None:
        """Set the scatterplot's axes to the tree's two columns."""
        if (grown := self._get_grown_tree()) and grown.axes:
            x, y = self._applied_axes = grown.axes
            self.store.update_state(x=x, y=y, undoable=False)

    def _get_grown_tree(self) -> _GrownTree | None:
        outcome = self._result.get_current(self._result.requested_key)
        return outcome.value if outcome else None

    def _get_tree(self) -> Tree | None:
        grown = self._get_grown_tree()
        return grown.tree if grown else None

    def _grow_tree(
        self, request: TreeRequest, job: Job, report_partial: Callable[[_GrownTree], None]
    ) -> _GrownTree:
        """Grow the tree, unless a cancelled job already has, and evaluate it. Runs in the job."""
        outcome = self._result.get_current(request)
        if not (grown := outcome.value if outcome else None):
            tree = request.grow_tree(partial(job.report_progress, text="Growing the tree…"))
            axis_names = tree.columns if len(tree.columns) == 2 else ()
            axes = tuple(get_default_axis(tree.table, name) for name in axis_names)
            grown = _GrownTree(next(self._tree_numbers), tree, axes, request.can_replace_axes())
            report_partial(grown)
        evaluation = grown.tree.evaluate(partial(job.report_progress, text="Trying held-out rows…"))
        return dataclasses.replace(grown, evaluation=evaluation)

    def _on_outcome(self, outcome: Outcome[TreeRequest, _GrownTree]) -> None:
        """Plot a newly grown tree's columns, unless the user has chosen the axes."""
        state, grown = self.store.state, None if outcome.is_final else outcome.value
        is_displayed = self.is_visible(state) and state.source == outcome.key.resolved.state.source
        has_user_axes = (state.x, state.y) not in ((None, None), self._applied_axes)
        if grown and grown.can_replace_axes and is_displayed and not has_user_axes:
            self.plot_tree_columns()
        self.invalidate_payload()

    def _describe_tree(
        self, resolved: ResolvedState, grown: _GrownTree, payload: TreePayload
    ) -> _Result:
        state, tree, typed = resolved.state, grown.tree, self._typed_values
        typed_texts = typed.texts if typed.row_index == state.row else {}
        decision_path = describe_decision_path(tree, state.row, typed_texts)
        leaf_key = decision_path.path.leaf if decision_path.path else None
        collapsed_keys = self._get_collapsed_keys(tree, leaf_key)
        is_plotted = bool(tree.columns) and set(tree.columns) <= get_plotted_columns(resolved)
        payload = replace(
            payload,
            phase="grown",
            number=grown.number,
            drawings=self._render_drawings(tree, collapsed_keys, leaf_key),
            summary=format_summary(tree),
            earlier=_format_replaced_selection(resolved),
            chosen=get_selected_keys(tree, state.selection),
            decision_path=decision_path,
            evaluation=grown.evaluation and describe_evaluation(tree, grown.evaluation),
            can_plot=bool(grown.axes) and not is_plotted,
        )
        colors = get_tree_colors(tree)
        regions = tuple(
            Region(tree.get_node_selection(leaf.key), colors[leaf.majority_class])
            for leaf in (tree.leaves if is_plotted else ())
        )
        return _Result(payload, collapsed_keys, regions)

    def _get_collapsed_keys(self, tree: Tree, leaf_key: str | None) -> frozenset[str]:
        """Automatic collapsing keeps the path to `leaf_key` expanded."""
        if (user_keys := self._user_collapsed_keys) is not None:
            return user_keys
        keys = self._choose_collapsed_keys(tree, self._viewport)
        return frozenset(key for key in keys if leaf_key is None or not leaf_key.startswith(key))

    def _make_report_section(self, resolved: ResolvedState) -> Section | None:
        outcome = self._result.get_current(TreeRequest.from_state(resolved))
        if not (outcome and outcome.value):
            return None
        return make_tree_section(outcome.value.tree, _format_replaced_selection(resolved))


def _format_replaced_selection(resolved: ResolvedState) -> str | None:
    """Return the text of the explained selection, if clicks on nodes have replaced it."""
    is_replaced = get_explained_selection(resolved.state) != resolved.state.selection
    return format_explained_selection(resolved) if is_replaced else None
