"""A view that release 0.1.0 saved on an upload keeps its rows, although the reader has changed.

That release wrote all of `version_1/`: a state directory with one view on each of 13 uploads that
the current reader reads differently. Never edit these files.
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
from gainscope.app.storage.user import User
from gainscope.engine import read_table
from gainscope.engine.fingerprint import compute_fingerprint
from gainscope.engine.reading import FileOptions

FIXTURES = Path(__file__).with_name("version_1")
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = shutil.copytree(FIXTURES / "state", tmp_path_factory.mktemp("stored") / "state")
    with Server(create_page, Settings(state=directory)) as started:
        yield started


def load_snapshot(server, name):
    views = server.services.views
    (view,) = (view for view in views.list_views() if view.name == name)
    return Snapshot.decode(views.get_snapshot(view.id))


def resolve_state(server, state):
    return ResolvedState(state, server.catalog.open_table(state.table, None, state.file_options))


@pytest.mark.parametrize("name", EXPECTED)
def test_view_opens_to_the_same_columns_and_rows(server, name):
    stored = load_snapshot(server, name)
    resolved = resolve_state(server, stored.state)
    assert {
        "row_count": resolved.user_table.n_rows,
        "columns": {info.name: info.kind for info in resolved.user_table.infos},
        "selected": resolved.selected.row_indices.tolist(),
    } == EXPECTED[name]
    assert resolved.create_snapshot().fingerprint == stored.fingerprint


@pytest.mark.parametrize("name", EXPECTED)
def test_current_reader_reads_the_file_differently(server, name):
    state = load_snapshot(server, name).state
    (path,) = FIXTURES.rglob(name)
    decimal = "comma" if name == "numbers.tsv" else None
    current = read_table(path, state.file_options, overrides=state.choices, decimal=decimal)
    stored = resolve_state(server, state).user_table
    assert compute_fingerprint(current) != compute_fingerprint(stored)


def test_new_upload_gets_the_current_reader(server):
    (path,) = FIXTURES.rglob("header.csv")
    user, content = User("analyst"), path.read_bytes()
    pending = server.catalog.uploads.begin_upload(path.name, len(content))
    pending.file.write(content)
    name = server.catalog.import_upload(pending.commit(user), user, FileOptions())
    assert list(server.catalog.open_table(name).names) == ["Year", "Hour", "Wind"]
