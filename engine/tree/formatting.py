"""Display text for a tree and its evaluation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gainscope.engine.core.formatting import format_count, format_percent
from gainscope.engine.tree.evaluation import Evaluation
from gainscope.engine.tree.structure import Node, StopReason, TreeStructure

_MAX_NAMED_HEADINGS = 6
_MAX_LISTED_CLASSES = 3
_MAX_LISTED_COLUMNS = 4

STOP_REASON_TEXTS: dict[StopReason, str] = {
    "pure": "All its rows are of one class.",
    "depth": "It is at the greatest depth allowed.",
    "small": "No split of use leaves enough rows on both sides.",
    "chance": "No split of its rows beats chance.",
    "alike": "No split tells its rows apart.",
    "leaves": "The tree has as many leaves as are allowed.",
}


def format_class_counts(
    tree: TreeStructure, node: Node, max_classes: int = _MAX_LISTED_CLASSES
) -> str:
    """Return text such as "48 versicolor, 5 virginica", summing the classes after `max_classes`."""
    counts = node.class_counts
    present = sorted(
        (index for index, count in enumerate(counts) if count), key=lambda index: -counts[index]
    )
    listed = present if len(present) <= max_classes + 1 else present[:max_classes]
    texts = [f"{counts[index]:,} {tree.class_names[index]}" for index in listed]
    if others := present[len(listed) :]:
        texts.append(f"{sum(counts[index] for index in others):,} of {len(others)} other classes")
    return ", ".join(texts)


def format_prediction(tree: TreeStructure, leaf: Node) -> str:
    """Return text such as "virginica (98% of 45 rows)"."""
    name = tree.class_names[leaf.majority_class]
    return f"{name} ({format_percent(leaf.purity)} of {format_count(leaf.row_count, 'row')})"


def format_summary(tree: TreeStructure) -> str:
    """Describe the tree's size, its training rows, any early stop and the excluded columns."""
    size = f"{format_count(len(tree.leaves), 'leaf', 'leaves')}, depth {tree.depth}"
    sentences = [f"{size}, grown on {format_count(len(tree.train_rows), 'row')}."]
    if stop_reason := tree.nodes[""].stop_reason:
        sentences.append(STOP_REASON_TEXTS[stop_reason])
    elif any(leaf.stop_reason == "leaves" for leaf in tree.leaves):
        sentences.append("It stopped at the limit on leaves.")
    if tree.target.selected_on:
        sentences.append(f"Left out, as selected on: {_format_names(tree.target.selected_on)}.")
    if tree.near_duplicates:
        sentences.append(f"Left out, as near-copies: {_format_names(tree.near_duplicates)}.")
    return " ".join(sentences)


def format_evaluation(evaluation: Evaluation) -> str:
    accuracy = format_percent(evaluation.accuracy, 1)
    baseline = format_percent(evaluation.baseline, 1)
    return (
        f"Held-out accuracy {accuracy}, against {baseline} for the majority class: "
        f"{evaluation.method_text}."
    )


def format_confusion_matrix(
    tree: TreeStructure, evaluation: Evaluation
) -> tuple[list[str], list[list[str]]]:
    """Return the headings and rows. With many classes, the headings are numbers."""
    observed = evaluation.observed_classes
    headings = names = [tree.class_names[index] for index in observed]
    if len(observed) > _MAX_NAMED_HEADINGS:
        headings = [str(number) for number in range(1, len(observed) + 1)]
        names = [f"{number:>2} {name}" for number, name in zip(headings, names, strict=True)]
    matrix = evaluation.confusion[observed][:, observed].tolist()
    rows = [
        [name, *(f"{count:,}" for count in counts)]
        for name, counts in zip(names, matrix, strict=True)
    ]
    return ["actual ↓ predicted →", *headings], rows


def format_outline(tree: TreeStructure) -> Iterator[str]:
    """Yield one indented line per node."""
    for key, node in tree.nodes.items():
        prefix = "".join("│  " if branch == "y" else "   " for branch in key[:-1])
        prefix += {"": "", "y": "├─ yes: ", "n": "└─ no: "}[key[-1:]]
        if node.split_rule:
            question = node.split_rule.format_question(tree.table, full=True)
            counts = f"{format_count(node.row_count, 'row')}: {format_class_counts(tree, node)}"
            yield f"{prefix}{question}  [{counts}]"
        else:
            yield f"{prefix}→ {format_prediction(tree, node)}"


def _format_names(names: Sequence[str]) -> str:
    text = ", ".join(names[:_MAX_LISTED_COLUMNS])
    omitted_count = len(names) - _MAX_LISTED_COLUMNS
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
