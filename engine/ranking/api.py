"""The ranking's entry points, which convert an analysis target to a `RankingQuery`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np

from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.ranking.query import Measure, RankingQuery, ScoringOptions
from gainscope.engine.ranking.ranking import Ranking
from gainscope.engine.ranking.warmup import compile_kernels
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget, GroupBy, Where, resolve_target
from gainscope.engine.target.exact_matches import set_aside_exact_matches

_MAX_CELLS_COUNTED_SEPARATELY = 8
"""Up to this many cells, one comparison pass per cell is faster than `np.bincount`."""


class NoRankingError(InputError):
    """There are no columns to rank, or fewer than two classes have rows in scope."""


def rank(
    table: Table,
    where: Where | None = None,
    *,
    target: str | None = None,
    within: Where | None = None,
    against: Where | None = None,
    given: Sequence[Where] = (),
    measure: Measure = "gain_ratio",
    textbook: bool = False,
    bands: bool = True,
    chance: bool = True,
    min_side: int = 1,
    selected_on: Sequence[str] = (),
    left_out: Sequence[str] = (),
    group_by: GroupBy = "auto",
    include_unknown: bool = False,
    identifiers: Mapping[str, bool] | None = None,
) -> Ranking:
    """Rank every column by how well it separates the selected rows, or a target's classes.

    Args:
        where: the selected rows.
        target: a column of classes, instead of `where`. Rows where it is missing are excluded.
        within: the only rows in scope.
        against: the baseline rows, instead of all unselected rows. Rows in both are excluded.
        given: accepted splits. Columns are scored by their gain conditional on these.
        measure: the score to sort by.
        textbook: score as C4.5 does: one branch per level, and no bands, pooling, guards, groups,
            identifiers or shift test. It implies `include_unknown`.
        bands: whether a split may be a band.
        chance: whether to apply the chance threshold. If False, any gain is above chance.
        min_side: the minimum row count on each side of a binary split.
        selected_on: columns to list separately, besides those that `where` and `against` use.
        left_out: columns not to rank.
        group_by: the column whose values group dependent rows, such as the lines of one order;
            "auto" to detect one; or None to count every row as independent.
        include_unknown: whether rows for which `where` or `against` is unknown count as not
            matching it. Otherwise they are excluded.
        identifiers: for some column names, whether the column is an identifier, overruling
            detection. Identifiers are listed separately.
    """
    analysis_target = resolve_target(
        table,
        where,
        column=target,
        within=within,
        against=against,
        given=given,
        selected_on=selected_on,
        left_out=left_out,
        group_by=group_by,
        include_unknown=include_unknown or textbook,
        identifiers=identifiers,
    )
    options = ScoringOptions(measure, textbook, bands, chance, max(min_side, 1))
    return rank_target(analysis_target, options)


def rank_target(
    target: AnalysisTarget, options: ScoringOptions, *, shift_test: bool = True
) -> Ranking:
    """Rank `target.candidates`. The target must have classes.

    Without `shift_test`, no column is tested, and the order depends only on chance and score.

    Raises:
        NoRankingError: if there are no candidates, or fewer than two classes in scope.
    """
    if options.measure not in get_args(Measure):
        raise InputError(f"The measure is gain_ratio or information_gain, not {options.measure!r}.")
    table = target.candidates
    if not table.names:
        raise NoRankingError("There are no columns to rank.")
    set_aside_names: Sequence[str] = ()
    if not options.textbook:
        target, set_aside_names = set_aside_exact_matches(target)
    cells, totals = _assign_cells(target)
    _validate_class_sizes(totals.sum(axis=0), target)
    query = RankingQuery.from_cells(cells, totals, len(table.names), options)
    return Ranking(target, query, set_aside_names, shift_test=shift_test)


def warm_up(table: Table, *, within: bool = False, n_given: int = 0) -> None:
    """Load TensorFlow and compile the kernels for `table`, so that the first ranking is fast.

    Args:
        within: compile for rankings that have a focus or a baseline.
        n_given: compile for rankings with this many accepted splits.
    """
    shards = table.shard_column_indices
    for future in [shard.submit(compile_kernels, within, n_given) for shard in shards]:
        future.result()


def _assign_cells(target: AnalysisTarget) -> tuple[Array, Array]:
    """Return each row's cell, as `RankingQuery` defines it, and `totals[stratum, class]`."""
    class_count, scope = len(target.classes), target.scope
    cell_count = class_count << len(target.given)
    cell_type = np.min_scalar_type(cell_count).type
    cells = target.values.astype(cell_type, copy=bool(target.given) or scope is not None)
    for bit, split in enumerate(target.given):
        cells += split.mask * cell_type(class_count << bit)
    if scope is not None:
        cells *= scope
        cells += ~scope * cell_type(cell_count)
    if cell_count == 2 and scope is None:
        selected_count = np.count_nonzero(cells)
        totals = np.array([len(cells) - selected_count, selected_count])
    elif cell_count <= _MAX_CELLS_COUNTED_SEPARATELY:
        totals = np.array([np.count_nonzero(cells == cell) for cell in range(cell_count)], int)
    else:
        totals = np.bincount(cells, minlength=cell_count)[:cell_count]
    return cells, totals.reshape(1 << len(target.given), class_count)


def _validate_class_sizes(class_sizes: Array, target: AnalysisTarget) -> None:
    if np.count_nonzero(class_sizes) > 1:
        return
    has_baseline = target.baseline is not None
    if target.column is not None:
        message = f"{target.column!r} has fewer than two classes here, so there is nothing to rank."
    elif not class_sizes[1]:
        qualifier = " outside the baseline" if has_baseline else ""
        message = f"No rows are selected{qualifier}, so there is nothing to rank."
    elif has_baseline:
        message = "The baseline has no rows outside the selection to compare with."
    else:
        message = "Every row is selected, so there are no others to compare with."
    raise NoRankingError(message)
