"""Copying views and uploaded tables from the private state directory to the shared one."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from gainscope.app.storage.database import Database
from gainscope.app.storage.naming import make_unique_name
from gainscope.engine.core.errors import InputError


def publish_items(names: Iterable[str], source_directory: Path, target_directory: Path) -> None:
    """Copy each view or uploaded table in `names`, and the uploaded table of each such view.

    Publishing again changes nothing. If any name is unknown or conflicts, no record is added.
    """
    with (
        closing(Database(source_directory)) as source,
        closing(Database(target_directory)) as target,
        target.transaction(),
    ):
        upload_ids = [upload_id for name in names for upload_id in _copy_item(name, source, target)]
        for upload_id in upload_ids:
            upload_path = Path("uploads", upload_id)
            (target_directory / "uploads").mkdir(0o700, exist_ok=True)
            if not (target_directory / upload_path).exists():
                shutil.copytree(source_directory / upload_path, target_directory / upload_path)


def _copy_item(name: str, source: Database, target: Database) -> list[str]:
    """Copy the records of the view or else the table `name`, and return the upload IDs needed."""
    views = source.execute("SELECT * FROM views WHERE name = ?", name)
    if not views:
        if upload_ids := _copy_table(name, source, target):
            return upload_ids
        raise InputError(f"The private server has no view or uploaded table called {name!r}.")
    [(view_id, _, note, author, table_name, saved, snapshot)] = views
    unique_name = make_unique_name(
        name, {row[0] for row in target.execute("SELECT name FROM views")}
    )
    row = view_id, unique_name, note, author, table_name, saved, snapshot
    target.execute("INSERT OR IGNORE INTO views VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
    return _copy_table(table_name, source, target)


def _copy_table(name: str, source: Database, target: Database) -> list[str]:
    query = "SELECT name, upload, options FROM tables WHERE name = ?"
    rows = source.execute(query, name)
    if rows and target.execute(query, name) not in ([], rows):
        raise InputError(f"The shared server has another table called {name!r}. Remove it first.")
    for row in rows:
        [upload] = source.execute("SELECT * FROM uploads WHERE id = ?", row[1])
        target.execute("INSERT OR IGNORE INTO uploads VALUES (?, ?, ?, ?, ?)", *upload)
        target.execute("INSERT OR IGNORE INTO tables VALUES (?, ?, ?)", *row)
    return [upload_id for _, upload_id, _ in rows]
