"""The three disjoint sets of rows that every plot and count of a selection distinguishes."""

from __future__ import annotations

from typing import NamedTuple

from gainscope.engine.aggregates.subset import Subset


class RowSets(NamedTuple):
    """Disjoint subsets of the focus.

    With a baseline, the rows in none of the three sets are neither selected nor in the baseline.
    Without one, the three sets partition the focus.

    Attributes:
        selected: the selected rows that analyses count.
        compared: the rows that they are compared with: the baseline, or all other labeled rows.
        left_out: the rows in both the selection and the baseline, and those for which the
            selection's condition is unknown. None if there are none.
        has_baseline: whether `compared` is a baseline.
    """

    selected: Subset
    compared: Subset
    left_out: Subset | None
    has_baseline: bool

    @property
    def baseline(self) -> Subset | None:
        """`compared` if it is a baseline, and otherwise None."""
        return self.compared if self.has_baseline else None

    @property
    def base_rate(self) -> float:
        """The fraction of the counted rows that are selected, or 0 if no row is counted."""
        return self.selected.count / max(self.selected.count + self.compared.count, 1)
