"""Find the two columns that jointly separate the classes best, even if neither does alone.

Every pair is screened on a coarse grid. The best few are then scored on finer grids and all rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.progress import Progress, ignore_progress
from gainscope.engine.findings.duplicate_groups import GroupedRanking, same_story
from gainscope.engine.findings.pair_bins import (
    FINE_BIN_COUNT,
    compute_coarse_bitmaps,
    compute_fine_bins,
)
from gainscope.engine.findings.pair_grids import GridScore, find_best_grid
from gainscope.engine.ranking import Ranking
from gainscope.engine.ranking.query import RankingQuery
from gainscope.engine.target import Grouping
from gainscope.engine.target.sampling import allocate_quotas, sample_rows

MAX_SCREENED_COLUMNS = 5_000
"""With more columns, only pairs among the best-ranked ones are screened."""

MAX_SCREENED_ROWS = 32_768
"""With more rows, the screening uses a sample in which the classes are as balanced as possible."""

_SCREENED_PAIR_COUNT = 24
_TOP_COLUMN_COUNT = 4


@dataclass(frozen=True)
class Pair:
    """Two columns, scored by the gain of the best grid over their scatterplot.

    Attributes:
        explained: `gain` as a fraction of the target's entropy.
        explained_alone: that fraction for the grid's `x` partition alone, and for its `y` one.
        cost: log2 of the number of grids and partner columns that it was chosen from.
        above_chance: whether the grid is above chance.
        axes_above_chance: for `x` and for `y`, whether it is above chance in the ranking, or adds
            more than chance to the other.
        n_columns: the number of eligible columns.
        n_screened: the number of columns whose pairs were all screened.
        n_rows: the number of rows in scope.
        n_rows_screened: the number of rows that the screening used.
    """

    x: str
    y: str
    gain: float
    explained: float
    explained_alone: tuple[float, float]
    cost: float
    above_chance: bool
    n_columns: int
    n_screened: int
    n_rows: int
    n_rows_screened: int
    axes_above_chance: tuple[bool, bool]

    @property
    def cut_short(self) -> bool:
        """Whether some eligible columns were not screened."""
        return self.n_screened < self.n_columns

    @property
    def summary(self) -> str:
        if not self.above_chance:
            pairs = zip((self.x, self.y), self.axes_above_chance, strict=True)
            if names := " and ".join(name for name, is_above in pairs if is_above):
                return f"No pair adds more than chance to {names} alone."
            return "No pair does better than it would in a random selection of this many rows."
        fractions = " and ".join(f"{fraction:.0%}" for fraction in self.explained_alone)
        return f"Together they explain {self.explained:.0%}; alone, {fractions}."

    @property
    def caveat(self) -> str:
        """Text that reports any column or row limit that the search reached; otherwise empty."""
        sentences = []
        if self.cut_short:
            sentences.append(
                f"Cut short: only pairs among the best {self.n_screened:,} of "
                f"{self.n_columns:,} columns were tried."
            )
        if self.n_rows_screened < self.n_rows:
            sentences.append(
                f"Pairs were screened on {self.n_rows_screened:,} rows, and the best scored on all."
            )
        return " ".join(sentences)


def best_pair(ranking: Ranking, progress: Progress | None = None) -> Pair | None:
    """Return the best pair for the target of `ranking`, or None with under two eligible columns.

    Identifiers, selected-on columns and their near-duplicates are excluded. `progress` receives the
    completed fraction, on any thread, and may raise to cancel the search.
    """
    query = ranking.query
    groups = same_story(ranking)
    names, eligible_count = _select_columns(ranking, groups)
    if eligible_count < 2:
        return None

    cells = np.full(ranking.table.n_rows, query.totals.size, np.int32)
    for cell in np.flatnonzero(query.totals).tolist():
        cells[query.get_cell_mask(cell)] = cell
    rng = np.random.default_rng(0)
    pairs, screened_row_count = _screen_sampled_rows(
        ranking, names, cells, rng, progress or ignore_progress
    )
    # The coarse grid underestimates columns whose best split is far from their median.
    top_names = [group.representative.name for group in groups.ranked[:_TOP_COLUMN_COUNT]]
    pairs += combinations(top_names, 2)

    scores = _score_pairs(ranking, pairs, cells, rng)
    attributes = ranking.score_columns(list({name for pair in pairs for name in pair}))
    above_chance = {attribute.name for attribute in attributes if attribute.above_chance}
    (x, y), score = max(
        zip(pairs, scores, strict=True),
        key=lambda item: (
            item[1].margin > 0 or not above_chance.isdisjoint(item[0]),
            item[1].margin,
        ),
    )
    for name, other_gain in zip((y, x), score.axis_gains, strict=True):
        if score.total_gain - other_gain > score.threshold:
            above_chance.add(name)
    if score.margin > 0 and above_chance.isdisjoint((x, y)):
        above_chance |= {x, y}
    total_entropy = query.row_count * query.entropy or 1.0
    x_fraction, y_fraction = (max(gain, 0) / total_entropy for gain in score.axis_gains)
    if y_fraction > x_fraction:
        x, y, x_fraction, y_fraction = y, x, y_fraction, x_fraction
    return Pair(
        x=x,
        y=y,
        gain=score.total_gain / query.row_count,
        explained=min(score.total_gain / total_entropy, 1),
        explained_alone=(x_fraction, y_fraction),
        cost=score.cost,
        above_chance=score.margin > 0,
        n_columns=eligible_count,
        n_screened=len(names),
        n_rows=query.row_count,
        n_rows_screened=screened_row_count,
        axes_above_chance=(x in above_chance, y in above_chance),
    )


def _select_columns(ranking: Ranking, groups: GroupedRanking) -> tuple[list[str], int]:
    """Return the names of the columns to screen, and the number of eligible columns."""
    table = ranking.table
    excluded = {
        attribute.name
        for group in groups.selected_on
        for attribute in (group.representative, *group.duplicates)
    }.union(ranking.identifier_names)
    names = [info.name for info in table.infos if info.is_informative and info.name not in excluded]
    if len(names) <= MAX_SCREENED_COLUMNS:
        return names, len(names)
    eligible = set(names)
    attributes = ranking.attributes(0, MAX_SCREENED_COLUMNS + len(table.names) - len(names))
    ranked_names = [attribute.name for attribute in attributes if attribute.name in eligible]
    return ranked_names[:MAX_SCREENED_COLUMNS], len(names)


def _screen_sampled_rows(
    ranking: Ranking, names: list[str], cells: Array, rng: np.random.Generator, progress: Progress
) -> tuple[list[tuple[str, str]], int]:
    """Return the best pairs on the coarse grid, and the number of rows sampled."""
    # This import loads TensorFlow.
    from gainscope.engine.findings.pair_screen import CHUNK_WORDS, screen_pairs

    totals = ranking.query.totals
    quotas = allocate_quotas(totals.ravel(), MAX_SCREENED_ROWS)
    rows = np.concatenate(
        [sample_rows(cells == cell, quota, rng) for cell, quota in enumerate(quotas) if quota]
    )
    chunk_counts = -(-quotas // (64 * CHUNK_WORDS))
    padding = 64 * CHUNK_WORDS * chunk_counts - quotas
    bit_indices = np.arange(len(rows)) + (padding.cumsum() - padding).repeat(quotas)
    classes = cells[rows] % totals.shape[1]
    bitmaps = ranking.table.map_columns(compute_coarse_bitmaps, names, rows, classes, bit_indices)
    index_pairs = screen_pairs(
        np.stack(bitmaps).view(np.uint64),
        np.arange(totals.size).repeat(chunk_counts),
        quotas.reshape(totals.shape).astype(np.int32),
        _SCREENED_PAIR_COUNT,
        progress,
    )
    return [(names[x], names[y]) for x, y in index_pairs.tolist()], len(rows)


def _score_pairs(
    ranking: Ranking, pairs: list[tuple[str, str]], cells: Array, rng: np.random.Generator
) -> list[GridScore]:
    """Return the best fine grid of each pair, counted on all rows in scope."""
    table, query = ranking.table, ranking.query
    cell_count, axis_size = query.totals.size, FINE_BIN_COUNT + 1
    scope = cells < cell_count
    rows = None if query.covers_all_rows else np.flatnonzero(scope)
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    sample = sample_rows(scope, MAX_SCREENED_ROWS, rng)
    bins = dict(zip(names, table.map_columns(compute_fine_bins, names, sample, rows), strict=True))
    cell_offsets = axis_size**2 * (cells if rows is None else cells[rows])
    grouping = ranking.grouping if query.options.chance else None
    scores = []
    for x, y in pairs:
        flat_indices = cell_offsets + (bins[x] * np.int16(axis_size) + bins[y])
        flat_counts = np.bincount(flat_indices, minlength=cell_count * axis_size**2)
        is_ordered = table.info(x).kind != "category", table.info(y).kind != "category"
        counts = flat_counts.reshape(-1, axis_size, axis_size)
        score = find_best_grid(counts, is_ordered, query)
        if grouping is not None:
            # Dependent rows favor fine grids, so the grid is chosen again under the design effect.
            row_bins = flat_indices % axis_size**2
            effect = _compute_design_effect(score, counts, row_bins, grouping, query)
            score = find_best_grid(counts, is_ordered, query, effect)
            threshold = score.threshold / effect
            effect = _compute_design_effect(score, counts, row_bins, grouping, query)
            margin = score.total_gain / effect - threshold if score.margin > -np.inf else -np.inf
            score = replace(score, threshold=threshold * effect, margin=margin)
        scores.append(score)
    return scores


def _compute_design_effect(
    score: GridScore, counts: Array, row_bins: Array, grouping: Grouping, query: RankingQuery
) -> float:
    """Return the design effect of the rate of the largest class in each row's rectangle.

    `counts` is `[cell, x bin, y bin]`, and `row_bins` indexes its last two axes, flattened.
    """
    rectangles = score.rectangles.ravel()
    class_counts = counts.reshape(*query.totals.shape, -1).sum(axis=0)
    sizes = np.bincount(rectangles, class_counts.sum(axis=0))
    largest_class = query.totals.sum(axis=0).argmax()
    rates = np.bincount(rectangles, class_counts[largest_class]) / np.maximum(sizes, 1)
    predictions = np.zeros(query.table_row_count)
    predictions[grouping.grouped_rows.rows] = rates[rectangles][row_bins]
    return grouping.compute_design_effect(predictions)
