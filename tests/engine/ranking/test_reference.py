"""The engine against the brute-force reference."""

from functools import partial

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from benchmarks.execution_plan import build_table
from gainscope.engine import Table, rank
from gainscope.engine.index.shape import IndexShape
from tests.engine.ranking.edge_cases import make_edge_case_frame, make_random_selection
from tests.engine.ranking.reference import Reference


@pytest.fixture(params=["exhaustive", "bounds"])
def make_table(request):
    """Force each search, since a table small enough for the reference is searched exhaustively."""
    return partial(build_table, exhaustive_search=request.param == "exhaustive")


def assert_matches_reference(frame, table, ranking, reference):
    in_scope = set(reference.classes)
    for attribute in ranking.attributes():
        expected = reference.score_column(frame[attribute.name])
        actual = (attribute.score, attribute.gain, attribute.gain_ratio)
        expected_values = (expected.score, expected.gain, expected.gain_ratio)
        assert actual == pytest.approx(expected_values, abs=1e-10), attribute
        assert attribute.above_chance == expected.above_chance, attribute
        assert (attribute.split and attribute.split.kind) == expected.kind, attribute
        if attribute.split:
            left, right = (
                set(np.flatnonzero(side.mask(table))) & in_scope
                for side in (attribute.split.left, attribute.split.right)
            )
            assert (left, right) == (expected.left, in_scope - expected.left), attribute


@pytest.mark.parametrize("seed", range(24))
def test_every_score_and_split_equals_the_reference(seed, make_table):
    rng = np.random.default_rng(seed)
    frame, latent = make_edge_case_frame(rng, [2, 3, 9, 40, 64, 130, 20, 210][seed % 8])
    table, mask = make_table(frame), make_random_selection(rng, latent)
    options = [{}, {"textbook": True}, {"measure": "information_gain"}][seed % 3]
    reference = Reference(dict(enumerate(mask)), frame.shape[1], **options)
    assert_matches_reference(frame, table, rank(table, mask, **options), reference)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_fine_bins_equal_the_reference(seed, monkeypatch):
    monkeypatch.setattr(IndexShape, "bin_count", 128 << seed)
    frame, latent = make_edge_case_frame(np.random.default_rng(seed), 200)
    table, mask = build_table(frame, exhaustive_search=False), np.abs(latent) < 0.5
    reference = Reference(dict(enumerate(mask)), frame.shape[1])
    assert_matches_reference(frame, table, rank(table, mask), reference)


@pytest.mark.parametrize("seed", range(4))
def test_scope_with_baseline_equals_the_reference(seed, make_table):
    rng = np.random.default_rng(seed)
    frame, latent = make_edge_case_frame(rng, 220)
    table, a = make_table(frame), latent > 0.3
    b, scope = rng.random(220) < 0.6, frame["smooth"].to_numpy() > -seed / 2
    ranking = rank(table, a, against=b, within=scope)
    assert ranking.overlap_count == (a & b & scope).sum()
    classes = {row: a[row] for row in np.flatnonzero((a ^ b) & scope)}
    assert_matches_reference(frame, table, ranking, Reference(classes, frame.shape[1]))


@pytest.mark.parametrize("class_count", [3, 6])
@pytest.mark.slow
def test_many_classes_equal_the_reference(class_count, make_table):
    rng = np.random.default_rng(class_count)
    frame, latent = make_edge_case_frame(rng, 130)
    frame["class"] = pd.Series(pd.qcut(latent, class_count, labels=False)).mask(latent > 1.8)
    table = make_table(frame)
    reference = Reference(frame["class"].dropna().to_dict(), frame.shape[1])
    assert_matches_reference(frame, table, rank(table, target="class"), reference)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_conditional_gain_equals_the_reference(seed, make_table):
    rng = np.random.default_rng(seed)
    frame, latent = make_edge_case_frame(rng, 130)
    table, mask = make_table(frame), make_random_selection(rng, latent)
    given = [frame["flag"].to_numpy(), frame["smooth"].to_numpy() > 0]
    strata = dict(enumerate(zip(*given, strict=True)))
    reference = Reference(dict(enumerate(mask)), frame.shape[1], strata)
    assert_matches_reference(frame, table, rank(table, mask, given=given), reference)


@pytest.mark.parametrize("seed", range(4))
def test_duckdb_selects_the_rows_that_a_condition_was_scored_on(seed):
    rng = np.random.default_rng(seed)
    frame, latent = make_edge_case_frame(rng, 300)
    frame["selected"] = mask = make_random_selection(rng, latent)
    rows = duckdb.from_df(frame)
    for row in rank(Table(frame), mask).to_frame().dropna(subset="condition").itertuples():
        [(count, selected_count)] = (
            rows.filter(row.condition).aggregate("count(*), countif(selected)").fetchall()
        )
        assert (selected_count / count, selected_count / mask.sum()) == (
            row.precision,
            row.recall,
        ), row.condition
        assert row.precision >= mask.mean()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_thresholds_equal_scikit_learns_stumps(seed):
    rng = np.random.default_rng(seed)
    row_count = 30_000
    latent = rng.normal(size=row_count)
    strengths = [0, 0, 0.02, 0.1, 1, 5]
    frame = pd.DataFrame(
        {f"{i}": s * latent + rng.normal(size=row_count) for i, s in enumerate(strengths)}
    )
    frame = frame.round(seed + 2).astype(np.float32)
    table, mask = Table(frame), make_random_selection(rng, latent)
    for attribute in rank(table, mask, textbook=True).attributes():
        x = frame[[attribute.name]]
        tree = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(x, mask).tree_
        gain = tree.impurity[0] - tree.impurity[1:] @ tree.n_node_samples[1:] / row_count
        assert attribute.gain == pytest.approx(gain, abs=1e-12)
        assert attribute.split.left.mask(table).sum() == tree.n_node_samples[1]


@pytest.mark.parametrize("seed", range(4))
def test_ranking_is_invariant_to_row_order_and_scale(seed):
    rng = np.random.default_rng(seed)
    frame, latent = make_edge_case_frame(rng, 700)
    mask, order = make_random_selection(rng, latent), rng.permutation(700)
    expected = rank(Table(frame), mask).to_frame()
    shuffled = rank(Table(frame.iloc[order]), mask[order]).to_frame()
    pd.testing.assert_frame_equal(shuffled, expected, check_exact=True)
    scaled = frame.assign(smooth=frame["smooth"] / 1e200, tied=frame["tied"] * 1e200)
    score_fields = expected.columns.drop(["split_point", "condition"])
    pd.testing.assert_frame_equal(
        rank(Table(scaled), mask).to_frame()[score_fields], expected[score_fields]
    )
