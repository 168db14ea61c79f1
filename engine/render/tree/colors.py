"""Class colors of a decision tree."""

from __future__ import annotations

import colorsys

from gainscope.engine.render.svg.style import BASELINE_COLOR, SELECTED_COLOR, UNSELECTED_COLOR
from gainscope.engine.tree.structure import TreeStructure

# Orange and gray are reserved for selected and unselected rows.
_PALETTE = (
    *("#3b7dd8", "#1fa37a", "#a259d9", "#d9467a", "#c9a20d", "#17a8c9", "#8a5a3c"),
    *("#7cb518", "#4b4bc4", "#c62f2f", "#0e6e6e", "#e58fd0", "#5d7a1e", "#8fb4f0"),
    *("#7a2368", "#6fd6b0", "#23406e", "#d9b98c", "#b9a3f0", "#f09a9a"),
)


def get_tree_colors(tree: TreeStructure) -> tuple[str, ...]:
    """Return a hex color for each of `tree.classes`."""
    if tree.target_column is None:
        return (BASELINE_COLOR if tree.has_baseline else UNSELECTED_COLOR, SELECTED_COLOR)
    return make_class_colors(len(tree.classes))


def make_class_colors(class_count: int) -> tuple[str, ...]:
    """Return distinct hex colors. Beyond the palette, hues step by the golden angle."""
    generated = (
        _format_hex_color(colorsys.hls_to_rgb(i * 0.382 % 1, 0.35 + 0.12 * (i % 3), 0.55))
        for i in range(len(_PALETTE), class_count)
    )
    return (*_PALETTE[:class_count], *generated)


def tint_color(color: str, purity: float, class_count: int) -> str:
    """Blend `color` with white: 5% color for uniform classes, up to 45% at a `purity` of 1."""
    strength = 0.05 + 0.4 * max(purity * class_count - 1, 0) / (class_count - 1)
    channels = tuple(1 - strength * (1 - byte / 255) for byte in bytes.fromhex(color[1:]))
    return _format_hex_color(channels)


def _format_hex_color(channels: tuple[float, ...]) -> str:
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
