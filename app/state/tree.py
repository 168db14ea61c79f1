"""The Tree tab's part of the state."""

from __future__ import annotations

import msgspec

from gainscope.engine.selection import AnySelection


class TreeOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The tree's target and growth options. Most are arguments of `fit_tree`."""

    target: str | None = None
    depth: int | None = None
    min_leaf: int = 1
    max_leaves: int | None = None
    chance: bool = True
    held_out: str = ""
    use_selected_on: bool = False
    plotted_only: bool = False
    """Whether to split only on the scatterplot's two columns."""
    clicked: AnySelection | None = None
    """The selection made by clicking nodes. While it is current, the target is `explained`."""
    explained: AnySelection | None = None
