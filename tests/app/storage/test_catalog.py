import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from gainscope.app.storage.catalog import IDLE_TIMEOUT_SECONDS, Catalog
from gainscope.app.storage.database import Database
from gainscope.app.storage.quota import DiskQuota
from gainscope.app.storage.uploads import UploadStore
from gainscope.app.storage.user import User
from gainscope.engine import InputError
from gainscope.engine.reading import FileOptions

CSV = b"x,y\n1,a\n2,b\n3,a\n"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_bytes(CSV)
    return path


@pytest.fixture
def catalog(tmp_path, path):
    database = Database(tmp_path / "state")
    uploads = UploadStore(
        database, DiskQuota(1_000, database.directory / "uploads"), max_bytes=1_000, read_only=False
    )
    return Catalog({"sales": path}, database, uploads, on_table_loaded=lambda table: None)


def test_table_is_read_once_per_set_of_options(catalog):
    with ThreadPoolExecutor(8) as executor:
        tables = list(executor.map(catalog.open_table, ["sales"] * 8))
    assert len(set(map(id, tables))) == 1
    assert catalog.open_table("sales", options=FileOptions()) is tables[0]
    assert catalog.open_table("sales", options=FileOptions(header_rows=0)).n_rows == 4


def test_read_error_is_not_cached(catalog, path):
    path.unlink()
    with pytest.raises(InputError):
        catalog.open_table("sales")
    path.write_bytes(CSV)
    assert catalog.open_table("sales").n_rows == 3


def test_unlisted_names_are_rejected(catalog, path):
    for name in str(path), "cars", "-":
        for method in catalog.open_table, catalog.list_sheets:
            with pytest.raises(InputError, match="no table called"):
                method(name)


def test_idle_upload_is_freed_unless_referenced(catalog):
    def evict_and_collect():
        catalog.evict_idle_tables(time.monotonic() + IDLE_TIMEOUT_SECONDS + 1)
        gc.collect()

    served_reference = weakref.ref(catalog.open_table("sales"))
    user, upload = User("owner"), catalog.uploads.begin_upload("upload.csv", len(CSV))
    upload.file.write(CSV)
    name = catalog.import_upload(upload.commit(user), user)

    table = catalog.open_table(name)
    evict_and_collect()
    assert catalog.open_table(name) is table
    uploaded_reference = weakref.ref(table)
    del table
    evict_and_collect()
    assert uploaded_reference() is None
    assert served_reference() is not None
    assert catalog.open_table(name).n_rows == 3
