"""The rows that the page and the report describe: the selected or, if few, the unselected."""

from __future__ import annotations

from typing import NamedTuple

from gainscope.engine.ranking import Attribute, Ranking
from gainscope.engine.selection import Selection

_INVERSION_FRACTION = 0.9


class SplitSide(NamedTuple):
    selection: Selection | None
    row_count: int
    described_count: int


def get_enriched_side(ranking: Ranking, attribute: Attribute) -> SplitSide:
    """Return the side of the split in which the described rows are over-represented."""
    split = attribute.split
    row_count, selected_count = attribute.side_row_count, attribute.side_selected_count
    if split is None or not is_inverted(ranking):
        return SplitSide(attribute.side, row_count, selected_count)
    return SplitSide(
        split.right if attribute.side == split.left else split.left,
        ranking.n_rows - row_count,
        count_described_rows(ranking) - (row_count - selected_count),
    )


def is_inverted(ranking: Ranking) -> bool:
    return (ranking.n_selected or 0) > _INVERSION_FRACTION * ranking.n_rows


def count_described_rows(ranking: Ranking) -> int:
    return ranking.class_sizes[0 if is_inverted(ranking) else 1]
