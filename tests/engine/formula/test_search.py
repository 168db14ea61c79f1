import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from gainscope.engine import InputError, Table, fit_formula, read_table
from gainscope.engine.formula import Operation, SearchOptions, fit_target_formula, search, trainer
from gainscope.engine.formula.target import MAX_INPUTS, split_train_test
from gainscope.engine.target import resolve_target
from tests.engine.formula.examples import FRAME, TABLE

ROW_COUNT = 1_000
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(ROW_COUNT, 52))).add_prefix("x")
A, B = NOISE.x17, NOISE.x40
TEST_MASK = np.arange(ROW_COUNT) % 4 == 3


def add_noise(y):
    return y + 0.1 * y.std() * np.random.default_rng(1).normal(size=len(y))


def get_functions(result):
    return [node.function for node in result.formula.nodes if isinstance(node, Operation)]


@pytest.mark.parametrize(
    ("function", "y"),
    [
        ("multiply", A * B),
        ("gaussian", np.exp(-((A - 0.5) ** 2) - B**2)),
        ("tanh", np.tanh(1.5 * A - B + 0.3)),
    ],
)
@pytest.mark.slow
def test_planted_formula_is_recovered_among_50_noise_columns(function, y):
    result = fit_formula(Table(NOISE.assign(y=add_noise(y))), target="y", rounds=5)
    assert get_functions(result) == [function]
    assert set(result.columns) == {"x17", "x40"}
    assert r2_score(y, result.predict(NOISE)) > 0.999


def test_interaction_without_marginal_effects_is_found():
    result = fit_formula(Table(NOISE), (A * B > 0).to_numpy(), rounds=5)
    assert set(result.columns) == {"x17", "x40"}
    assert result.score > 0.99 > 0.7 > result.linear


@pytest.mark.slow
def test_ranking_chooses_inputs_of_wide_table():
    wide = pd.DataFrame(np.random.default_rng(2).normal(size=(ROW_COUNT, 150))).add_prefix("w")
    result = fit_formula(
        Table(wide.assign(y=add_noise(wide.w140 * wide.w99))), target="y", rounds=4
    )
    assert set(result.columns) == {"w140", "w99"}


def test_noise_is_not_above_chance():
    result = fit_formula(Table(NOISE), target="x0", rounds=4)
    assert not result.above_chance
    assert "No better than chance" in result.get_notes()[-1]


def test_level_weights_are_learned_without_marginal_effects():
    kind = pd.Series(np.random.default_rng(3).choice(["a", "b", "c", None], ROW_COUNT))
    y = A * kind.map({"a": -2.0, "b": 1.0, "c": 0.0}).fillna(3)
    frame = pd.DataFrame({"x": A, "kind": kind, "other": B, "y": add_noise(y)})
    result = fit_formula(Table(frame), target="y", rounds=5)
    assert get_functions(result) == ["multiply"]
    assert r2_score(y, result.predict(frame)) > 0.999


def test_fill_value_is_learned():
    frame = pd.DataFrame({"x": A.where(NOISE.x1 < 1), "z": B})
    frame["y"] = add_noise(frame.x.fillna(2.5) + B)
    result = fit_formula(Table(frame), target="y", shape="add(x, z)")
    assert result.formula.nodes[0].fill == pytest.approx(2.5, abs=0.05)


def test_outliers_are_clipped_unless_correlated_with_target():
    with_outliers = A.mask(np.arange(ROW_COUNT) % 331 == 0, 1e12)
    result = fit_formula(Table(pd.DataFrame({"x": with_outliers, "y": A})), target="y", shape="x")
    assert (
        r2_score(A[with_outliers < 9], result.predict(pd.DataFrame({"x": A[with_outliers < 9]})))
        > 0.95
    )
    tail = pd.DataFrame({"x": np.exp(2.5 * A), "y": 2 * np.exp(2.5 * A)})
    result = fit_formula(Table(tail), target="y", shape="x")
    np.testing.assert_allclose(result.predict(tail), tail.y, rtol=1e-3, atol=0.01)


@pytest.mark.parametrize("magnitude", [1e-200, 1e200])
def test_score_is_scale_invariant(magnitude):
    frame = pd.DataFrame({"a": A, "b": B, "y": add_noise(A * B)})
    unscaled, scaled = (fit_formula(Table(frame * k), target="y", rounds=2) for k in (1, magnitude))
    assert scaled.score == pytest.approx(unscaled.score, abs=1e-3)
    assert "nan" not in scaled.to_text()
    assert "inf" not in scaled.to_text()


def test_every_column_kind_is_a_valid_input():
    shape = "add(tanh(normal, time), multiply(add(kind, grade), with_outlier))"
    result = fit_formula(TABLE, target="is high", shape=shape)
    assert len(result.columns) == 5
    assert result.score == roc_auc_score(FRAME["is high"][3::4], result.predict(FRAME[3::4])) > 0.7


def test_seed_and_rounds_determine_result(cars):
    first, repeat, other = (fit_formula(cars, target="mpg", rounds=3, seed=s) for s in (1, 1, 2))
    assert first == repeat != other
    assert first.n_rounds == 3
    sizes = [candidate.formula.n_edges for candidate in first.candidates]
    assert len(sizes) > 1
    assert sizes == sorted(set(sizes))
    assert first.choose(0).formula == first.candidates[0].formula


def test_held_out_rows_affect_only_scores():
    frame = pd.DataFrame({"a": A, "b": B, "c": NOISE.x0, "y": add_noise(np.tanh(A) + B**2)})
    corrupted = frame.copy()
    corrupted[TEST_MASK] = 7 * np.random.default_rng(4).normal(size=(TEST_MASK.sum(), 4))
    good, bad = (
        fit_formula(Table(each), target="y", held_out=TEST_MASK, rounds=3)
        for each in (frame, corrupted)
    )
    assert [c.formula for c in good.candidates] == [c.formula for c in bad.candidates]
    assert good.score == pytest.approx(r2_score(frame.y[TEST_MASK], good.predict(frame[TEST_MASK])))
    assert good.score > good.tree > good.linear > 0.05 > max(bad.score, bad.tree, bad.linear)


def test_every_fourth_row_is_held_out_unless_target_is_periodic():
    numeric = resolve_target(Table(NOISE), column="x17", numeric=True)
    assert split_train_test(numeric, None)[1].tolist() == list(range(3, ROW_COUNT, 4))
    alternating = resolve_target(Table(NOISE), np.arange(ROW_COUNT) % 2 == 1)
    train_rows, test_rows = split_train_test(alternating, None)
    assert sorted([*train_rows, *test_rows]) == list(range(ROW_COUNT))
    assert (len(test_rows), alternating.values[test_rows].mean()) == (250, 0.5)


def test_max_edges_and_max_columns_are_respected(cars):
    result = fit_formula(cars, target="mpg", rounds=4, max_edges=4, max_columns=1)
    assert all(c.formula.n_edges <= 4 and len(c.formula.columns) == 1 for c in result.candidates)


def test_selected_on_columns_are_excluded_by_default(cars):
    result = fit_formula(cars, "weight > 3000", rounds=2)
    assert result.left_out[0] == "weight"
    assert not any("weight" in c.formula.columns for c in result.candidates)
    assert fit_formula(cars, "weight > 3000", rounds=2, use_selected_on=True).columns == ("weight",)


@pytest.mark.parametrize("duplicate_count", [1, MAX_INPUTS + 6])
@pytest.mark.slow
def test_near_duplicates_of_selected_on_columns_are_excluded(duplicate_count):
    duplicates = {f"duplicate{i}": (i + 2) * A for i in range(duplicate_count)}
    table = Table(pd.DataFrame({"x": A, **duplicates, "related": A + B}))
    result = fit_formula(table, "x > 0", rounds=1)
    assert result.source_columns == ("related",)
    assert set(result.left_out) == {"x", *duplicates}
    assert "duplicate0" in result.get_notes()[1]


def test_near_duplicates_are_allowed_on_request_and_for_a_target_column():
    table = Table(pd.DataFrame({"x": A, "duplicate": 2 * A}))
    with pytest.raises(InputError, match="No column is left"):
        fit_formula(table, "x > 0", rounds=1)
    for result in (
        fit_formula(table, "x > 0", rounds=1, use_selected_on=True),
        fit_formula(table, "x > 0", shape="duplicate"),
        fit_formula(table, target="x", rounds=1),
    ):
        assert result.left_out == ()
        assert result.score > 0.99


def test_resolved_target_gives_same_result_as_public_arguments(cars):
    target = resolve_target(cars, "origin = 'Japan'", within="year > 72")
    expected = fit_formula(cars, "origin = 'Japan'", within="year > 72", rounds=1)
    assert fit_target_formula(target, SearchOptions(rounds=1)) == expected


def test_focus_and_baseline_restrict_rows(cars):
    frame = cars.frame()
    result = fit_formula(
        cars, "origin = 'Japan'", against="origin = 'Europe'", within="year > 72", rounds=1
    )
    assert result.train_row_count + result.test_row_count == len(
        frame.query("origin != 'USA' and year > 72")
    )


@pytest.mark.slow
def test_oversampled_rare_class_keeps_its_base_rate():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"x": rng.normal(size=150_000)})
    rare = rng.random(len(frame)) < 1 / (1 + np.exp(7 - 2 * frame.x.to_numpy()))
    result = fit_formula(Table(frame), rare, shape="x")
    assert (result.train_row_count, result.test_row_count) == (
        trainer.MAX_TRAIN_ROWS,
        trainer.MAX_TEST_ROWS,
    )
    assert result.predict(frame).mean() == pytest.approx(rare.mean(), rel=0.1)


def test_progress_reports_best_result_until_should_stop(cars):
    reports = []
    result = fit_formula(
        cars,
        target="mpg",
        rounds=1_000,
        progress=lambda fraction, best: reports.append((fraction, best)),
        should_stop=lambda: len(reports) > 2,
    )
    assert [fraction for fraction, _ in reports] == [0, 0.001, 0.002]
    assert reports[1][1].score > 0.5
    assert result.n_rounds == 3


@pytest.mark.parametrize(("startup_seconds", "expected_rounds"), [(0, 5), (3, 2), (9, 2)])
def test_search_ends_at_time_budget(cars, monkeypatch, startup_seconds, expected_rounds):
    class FakeClock:
        """The progress callback advances it by one second per round."""

        now = 0

        def monotonic(self):
            return self.now

    clock, seconds = FakeClock(), itertools.count(startup_seconds)
    monkeypatch.setattr(search, "time", clock)
    result = fit_formula(
        cars, target="mpg", seconds=4, progress=lambda *_: setattr(clock, "now", next(seconds))
    )
    assert (clock.now, result.n_rounds) == (max(4, startup_seconds + 1), expected_rounds)
    assert any("time budget" in note for note in result.get_notes()) == bool(startup_seconds)


@pytest.mark.slow
def test_breast_cancer_auc():
    table = read_table("breast_cancer")
    result = fit_formula(table, target="diagnosis", rounds=10)
    test_frame = table.frame()[3::4]
    assert result.score == roc_auc_score(
        test_frame.diagnosis == "malignant", result.predict(test_frame)
    )
    assert result.score >= 0.99
    assert len(result.columns) <= 4


@pytest.mark.slow
def test_california_housing_r2(public_data_directory):
    from benchmarks.formula import read_california_housing

    frame = read_california_housing(public_data_directory)
    assert fit_formula(Table(frame), target="value", rounds=8).score >= 0.68


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either"),
        ({"target": "origin"}, "a category with 3 different values"),
        ({"target": "mpgg"}, "Did you mean 'mpg'"),
        ({"where": "mpg > 99"}, "0 of 392 are selected"),
        ({"target": "mpg", "within": "mpg > 44"}, "needs 12 rows"),
        ({"target": "year", "within": "year = 70"}, "never varies"),
        ({"target": "mpg", "held_out": "mpg > 99"}, "None of the held-out"),
        ({"target": "mpg", "against": "mpg > 9"}, "baseline"),
        ({"target": "mpg", "seconds": 0}, "time budget"),
        ({"target": "mpg", "seconds": float("nan")}, "time budget"),
        ({"target": "mpg", "rounds": 0}, "rounds"),
        ({"target": "mpg", "seed": -1}, "seed"),
        ({"target": "mpg", "max_edges": 21}, "edges"),
        ({"target": "mpg", "shape": "log(mpg)"}, "is the target"),
        ({"target": "mpg", "shape": "log(nothing)"}, "no column 'nothing'"),
        ({"target": "mpg", "shape": "add(year, weight)", "within": "year = 70"}, "does not vary"),
    ],
)
def test_invalid_arguments_raise_with_reason(cars, arguments, message):
    with pytest.raises(InputError, match=message):
        fit_formula(cars, **arguments)


def test_table_without_informative_columns_raises():
    with pytest.raises(InputError, match="No column is left"):
        fit_formula(Table(pd.DataFrame({"y": A, "same": 1})), target="y")


@pytest.mark.slow
def test_import_does_not_load_tensorflow_or_sklearn():
    code = "import sys, gainscope.engine.render.formula; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "gainscope.engine.formula.search" in loaded.split()
    assert not {"tensorflow", "sklearn", "sympy"} & set(loaded.split())
