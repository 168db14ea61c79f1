"""The top-k search: its fast paths never change a result, and they do reduce the work."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from benchmarks.execution_plan import build_table
from benchmarks.reference import compute_best_threshold_gain
from benchmarks.tables import make_realistic_frame, make_selection_mask
from gainscope.engine import Table, rank
from gainscope.engine.index import shape as index_shape
from gainscope.engine.kernels.kernel import Kernel
from gainscope.engine.ranking import thresholds, warm_up
from gainscope.engine.ranking.pooling import argsort_levels
from gainscope.engine.ranking.score_bounds import ScoreBounds
from tests.engine.ranking.edge_cases import make_edge_case_frame, make_random_selection


@pytest.fixture(scope="module")
def frame():
    return make_realistic_frame(60_000, 60, seed=1)


@pytest.fixture(scope="module")
def table(frame):
    return Table(frame)


@pytest.fixture(scope="module")
def wide_frame():
    return make_realistic_frame(800, 1500, seed=3)


def assert_top_k_is_prefix(table, *args, **options):
    """Compare top-k searches, fresh and cached, with the order from scoring every column."""
    attributes = rank(table, *args, **options).attributes()

    def get_above_chance(k):
        return [attribute for attribute in attributes[:k] if attribute.above_chance]

    def get_positive(k):
        return [attribute for attribute in attributes[:k] if attribute.score]

    for k in (1, 2, 5, 12):
        ranking = rank(table, *args, **options)
        assert ranking.best(k) == get_above_chance(k)
        assert ranking.get_top_k(k) == get_positive(k)
        ranking = rank(table, *args, **options)
        assert ranking.get_top_k(k) == get_positive(k)
        above_chance = get_above_chance(k + 3)
        expected = above_chance if len(above_chance) >= 2 else get_positive(k + 3)
        assert ranking.get_top_k(k + 3, min_above_chance=2) == expected
        assert ranking.best(k + 1) == get_above_chance(k + 1)


@pytest.mark.parametrize("seed", range(30))
def test_top_k_is_a_prefix_of_the_full_order(seed):
    rng = np.random.default_rng(seed)
    frame, latent = make_edge_case_frame(rng, [150, 900, 4000][seed % 3])
    options = [
        {},
        {"textbook": True},
        {"measure": "information_gain"},
        {"within": rng.random(len(frame)) < 0.7, "bands": False, "chance": False},
        {"given": [frame["flag"]]},
    ][seed % 5]
    table = build_table(frame, exhaustive_search=False)
    assert_top_k_is_prefix(table, make_random_selection(rng, latent), **options)


@pytest.mark.parametrize("fraction", [0.0005, 0.01, 0.3, 0.97])
@pytest.mark.slow
def test_gains_of_long_columns_equal_an_exhaustive_search(frame, table, fraction):
    mask = make_selection_mask(frame, fraction, np.random.default_rng(0))
    assert_top_k_is_prefix(table, mask)
    for attribute in rank(table, mask, textbook=True).attributes():
        if attribute.split.kind != "branches":
            gain = compute_best_threshold_gain(frame[attribute.name].to_numpy(), mask.astype(int))
            assert attribute.gain == pytest.approx(gain, abs=1e-12)


@pytest.mark.slow
def test_multiclass_gains_of_long_columns_equal_an_exhaustive_search(frame, table):
    assert_top_k_is_prefix(table, target="c19")
    codes = frame["c19"].cat.codes.to_numpy()
    for attribute in rank(table, target="c19", textbook=True).attributes():
        if attribute.split.kind == "threshold" and frame[attribute.name].notna().all():
            values = frame[attribute.name].to_numpy()[codes >= 0]
            gain = compute_best_threshold_gain(values, codes[codes >= 0])
            assert attribute.gain == pytest.approx(gain, abs=1e-12)


@pytest.mark.parametrize(
    "overrides",
    [
        {"single_threaded": True},
        {"max_sparse_rows": 0},
        {"coarse_bounds": True},
        {"prune_unlikely": False},
        {"skip_weak_refinement": False},
        {"cache_pooling": False},
    ],
    ids=lambda overrides: next(iter(overrides)),
)
@pytest.mark.slow
def test_execution_plan_does_not_change_results(frame, table, overrides):
    alternative, rng = build_table(frame, **overrides), np.random.default_rng(0)
    for mask in (make_selection_mask(frame, 0.01, rng), rng.random(len(frame)) < 0.3):
        assert rank(alternative, mask).get_top_k(10) == rank(table, mask).get_top_k(10)


@pytest.mark.parametrize("continuous_count", [0, 1])
@pytest.mark.slow
def test_grid_only_counting_uses_fewer_planes_for_the_same_result(continuous_count, monkeypatch):
    monkeypatch.setattr(index_shape, "_MIN_PARTITIONED_WORK", 1)
    rng = np.random.default_rng(0)
    latent = rng.normal(size=40_000)
    columns = {f"x{i}": latent + rng.normal(size=len(latent)) for i in range(continuous_count)}
    for i in range(1, 16):
        values = np.clip(np.round(i * (latent + rng.normal(size=len(latent)))), -31, 31)
        columns[f"few{i}"] = np.where(rng.random(len(latent)) < 0.1 * (i % 2), np.nan, values)
    frame, mask = pd.DataFrame(columns), abs(latent - 1) < 0.8
    table, fine_table = Table(frame), build_table(frame, grid_only_counting=False)
    [group], [fine_group] = (
        next(iter(x.shard_column_indices)).index.groups for x in (table, fine_table)
    )
    assert group.planes[-1].shape[1] < fine_group.planes[-1].shape[1]
    assert rank(table, mask).attributes() == rank(fine_table, mask).attributes()
    assert_top_k_is_prefix(table, mask, within=latent > -1)


@pytest.mark.slow
def test_top_k_of_a_wide_table_is_a_prefix_of_the_full_order(wide_frame):
    table, rng = Table(wide_frame), np.random.default_rng(0)
    for fraction in (0.015, 0.3):
        for textbook in (False, True):
            mask = make_selection_mask(wide_frame, fraction, rng)
            assert_top_k_is_prefix(table, mask, textbook=textbook)
    assert_top_k_is_prefix(table, "c0 BETWEEN -0.3 AND 0.3")
    assert_top_k_is_prefix(table, rng.random(800) < 0.2)


@pytest.mark.parametrize("max_factor", [0, 0.5, 3])
@pytest.mark.slow
def test_wrong_estimates_do_not_change_results(wide_frame, max_factor, monkeypatch):
    update_bounds, rng = ScoreBounds.update_bounds, np.random.default_rng(0)

    def update_with_noise(self, shard_indices, upper_bounds, estimates, *args):
        noisy_estimates = estimates * rng.uniform(0, max_factor, len(estimates))
        update_bounds(self, shard_indices, upper_bounds, noisy_estimates, *args)

    monkeypatch.setattr(ScoreBounds, "update_bounds", update_with_noise)
    table = Table(wide_frame)
    assert_top_k_is_prefix(table, make_selection_mask(wide_frame, 0.1, rng))
    assert_top_k_is_prefix(table, "c0 BETWEEN -0.5 AND 0.5")
    assert_top_k_is_prefix(table, "c2 IS NULL OR c3 IS NULL")


def test_level_order_equals_lexsort():
    rng = np.random.default_rng(0)
    columns, sizes = np.sort(rng.integers(9, size=5000)), rng.integers(1, 30, 5000)
    rates = rng.integers(sizes + 1) / sizes
    assert list(argsort_levels(columns, rates)) == list(np.lexsort((-rates, columns)))


@pytest.mark.slow
def test_top_k_scores_under_one_percent_of_the_thresholds(frame, table, monkeypatch):
    threshold_counts, list_thresholds = [], thresholds._list_thresholds

    def list_and_count(words):
        result = list_thresholds(words)
        threshold_counts.append(len(result.columns))
        return result

    monkeypatch.setattr(thresholds, "_list_thresholds", list_and_count)
    rank(table, make_selection_mask(frame, 0.3, np.random.default_rng(0))).best(5)
    assert 0 < sum(threshold_counts) < frame.size / 100


@pytest.mark.parametrize("shape", [(9_000, 70), (33_000, 20)])
@pytest.mark.slow
def test_no_selection_compiles_a_kernel_after_warm_up(shape):
    frame = make_realistic_frame(*shape, seed=2)
    table, rng = Table(frame), np.random.default_rng(0)
    warm_up(table)
    expected_count = Kernel.compilation_count
    for fraction in (0.001, 0.1, 0.5, 0.99):
        mask = make_selection_mask(frame, fraction, rng)
        rank(table, mask).top(20)
        rank(table, mask, measure="information_gain", textbook=True).to_frame()
    rank(table, "c0 BETWEEN 0 AND 1").top(3)
    assert Kernel.compilation_count == expected_count


@pytest.mark.slow
def test_warm_up_covers_scopes_baselines_and_given_splits():
    table = Table(make_realistic_frame(9_000, 70, seed=2))
    warm_up(table)
    warm_up(table, within=True)
    warm_up(table, n_given=1)
    expected_count = Kernel.compilation_count
    for options in ({"within": "c1 > 0"}, {"against": "c1 > 1"}, {"given": "c1 > 0"}):
        rank(table, "c0 > 0.5", **options).top(20)
    assert Kernel.compilation_count == expected_count


@pytest.mark.slow
def test_concurrent_rankings_equal_sequential_ones(frame, table):
    rng = np.random.default_rng(0)
    masks = [make_selection_mask(frame, 0.2, rng) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda mask: rank(table, mask).top(10), masks))
    for mask, actual in zip(masks, results, strict=True):
        pd.testing.assert_frame_equal(actual, rank(table, mask).top(10))


@pytest.mark.slow
def test_top_k_search_also_scores_the_columns_selected_on(table, monkeypatch):
    where = "c0 > 0.5 AND c9 IS NOT NULL"
    expected = rank(table, where).selected_on
    ranking = rank(table, where)
    assert not {attribute.name for attribute in ranking.best(3)} & {"c0", "c9"}
    monkeypatch.setattr(ranking, "_score_table", None)
    assert ranking.selected_on == expected
    assert [attribute.name for attribute in expected] == ["c0", "c9"]
