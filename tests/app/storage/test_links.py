import pytest

from gainscope.app.storage import links
from gainscope.app.storage.database import Database
from gainscope.app.storage.links import LinkStore
from gainscope.engine import InputError


def test_pruning_deletes_oldest_session_snapshots_but_no_links(tmp_path, monkeypatch):
    monkeypatch.setattr(links, "MAX_SESSION_SNAPSHOTS", 2)
    store = LinkStore(Database(tmp_path))
    link_id = store.create_link(b"state")
    assert store.create_link(b"state") == link_id
    for session_key in "abca":
        store.queue_session_snapshot(session_key, session_key.encode)
        assert store.get_session_snapshot(session_key) == session_key.encode()
        store.flush_session_snapshots()
    store.prune_session_snapshots()
    assert store.get_link_snapshot(link_id) == b"state"
    assert [store.get_session_snapshot(session_key) for session_key in "ac"] == [b"a", b"c"]
    with pytest.raises(InputError, match="no longer"):
        store.get_session_snapshot("b")
