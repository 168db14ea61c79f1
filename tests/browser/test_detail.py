"""The ranking's expanded row, and the histograms' rates, order and zoom."""

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.keys import Keys

from gainscope.engine import Table

pytestmark = pytest.mark.slow

ROW_COUNT = 12_000
STORM_DAYS = ["8 February 2013", "9 February 2013"]
STORM_ENDS = ["8 Feb 2013, 00:00–06:00", "9 Feb 2013, 18:00–00:00"]


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    minutes = random.integers(0, 365 * 24 * 60, ROW_COUNT)
    frame = pd.DataFrame({"noise": random.random(ROW_COUNT)})
    frame["at"] = pd.Timestamp("2013") + pd.to_timedelta(minutes, "min")
    frame["shop"] = random.choice([f"<b>shop {i:02}" for i in range(25)], ROW_COUNT)
    is_storm = frame["at"].between("2013-02-08", "2013-02-10")
    rates = np.where(is_storm, 0.95, np.where(frame.shop == "<b>shop 07", 0.5, 0.05))
    frame["late"] = np.where(random.random(ROW_COUNT) < rates, "yes", "no")
    return frame


@pytest.fixture
def page(serve_tables, frame):
    page = serve_tables({"orders": Table(frame)})
    page.click(page.find_bar("late", "yes"))
    return page


def get_values(page):
    return page.get_texts("#detail [data-part=value]")


def find_bar(page, container, label):
    return page.find_element(f'{container} .bar[data-label="{label}"]')


def drag_bars(page, container, *labels):
    page.drag([page.get_center(find_bar(page, container, label)) for label in labels])


def choose_option(page, label):
    page.click_button("Histogram options")
    page.click_button(label, ".menu")


def test_a_table_of_values_sorts_searches_and_selects(page, frame):
    late_counts = frame[frame.late == "yes"].shop.value_counts()
    row_counts = frame.shop.value_counts()
    page.find_button("Detail of shop").send_keys(Keys.ENTER)
    page.wait_until_idle()
    assert page.selected_count == late_counts.sum()
    assert page.find_all('[data-attribute="shop"] + .detail-row #detail')
    assert get_values(page)[0] == "<b>shop 07"
    assert page.get_texts("#detail th:has(.badge) [data-part=value]") == ["<b>shop 07"]

    page.click_button("Value", "#detail")
    page.click_button("Next values")
    assert get_values(page)[:2] == ["<b>shop 07", "<b>shop 08"]
    page.type_text("#detail input", "SHOP 2")
    assert get_values(page)[:3] == ["<b>shop 02", "<b>shop 12", "<b>shop 20"]
    page.open_url(page.get_share_link())
    assert get_values(page)[:3] == ["<b>shop 02", "<b>shop 12", "<b>shop 20"]

    count_button = page.find_element("#detail [data-part=selected]")
    assert int(count_button.text) == late_counts["<b>shop 02"]
    page.click(count_button)
    assert page.selected_count == late_counts["<b>shop 02"]
    # The column is now selected on and has no row, so its detail is docked.
    page.click("#detail-dock [data-part=value]")
    assert page.selected_count == row_counts["<b>shop 02"]
    assert page.get_texts("#detail td b")[:2] == ["100%", "0%"]
    page.press_keys(Keys.ARROW_DOWN, Keys.TAB, Keys.ENTER)
    assert page.selected_count == row_counts[["<b>shop 02", "<b>shop 12"]].sum()
    page.press_keys(Keys.TAB, Keys.ENTER)
    assert page.selected_count == row_counts["<b>shop 12"]
    assert not page.find_all("#detail")


def test_a_rate_chart_shows_peaks_and_zooms_and_selects(page, frame):
    late_count = page.selected_count
    page.click_button("Detail of at")
    assert sorted(page.get_texts("#detail .peaks button")) == STORM_DAYS
    assert page.find_all("#detail .split-layer i")

    page.click_button("Enlarge the detail")
    page.click_button("Zoom", "dialog")
    drag_bars(page, "dialog", "1 February 2013", "20 February 2013")
    assert page.selected_count == late_count
    page.driver.refresh()
    page.wait_until_idle()
    assert len(page.find_all("dialog .bar")) == 20 * 4
    drag_bars(page, "dialog", *STORM_ENDS)
    assert page.selected_count == frame["at"].between("2013-02-08", "2013-02-10", "left").sum()
    page.press_keys("-")
    assert len(page.find_all("dialog .bar")) == 365
    page.press_keys(Keys.ESCAPE)
    page.click_button("Close the detail")
    assert not page.find_all("#detail")


def test_histograms_show_rates_follow_the_ranking_and_enlarge(page, frame):
    choose_option(page, "Rate of selected rows")
    choose_option(page, "As in the ranking")
    assert (names := page.get_texts(".histogram h3")) == ["late", *page.ranking, "noise"]
    is_late = frame.late[frame.shop == "<b>shop 07"] == "yes"
    assert f"{is_late.mean():.0%} of {len(is_late)}" in page.get_texts(".histogram .number")

    page.drag_bars("at", "March 2013", "May 2013", release=False)
    assert page.selected_count == frame["at"].dt.month.between(3, 5).sum()
    assert page.get_texts(".histogram h3") == names
    with page.perform_pointer_actions() as pointer:
        pointer.pointer_up()
    assert page.get_texts(".histogram h3")[0] == "at"

    page.type_text("#column-search", "noi")
    assert page.find_element(".histogram").size == page.find_element("#histograms").size
    page.type_text("#column-search", "")
    page.click_button("Enlarge at")
    find_bar(page, "#histograms", STORM_DAYS[0]).send_keys("+")
    page.wait_until_idle()
    page.open_url(page.get_share_link())
    assert page.find_all("#histograms .rates")
    assert len(page.find_all("#histograms .bar")) == 84 * 4
    drag_bars(page, "#histograms", *STORM_ENDS)
    selected_count = frame["at"].between("2013-02-08", "2013-02-10", "left").sum()
    page.press_keys(Keys.ESCAPE)
    assert (page.selected_count, len(page.find_all(".histogram"))) == (selected_count, 4)
