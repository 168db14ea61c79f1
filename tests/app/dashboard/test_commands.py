"""Each test sends all of its commands before any worker task runs, as with a busy worker."""

import pandas as pd
import pytest

from gainscope.app.features.columns import ColumnsDialog
from gainscope.app.features.header import Header
from gainscope.app.features.selection import SelectionBar
from gainscope.app.features.views import ViewsMenu
from gainscope.app.state.snapshot import Snapshot
from gainscope.app.storage.database import Database
from gainscope.app.storage.user import User
from gainscope.app.storage.views import ViewStore
from gainscope.engine import Table
from tests.app.dashboard.harness import CoordinatorHarness

FEATURE_TYPES = [Header, ColumnsDialog, SelectionBar, ViewsMenu]


@pytest.fixture
def views(tmp_path):
    database = Database(tmp_path)
    yield ViewStore(database, read_only=False)
    database.close()


@pytest.fixture
def harness(views):
    tables = {"ten": Table(pd.DataFrame({"x": range(10)}))}
    return CoordinatorHarness(tables, FEATURE_TYPES, views=views, user=User("id", "Ada"))


def get_selected_rows(harness):
    selected = harness.store.resolved.selected
    return selected.mask.nonzero()[0].tolist() if selected else None


@pytest.mark.parametrize("task_index", [0, -1])
def test_no_command_is_dropped_whichever_task_finishes_first(harness, task_index):
    numbers = [
        harness.send_request("selection.condition", reply=True, text=f"x = {x}", mode="add")
        for x in (1, 2, 3)
    ]
    while harness.executor.tasks:
        harness.run_task(task_index)
    assert get_selected_rows(harness) == [1, 2, 3]
    assert [reply.number for reply in harness.get_payloads("reply")] == numbers


def test_a_command_waits_for_the_worker_step_of_an_earlier_one(harness):
    first_number = harness.send_request("selection.condition", text="x > 4")
    last_number = harness.send_request("selection.clear")
    assert harness.status.acknowledged == first_number - 1
    harness.run_until_idle()
    assert get_selected_rows(harness) is None
    assert harness.status.acknowledged == last_number
    harness.run_command("header.undo")
    assert get_selected_rows(harness) == [5, 6, 7, 8, 9]


def test_a_worker_step_sees_the_effect_of_earlier_commands(harness):
    harness.send_request("columns.rename", column="x", name="y")
    harness.run_command("selection.condition", text="y < 2")
    assert get_selected_rows(harness) == [0, 1]


def test_a_failed_command_is_reported_once_and_does_not_block_later_ones(harness):
    number = harness.send_request("views.rename", reply=True, id="unknown", name="a")
    harness.send_request("selection.remove", path=[3])
    harness.run_command("selection.condition", text="x = 1")
    assert "deleted" in harness.get_reply(number).error
    assert ["no longer" in notice.text for notice in harness.get_payloads("notice")] == [True]
    assert get_selected_rows(harness) == [1]


def test_a_query_is_answered_while_a_command_waits(harness):
    harness.send_request("selection.condition", text="x = 1")
    number = harness.send_request("columns.find", text="", noted=False, start=0)
    harness.run_task(-1)
    assert harness.get_reply(number).result.total == 1
    assert harness.store.state.selection is None


def test_every_view_is_saved_with_its_own_state_and_every_deletion_applies(harness, views):
    for x in (1, 2, 3):
        harness.send_request("selection.condition", text=f"x < {x}")
        harness.send_request("views.save", name=f"view {x}", note="", author="")
    harness.run_until_idle()
    snapshots = [Snapshot.decode(views.get_snapshot(view.id)) for view in views.list_views()]
    assert [snapshot.selected_count for snapshot in snapshots] == [3, 2, 1]
    for view in views.list_views():
        harness.send_request("views.delete", id=view.id)
    harness.run_until_idle()
    assert views.list_views() == []


def test_a_command_that_needs_a_table_fails_without_one():
    harness = CoordinatorHarness({}, FEATURE_TYPES)
    number = harness.send_request("selection.condition", reply=True, text="x = 1")
    assert harness.get_reply(number).error == "No table is open."
