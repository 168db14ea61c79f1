"""Held-out scores of formulas within a time budget, and a comparison with Operon.

    python -m benchmarks.formula [cancer] [housing] [planted] [million] [tune]

With no argument, all but `tune` run, in about four minutes. Every fourth row is held out, and
results are medians of five seeds. `housing` and `tune` read `classic/cal_housing.data` under
GAINSCOPE_TEST_DATA.

Operon gets the same functions, the same scaled and clipped inputs, and every core. `tune` chose
`OPERON_SETTINGS` on a quarter of the training rows. Expression sizes are not directly comparable,
so two lengths are run: 12 has two more nodes than Gainscope's 10 edges, and 25 is about the length
of a Gainscope formula once each bias is written as a constant and an addition.
"""

from __future__ import annotations

import itertools
import math
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

from benchmarks.tables import make_noise_frame, make_realistic_frame, make_selection_mask
from benchmarks.timing import time_call
from gainscope.engine import Table, fit_formula, rank, read_table
from gainscope.engine.core.parallel import CORE_COUNT
from gainscope.engine.formula import FormulaSearchResult, Operation
from gainscope.engine.formula.inputs import make_input_node
from gainscope.engine.formula.shapes import format_shape

SEEDS = range(5)
BUDGET_SECONDS = 10

OPERON_SETTINGS = {
    12: {"rows": 2_000, "optimizer_iterations": 10, "population_size": 1_000},
    25: {"rows": 16_000, "optimizer_iterations": 10, "population_size": 200},
}
"""By maximum expression length. `rows` is the sample size; the rest are Operon's parameters."""

type SearchHistory = list[tuple[float, FormulaSearchResult]]
"""Each intermediate result of a search, with the elapsed seconds when it was reported."""


def read_california_housing(data_directory: Path) -> pd.DataFrame:
    """Return the standard eight features, and `value` in units of $100,000."""
    data = np.loadtxt(data_directory / "classic" / "cal_housing.data", delimiter=",")
    longitude, latitude, age, rooms, bedrooms, population, households, income, value = data.T
    return pd.DataFrame(
        {
            "income": income,
            "age": age,
            "rooms": rooms / households,
            "bedrooms": bedrooms / households,
            "population": population,
            "occupancy": population / households,
            "latitude": latitude,
            "longitude": longitude,
            "value": value / 100_000,
        }
    )


def get_test_mask(frame: pd.DataFrame) -> np.ndarray:
    """Return the mask of every fourth row."""
    return np.arange(len(frame)) % 4 == 3


def benchmark_cancer() -> None:
    table = read_table("breast_cancer")
    frame = table.frame()
    test_mask = get_test_mask(frame)
    test_frame, results = frame[test_mask], []
    for seed in SEEDS:
        result, seconds = time_call(
            fit_formula, table, target="diagnosis", held_out=test_mask, seconds=5, seed=seed
        )
        auc = roc_auc_score(test_frame.diagnosis == "malignant", result.predict(test_frame))
        assert auc == result.score
        print(f"  AUC {auc:.4f}  {seconds:4.1f} s  {format_shape(result.formula)}")
        results.append(result)
    print(
        f"Breast cancer, 5 s: AUC {median(result.score for result in results):.4f} from "
        f"{median(len(result.columns) for result in results)} columns "
        f"(linear {results[-1].linear:.4f}, tree {results[-1].tree:.4f})"
    )


def run_operon(
    train_frame: pd.DataFrame,
    test_frame: pd.DataFrame,
    max_length: int,
    seed: int,
    settings: dict[str, int],
) -> tuple[float, float]:
    """Return Operon's R² on `test_frame`, and its training time in seconds."""
    from pyoperon.sklearn import SymbolicRegressor

    defaults = {"n_threads": CORE_COUNT, "max_time": BUDGET_SECONDS, "max_evaluations": 2**31 - 1}
    settings = defaults | settings
    target = train_frame.value.to_numpy()
    input_nodes = [make_input_node(train_frame[name], target) for name in train_frame.columns[:-1]]

    def scale_inputs(frame: pd.DataFrame) -> np.ndarray:
        columns = [node.compute_output(frame[node.column]) for node in input_nodes]
        return np.asfortranarray(np.column_stack(columns))

    sample = train_frame.sample(min(settings.pop("rows"), len(train_frame)), random_state=seed)
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,tanh,exp,log,square,constant,variable",
        max_length=max_length,
        max_depth=12,
        generations=10**6,
        random_state=seed + 1,
        model_selection_criterion="mean_squared_error",
        **settings,
    )
    _, seconds = time_call(
        lambda: model.fit(scale_inputs(sample), sample.value.to_numpy(copy=True))
    )
    # Clip the predictions, so that a pole at one test row does not dominate the score.
    predictions = np.nan_to_num(model.predict(scale_inputs(test_frame)), nan=target.mean())
    return r2_score(test_frame.value, predictions.clip(-5, 10)), seconds


def benchmark_housing() -> None:
    frame = read_california_housing(Path(os.environ["GAINSCOPE_TEST_DATA"]))
    table, test_mask = Table(frame), get_test_mask(frame)
    train_frame, test_frame = frame[~test_mask], frame[test_mask]
    fit_formula(table, target="value", rounds=1)  # Compiles the kernels.

    def record_search(seed: int) -> SearchHistory:
        start_time, history = time.perf_counter(), []

        def record_result(_: float, result: FormulaSearchResult | None) -> None:
            if result:
                history.append((time.perf_counter() - start_time, result))

        result = fit_formula(
            table, target="value", seconds=BUDGET_SECONDS, seed=seed, progress=record_result
        )
        record_result(1, result)
        assert math.isclose(result.score, r2_score(test_frame.value, result.predict(test_frame)))
        print(f"  R² {result.score:.4f}  {history[-1][0]:4.1f} s  {format_shape(result.formula)}")
        return history

    histories = [record_search(seed) for seed in SEEDS]
    results = [history[-1][1] for history in histories]
    print(
        f"California housing, {BUDGET_SECONDS} s: "
        f"R² {median(result.score for result in results):.4f} "
        f"(linear {results[0].linear:.4f}, tree {results[0].tree:.4f})"
    )
    for max_length, settings in OPERON_SETTINGS.items():
        runs = [run_operon(train_frame, test_frame, max_length, seed, settings) for seed in SEEDS]
        peer_score, peer_seconds = map(median, zip(*runs, strict=True))
        seconds = median(_get_seconds_to_score(history, peer_score) for history in histories)
        comparison = f"in {seconds:.1f} s: {seconds / peer_seconds:.2f} of its time"
        print(
            f"Operon, length {max_length}: R² {peer_score:.4f} in {peer_seconds:.1f} s. "
            f"Gainscope reaches that {comparison if seconds < math.inf else 'never'}"
        )


def _get_seconds_to_score(history: SearchHistory, score: float) -> float:
    return next((seconds for seconds, result in history if result.score >= score), math.inf)


def tune_operon() -> None:
    frame = read_california_housing(Path(os.environ["GAINSCOPE_TEST_DATA"]))
    frame = frame[~get_test_mask(frame)]
    validation_mask = get_test_mask(frame)
    train_frame, validation_frame = frame[~validation_mask], frame[validation_mask]
    grid = {
        "rows": (2_000, 16_000),
        "optimizer_iterations": (0, 3, 10),
        "population_size": (200, 1_000),
    }
    for max_length, *values in itertools.product(OPERON_SETTINGS, *grid.values()):
        settings = dict(zip(grid, values, strict=True))
        # A budget in evaluations is independent of machine load. The first run calibrates it, so
        # that the second takes 1 to 3 times BUDGET_SECONDS.
        evaluation_count = 20_000
        for _ in range(2):
            budget = {"n_threads": 1, "max_time": 3_600, "max_evaluations": evaluation_count}
            start_time = time.process_time()
            score, _ = run_operon(train_frame, validation_frame, max_length, 0, settings | budget)
            seconds = time.process_time() - start_time
            evaluation_count = round(evaluation_count * BUDGET_SECONDS / seconds)
        print(f"length {max_length}  R² {score:.4f}  {seconds:4.1f} s  {settings}", flush=True)


def benchmark_planted() -> None:
    """Count the seeds in which the search recovers a known formula of 2 among 52 columns."""
    formulas = {
        "multiply": lambda a, b: a * b,
        "gaussian": lambda a, b: np.exp(-((a - 0.5) ** 2) - b**2),
        "tanh": lambda a, b: np.tanh(1.5 * a - b + 0.3),
    }
    for function, formula in formulas.items():
        recovered_count = 0
        for seed in SEEDS:
            frame, rng = make_noise_frame(2_000, 52, seed), np.random.default_rng([1, seed])
            names = list(rng.choice(frame.columns, 2, replace=False))
            y = formula(*(frame[name] for name in names))
            table = Table(frame.assign(y=y + 0.1 * y.std() * rng.standard_normal(len(y))))
            result = fit_formula(table, target="y", rounds=10, seed=seed)
            functions = [
                node.function for node in result.formula.nodes if isinstance(node, Operation)
            ]
            recovered_count += functions == [function] and set(result.columns) == set(names)
        print(f"Planted {function}: exactly that graph in {recovered_count} of {len(SEEDS)} seeds")


def benchmark_million_rows() -> None:
    frame = make_realistic_frame(1_000_000, 100)
    table, mask = Table(frame), make_selection_mask(frame, 0.3, np.random.default_rng(0))
    targets = {
        "a selection, first search": {"where": mask},
        "a selection": {"where": mask},
        "a number": {"target": "c0"},
    }
    for name, arguments in targets.items():
        result, seconds = time_call(fit_formula, table, seconds=5, **arguments)
        print(
            f"1M × 100, 5 s, {name}: took {seconds:.2f} s for {result.n_rounds} rounds, "
            f"{result.measure} {result.score:.3f} (linear {result.linear:.3f})"
        )

    idle_ms = _measure_ranking_ms(table, frame)
    search_started, stop_requested = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as executor:
        search = executor.submit(
            fit_formula,
            table,
            target="c0",
            seconds=600,
            progress=lambda _, result: result and search_started.set(),
            should_stop=stop_requested.is_set,
        )
        search.add_done_callback(lambda _: search_started.set())
        search_started.wait()
        contended_ms = _measure_ranking_ms(table, frame)
        stop_requested.set()
        search.result()
    print(f"A ranking takes {idle_ms:.0f} ms alone, and {contended_ms:.0f} ms during a search")


def _measure_ranking_ms(table: Table, frame: pd.DataFrame) -> float:
    """Return the median time to rank a new selection of 10% of the rows."""
    rng = np.random.default_rng(1)
    masks = [make_selection_mask(frame, 0.1, rng) for _ in range(15)]
    return 1000 * median(
        time_call(lambda mask: rank(table, mask).best(), mask)[1] for mask in masks
    )


def main() -> None:
    default_parts = {
        "cancer": benchmark_cancer,
        "housing": benchmark_housing,
        "planted": benchmark_planted,
        "million": benchmark_million_rows,
    }
    parts = default_parts | {"tune": tune_operon}
    for name in sys.argv[1:] or default_parts:
        parts[name]()


if __name__ == "__main__":
    main()
