"""The histogram payload that the grid of histograms and the ranking's expanded row share."""

from __future__ import annotations

from collections.abc import Sequence

from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.engine import InputError, Selection
from gainscope.engine.aggregates.bins import DEFAULT_BIN_OPTIONS, BinOptions, Bins
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.aggregates.rates import compute_rate_intervals, locate_spans
from gainscope.engine.conditions import to_words
from gainscope.engine.core.column import Kind
from gainscope.engine.core.formatting import elide_common_prefixes
from gainscope.engine.selection import Range

WIDE_AXIS_LENGTH = 90
"""The number of characters that fit along the axis of an enlarged chart."""

_MAX_ZOOM_DEPTH = 50
_VISIBLE_LABEL_LENGTH = 24


class HistogramCard(Payload):
    """One column. Every list of counts has an element for each bin.

    Attributes:
        names: the `labels` without long common prefixes.
        selected: `selected`, `baseline` and `left_out` are disjoint parts of `totals`.
        counted: the rows that are selected or compared: the denominator of a rate.
        intervals: the 95% interval of each rate, if rates are shown.
        spans: the extent of the split's side, in bin widths.
        window: the text of the range that is zoomed to.
    """

    name: str
    kind: Kind
    note: str
    labels: Sequence[str]
    names: Sequence[str]
    ticks: Sequence[tuple[float, str]]
    has_missing: bool
    totals: list[int]
    selected: list[int] | None
    baseline: list[int] | None
    left_out: list[int] | None = None
    counted: list[int] | None = None
    base_rate: float | None = None
    intervals: list[tuple[float, float]] | None = None
    spans: list[tuple[float, float]] | None = None
    window: str | None = None


def build_cards(
    resolved: ResolvedState,
    names: Sequence[str],
    options: BinOptions = DEFAULT_BIN_OPTIONS,
    *,
    shows_rate: bool,
    side: Selection | None = None,
) -> list[tuple[HistogramCard, Bins]]:
    """Return the card and the bins of each of `names`. `side` is the side of a split to mark."""
    table, row_sets = resolved.user_table, resolved.row_sets
    subsets = [row_sets.selected, row_sets.baseline, row_sets.left_out] if row_sets else [None] * 3
    side_rows = resolved.get_subset(side) if side else None
    histograms = compute_histograms(table, names, resolved.focus, [*subsets, side_rows], options)
    results = []
    for name, histogram in zip(names, histograms, strict=True):
        bins, totals = histogram.bins, histogram.totals
        selected, baseline, left_out, side_counts = histogram.counts
        card = HistogramCard(
            name=name,
            kind=table.info(name).kind,
            note=bins.note,
            labels=bins.labels,
            names=elide_common_prefixes(bins.labels, _VISIBLE_LABEL_LENGTH),
            ticks=bins.ticks,
            has_missing=bins.has_missing,
            totals=totals,
            selected=selected,
            baseline=baseline,
            left_out=left_out,
            window=to_words(options.window, table, named=False) if options.window else None,
        )
        if row_sets and selected is not None:
            card.base_rate, card.counted = row_sets.base_rate, totals
            if baseline is not None:
                card.counted = [a + b for a, b in zip(selected, baseline, strict=True)]
            elif left_out is not None:
                card.counted = [a - b for a, b in zip(totals, left_out, strict=True)]
            if shows_rate:
                card.intervals = compute_rate_intervals(selected, card.counted)
        if side_counts is not None:
            bin_count = len(totals) - bins.has_missing
            card.spans = locate_spans(side_counts[:bin_count], totals[:bin_count])
            if bins.has_missing and side_counts[-1]:
                card.spans.append((bin_count, bin_count + 1))
        results.append((card, bins))
    return results


def get_zoom_window(resolved: ResolvedState, zoom: tuple[Range, ...], name: str) -> Range | None:
    """Return the innermost range of `zoom`, if it is a range of the number or time `name`."""
    is_ordered = resolved.user_table.info(name).kind in ("number", "time")
    return zoom[-1] if zoom and zoom[-1].column == name and is_ordered else None


def push_zoom(zoom: tuple[Range, ...], bins: Bins, first: int, last: int) -> tuple[Range, ...]:
    """Return `zoom` with the range of the bins `first` to `last` added, less any missing bin."""
    last = min(last, len(bins.clauses) - 1 - bins.has_missing)
    window = bins.select_range(first, last) if first <= last else None
    if not isinstance(window, Range):
        raise InputError("Only a range of numbers or times can be zoomed.")
    outer = [each for each in zoom if each.column == window.column and each != window]
    return (*outer, window)[-_MAX_ZOOM_DEPTH:]
