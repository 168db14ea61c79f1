"""`gainscope serve`."""

from __future__ import annotations

import gc
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gainscope.app.cli.options import create_panel_option
from gainscope.app.cli.output import print_diagnostic, show_progress
from gainscope.app.cli.reading import ReadingOptions, print_notes, with_reading_options

if TYPE_CHECKING:
    from gainscope.app.server.http_server import Server
    from gainscope.app.server.settings import Settings
    from gainscope.app.storage.catalog import TableSource

_DEFAULT_GC_THRESHOLDS = gc.get_threshold()

_sharing_option = partial(create_panel_option, "Sharing")
_limit_option = partial(create_panel_option, "Limits", min=1)


@with_reading_options
def run_serve(
    tables: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TABLE", help="Files, URLs or names. By default, the bundled tables."
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default 5006, or a free port if that is busy."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to keep views and uploads: your data directory."),
    ] = None,
    publish: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Copy a private view or upload to this shared server. Repeatable."
        ),
    ] = None,
    host: Annotated[
        str, _sharing_option("HOST", "Where to listen; 0.0.0.0 lets others in.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, _sharing_option("NAME", "Another host name to accept. Repeatable.")
    ] = None,
    prefix: Annotated[str, _sharing_option("PATH", "Serve under this path.")] = "",
    user_header: Annotated[
        str | None, _sharing_option("HEADER", "The header in which a sign-on proxy names the user.")
    ] = None,
    trusted_proxy: Annotated[
        list[str] | None,
        _sharing_option("ADDRESS", "An address or network that may set that header."),
    ] = None,
    tls_cert: Annotated[
        Path | None, _sharing_option("FILE", "A PEM certificate for HTTPS.")
    ] = None,
    tls_key: Annotated[Path | None, _sharing_option("FILE", "Its private key.")] = None,
    read_only: Annotated[
        bool, _sharing_option(None, "No uploads, no changes to saved views.", "--read-only")
    ] = False,
    upload_limit: Annotated[int, _limit_option("MB", "One upload, also once unpacked.")] = 2_000,
    disk_limit: Annotated[int, _limit_option("MB", "All uploads and downloads.")] = 20_000,
    tab_limit: Annotated[int, _limit_option("N", "Open browser tabs.")] = 100,
    *,
    reading: ReadingOptions,
) -> None:
    """Show tables in the dashboard. Set GAINSCOPE_TOKEN to choose the token."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    from gainscope.app.page import create_page
    from gainscope.app.server.http_server import Server
    from gainscope.app.server.settings import Settings
    from gainscope.app.storage.quota import MEGABYTE

    settings = Settings(
        host=host,
        port=port,
        state=state,
        # Remove the variable, so that the browser process does not inherit it.
        token=os.environ.pop("GAINSCOPE_TOKEN", "").strip() or None,
        allow_hosts=allow_host or (),
        prefix=prefix,
        user_header=user_header,
        trusted_proxies=trusted_proxy or (),
        tls_cert=tls_cert,
        tls_key=tls_key,
        read_only=read_only,
        upload_limit=upload_limit * MEGABYTE,
        disk_limit=disk_limit * MEGABYTE,
        tab_limit=tab_limit,
    )
    with ExitStack() as stack:
        stack.enter_context(_confine_temp_files())
        if publish:
            _publish_private_items(publish, settings)
        sources = _create_table_sources(tables or [], reading)
        server = stack.enter_context(Server(create_page, settings, sources))
        stack.enter_context(suppress(KeyboardInterrupt))
        for name in sources or server.catalog.list_names()[:1]:
            with show_progress(f"Reading {name}") as progress:
                table = server.catalog.open_table(name, progress)
            print_notes(table)
        server.call_after_warm_up(_restore_garbage_collector)
        _print_addresses(server)
        if browser:
            server.open_browser()
        while True:
            time.sleep(3600)
    # All state is on disk. A normal exit would wait for running searches and compilations.
    sys.stdout.flush()
    os._exit(0)


@contextmanager
def _confine_temp_files() -> Iterator[None]:
    """Create all temporary files in one directory, and remove it even if a read is running."""
    previous = tempfile.tempdir
    with tempfile.TemporaryDirectory(prefix="gainscope-", ignore_cleanup_errors=True) as directory:
        tempfile.tempdir = directory
        try:
            yield
        finally:
            tempfile.tempdir = previous


def _create_table_sources(paths: list[str], reading: ReadingOptions) -> dict[str, TableSource]:
    """Return a source for each of `paths`, by the name that the page and saved views use."""
    from gainscope.app.storage.catalog import FileSource
    from gainscope.app.storage.naming import make_unique_name
    from gainscope.engine.sources import get_source_name

    if reading.cluster is not None and not paths:
        raise typer.BadParameter("Name the Parquet data to serve.", param_hint="--cluster")
    if reading.query is not None and not paths:
        raise typer.BadParameter("Name the database to query.", param_hint="--query")
    sources: dict[str, TableSource] = {}
    for path in dict.fromkeys(paths):
        name = make_unique_name(get_source_name(path), sources)
        if path == "-" or reading.cluster is not None:
            # Read it now, so that no session can reread it with other options: standard input
            # can be read only once, and a cluster has memory for one copy.
            sources[name] = reading.read_table(path, quiet=True)
        else:
            options, overrides = reading.to_file_options(), reading.to_column_overrides()
            sources[name] = FileSource(path, options, overrides, query=reading.query)
    return sources


def _publish_private_items(names: list[str], settings: Settings) -> None:
    from gainscope.app.server.settings import Settings
    from gainscope.app.storage.publishing import publish_items

    if not settings.is_shared:
        raise typer.BadParameter("It needs a shared server: add --host.", param_hint="--publish")
    publish_items(names, Settings(state=settings.state).state_directory, settings.state_directory)


def _print_addresses(server: Server) -> None:
    from gainscope.app.server.settings import is_loopback

    typer.echo(server.url)
    if (public_host := server.settings.public_host) and not is_loopback(public_host):
        print_diagnostic(f"Others reach it at {server.get_address(public_host)}")
    print_diagnostic("Press Ctrl+C to stop.")


def _restore_garbage_collector() -> None:
    """Restore the thresholds that `main` raised, and freeze the objects allocated so far.

    Bokeh runs a full collection whenever a session closes. Traversing the libraries' objects
    would block every other session.
    """
    gc.freeze()
    gc.set_threshold(*_DEFAULT_GC_THRESHOLDS)
