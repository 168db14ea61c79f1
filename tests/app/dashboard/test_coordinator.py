import pandas as pd
import pytest

from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.features.header import Header
from gainscope.app.state import State
from gainscope.engine import Table
from gainscope.engine.selection import Range
from tests.app.dashboard.harness import CoordinatorHarness


class RowCounter(ViewFeature):
    name = "counter"
    tabs = ("explore",)

    def compute_payload(self, resolved):
        if resolved.state.selection == Range("x", 7):
            raise RuntimeError("a secret")
        return resolved.selected.count if resolved.selected else 0

    @command("select")
    def select_from(self, x: int, live: bool = False) -> None:
        self.store.select(Range("x", x), is_dragging=live)

    @query("add")
    def add_row_count(self, resolved: ResolvedState, x: int) -> int:
        return resolved.row_count + x


@pytest.fixture
def harness():
    return CoordinatorHarness({"ten": Table(pd.DataFrame({"x": range(10)}))}, [Header, RowCounter])


def test_only_the_newest_of_several_states_is_displayed(harness):
    for x in (1, 2, 3, 4):
        harness.send_request("counter.select", x=x)
    assert len(harness.executor.tasks) == 1
    harness.run_until_idle()
    assert harness.get_payloads("counter") == [0, 6]


def test_a_payload_that_finishes_after_a_newer_state_is_discarded(harness):
    harness.send_request("counter.select", x=1)
    harness.run_task()
    harness.send_request("counter.select", x=2)
    harness.run_task(-1)
    assert harness.status.busy == ["counter"]
    harness.run_until_idle()
    assert harness.get_payloads("counter") == [0, 8]


def test_a_newer_query_replaces_a_waiting_one(harness):
    for x in (1, 2, 3):
        harness.send_request("counter.add", x=x)
    harness.run_until_idle()
    assert [reply.result for reply in harness.get_payloads("reply")] == [11, 13]


def test_a_drag_is_one_undo_step_and_publishes_one_state(harness):
    for x, live in ((1, True), (2, True), (3, False)):
        harness.run_command("counter.select", x=x, live=live)
    harness.run_command("header.undo")
    assert harness.get_payloads("counter") == [0, 9, 8, 7, 0]
    selections = [state.selection for state in harness.get_payloads("state")]
    assert selections == [None, Range("x", 3), None]


def test_a_hidden_view_is_not_computed_until_it_is_visible(harness):
    harness.set_state(tab="other")
    harness.run_command("counter.select", x=4)
    assert harness.get_payloads("counter") == [0]
    harness.run_command("header.tab", name="explore")
    assert harness.get_payloads("counter") == [0, 6]


@pytest.mark.parametrize("is_previous_resolved", [True, False])
@pytest.mark.parametrize("state", [State(table="no"), State(table="ten", selection=Range("y", 1))])
def test_an_invalid_state_rolls_back_to_the_previous_one(harness, state, is_previous_resolved):
    harness.send_request("counter.select", x=4)
    if is_previous_resolved:
        harness.run_until_idle()
    harness.store.set_state(state)
    harness.run_until_idle()
    assert [notice.error for notice in harness.get_payloads("notice")] == [True]
    assert harness.store.resolved.state == State(table="ten", selection=Range("x", 4))
    harness.run_command("header.undo")
    assert harness.store.state == State(table="ten")
    assert not harness.status.undo


def test_a_table_that_fails_to_open_is_not_retried_during_rollback(harness):
    harness.send_request("header.open", table="no")
    harness.store.update_state(tab="other")
    harness.run_until_idle()
    assert harness.catalog.opened_names == ["ten", "no"]
    assert harness.store.state == State(table="ten")


def test_a_failed_view_is_reported_until_it_next_succeeds(harness):
    harness.run_command("counter.select", x=7)
    assert harness.status.failed == ["counter"]
    assert "secret" not in harness.get_payloads("notice")[-1].text
    harness.run_command("counter.select", x=8)
    assert harness.status.failed == []


@pytest.mark.parametrize(
    ("name", "x"), [("counter.select", "one"), ("counter.close", 1), ("no", 1)]
)
def test_unknown_names_and_invalid_arguments_are_rejected(harness, name, x):
    number = harness.send_request(name, x=x)
    assert harness.get_payloads("notice")[-1].error
    assert harness.status.acknowledged == number
    assert not harness.executor.tasks
    assert harness.get_reply(harness.send_request(name, reply=True, x=x)).error
