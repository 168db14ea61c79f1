"""What the page shows while the server works, and when it fails."""

import threading

import pytest

from gainscope.app.dashboard import resolved_state
from gainscope.engine import InputError


@pytest.fixture
def release_event():
    event = threading.Event()
    yield event
    event.set()


def test_slow_ranking_is_dimmed_and_blocks_no_other_view(page, release_event, monkeypatch):
    page.click(page.find_bar("origin", "USA"))
    rank = resolved_state.rank_target
    monkeypatch.setattr(
        resolved_state,
        "rank_target",
        lambda *args, **keywords: release_event.wait() and rank(*args, **keywords),
    )
    for origin, row_count in (("Europe", 68), ("Japan", 79)):
        page.find_bar("origin", origin).click()
        page.wait_until(lambda row_count=row_count: page.selected_count == row_count)
    panel = page.find_element("#panel-body")
    page.wait_until(lambda: float(panel.value_of_css_property("opacity")) < 1)
    page.wait_until(lambda: len(page.get_layer_data("scatter", "selected")["x"]) == 79)
    release_event.set()
    page.wait_until_idle()
    assert panel.value_of_css_property("opacity") == "1"
    assert "(20.2% overall)" in panel.text


def test_opening_shows_progress_and_a_failure_keeps_the_table(
    page, bundled_server, release_event, monkeypatch
):
    def open_slowly(name, progress, options):
        progress(0.25)
        release_event.wait()
        raise InputError("It needs about 90 GB.")

    page.click(page.find_bar("origin", "USA"))
    monkeypatch.setattr(bundled_server.catalog, "open_table", open_slowly)
    page.click("#table-chooser")
    page.find_button("iris").click()
    page.wait_until(lambda: page.find_element("#opening progress").get_attribute("value") == "0.25")
    page.wait_until(lambda: page.get_text("#opening") == "Opening iris…")
    release_event.set()
    page.wait_until_idle()
    assert page.get_text(".notice.error") == "It needs about 90 GB."
    assert (page.get_text("#table-chooser"), page.selected_count) == ("cars", 245)
    page.click(page.find_bar("origin", "Japan"))
    assert not page.find_all(".notice")
