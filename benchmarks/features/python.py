"""Each feature from Python, on its second call."""

from __future__ import annotations

import gc
import io
from collections.abc import Callable
from pathlib import Path

from benchmarks.features import orders
from gainscope import engine
from gainscope.engine import Table, rank


def _get_feature_functions(path: Path, table: Table, where: str) -> dict[str, Callable[[], object]]:
    def rank_and_group() -> None:
        assert (
            engine.same_story(rank(table, where)).ranked[0].representative.name == orders.TOP_COLUMN
        )

    def fit_and_draw_tree(**target_arguments: str) -> None:
        tree = engine.fit_tree(table, **target_arguments)
        assert tree.to_svg() and tree.evaluate().row_count

    return {
        "open": lambda: engine.read_table(path),
        "rank": rank_and_group,
        "rank every column": lambda: rank(table, where).to_frame(),
        "rank by 12 classes": lambda: rank(table, target=orders.TARGET).top(),
        "focus and baseline": lambda: rank(
            table, where, within=orders.FOCUS, against=orders.BASELINE
        ).top(),
        "what else": lambda: rank(table, where, given=[orders.TOP_COLUMN]).top(),
        "rule": lambda: engine.find_rule(table, where).to_sql(),
        "best pair": lambda: engine.best_pair(rank(table, where)),
        "tree": lambda: fit_and_draw_tree(where=where),
        "tree of 12 classes": lambda: fit_and_draw_tree(target=orders.TARGET),
        "formula": lambda: engine.fit_formula(table, where, rounds=orders.FORMULA_ROUNDS),
        "sorted rows": lambda: engine.row_page(
            table, where, sort=orders.SORT_COLUMN, descending=True
        ).format_cells(),
        "export CSV": lambda: engine.write_rows(table, where, io.BytesIO(), "csv"),
        "export Parquet": lambda: engine.write_rows(table, where, io.BytesIO(), "parquet"),
        "report": lambda: engine.make_report(table, where),
    }


def time_features(path: Path, clock: Callable[[], float]) -> dict[str, float]:
    table, seconds = engine.read_table(path), {}
    for where in orders.SELECTIONS:
        for name, run_feature in _get_feature_functions(path, table, where).items():
            gc.freeze()  # Otherwise a full collection would inflate an arbitrary feature's time.
            start_time = clock()
            run_feature()
            seconds[name] = clock() - start_time
    return seconds
