import numpy as np
import pandas as pd
import pytest

from gainscope.app import explore
from gainscope.engine import InputError
from gainscope.engine.ranking import NoRankingError


@pytest.fixture
def frame():
    return pd.DataFrame(
        {"x": range(40), 7: [0, 1] * 20}, index=[f"r{index}" for index in range(40)]
    )


@pytest.fixture
def explorer(frame, tmp_path):
    with explore(frame, show=False, state=tmp_path) as explorer:
        yield explorer


def test_initial_selection_is_empty(explorer):
    assert (explorer.selection, explorer.mask.any(), len(explorer.rows)) == (None, False, 0)
    with pytest.raises(NoRankingError):
        _ = explorer.ranking


def test_rows_are_from_the_original_frame_and_readable_after_close(explorer, frame):
    expected = frame.iloc[30:].copy()
    frame["x"] = 0
    explorer.select("x >= 30")
    explorer.close()
    pd.testing.assert_frame_equal(explorer.rows, expected)


def test_series_mask_is_aligned_by_index_and_ranked(explorer, frame):
    explorer.select((frame.x >= 30).iloc[::-1])
    assert np.array_equal(explorer.mask, frame.x >= 30)
    assert [attribute.name for attribute in explorer.ranking.best(2)] == ["x"]
    explorer.select(None)
    assert not explorer.mask.any()


@pytest.mark.parametrize("where", ["y > 1", [True], pd.Series([True] * 40)])
def test_invalid_selection_keeps_the_previous_selection(explorer, where):
    explorer.select("x < 5")
    with pytest.raises(InputError):
        explorer.select(where)
    assert explorer.mask.sum() == 5


def test_groups_and_column_roles_are_the_initial_state(frame, tmp_path):
    frame = frame.assign(pair=frame.x // 2, outcome=frame.x > 25, code=frame.x * 7)
    options = {"group_by": "pair", "identifiers": {"code": True}, "left_out": ["outcome"]}
    with explore(frame, show=False, state=tmp_path, **options) as explorer:
        explorer.select("x >= 30")
        ranking = explorer.ranking
    assert ranking.group_column == "pair"
    assert "code" in ranking.identifier_names and "outcome" not in ranking.table
    with pytest.raises(InputError, match="absent"):
        explore(frame, show=False, state=tmp_path, group_by="absent")
