"""One browser and one server for all the tests that drive the page."""

import os
import shutil
from pathlib import Path

import pytest

from tests.browser.page_object import Page, start_chromium
from tests.browser.servers import start_server

INSTALL_HINT = (
    "the browser tests need Chromium and its driver on PATH: "
    "`apt install chromium chromium-driver`, or `brew install --cask google-chrome chromedriver`"
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def download_directory(tmp_path_factory):
    """The directory in which the browser saves files."""
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session")
def browser(download_directory):
    if not shutil.which("chromedriver"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(INSTALL_HINT)
    with start_chromium(download_directory) as driver:
        yield driver


@pytest.fixture(scope="session")
def bundled_server(tmp_path_factory):
    """A server of the bundled tables, `cars` first."""
    with start_server(state=tmp_path_factory.mktemp("state")) as server:
        yield server


@pytest.fixture
def blank_page(browser):
    """An empty page. The test fails if an error is logged in its console."""
    page = Page(browser)
    yield page
    errors = page.get_console_errors()
    page.open_blank()
    assert not errors


@pytest.fixture
def page(blank_page, bundled_server):
    """The dashboard, showing `cars`."""
    return blank_page.open_url(bundled_server.url)


@pytest.fixture
def serve_tables(tmp_path, blank_page):
    """`serve_tables({"name": table or path}, **settings)` starts a server and opens its page."""
    servers = []

    def start_and_open(tables, **settings):
        servers.append(start_server(tables, **{"state": tmp_path / "state", **settings}))
        blank_page.server = servers[-1]
        return blank_page.open_url(servers[-1].url)

    yield start_and_open
    blank_page.open_blank()
    for server in servers:
        server.close()
