"""What release 0.1.0 stored still opens, to the same rows and models.

That release wrote all of `version_1/`: a state directory with two uploads, and five views that
between them set every stored field, each also shared as a link. `expected.json` has what it
computed from them. Never edit these files. If a test fails, add a migration.
"""

import json
import shutil
from pathlib import Path

import pytest

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.page import create_page
from gainscope.app.server.http_server import Server
from gainscope.app.server.settings import Settings
from gainscope.app.state.snapshot import Snapshot

FIXTURES = Path(__file__).with_name("version_1")
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))

VIEW_NAMES = list(EXPECTED)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = shutil.copytree(FIXTURES / "state", tmp_path_factory.mktemp("stored") / "state")
    with Server(create_page, Settings(state=directory)) as started:
        yield started


def read_view(server, name):
    views = server.services.views
    (view,) = (view for view in views.list_views() if view.name == name)
    return views.get_snapshot(view.id)


def resolve_view(server, name):
    state = Snapshot.decode(read_view(server, name)).state
    return ResolvedState(state, server.catalog.open_table(state.table, None, state.file_options))


def test_token_uploads_views_and_sessions_are_kept(server):
    assert server.access.token == "token-of-the-version-1-fixture"
    assert server.catalog.list_names()[-2:] == ["sales.csv", "book.xlsx"]
    assert [(view.name, view.note, view.author) for view in server.services.views.list_views()] == [
        (name, f"Note on {name}", "analyst") for name in reversed(VIEW_NAMES)
    ]
    session_snapshot = server.services.links.get_session_snapshot("fixture-tab")
    assert session_snapshot == read_view(server, VIEW_NAMES[-1])


@pytest.mark.parametrize("name", VIEW_NAMES)
def test_link_has_the_same_snapshot_as_its_view(server, name):
    link_snapshot = server.services.links.get_link_snapshot(EXPECTED[name]["link"])
    assert link_snapshot == read_view(server, name)


@pytest.mark.parametrize("name", VIEW_NAMES)
def test_no_stored_field_is_dropped_or_renamed(server, name):
    stored = read_view(server, name)
    assert json.loads(Snapshot.decode(stored).encode())["state"] == json.loads(stored)["state"]


@pytest.mark.parametrize("name", VIEW_NAMES)
def test_view_opens_to_the_same_columns_and_rows(server, name):
    resolved, expected = resolve_view(server, name), EXPECTED[name]
    assert {info.name: info.kind for info in resolved.user_table.infos} == expected["columns"]
    for role in ("selected", "baseline", "focus"):
        subset = getattr(resolved, role)
        assert (subset and subset.row_indices.tolist()) == expected[role]
    stored = Snapshot.decode(read_view(server, name))
    assert resolved.create_snapshot().fingerprint == stored.fingerprint


@pytest.mark.parametrize("name", [name for name in VIEW_NAMES if "formula" in EXPECTED[name]])
def test_view_opens_to_the_same_model(server, name):
    resolved, expected = resolve_view(server, name), EXPECTED[name]["formula"]
    formula_state = resolved.state.formula
    assert [model.tag for model in formula_state.lassoed] == expected["tags"]
    # The scores are dropped if the checksums of the input columns no longer match.
    result = formula_state.found.drop_stale_scores(resolved.user_table).search
    assert (result.to_text(), result.score) == (expected["text"], expected["score"])
    predictions = result.predict(resolved.user_table.frame())[: len(expected["predictions"])]
    assert predictions == pytest.approx(expected["predictions"], abs=1e-8)
