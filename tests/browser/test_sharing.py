"""Links, views, reloads and lost connections, with two browsers."""

import gc
import re
import shutil
import socket
import subprocess
import weakref
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from selenium.webdriver.common.keys import Keys

from gainscope.app.page import create_page
from tests.app.server.client import Client
from tests.browser.page_object import Page, start_chromium
from tests.browser.servers import start_server
from tests.polling import get_free_port, wait_until

DOCS = Path(__file__).parents[2] / "docs" / "sharing.md"
LASSO_POINTS = [(1700, 26), (2600, 24), (2900, 36), (2200, 44), (1700, 40)]

JOB_NAMES_SCRIPT = """return import("./assets/core/transport.js")
    .then(({getPayload}) => Object.keys(getPayload("status").jobs))"""

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server { listen 127.0.0.1:PORT; LOCATION }
}
"""


@pytest.fixture(scope="module")
def second_browser(browser):
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def other_page(second_browser):
    """A page in a second browser, with no cookies."""
    second_browser.execute_cdp_cmd("Network.clearBrowserCookies", {})
    page = Page(second_browser)
    yield page
    # The sign-in page is a 403, and a server that is down refuses connections.
    errors = [
        e for e in page.get_console_errors() if not re.search("of 403|(?i:websocket)|healthz", e)
    ]
    page.open_blank()
    assert not errors


@pytest.fixture(params=["directly", "through nginx"])
def server_credentials(request, tmp_path, blank_page):
    """The address and the token of a server of the bundled tables."""
    if request.param == "directly":
        server = request.getfixturevalue("bundled_server")
        yield server.address, server.access.token
        return
    if not shutil.which("nginx"):
        pytest.skip("install nginx")
    with start_server(state=tmp_path / "state", prefix="/gainscope") as server:
        port = get_free_port()
        location = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
        location = location.replace(":5006", f":{server.port}")
        config = tmp_path / "nginx.conf"
        config.write_text(NGINX.replace("PORT", str(port)).replace("LOCATION", location))
        with subprocess.Popen(["nginx", "-e", "stderr", "-p", tmp_path, "-c", config]) as nginx:
            try:
                wait_until(lambda: is_listening(port) or nginx.poll() is not None)
                assert nginx.poll() is None
                yield f"http://127.0.0.1:{port}/gainscope/", server.access.token
            finally:
                blank_page.open_blank()
                nginx.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def get_view_summary(page):
    return (
        page.selected_count,
        page.ranking,
        page.get_axis_titles("scatter"),
        page.get_axis_titles("top_two"),
    )


def save_view(page, name, note=""):
    page.click_button("Views")
    page.click_button("Save this view…")
    for field, text in {"name": name, "note": note, "author": "Analyst"}.items():
        page.type_text(f"dialog [name={field}]", text)
    page.click_button("Save", "dialog")


def list_view_names(page):
    page.click_button("Views")
    names = page.get_texts("[data-view] strong")
    page.press_keys(Keys.ESCAPE)
    return names


def drag_example_lasso(page):
    page.choose_axis("x", "weight")
    page.choose_axis("y", "mpg")
    page.drag_lasso("scatter", LASSO_POINTS)
    assert 50 < page.selected_count < 200


def test_shared_link_restores_rows_and_ranking_in_another_browser(
    server_credentials, blank_page, other_page
):
    address, token = server_credentials
    page = blank_page.open_url(f"{address}?token={token}")
    assert token not in page.driver.current_url
    drag_example_lasso(page)
    shared, link = get_view_summary(page), page.get_share_link()
    assert link.startswith(address)
    assert token not in link

    other_page.driver.get(link)
    other_page.find_element("#token").send_keys(token, Keys.ENTER)
    assert get_view_summary(other_page.wait_until_idle()) == shared

    other_page.enter_condition("origin = 'USA'")
    assert get_view_summary(page.wait_until_idle()) == shared
    page.enter_condition("year >= 80")
    assert (page.selected_count, other_page.wait_until_idle().selected_count) == (85, 245)
    assert get_view_summary(other_page.open_url(link)) == shared


def test_large_upload_succeeds(server_credentials):
    address, token = urlsplit(server_credentials[0]), server_credentials[1]
    client = Client(address.port, address.path.rstrip("/")).sign_in(token)
    assert "upload" in client.upload_file("large.csv", b"1,2\n" * 2_000_000).parse_json()


def test_closed_session_is_garbage_collected(serve_tables):
    pages = weakref.WeakSet()
    page = serve_tables(
        {"cars": "cars"}, page_factory=lambda *arguments: pages.add(create_page(*arguments))
    )
    drag_example_lasso(page)
    page.get_share_link()
    assert len(pages) == 1
    page.open_blank()
    wait_until(lambda: not page.server.application.session_contexts)
    wait_until(lambda: gc.collect() >= 0 and not pages, 20)


def test_views_are_saved_listed_opened_renamed_and_deleted(serve_tables, other_page):
    page = serve_tables({"cars": "cars", "iris": "iris"})
    page.enter_condition("origin = 'USA'")
    save_view(page, "<b>Big</b>", "Heavy <i>cars</i>")

    other_page.open_url(page.server.url).open_table("iris")
    save_view(other_page, "<b>Big</b>")
    assert list_view_names(page) == ["<b>Big</b> (2)", "<b>Big</b>"]
    other_page.click_button("Views")
    row = "[data-view='<b>Big</b>']"
    assert "Heavy <i>cars</i>\nAnalyst · cars" in other_page.get_text(row)
    other_page.click(f"{row} .open")
    assert get_view_summary(other_page) == get_view_summary(page)

    page.click_button("Views")
    page.click_button("Rename", row)
    page.type_text("dialog [name=name]", "<b>Big</b> (2)" + Keys.ENTER)
    assert "Another view" in page.get_text("dialog .problem")
    page.type_text("dialog [name=name]", "American" + Keys.ENTER)
    other_page.click_button("Views")
    other_page.click_button("Delete", "[data-view='<b>Big</b> (2)']")
    other_page.click_button("Delete", "dialog")
    assert list_view_names(page) == ["American"]


def test_a_read_only_server_opens_views_and_offers_no_changes(serve_tables):
    page = serve_tables({"cars": "cars"})
    page.enter_condition("year >= 80")
    save_view(page, "Late")
    page = serve_tables({"cars": "cars"}, read_only=True)
    page.click_button("Views")
    assert not page.find_all("#save-view, .views [aria-label=Rename], .views [aria-label=Delete]")
    page.click("[data-view=Late] .open")
    assert page.selected_count == 85
    assert page.open_url(page.get_share_link()).selected_count == 85


def test_link_warns_only_if_its_file_has_changed(serve_tables, tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("x,y\n1,5\n2,6\n3,7\n")
    page = serve_tables({"sales": path})
    page.enter_condition("x >= 2")
    query = page.get_share_link().partition("?")[2]

    def get_notices_after_restart(text):
        path.write_text(text)
        serve_tables({"sales": path}).open_url(f"{page.server.address}?{query}")
        page.wait_until(lambda: not page.run_script(JOB_NAMES_SCRIPT))
        return page.get_texts(".notice span")

    assert get_notices_after_restart("x;y\n1;5\n2;6\n3;7\n") == []
    [notice] = get_notices_after_restart("x,y\n2,5\n2,6\n3,7\n")
    assert "has changed" in notice
    assert "had 2 rows and now has 3" in notice
    assert "has changed" in get_notices_after_restart("z,y\n2,5\n2,6\n3,7\n")[-1]


def test_the_file_that_opens_the_browser_signs_it_in(bundled_server, other_page, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    bundled_server.open_browser()
    other_page.open_url(wait_until(lambda: opened)[0])
    assert other_page.driver.current_url.startswith(f"{bundled_server.address}?tab=")


def test_unknown_link_shows_an_error(page, bundled_server):
    page.open_url(f"{bundled_server.address}?link=unknown")
    assert "does not know that link" in page.get_text(".notice")


def test_a_reload_keeps_the_state_and_the_undo_steps(page):
    page.enter_condition("origin = 'USA'")
    drag_example_lasso(page)
    before = get_view_summary(page)
    page.driver.refresh()
    assert get_view_summary(page.wait_until_idle()) == before
    page.click_button("Undo")
    assert page.selected_count == 245


def test_a_dropped_connection_a_restart_and_the_back_button_lose_nothing(
    other_page, tmp_path, recwarn
):
    with start_server({"cars": "cars"}, state=tmp_path) as server:
        page, application = other_page.open_url(server.url), server.application
        drag_example_lasso(page)
        before = get_view_summary(page)
        page.run_script("window.samePage = true")
        [dropped] = application.sockets
        application.io_loop.add_callback(dropped.abort_connection)
        page.wait_until(
            lambda: application.sockets - {dropped} and page.find_all("[data-connection=open]")
        )
        assert get_view_summary(page.wait_until_idle()) == before
        assert page.run_script("return window.samePage")
        assert not [warning for warning in recwarn if "already known" in str(warning.message)]
        page.click_button("Clear")
        page.drag_lasso("scatter", LASSO_POINTS)
        assert get_view_summary(page) == before
        page.enter_condition("year >= 80")

    page.find_element("[data-connection=retrying]")
    with start_server({"cars": "cars"}, state=tmp_path, port=server.port):
        page.wait_until(lambda: not page.run_script("return window.samePage"))
        assert page.wait_until_idle().selected_count == 85
        page.open_blank()
        page.driver.back()
        page.find_element("[data-connection=open]")
        page.wait_until_idle().click_button("Invert")
        assert page.selected_count == 392 - 85
