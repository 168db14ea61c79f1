import subprocess
import sys

import pytest

from gainscope.app.storage.database import Database
from gainscope.app.storage.views import ViewStore
from gainscope.engine import InputError

WRITER_PROGRAM = """
import sys, pathlib
from gainscope.app.storage.database import Database
from gainscope.app.storage.views import ViewStore

database = Database(pathlib.Path(sys.argv[1]))
ViewStore(database, read_only=False).save_view("first", "", "", "cars", b"committed")
with database.transaction():
    database.execute("UPDATE views SET snapshot = zeroblob(20000000)")
    print("writing", flush=True)
    input()
"""


def test_kill_during_transaction_loses_only_that_transaction(tmp_path):
    command = [sys.executable, "-c", WRITER_PROGRAM, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline().strip() == b"writing"
        assert (tmp_path / "gainscope.sqlite").stat().st_size > 1_000_000
        writer.kill()
    database = Database(tmp_path)
    views = ViewStore(database, read_only=False)
    assert [views.get_snapshot(view.id) for view in views.list_views()] == [b"committed"]
    assert database.execute("PRAGMA integrity_check") == [("ok",)]


def test_corrupt_database_is_rejected_unmodified(tmp_path):
    path = tmp_path / "gainscope.sqlite"
    path.write_text("not a database" * 100)
    with pytest.raises(InputError, match="cannot be used"):
        Database(tmp_path)
    assert path.read_text() == "not a database" * 100
