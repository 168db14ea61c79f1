import msgspec
import numpy as np
import pandas as pd
import pytest

from gainscope.app.features.detail import ColumnDetail
from gainscope.app.features.histograms import HistogramGrid
from gainscope.app.state import State
from gainscope.app.state.pruning import prune_state
from gainscope.app.state.renaming import rename_column
from gainscope.engine import Table
from gainscope.engine.selection import Range
from tests.app.dashboard.harness import CoordinatorHarness

ROW_COUNT = 600


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.random(ROW_COUNT) for name in "abcd"})
    frame["a"] = frame.a.where(random.random(ROW_COUNT) < 0.9)
    frame["kind"] = random.choice([*"xyz"], ROW_COUNT)
    frame["like_b"] = frame.b + random.normal(0, 0.25, ROW_COUNT)
    frame["like_c"] = frame.c + random.normal(0, 0.25, ROW_COUNT)
    return frame


@pytest.fixture
def harness(frame):
    return CoordinatorHarness({"table": Table(frame)}, [HistogramGrid, ColumnDetail])


def get_card_names(harness):
    return [card.name for card in harness.get_payloads("histograms")[-1].cards]


def test_a_collapsed_detail_and_the_default_order_never_rank(harness, monkeypatch):
    monkeypatch.delattr("gainscope.app.dashboard.resolved_state.rank_target")
    harness.run_command("detail.open", column="kind")
    harness.run_command("detail.open", column=None)
    harness.run_command("histograms.select", column="b", first=0, last=5, mode="replace")
    assert sum(harness.get_payloads("histograms")[-1].cards[0].selected) > 0
    assert harness.get_payloads("detail") == harness.get_payloads("notice") == []


def test_left_out_rows_are_counted_once_in_histograms_and_details(harness, frame):
    harness.set_state(selection=Range("a", 0.5), baseline=Range("b", 0.5))
    harness.run_command("detail.open", column="kind")
    in_a, in_b, is_unknown = frame.a >= 0.5, frame.b >= 0.5, frame.a.isna()
    masks = [in_a & ~in_b, in_b & ~in_a & ~is_unknown, in_b & (in_a | is_unknown)]
    selected, baseline, left_out = (mask.groupby(frame.kind).sum().tolist() for mask in masks)

    card = harness.get_payloads("histograms")[-1].cards[4]
    assert (card.selected, card.baseline, card.left_out) == (selected, baseline, left_out)
    rows = sorted(harness.get_payloads("detail")[-1].table.values, key=lambda row: row.text)
    assert [row.left_out for row in rows] == left_out
    assert [row.rows for row in rows] == card.counted == np.add(selected, baseline).tolist()
    harness.run_command(
        "detail.value", column="kind", code=rows[0].code, mode="replace", rows="selected"
    )
    assert harness.store.resolved.selected.count == selected[0]


def test_the_ranking_order_changes_only_when_a_drag_ends(harness):
    harness.run_command("histograms.ranked", on=True)
    harness.run_command("histograms.select", column="b", first=0, last=8, mode="replace")
    assert (names := get_card_names(harness))[:2] == ["b", "like_b"]
    gesture = {"column": "c", "first": 0, "last": 8, "mode": "replace"}
    harness.run_command("histograms.select", **gesture, live=True)
    assert get_card_names(harness) == names
    harness.run_command("histograms.select", **gesture)
    assert get_card_names(harness)[:2] == ["c", "like_c"]


def test_options_follow_renames_and_pruning_and_are_stored(harness):
    harness.set_state(selection=Range("b", 0.5))
    harness.run_command("detail.open", column="c")
    for feature in ("detail", "histograms"):
        harness.run_command(f"{feature}.zoom", column="c", first=2, last=5)
    state, table = harness.store.state, harness.store.resolved.user_table
    assert msgspec.json.decode(msgspec.json.encode(state), type=State) == state

    renamed = rename_column(state, table, "c", "new")
    assert renamed.detail.column == renamed.histograms.enlarged == "new"
    assert renamed.detail.zoom[0].column == renamed.histograms.zoom[0].column == "new"
    pruned = prune_state(state, table, ["c"])
    assert (pruned.detail, pruned.histograms) == (State().detail, State().histograms)
