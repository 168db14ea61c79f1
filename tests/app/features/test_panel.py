import msgspec
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.features.columns import ColumnsDialog
from gainscope.app.features.formula.search_job import SearchRequest
from gainscope.app.features.panel import RankingPanel
from gainscope.app.features.panel.payloads import build_panel_payload
from gainscope.app.features.tree.request import TreeRequest
from gainscope.app.state import State
from gainscope.app.state.snapshot import Snapshot
from gainscope.engine import Table
from gainscope.engine.selection import Levels, Range
from gainscope.engine.target import GroupKey
from tests.app.dashboard.harness import CoordinatorHarness
from tests.app.generated_tables import UNANSWERED_COUNT, make_order_lines

LIKED = State(selection=Levels("liked", ("yes",)))


@pytest.fixture(scope="module")
def orders():
    return Table(make_order_lines())


@pytest.mark.parametrize(
    "changes",
    [
        {"use_groups": False},
        {"group_key": GroupKey("fee")},
        {"include_unknown": True},
        {"identifiers": ("distance",)},
        {"non_identifiers": ("line_id",)},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_each_setting_is_stored_and_is_in_the_key_of_every_analysis(orders, changes):
    before = ResolvedState(LIKED, orders)
    after = ResolvedState(replace(LIKED, **changes), orders, before)
    assert after.ranking_key != before.ranking_key and after.target is not before.target
    for request_type in (TreeRequest, SearchRequest):
        assert request_type.from_state(after) != request_type.from_state(before)
    assert Snapshot.decode(after.create_snapshot().encode()).state == after.state


def test_row_sets_and_miniatures_leave_out_the_unknown_rows(orders):
    resolved, liked = ResolvedState(LIKED, orders), orders.frame().liked
    selected, compared, left_out, _ = resolved.row_sets
    assert np.array_equal(left_out.mask, liked.isna()) and left_out.count == UNANSWERED_COUNT
    assert (selected.count, compared.count) == ((liked == "yes").sum(), (liked == "no").sum())
    row = build_panel_payload(resolved).ranked[0]
    assert (sum(row.selected), sum(row.others)) == (selected.count, compared.count)


def test_thousands_of_columns_are_marked_at_once_and_the_payload_stays_small():
    values = np.random.default_rng(0).normal(size=(60, 3_000))
    names = [f"{'outcome' if index >= 4 else 'input'} {index}" for index in range(3_000)]
    tables = {"wide": Table(pd.DataFrame(values, columns=names))}
    harness = CoordinatorHarness(tables, [RankingPanel, ColumnsDialog])
    harness.run_command("columns.role_of_matches", text="outcome", noted=False, role="left_out")
    harness.set_state(selection=Range("input 0", 0))
    panel = harness.get_payloads("panel")[-1]
    counts = {line.reason: line.count for line in panel.unranked}
    assert (counts, panel.n_columns) == ({"selected_on": 1, "left_out": 2_996}, 3)
    assert len(msgspec.json.encode(panel)) < 5_000

    harness.run_command("columns.reset")
    assert harness.get_payloads("panel")[-1].n_columns == 2_999
