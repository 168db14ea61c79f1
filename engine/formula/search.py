"""The entry points of a formula search, and its time budget."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from gainscope.engine.core.errors import InputError
from gainscope.engine.formula.model import DEFAULT_EDGES
from gainscope.engine.formula.options import SearchOptions
from gainscope.engine.formula.result import FormulaSearchResult
from gainscope.engine.formula.shapes import Shape, parse_shape
from gainscope.engine.formula.target import (
    get_candidate_inputs,
    is_regression_column,
    split_train_test,
)
from gainscope.engine.table import Table, require_table
from gainscope.engine.target import AnalysisTarget, GroupBy, Where, resolve_target
from gainscope.engine.target.holdout import HeldOut

SearchProgress = Callable[[float, FormulaSearchResult | None], None]

_MIN_SEARCH_SECONDS = 0.4
"""The search time after the first round, even if initialization used the whole budget."""
_SHUTDOWN_SECONDS = 0.2
"""The part of the budget that is reserved for ending the last round and scoring the result."""


def fit_formula(
    table: Table,
    where: Where | None = None,
    *,
    target: str | None = None,
    within: Where | None = None,
    against: Where | None = None,
    held_out: HeldOut | None = None,
    seconds: float | None = None,
    rounds: int | None = None,
    seed: int = 0,
    max_edges: int = DEFAULT_EDGES,
    max_columns: int | None = None,
    shape: str | None = None,
    selected_on: Sequence[str] = (),
    use_selected_on: bool = False,
    left_out: Sequence[str] = (),
    group_by: GroupBy = "auto",
    include_unknown: bool = False,
    identifiers: Mapping[str, bool] | None = None,
    progress: SearchProgress | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> FormulaSearchResult:
    """Search for small formulas that predict the selected rows, two classes or a number.

    Args:
        where: the selected rows.
        target: a number column or a column of two classes, instead of `where`.
        within: the only rows in scope.
        against: the baseline rows, instead of all unselected rows. Rows in both are excluded.
        held_out: rows to score on and exclude from training: like `where`, or row indices.
            By default, every fourth row.
        seconds: the time budget, counted from this call. By default 10, unless `rounds` is given.
        rounds: the maximum number of rounds. Without `seconds`, `seed` then determines the result.
        max_edges: the maximum size of a formula.
        max_columns: the maximum number of distinct columns in a formula.
        shape: a structure to fit instead of searching, such as `tanh(weight, log(year))`.
        selected_on: columns to exclude along with their near-duplicates, besides those that
            `where` and `against` use.
        use_selected_on: whether to allow all of those columns and their near-duplicates.
        left_out: further columns to exclude.
        group_by: as for `rank`. Groups are held out whole.
        include_unknown: as for `rank`.
        identifiers: as for `rank`. Identifiers are excluded.
        progress: receives the completed fraction and the best result so far, which is None before
            the first round. It may raise to cancel.
        should_stop: polled frequently. Once it returns True, the best result so far is returned.
    """
    start_time = time.monotonic()
    require_table(table)
    options = SearchOptions(
        seconds=seconds,
        rounds=rounds,
        seed=seed,
        max_edges=max_edges,
        max_columns=max_columns,
        shape=shape,
    )
    analysis_target = resolve_target(
        table,
        where,
        column=target,
        numeric=where is None and is_regression_column(table, target),
        within=within,
        against=against,
        selected_on=selected_on,
        left_out=left_out,
        group_by=group_by,
        include_unknown=include_unknown,
        identifiers=identifiers,
    )
    if use_selected_on:
        analysis_target = analysis_target.allow_selected_on()
    return fit_target_formula(
        analysis_target,
        options,
        held_out,
        progress=progress,
        should_stop=should_stop,
        start_time=start_time,
    )


def fit_target_formula(
    target: AnalysisTarget,
    options: SearchOptions,
    held_out: HeldOut | None = None,
    *,
    progress: SearchProgress | None = None,
    should_stop: Callable[[], bool] = lambda: False,
    start_time: float | None = None,
) -> FormulaSearchResult:
    """Run `fit_formula` on a resolved target, which must be numeric or have two classes.

    The time budget counts from `start_time`, a `time.monotonic()` value that defaults to now.
    """
    start_time = time.monotonic() if start_time is None else start_time
    shape = None if options.shape is None else parse_shape(options.shape)
    split = split_train_test(target, held_out)
    if shape:
        target = target.allow_selected_on()
    names = _get_shape_inputs(target, shape) if shape else get_candidate_inputs(target)
    if progress:
        progress(0, None)

    # Importing TensorFlow and scikit-learn takes seconds, so the arguments are validated first.
    from gainscope.engine.formula.trainer import Trainer

    trainer = Trainer(target, names, split, seed=options.seed, rank_inputs=not shape)
    if shape:
        trainer.fit_shape(shape, should_stop)
        return trainer.get_result()
    trainer.start_evolution(options.max_edges, options.max_columns or options.max_edges)
    has_candidates = trainer.run_round(lambda: False)
    ready_time, budget = time.monotonic(), options.time_budget
    deadline = max(
        start_time + budget - _SHUTDOWN_SECONDS, ready_time + min(_MIN_SEARCH_SECONDS, budget)
    )

    def is_finished() -> bool:
        return time.monotonic() > deadline or should_stop()

    while has_candidates and trainer.n_rounds != options.rounds and not is_finished():
        if progress:
            time_fraction = (time.monotonic() - start_time) / budget
            round_fraction = trainer.n_rounds / (options.rounds or math.inf)
            progress(min(max(time_fraction, round_fraction), 1), trainer.get_result())
        has_candidates = trainer.run_round(is_finished)
    return replace(trainer.get_result(), started_late=ready_time - start_time > budget / 2)


def _get_shape_inputs(target: AnalysisTarget, shape: Shape) -> list[str]:
    for name in shape.columns:
        if name == target.column or target.candidates.info(name).kind == "label":
            role = "the target" if name == target.column else "a label"
            raise InputError(f"{name!r} is {role}, so it cannot be an input.")
    return list(dict.fromkeys(shape.columns))
