"""What other commands see and do while a formula search has a partial result on screen."""

from types import SimpleNamespace

import pytest

from gainscope.app.features import formula
from gainscope.app.features.columns import ColumnsDialog
from gainscope.app.features.export import ExportMenu
from gainscope.app.features.header import Header
from gainscope.app.features.restore import SessionRestorer
from gainscope.app.features.share import ShareButton
from gainscope.app.features.views import ViewsMenu
from gainscope.app.server.services import Services
from gainscope.app.server.settings import Settings
from gainscope.app.state.formula import StoredSearch
from gainscope.app.state.snapshot import Snapshot
from gainscope.app.storage.database import Database
from gainscope.app.storage.user import User
from gainscope.engine import fit_formula
from gainscope.engine.formula.derived import TargetSpec
from gainscope.engine.selection import Levels
from tests.app.dashboard.harness import CoordinatorHarness

FEATURE_TYPES = [
    Header,
    formula.FormulaTab,
    ColumnsDialog,
    SessionRestorer,
    ShareButton,
    ViewsMenu,
    ExportMenu,
]


class SearchHarness(CoordinatorHarness):
    """A session whose search job reports only when a test tells it to."""

    def start_search(self, partial_result):
        self.send_request("formula.search")
        self.run_requests()
        task, self._search_future = self.executor.tasks.pop()
        self.report_partial = task()
        self.send_partial(partial_result)

    def send_partial(self, stored):
        self.report_partial(stored)
        self.run_until_idle()

    def finish_search(self, stored):
        self._search_future.set_result(stored)
        self.run_until_idle()

    def call_command(self, name, /, **arguments):
        number = self.send_request(name, reply=True, **arguments)
        self.run_until_idle()
        return self.get_reply(number).result

    def get_equation(self):
        return getattr(self.get_payloads("formula")[-1], "equation", None)


@pytest.fixture
def results(cars):
    """Fitted formulas for mpg, by the name of their only column."""
    return SimpleNamespace(
        **{
            name: StoredSearch.from_result(
                fit_formula(cars, target="mpg", shape=name), TargetSpec("mpg"), cars, None
            )
            for name in ("weight", "year")
        }
    )


@pytest.fixture
def harness(cars, tmp_path, monkeypatch):
    monkeypatch.setattr(formula, "run_search", lambda _, __, job, report_partial: report_partial)
    database = Database(tmp_path)
    tables = {"cars": cars, "other": cars.without(["year"])}
    services = Services(Settings(), database, tables, lambda table: None)
    context = services.create_session_context(User("analyst"), {})
    harness = SearchHarness(services.catalog, FEATURE_TYPES, **vars(context))
    harness.session = context
    harness.set_state(tab="formula")
    harness.run_command("formula.options", changes={"target": "mpg"})
    yield harness
    database.close()


@pytest.fixture
def searching(harness, results):
    """The formula of weight is stored, and a running search displays that of year."""
    harness.start_search(results.weight)
    harness.finish_search(results.weight)
    harness.start_search(results.year)
    assert "year" in harness.get_equation()
    return harness


@pytest.mark.parametrize("command", ["header.undo", "restore.view"])
def test_a_search_does_not_edit_a_restored_state_without_a_formula(harness, results, command):
    view = harness.call_command("views.save", name="empty", note="", author="analyst")
    harness.set_state(selection=Levels("origin", ("Japan",)))
    harness.start_search(results.year)
    harness.send_request(command, **({"id": view.id} if command == "restore.view" else {}))
    harness.finish_search(results.year)
    assert harness.store.state.selection is None
    assert harness.store.state.formula.found is None
    assert harness.get_equation() is None


def test_a_link_and_a_view_store_the_displayed_formula(searching, results):
    link = searching.call_command("share.link").query["link"]
    view = searching.call_command("views.save", name="partial", note="", author="analyst")
    session = searching.session
    for encoded in (session.links.get_link_snapshot(link), session.views.get_snapshot(view.id)):
        assert Snapshot.decode(encoded).state.formula.found.model == results.year.model
    assert "formula" in searching.status.jobs


def test_a_report_has_the_displayed_formula(searching):
    reports = []
    export_menu = searching.coordinator._features[-1]
    export_menu.context.plots["scatter"] = lambda resolved: None
    export_menu.session.create_download = lambda _, write: write(
        SimpleNamespace(write=reports.append)
    )
    searching.run_command("export.report")
    (html,) = reports
    assert b"<var>year</var>" in html and b"<var>weight</var>" not in html


def test_a_search_follows_renamed_columns(searching, results):
    searching.run_command("columns.rename", column="year", name="built")
    searching.run_command("columns.rename", column="mpg", name="economy")
    assert "built" in searching.get_equation()
    searching.finish_search(results.year)
    payload = searching.get_payloads("formula")[-1]
    assert (payload.subject, payload.stale_label, payload.is_final) == ("economy", None, True)
    assert "built" in payload.equation


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_table_keeps_its_formula_while_another_is_open(searching, results, is_finished):
    if is_finished:
        searching.finish_search(results.year)
    searching.run_command("header.open", table="other")
    assert searching.get_equation() is None
    searching.run_command("header.open", table="cars")
    assert searching.store.state.formula.found == results.year
    assert searching.get_payloads("formula")[-1].stale_label is None


def test_a_lasso_on_a_superseded_formula_selects_and_outlasts_the_search(searching, results):
    plots = searching.get_payloads("formula.plots")[-1]
    output_chart = {"tag": plots.tag, "node": len(plots.frames) - 1}
    searching.send_partial(results.weight)
    searching.run_command("formula.lasso", **output_chart, xs=[0, 0.5, 0.5, 0], ys=[0, 0, 1, 1])
    selected_count = searching.store.resolved.selected.count
    assert 0 < selected_count < searching.store.resolved.row_count
    searching.finish_search(results.weight)
    assert searching.store.resolved.selected.count == selected_count


def test_the_label_names_the_fitted_question_after_a_reload_during_a_search(searching, cars):
    searching.set_state(focus=(Levels("origin", ("Japan",)),))
    reloaded = CoordinatorHarness({"cars": cars}, [formula.FormulaTab])
    reloaded.store.set_state(searching.store.state)
    reloaded.run_until_idle()
    row_count = cars.n_rows - cars.info("mpg").missing
    label = reloaded.get_payloads("formula")[-1].stale_label
    assert f"earlier focus: mpg ({row_count} rows)" in label
