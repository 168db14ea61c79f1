import pytest
from msgspec.structs import replace

from gainscope.app.features.formula import FormulaTab
from gainscope.app.features.header import Header
from gainscope.engine.selection import Levels, Range
from tests.app.dashboard.harness import CoordinatorHarness


@pytest.fixture
def harness(cars):
    harness = CoordinatorHarness({"cars": cars}, [Header, FormulaTab])
    harness.set_state(tab="formula")
    search_shape(harness, "weight")
    return harness


def search_shape(harness, shape):
    harness.send_request("formula.options", changes={"target": "mpg", "shape": shape})
    harness.run_command("formula.search")


def test_a_formula_is_labeled_while_its_target_or_focus_differs(harness):
    assert harness.get_payloads("formula")[-1].stale_label is None
    harness.set_state(focus=(Levels("origin", ("Japan",)),))
    payload = harness.get_payloads("formula")[-1]
    assert payload.subject == "mpg"
    assert "earlier focus" in payload.stale_label
    harness.run_command("formula.options", changes={"target": "year"})
    assert "earlier target" in harness.get_payloads("formula")[-1].stale_label


def test_a_formula_is_labeled_while_the_groups_differ(harness):
    harness.set_state(use_groups=False)
    assert "earlier choice of groups" in harness.get_payloads("formula")[-1].stale_label
    harness.run_command("header.undo")
    assert harness.get_payloads("formula")[-1].stale_label is None


def test_an_error_is_shown_only_for_the_inputs_that_caused_it(harness):
    search_shape(harness, "sin(weight)")
    assert "sin" in harness.get_payloads("formula")[-1].error
    harness.run_command("formula.options", changes={"shape": "year"})
    assert harness.get_payloads("formula")[-1].error is None


def test_a_running_search_does_not_overwrite_an_undo(harness):
    for name in ("formula.search", "header.undo"):
        harness.send_request(name)
        harness.run_requests()
    harness.run_until_idle()
    assert harness.store.state.formula.found is None


def test_a_lasso_keeps_only_the_models_that_the_state_uses(harness):
    def select_all_points():
        tag = harness.get_payloads("formula.plots")[-1].tag
        harness.run_command("formula.lasso", tag=tag, node=0, xs=[0, 1, 1, 0], ys=[0, 0, 1, 1])
        return harness.store.state.formula.found.model

    first = select_all_points()
    clause = Range(first.get_column_names()[-1], 25)
    harness.set_state(
        selection=clause, formula=replace(harness.store.state.formula, lassoed=(first,))
    )
    resolved = harness.store.resolved
    assert 0 < resolved.selected.count < resolved.row_count
    assert resolved.target.candidates.names == resolved.source_table.names
    search_shape(harness, "year")
    second = select_all_points()
    assert harness.store.state.formula.lassoed == (first, second)
    select_all_points()
    assert harness.store.state.formula.lassoed == (second,)
