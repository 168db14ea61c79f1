import pytest

from gainscope.app.features.header import Header
from gainscope.app.features.tree import TreeTab
from gainscope.engine.selection import Levels
from tests.app.dashboard.harness import CoordinatorHarness


@pytest.fixture
def harness(cars):
    harness = CoordinatorHarness({"cars": cars}, [Header, TreeTab])
    harness.set_state(tab="tree", selection=Levels("origin", ("USA",)))
    return harness


def test_an_earlier_tree_is_labeled_and_cannot_be_selected_from(harness):
    earlier = harness.get_payloads("tree")[-1]
    assert earlier.phase == "grown"
    harness.send_request("tree.options", changes={"target": "cylinders"})
    harness.run_requests()
    payload = harness.get_payloads("tree")[-1]
    assert (payload.phase, payload.evaluation) == ("growing", None)
    assert "earlier tree" in payload.summary and "USA" in payload.summary
    harness.run_command("tree.select", number=earlier.number, key="")
    assert harness.store.state.selection == Levels("origin", ("USA",))
    assert harness.get_payloads("tree")[-1].phase == "grown"


def test_undo_during_growth_restores_the_earlier_tree_without_a_job(harness):
    earlier = harness.get_payloads("tree")[-1]
    for name, arguments in (("tree.options", {"changes": {"depth": 1}}), ("header.undo", {})):
        harness.send_request(name, **arguments)
        harness.run_requests()
    assert not harness.status.jobs
    assert harness.get_payloads("tree")[-1] == earlier


def test_a_hidden_tree_is_not_grown(harness):
    harness.store.update_state(tab="explore", selection=Levels("origin", ("Japan",)))
    harness.run_requests()
    assert not harness.status.jobs
