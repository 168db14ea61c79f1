"""A count on the page equals the rows that a click selects, and the report equals the page."""

import re
from html import unescape
from types import SimpleNamespace

import pandas as pd
import pytest

from gainscope.app.features.export import ExportMenu
from gainscope.app.features.panel import RankingPanel
from gainscope.app.features.panel.payloads import build_attribute_rows
from gainscope.app.features.rule import RuleSection
from gainscope.app.features.tree import TreeTab
from gainscope.app.server.services import Services
from gainscope.app.server.settings import Settings
from gainscope.app.storage.catalog import FileSource
from gainscope.app.storage.database import Database
from gainscope.engine import Table
from gainscope.engine.core.formatting import format_percent
from gainscope.engine.reading import FileOptions
from gainscope.engine.selection import Levels, Range
from tests.app.dashboard.harness import CoordinatorHarness

BASELINE_STATE = {"selection": Range("mpg", 25), "baseline": Levels("origin", ("USA",))}
UNKNOWN_ROWS_STATE = {"selection": Range("mpg", None, 18)}


@pytest.fixture(scope="module")
def cars(cars):
    """The bundled cars, with no mpg in every seventh row."""
    frame = cars.frame()
    return Table(frame.assign(mpg=frame["mpg"].where(frame.index % 7 > 0)))


def export_report(harness):
    reports, context = [], harness.coordinator._features[0].context
    context.plots["scatter"] = lambda resolved: None
    context.session.create_download = lambda _, write: write(SimpleNamespace(write=reports.append))
    harness.run_command("export.report", rows=True)
    return unescape(reports[0].decode())


@pytest.mark.parametrize("state", [BASELINE_STATE, UNKNOWN_ROWS_STATE])
def test_a_rule_selects_as_many_rows_as_it_covers(cars, state):
    harness = CoordinatorHarness({"cars": cars}, [RuleSection])
    harness.set_state(rule=True, **state)
    expected_count = harness.get_payloads("rule")[-1].covered
    harness.run_command("rule.select")
    assert harness.store.resolved.selected.count == expected_count


@pytest.mark.parametrize("state", [BASELINE_STATE, UNKNOWN_ROWS_STATE])
def test_each_node_selects_as_many_rows_as_it_counts(cars, state):
    harness = CoordinatorHarness({"cars": cars}, [TreeTab])
    harness.set_state(tab="tree", **state)
    number = harness.get_payloads("tree")[-1].number
    nodes = harness.coordinator._features[0]._get_tree().nodes
    assert len(nodes) > 1 and nodes[""].row_count < cars.n_rows
    for key, node in nodes.items():
        harness.run_command("tree.select", number=number, key=key)
        assert harness.store.resolved.selected.count == node.row_count
        assert key in harness.get_payloads("tree")[-1].chosen


@pytest.mark.parametrize("fold", [True, False])
@pytest.mark.parametrize("state", [{"selection": Range("mpg", 13, low_open=True)}, BASELINE_STATE])
def test_the_report_has_the_splits_and_the_row_count_of_the_page(cars, state, fold):
    harness = CoordinatorHarness({"cars": cars}, [ExportMenu, RankingPanel])
    harness.set_state(fold=fold, **state)
    resolved, panel = harness.store.resolved, harness.get_payloads("panel")[-1]
    html = export_report(harness)
    table_rows = re.findall(r"<tr>.*?</tr>", html, re.DOTALL)[1:]
    attributes = [group.representative for group in resolved.grouped_ranking.ranked]
    assert attributes
    for row, markup in zip(build_attribute_rows(resolved, attributes), table_rows, strict=False):
        cells = re.findall(r"<td[^>]*>(.*?)</td>", markup, re.DOTALL)
        assert f"<b>{row.name}</b>" in cells[1] and cells[2] == row.split
        assert cells[4] == format_percent(row.side_described / row.side_rows)
        assert cells[5] == format_percent(row.side_described / panel.described)
    assert ("Nearly all rows are selected" in html) == panel.inverted
    assert f"of {resolved.selected.count} selected rows" in html


def test_the_report_names_the_default_sheet_and_the_registered_options(tmp_path):
    frame = pd.DataFrame({"x": range(40), "y": [0, 1] * 20})
    with pd.ExcelWriter(path := tmp_path / "sales.xlsx") as writer:
        for sheet_name in ("North", "South"):
            frame.to_excel(writer, sheet_name=sheet_name, index=False, startrow=1)
    database = Database(tmp_path / "state")
    tables = {"sales": FileSource(path, FileOptions(skip_rows=1))}
    catalog = Services(Settings(), database, tables, lambda table: None).catalog
    harness = CoordinatorHarness(catalog, [ExportMenu])
    harness.set_state(selection=Range("x", 20))
    html = export_report(harness)
    database.close()
    assert "--sheet North" in html and "--skip-rows 1" in html
