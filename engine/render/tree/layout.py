"""Node placement for a decision tree.

Nodes are keyed by their path from the root, a string of "y" and "n". Each function takes every
node's `(width, height)` in preorder, and returns boxes whose bounding box starts at (0, 0).
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate, zip_longest

from gainscope.engine.render.svg.box import Box

VERTICAL_GAP = 36

_HORIZONTAL_GAP = 14
_INDENT = 40
_LEAF_PITCH = 30


def arrange_top_down(sizes: Mapping[str, tuple[float, float]]) -> dict[str, Box]:
    """Center each node over its two subtrees, which are as close as their contours allow."""
    # A contour is a subtree's (left, right) extent at each depth, relative to its root's center.
    contours: dict[str, list[tuple[float, float]]] = {}
    offsets: dict[str, float] = {}
    for key in reversed(list(sizes)):
        contour = [(-sizes[key][0] / 2, sizes[key][0] / 2)]
        if key + "y" in sizes:
            yes_contour, no_contour = contours.pop(key + "y"), contours.pop(key + "n")
            overlap = max(yes[1] - no[0] for yes, no in zip(yes_contour, no_contour, strict=False))
            shift = (overlap + _HORIZONTAL_GAP) / 2
            offsets[key + "y"], offsets[key + "n"] = -shift, shift
            contour += [
                (yes[0] - shift if yes else no[0] + shift, no[1] + shift if no else yes[1] - shift)
                for yes, no in zip_longest(yes_contour, no_contour)
            ]
        contours[key] = contour

    level_heights = [0.0] * len(contours[""])
    for key, (_, height) in sizes.items():
        level_heights[len(key)] = max(level_heights[len(key)], height + VERTICAL_GAP)
    level_tops = [0.0, *accumulate(level_heights)]
    root_x = -min(left for left, _ in contours[""])
    boxes: dict[str, Box] = {}
    for key, (width, height) in sizes.items():
        center_x = boxes[key[:-1]].center_x + offsets[key] if key else root_x
        boxes[key] = Box(center_x - width / 2, level_tops[len(key)], width, height)
    return boxes


def arrange_left_to_right(sizes: Mapping[str, tuple[float, float]]) -> dict[str, Box]:
    """Stack the leaves in a column on the right, with each split between its two subtrees."""
    # In-order traversal alternates between leaves and splits.
    keys = sorted(sizes, key=lambda key: key.replace("y", "a") + "b")
    split_rights = [len(key) * _INDENT + sizes[key][0] for key in keys[1::2]]
    leaf_left = max(split_rights, default=-_INDENT) + _INDENT
    leaf_width = max(sizes[key][0] for key in keys[::2])
    return {
        key: Box(len(key) * _INDENT, index * _LEAF_PITCH / 2, *sizes[key])
        if index % 2
        else Box(leaf_left, index * _LEAF_PITCH / 2, leaf_width, sizes[key][1])
        for index, key in enumerate(keys)
    }
