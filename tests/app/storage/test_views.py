from concurrent.futures import ThreadPoolExecutor

import pytest

from gainscope.app.storage import database
from gainscope.app.storage.database import Database
from gainscope.app.storage.views import MAX_NOTE_LENGTH, ViewStore
from gainscope.engine import InputError


@pytest.fixture
def views(tmp_path):
    return ViewStore(Database(tmp_path), read_only=False)


def test_concurrent_saves_with_one_name_all_succeed(views, tmp_path):
    stores = [views, ViewStore(Database(tmp_path), read_only=False)]
    snapshots = [bytes([index]) for index in range(16)]

    def save_view(index):
        return stores[index % 2].save_view("Q3", "", "", "cars", snapshots[index])

    with ThreadPoolExecutor(8) as executor:
        saved_views = list(executor.map(save_view, range(16)))
    assert [views.get_snapshot(view.id) for view in saved_views] == snapshots
    assert len({view.name for view in views.list_views()}) == 16


def test_rename_rejects_duplicate_name_and_deleted_view(views):
    first, second = (views.save_view(name, "note", "me", "cars", b"") for name in "ab")
    views.rename_view(first.id, " c ")
    with pytest.raises(InputError, match="Another view"):
        views.rename_view(second.id, "c")
    views.delete_view(second.id)
    [view] = views.list_views()
    assert (view.name, view.note, view.author) == ("c", "note", "me")
    with pytest.raises(InputError, match="deleted"):
        views.rename_view(second.id, "d")


def test_save_enforces_name_note_and_storage_limits(views, monkeypatch):
    with pytest.raises(InputError, match="a name"):
        views.save_view(" ", "", "", "cars", b"")
    with pytest.raises(InputError, match="at most 2,000"):
        views.save_view("a", "x" * (MAX_NOTE_LENGTH + 1), "", "cars", b"")
    monkeypatch.setattr(database, "MAX_DATABASE_BYTES", 1_000)
    with pytest.raises(InputError, match="storage limit"):
        views.save_view("a", "", "", "cars", b"")
    assert views.list_views() == []


def test_read_only_store_allows_reads_and_rejects_writes(views, tmp_path):
    view = views.save_view("a", "", "", "cars", b"state")
    read_only_views = ViewStore(Database(tmp_path), read_only=True)
    for write in (
        lambda: read_only_views.save_view("b", "", "", "cars", b""),
        lambda: read_only_views.rename_view(view.id, "b"),
        lambda: read_only_views.delete_view(view.id),
    ):
        with pytest.raises(InputError, match="read-only"):
            write()
    assert read_only_views.list_views() == [view]
    assert read_only_views.get_snapshot(view.id) == b"state"
