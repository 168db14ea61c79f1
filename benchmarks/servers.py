"""Starting a Gainscope server for a benchmark, on loopback with a temporary state directory."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gainscope.app.page import create_page
from gainscope.app.server.application import PageFactory
from gainscope.app.server.http_server import Server
from gainscope.app.server.settings import Settings
from gainscope.app.storage.catalog import TableSource


@contextmanager
def serve_in_thread(
    tables: Mapping[str, TableSource], page_factory: PageFactory = create_page
) -> Iterator[Server]:
    with (
        tempfile.TemporaryDirectory() as directory,
        Server(page_factory, Settings(state=directory), tables) as server,
    ):
        yield server


def wait_for_warm_up(server: Server) -> None:
    warmed_up = threading.Event()
    server.call_after_warm_up(warmed_up.set)
    warmed_up.wait()


@contextmanager
def serve_in_subprocess(*paths: Path) -> Iterator[tuple[str, int]]:
    """Run `gainscope serve` on `paths`, and yield its sign-in URL and process ID."""
    command = [sys.executable, "-c", "from gainscope.app.cli import main; main()", "serve", *paths]
    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen(
            [*command, "--no-browser", "--port", "0", "--state", directory],
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        try:
            yield process.stdout.readline().strip(), process.pid
        finally:
            process.terminate()
