"""Example selections, shown while the selection is empty."""

from __future__ import annotations

from itertools import accumulate

from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.aggregates.subset import Subset
from gainscope.engine.selection import Range, Selection
from gainscope.engine.table import Table

_MAX_SCANNED_COLUMNS = 200


def suggest_selections(table: Table, scope: Subset | None) -> list[Selection]:
    """Suggest the mode of the last small category, and the top fifth of the first measurement."""
    infos = [*table.infos[:_MAX_SCANNED_COLUMNS], *table.infos[_MAX_SCANNED_COLUMNS:][-1:]]
    classes = [i.name for i in infos if i.kind == "category" and 2 <= i.distinct <= 8][-1:]
    measures = [
        info.name
        for info in infos
        if info.kind == "number"
        and info.distinct > 2
        and not (info.distinct == table.n_rows and info.dtype.kind in "iu")
    ][:1]
    selections: list[Selection] = []
    for histogram in compute_histograms(table, classes + measures, scope):
        bins = histogram.bins
        totals = histogram.totals[: len(histogram.totals) - bins.has_missing]
        if len(totals) < 2:
            continue
        if isinstance(bins.clauses[0], Range):
            tail_counts = list(accumulate(reversed(totals[1:])))
            bar_count = 1 + min(
                range(len(tail_counts)), key=lambda i: abs(tail_counts[i] - sum(totals) / 5)
            )
            selections.append(bins.select_range(len(totals) - bar_count, len(totals) - 1))
        else:
            selections.append(bins.clauses[totals.index(max(totals))])
    return selections
