"""Editing a selection, and setting its scope, baseline and given splits."""

import numpy as np
import pandas as pd
from selenium.webdriver.common.keys import Keys

from gainscope.engine import Table, rank


def get_top_names(table, where, **options):
    return rank(table, where, **options).top().attribute.tolist()


def count_rows(table, condition):
    return len(table.frame().query(condition))


def test_keys_add_intersect_and_subtract_across_views(page, cars):
    page.click(page.find_bar("origin", "Japan"))
    page.click(page.find_bar("origin", "Europe"), Keys.SHIFT)
    assert page.get_texts("#chips .clip") == ["origin = Japan or Europe"]
    page.drag_bars("year", "76", "82", Keys.CONTROL)
    assert page.selected_count == count_rows(cars, "origin != 'USA' and year >= 76")
    page.drag_lasso("scatter", [(35.6, 58), (47.5, 58), (47.5, 300), (35.6, 300)], Keys.ALT)
    assert page.selected_count == count_rows(cars, "origin != 'USA' and year >= 76 and mpg < 35.6")


def test_mode_buttons_add_and_subtract(page, cars):
    page.click(page.find_bar("origin", "USA"))
    page.click_button("Subtract")
    page.click(page.find_bar("cylinders", "8"))
    page.click_button("Add")
    page.enter_condition("cylinders = 3")
    assert page.selected_count == count_rows(
        cars, "origin == 'USA' and cylinders != 8 or cylinders == 3"
    )


def test_chips_are_edited_and_removed(page, cars):
    page.enter_condition("origin = 'USA' AND year >= 80")
    page.click_button("year ≥ 80")
    page.type_text("[aria-label='Lower bound']", "soon" + Keys.ENTER)
    assert page.get_text(".clause-editor .problem") == "'year' holds numbers; 'soon' is not one."
    page.type_text("[aria-label='Lower bound']", "75")
    page.type_text("[aria-label='Upper bound']", "77" + Keys.ENTER)
    assert page.selected_count == count_rows(cars, "origin == 'USA' and 75 <= year <= 77")
    page.click_button("origin = USA")
    page.type_text(".clause-editor input", "origin = 'Japan'" + Keys.ENTER)
    page.click_button("Remove 75 ≤ year ≤ 77")
    assert page.selected_count == 79


def test_invalid_condition_is_highlighted_and_keeps_the_selection(page):
    page.enter_condition("origin = 'USA'")
    page.enter_condition("year > 75 AND wieght > 3000")
    assert page.get_text("#condition-problem mark") == "wieght"
    assert "weight" in page.get_text("#condition-problem")
    assert page.find_element("#condition").get_attribute("value") == "year > 75 AND wieght > 3000"
    assert page.selected_count == 245


def test_undo_redo_invert_and_escape(page):
    page.click(page.find_bar("origin", "USA"))
    page.click_button("Invert")
    assert page.selected_count == 147
    page.press_keys(Keys.ESCAPE)
    assert page.selected_count == 0
    page.press_keys("zz", holding=[Keys.CONTROL])
    assert page.selected_count == 245
    page.click_button("Redo")
    assert page.selected_count == 147


def test_clicking_a_split_selects_its_side(page):
    page.click(page.find_bar("origin", "USA"))
    page.click_button("> 190.5")
    assert page.get_texts("#chips .clip") == ["displacement > 190.5"]
    assert page.selected_count == 170


def test_focus_and_the_breadcrumb_back(page, cars):
    page.click(page.find_bar("origin", "USA"))
    page.click_button("Focus")
    assert page.find_bar("origin", "Japan") is None
    page.enter_condition("mpg > 25")
    selected_count = count_rows(cars, "origin == 'USA' and mpg > 25")
    assert page.get_text("#selection-count").startswith(f"{selected_count} of 245 selected")
    assert page.ranking == get_top_names(cars, "mpg > 25", within="origin = 'USA'")
    page.click_button("All rows")
    assert page.selected_count == count_rows(cars, "mpg > 25")


def test_a_against_a_pinned_b(page, cars):
    page.click(page.find_bar("origin", "Japan"))
    page.click_button("Pin as B")
    page.enter_condition("year < 74")
    overlap_count = count_rows(cars, "origin == 'Japan' and year < 74")
    assert f"{overlap_count} in both, left out" in page.get_text("#baseline")
    assert page.ranking == get_top_names(cars, "year < 74", against="origin = 'Japan'")
    page.click_button("Remove origin = Japan")
    assert page.ranking == get_top_names(cars, "year < 74")


def test_what_else_ranks_given_the_accepted_split(page, cars):
    page.click(page.find_bar("origin", "USA"))
    page.click_button("What else?")
    expected = get_top_names(cars, "origin = 'USA'", given="displacement > 190.5")
    assert page.ranking[: len(expected)] == expected != get_top_names(cars, "origin = 'USA'")
    page.click_button("Remove displacement > 190.5")
    assert page.ranking == get_top_names(cars, "origin = 'USA'")


def test_the_measure_switches_to_information_gain(page, cars):
    page.drag_bars("year", "80", "82")
    page.click_button("Ranking options")
    page.click_button("Information gain")
    expected = get_top_names(cars, "year >= 80", measure="information_gain")
    assert page.ranking == expected != get_top_names(cars, "year >= 80")


def test_near_duplicates_are_grouped_and_columns_can_be_excluded(page):
    page.open_table("breast_cancer")
    page.enter_condition("diagnosis = 'malignant'")
    assert "worst radius" not in page.ranking
    assert not {"worst radius", "worst perimeter"} & set(page.get_axis_titles("top_two")[1:])
    page.click("[data-attribute='worst area'] + .copies button")
    assert "worst radius" in page.ranking[page.ranking.index("worst area") :][:3]
    page.click_button("Leave this column out", "[data-attribute='worst area']")
    assert "worst area" not in page.ranking
    page.click_button("Remove worst area")
    assert "worst area" in page.ranking


def test_parts_of_a_time_are_ranked_and_plotted(serve_tables):
    times = pd.date_range("2024-01-01", periods=2_000, freq="h")
    load = (times.day_of_week >= 5) + np.random.default_rng(0).random(2_000)
    page = serve_tables({"load": Table(pd.DataFrame({"when": times, "load": load}))})
    page.enter_condition("load > 1")
    page.click_button("Parts")
    assert page.ranking[0] == page.get_axis_titles("top_two")[0] == "when (weekday)"
    page.click(page.find_bar("when (hour)", "7"))
    assert page.selected_count == (times.hour == 7).sum()


def test_best_pair_finds_xor_columns(serve_tables):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2_000, 12))).add_prefix("c")
    frame["odd"] = np.where((frame.c3 > 0) != (frame.c8 > 0), "yes", "no")
    page = serve_tables({"xor": Table(frame)})
    page.enter_condition("odd = 'yes'")
    page.click_button("Best pair")
    page.wait_until(lambda: sorted(page.get_axis_titles("top_two")) == ["c3", "c8"])
    assert "Together they explain" in page.get_texts(".plot-notes")[1]


def test_many_clauses_wrap_without_clipping(page):
    page.enter_condition(
        "mpg > 10 AND weight > 1700 AND year > 70 AND horsepower > 50 AND displacement > 70 "
        "AND acceleration > 9 AND cylinders > 3 AND origin = 'USA'"
    )
    script = """
        const {left, right, top, bottom} = document.querySelector("#chips").getBoundingClientRect();
        return [...document.querySelectorAll("#chips .chip > .clip")].map((chip) => {
          const own = chip.getBoundingClientRect();
          const isAcross = own.left >= left && own.right <= right;
          return isAcross && own.top >= top && own.bottom <= bottom &&
            chip.scrollWidth <= chip.clientWidth;
        })"""
    assert page.run_script(script) == [True] * 8
