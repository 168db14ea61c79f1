"""What the browser receives for a tree."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, get_args

from gainscope.app.dashboard.messages import Payload
from gainscope.engine import InputError, Selection, Table
from gainscope.engine.conditions.levels import get_levels
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.column import Column, ColumnInfo
from gainscope.engine.core.formatting import elide_common_prefixes
from gainscope.engine.ranking import Measure
from gainscope.engine.render.tree.colors import get_tree_colors
from gainscope.engine.render.tree.drawing import TreeDrawing, TreeLayout, describe_node
from gainscope.engine.selection import And, Or
from gainscope.engine.target import MAX_CLASSES
from gainscope.engine.tree import Evaluation, Tree
from gainscope.engine.tree.paths import Path, build_row_columns

_MAX_CLASSES_BY_KIND = {"category": MAX_CLASSES, "number": 12}
_MAX_SUGGESTED_TARGETS = 4
_MAX_SUGGESTED_LEVELS = 100
_VISIBLE_NAME_LENGTH = 16
_COLLAPSED_FILL_FRACTION = 0.9
"""How much of the viewport a tree may fill once it has to be collapsed."""

type Size = tuple[float, float]


class DrawingsPayload(Payload):
    """Both layouts as SVG, so that the browser can choose by its viewport's size."""

    layouts: dict[TreeLayout, str]
    is_stump: bool
    n_hidden: int
    cards_min_size: Size
    descriptions: dict[str, list[str]]


class ClassPayload(Payload):
    name: str
    color: str


class EvaluationPayload(Payload):
    """`names` are the class names without long common prefixes."""

    accuracy: float
    baseline: float
    method: str
    classes: list[ClassPayload]
    names: Sequence[str]
    confusion: list[list[int]]


class ValueField(Payload):
    """The input for one of the tree's columns. Only a number has `thresholds`."""

    name: str
    text: str
    is_typed: bool
    levels: list[str]
    thresholds: list[str] | None


class StepPayload(Payload):
    question: str
    column: str
    value_text: str
    answer: bool


class PathPayload(Payload):
    steps: list[StepPayload]
    leaf: str
    verdict: str
    actual: str | None


class DecisionPathPayload(Payload):
    """The inputs and, given a `row` or typed values (`changed`), their path through the tree."""

    row: int | None
    changed: bool
    fields: list[ValueField]
    path: PathPayload | None = None
    color: str | None = None
    held_out: bool = False
    error: str | None = None


class TreePayload(Payload):
    """The fields from `number` on are set only if `phase` is "grown".

    Attributes:
        options: every field of `TreeOptions`, including those at their default.
        examples: suggested target columns.
        number: identifies the tree. The browser sends it back with a click on a node.
        earlier: the selection that the tree explains, if clicks on its nodes have replaced it.
        chosen: the keys of the selected nodes.
    """

    options: dict[str, object]
    measure: Measure
    examples: list[str]
    phase: Literal["idle", "growing", "refused", "grown"]
    error: str | None = None
    summary: str | None = None
    number: int | None = None
    drawings: DrawingsPayload | None = None
    earlier: str | None = None
    chosen: list[str] | None = None
    decision_path: DecisionPathPayload | None = None
    evaluation: EvaluationPayload | None = None
    can_plot: bool = False


def is_tree_target(info: ColumnInfo) -> bool:
    """Return True for a category, or a number with few distinct values."""
    return 2 <= info.distinct <= _MAX_CLASSES_BY_KIND.get(info.kind, 0)


def suggest_targets(table: Table) -> list[str]:
    """Return a few targets, starting with the last category, which is usually the class column."""
    infos = sorted(filter(is_tree_target, table.infos), key=lambda info: info.kind != "category")
    last_category = [info for info in infos if info.kind == "category"][-1:]
    return list(dict.fromkeys(info.name for info in last_category + infos))[:_MAX_SUGGESTED_TARGETS]


def choose_collapsed_keys(tree: Tree, viewport: Size | None) -> frozenset[str]:
    """Return the nodes to collapse so that `tree` fits `viewport`. Shallow nodes stay expanded."""
    inner_keys = sorted((key for key, node in tree.nodes.items() if node.split_rule), key=len)

    def is_within_viewport(layout: TreeLayout, collapsed: Collection[str], fraction: float) -> bool:
        if viewport is None:
            return True
        drawing, (width, height) = TreeDrawing(tree, layout, collapsed), viewport
        return drawing.width <= fraction * width and drawing.height <= fraction * height

    def choose_expanded_keys(layout: TreeLayout) -> set[str]:
        expanded = {""}
        for key in inner_keys[1:]:
            collapsed = set(inner_keys) - expanded - {key}
            if key[:-1] in expanded and is_within_viewport(
                layout, collapsed, _COLLAPSED_FILL_FRACTION
            ):
                expanded.add(key)
        return expanded

    if is_within_viewport("compact", (), 1) or is_within_viewport("cards", (), 1):
        return frozenset()
    cards, compact = choose_expanded_keys("cards"), choose_expanded_keys("compact")
    # Cards are more readable, so they are used unless they show under half as many nodes.
    return frozenset(inner_keys) - (compact if len(compact) > 2 * len(cards) else cards)


def render_drawings(
    tree: Tree, collapsed_keys: Collection[str], highlighted_key: str | None
) -> DrawingsPayload:
    drawings = {
        layout: TreeDrawing(tree, layout, collapsed_keys) for layout in get_args(TreeLayout)
    }
    cards = drawings["cards"]
    return DrawingsPayload(
        layouts={
            layout: drawing.to_svg(highlighted_key, for_page=True)
            for layout, drawing in drawings.items()
        },
        is_stump=len(tree.nodes) == 1,
        n_hidden=len(tree.nodes) - len(cards.nodes),
        cards_min_size=cards.min_size,
        descriptions={key: describe_node(tree, node) for key, node in cards.nodes.items()},
    )


def get_labeled_selection(tree: Tree, key: str) -> Selection:
    """Return the rows of node `key` without the unlabeled ones, which the tree does not count."""
    return And.combine(tree.get_node_selection(key), *tree.target.get_labeled_clauses())


def get_selected_keys(tree: Tree, selection: Selection | None) -> list[str]:
    """Return the keys of the nodes whose union is `selection`."""
    if selection is None:
        return []
    clauses = {selection, *(selection.parts if isinstance(selection, Or) else ())}
    return [key for key in tree.nodes if get_labeled_selection(tree, key) in clauses]


def describe_evaluation(tree: Tree, evaluation: Evaluation) -> EvaluationPayload:
    indices, colors = evaluation.observed_classes, get_tree_colors(tree)
    classes = [ClassPayload(tree.class_names[index], colors[index]) for index in indices]
    return EvaluationPayload(
        accuracy=evaluation.accuracy,
        baseline=evaluation.baseline,
        method=evaluation.method_text,
        classes=classes,
        names=elide_common_prefixes([each.name for each in classes], _VISIBLE_NAME_LENGTH),
        confusion=evaluation.confusion[indices][:, indices].tolist(),
    )


def describe_decision_path(
    tree: Tree, row_index: int | None, typed_values: Mapping[str, str]
) -> DecisionPathPayload:
    """Trace a row through `tree`, with `typed_values` in place of its own. Blank means missing."""
    overrides = {name: text or None for name, text in typed_values.items() if name in tree.columns}
    row: int | dict[str, str] = {} if row_index is None else row_index
    fields: list[ValueField] = []
    try:
        columns = build_row_columns(tree, row, {})
        fields = [_describe_field(tree, column, typed_values) for column in columns.values()]
        path = tree.path(row, overrides) if row_index is not None or overrides else None
    except InputError as error:
        return DecisionPathPayload(row_index, bool(overrides), fields, error=str(error))
    if path is None:
        return DecisionPathPayload(row_index, bool(overrides), fields)
    return DecisionPathPayload(
        row_index,
        bool(overrides),
        fields,
        path=_describe_path(path),
        color=get_tree_colors(tree)[tree.nodes[path.leaf].majority_class],
        held_out=row_index is not None and row_index in tree.held_out_rows,
    )


def _describe_path(path: Path) -> PathPayload:
    steps = [
        StepPayload(step.question, step.column, step.value_words, step.answer) for step in path
    ]
    return PathPayload(steps, path.leaf, path.verdict, path.actual)


def _describe_field(tree: Tree, column: Column, typed_values: Mapping[str, str]) -> ValueField:
    """`column` holds the value of the traced row."""
    name, info = column.name, tree.table.info(column.name)
    value = None if column.missing_mask[0] else column.decode_value(column.values[0])
    rules = (node.split_rule for node in tree.nodes.values() if node.split_rule)
    thresholds = (rule.threshold for rule in rules if rule.column == name)
    return ValueField(
        name=name,
        text=typed_values.get(name, "" if value is None else format_value(value, info)),
        is_typed=name in typed_values,
        levels=list(map(str, get_levels(tree.table, name)[:_MAX_SUGGESTED_LEVELS])),
        thresholds=[format_value(each, info) for each in thresholds if each is not None]
        if info.kind == "number"
        else None,
    )
