"""Bands whose ends are not on the grid."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.execution_plan import build_table
from gainscope.engine import Table, rank
from tests.engine.ranking.reference import Reference
from tests.engine.ranking.test_reference import assert_matches_reference
from tests.engine.ranking.test_search import assert_top_k_is_prefix

HOURS_PER_YEAR = 8760


@pytest.fixture(scope="module")
def hours():
    return np.random.default_rng(0).permutation(np.arange(HOURS_PER_YEAR).repeat(4))


@pytest.fixture(scope="module")
def year_table(hours):
    return Table(pd.DataFrame({"hour": hours, "hour of day": hours % 24}))


@pytest.mark.parametrize("start", [1, 30, 131, 268, 1000, 4375, HOURS_PER_YEAR - 13])
@pytest.mark.parametrize("is_inverted", [False, True])
def test_half_a_day_of_a_year_scores_one(hours, year_table, start, is_inverted):
    mask = ((hours >= start) & (hours < start + 12)) != is_inverted
    [best] = rank(year_table, mask, group_by=None, identifiers={"hour": False}).best(1)
    assert (best.score, best.split.split_points) == (1, (start - 0.5, start + 11.5))


def test_a_noisy_band_inside_one_bin_has_exact_ends(hours, year_table):
    is_inside = (hours >= 1000) & (hours < 1040)
    mask = is_inside | (np.random.default_rng(0).random(len(hours)) < 0.01) & (hours % 100 > 50)
    [attribute] = rank(year_table, mask, group_by=None).score_columns(["hour"])
    assert attribute.split.split_points == (999.5, 1039.5)


def make_band_frame(rng, row_count, column_count):
    """Return columns in which a band of `latent` is blurred by increasing noise, and `latent`."""
    latent = rng.random(row_count)
    noise = np.geomspace(1e-5, 0.3, column_count) * rng.normal(size=(row_count, column_count))
    frame = pd.DataFrame(latent[:, None] + noise).add_prefix("x")
    frame.iloc[:, 1::3] = frame.iloc[:, 1::3].round(2)
    frame.iloc[rng.random(row_count) < 0.1, 2::3] = np.nan
    return frame, latent


@pytest.mark.parametrize("seed", range(6))
def test_refined_bands_equal_the_reference(seed):
    rng = np.random.default_rng(seed)
    frame, latent = make_band_frame(rng, 300, 4)
    mask = abs(latent - rng.uniform(0.1, 0.9)) < [0.015, 0.08, 0.03][seed % 3]
    mask ^= rng.random(300) < 0.02 * (seed > 1)
    scope = rng.random(300) < (0.8 if seed % 4 == 3 else 1)
    table = build_table(frame, exhaustive_search=seed % 2 == 0)
    reference = Reference({row: mask[row] for row in np.flatnonzero(scope)}, frame.shape[1])
    ranking = rank(table, mask, within=scope)
    assert "band" in {attribute.split.kind for attribute in ranking.attributes()}
    assert_matches_reference(frame, table, ranking, reference)


@pytest.mark.parametrize("half_width", [0.002, 0.01, 0.2])
@pytest.mark.slow
def test_coarse_bounds_cover_refined_bands(half_width):
    rng = np.random.default_rng(0)
    frame, latent = make_band_frame(rng, 4000, 30)
    table = build_table(frame, coarse_bounds=True)
    for center in (0.012, 0.4):
        mask = abs(latent - center) < half_width
        assert_top_k_is_prefix(table, mask)
        assert_top_k_is_prefix(table, mask | (rng.random(4000) < latent / 20))
