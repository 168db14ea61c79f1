"""A table's identity, through two sessions on one real catalog."""

import pytest

from gainscope.app.features.header import Header
from gainscope.app.features.reload import TableReloader
from gainscope.app.features.restore import SessionRestorer
from gainscope.app.features.share import ShareButton
from gainscope.app.features.views import ViewsMenu
from gainscope.app.server.services import Services
from gainscope.app.server.settings import Settings
from gainscope.app.storage.database import Database
from gainscope.app.storage.publishing import publish_items
from gainscope.app.storage.user import User
from gainscope.engine import InputError
from gainscope.engine.reading import FileOptions
from gainscope.engine.selection import Range, Rows
from tests.app.dashboard.harness import CoordinatorHarness

USER = User("analyst")
FEATURE_TYPES = [Header, TableReloader, SessionRestorer, ViewsMenu, ShareButton]


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "sales.csv").write_text("x,y\n1,5\n2,6\n3,7\n")
    return path


@pytest.fixture
def create_services(tmp_path):
    databases = []

    def create(tables, directory="private"):
        databases.append(Database(tmp_path / directory))
        return Services(Settings(), databases[-1], tables, lambda table: None)

    yield create
    for database in databases:
        database.close()


def open_session(services, **query):
    context = services.create_session_context(USER, query)
    return CoordinatorHarness(services.catalog, FEATURE_TYPES, **vars(context))


def upload_table(services, content):
    pending = services.uploads.begin_upload("sales.csv", len(content))
    pending.file.write(content)
    return services.catalog.import_upload(pending.commit(USER), USER)


def call_command(session, name, /, **arguments):
    number = session.send_request(name, reply=True, **arguments)
    session.run_until_idle()
    return session.get_reply(number)


def save_view(session):
    return call_command(session, "views.save", name="Mine", note="", author="")


def get_warning(session):
    session.run_until_idle()
    return session.get_payloads("reload")[-1].warning


def test_changed_file_is_read_only_by_reload_and_other_sessions_are_told(create_services, path):
    services = create_services({"sales.csv": path})
    first, second = open_session(services), open_session(services)
    first.set_state(selection=Rows((0,)), focus=(Range("x", 1),))
    path.write_text("x,y\n9,1\n1,5\n2,6\n3,7\n")

    first.set_state(file_options=FileOptions(as_written=("y",)))
    assert "Choose Reload" in first.get_payloads("notice")[-1].text
    assert first.store.resolved.source_table.n_rows == 3

    first.run_command("reload.start")
    assert first.store.resolved.source_table.n_rows == 4
    assert (first.store.state.selection, first.store.state.focus) == (None, (Range("x", 1),))
    assert not first.store.history.can_undo and get_warning(first) is None

    assert "newer version" in get_warning(second)
    second.set_state(file_options=FileOptions(as_written=("y",)))
    assert second.store.resolved.source_table.n_rows == 3
    second.run_command("reload.start")
    assert second.store.resolved.source_table is first.store.resolved.source_table
    assert get_warning(first) is get_warning(second) is None


def test_reload_drops_a_selection_whose_column_is_gone(create_services, path):
    session = open_session(create_services({"sales.csv": path}))
    session.set_state(selection=Range("y", 6))
    path.write_text("x,total\n1,5\n2,6\n")
    session.run_command("reload.start")
    assert session.store.resolved.source_table.names == ("x", "total")
    assert "cleared the selection" in session.get_payloads("notice")[-1].text


def test_deleted_file_keeps_the_table_and_its_path_is_not_shown(create_services, path):
    services = create_services({"sales.csv": path})
    session = open_session(services)
    path.unlink()
    session.set_state(file_options=FileOptions(header_rows=0))
    session.run_command("reload.start")
    texts = [notice.text for notice in session.get_payloads("notice")]
    assert len(texts) == 2 and not any(str(path.parent) in text for text in texts)
    assert session.store.resolved.source_table.n_rows == 3
    assert services.catalog.list_sheets("sales.csv") == []


def test_removed_or_replaced_upload_cannot_be_saved_or_shared(create_services):
    services = create_services({})
    upload_table(services, b"x\n1\n2\n")
    session = open_session(services)
    assert save_view(session).error is None

    services.catalog.remove_table("sales.csv")
    assert "was removed" in get_warning(session)
    assert "was removed" in save_view(session).error
    assert "was removed" in call_command(session, "share.link").error
    assert call_command(session, "views.all").result.missing_tables == ["sales.csv"]

    upload_table(services, b"x\n7\n8\n9\n")
    assert "newer version" in get_warning(session)
    assert "newer version" in save_view(session).error
    session.run_command("reload.start")
    assert (session.store.resolved.source_table.n_rows, get_warning(session)) == (3, None)


@pytest.mark.parametrize("column", ["x", "z"])
def test_view_of_an_upload_opens_on_it_when_a_served_file_has_its_name(
    create_services, path, column
):
    services = create_services({})
    upload_table(services, b"x,z\n7,7\n8,8\n")
    session = open_session(services)
    session.set_state(selection=Range(column, 8))
    view_id = save_view(session).result.id

    services = create_services({"sales.csv": path})
    assert services.catalog.list_names() == ["sales.csv", "sales.csv (uploaded)"]
    resolved = open_session(services, view=view_id).store.resolved
    assert (resolved.state.table, resolved.selected.count) == ("sales.csv (uploaded)", 1)


def test_published_view_opens_on_the_shared_server_with_its_upload(create_services, tmp_path):
    private = create_services({})
    upload_table(private, b"x\n1\n2\n")
    upload_table(private, b"secret\n1\n")
    session = open_session(private)
    session.set_state(selection=Range("x", 2))
    view_id = save_view(session).result.id

    with pytest.raises(InputError, match="no view or uploaded table called 'Other'"):
        publish_items(["sales.csv (2)", "Other"], tmp_path / "private", tmp_path / "shared")
    for _ in range(2):
        publish_items(["Mine"], tmp_path / "private", tmp_path / "shared")
    shared = create_services({}, "shared")
    assert [view.name for view in shared.views.list_views()] == ["Mine"]
    assert shared.catalog.list_names() == ["sales.csv"]
    assert len(list(shared.uploads.directory.iterdir())) == 1
    assert open_session(shared, view=view_id).store.resolved.selected.count == 1
