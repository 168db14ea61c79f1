"""Selecting by pointer, and what the panel and the plots then show."""

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.keys import Keys

from gainscope.engine import Table, rank

USA_RANKING = ["displacement", "cylinders", "weight", "mpg", "horsepower", "acceleration"]
RECENT_RANKING = [
    "mpg",
    "displacement",
    "horsepower",
    "cylinders",
    "weight",
    "origin",
    "acceleration",
]


def make_table(**columns):
    return Table(pd.DataFrame(columns))


def test_before_a_selection_the_panel_offers_examples(page):
    assert "Select some rows" in page.get_text("#panel")
    page.click_button("origin = USA")
    assert page.selected_count == 245


def test_clicking_the_usa_bar(page):
    page.click(page.find_bar("origin", "USA"))
    assert page.get_text("#selection-count") == "245 of 392 selected · 62.5%"
    assert page.ranking == USA_RANKING
    assert page.get_axis_titles("top_two") == ("displacement", "cylinders")
    assert page.get_layer_data("top_two", "x_cuts")["at"] == [190.5]
    assert page.get_layer_data("top_two", "y_cuts")["at"] == [5.5]
    assert len(page.get_layer_data("scatter", "selected")["x"]) == 245
    assert len(page.get_layer_data("scatter", "rest")["x"]) == 147
    first = page.get_text("[data-attribute]")
    for text in ("> 190.5", "0.44", "all are selected (62.5% overall)", "69% of the selection"):
        assert text in first
    assert page.get_texts("#panel-foot p") == [
        "Selected on: origin",
        "Too many different values: name",
    ]
    page.click_button("No better than chance (1)")
    assert page.ranking == [*USA_RANKING, "year"]


def test_dragging_over_years_80_to_82(page):
    page.drag_bars("year", "80", "82")
    assert page.selected_count == 85
    assert page.ranking == RECENT_RANKING
    assert page.get_axis_titles("top_two") == ("mpg", "displacement")


def test_a_drag_updates_the_views_while_the_pointer_is_down(page):
    page.drag_bars("year", "80", "82", release=False)
    assert (page.selected_count, page.ranking) == (85, RECENT_RANKING)
    page.hover(page.find_bar("year", "81"))
    assert page.selected_count == 55
    with page.perform_pointer_actions() as pointer:
        pointer.pointer_up()
    page.click_button("Undo")
    assert page.get_text("#selection-count") == "Nothing selected"


def test_lasso_selects_enclosed_rows(page, cars):
    page.drag_lasso("scatter", [(8.2, 58), (42.3, 58), (42.3, 212), (8.2, 212)])
    frame = cars.frame()
    inside = ((frame.mpg < 42.3) & (frame.displacement < 212)).to_numpy()
    expected = rank(cars, inside, selected_on=["mpg", "displacement"]).top().attribute.tolist()
    assert page.selected_count == inside.sum()
    assert page.ranking == expected
    assert page.get_axis_titles("top_two") == tuple(expected[:2])
    assert len(page.get_layer_data("scatter", "outlines")["xs"]) == 1


@pytest.mark.parametrize("tool", ["lasso", "box"])
def test_a_shape_on_the_top_two_moves_that_pair_to_the_left(page, tool):
    page.click(page.find_bar("origin", "USA"))
    if tool == "box":
        page.drag_box("top_two", (100, 5.5), (290, 6.5))
    else:
        page.drag_lasso("top_two", [(100, 5.5), (290, 5.5), (290, 6.5), (100, 6.5)])
    assert page.selected_count == 83
    assert page.get_axis_titles("scatter") == ("displacement", "cylinders")
    assert len(page.get_layer_data("scatter", "outlines")["xs"]) == 1


def test_hovering_gives_details_and_clicking_plots_the_attribute(page):
    page.click(page.find_bar("origin", "USA"))
    page.hover("[data-attribute=displacement]")
    page.wait_until(lambda: "Median, rest" in page.get_text(".tooltip"))
    details = dict(zip(page.get_texts(".tooltip dt"), page.get_texts(".tooltip dd"), strict=True))
    assert details["Plain gain ratio"] == "0.437434"
    assert details["This side"] == "170 of 170 selected"
    assert (details["Median, selected"], details["Median, rest"]) == ("250", "98")
    page.click("[data-attribute=weight] .purity")
    assert "weight" in page.get_axis_titles("scatter")


def test_hovering_names_a_row_and_clicking_picks_it(page):
    point = page.to_screen_coordinates("scatter", [(46.6, 86)])[0]
    page.hover(point)
    page.wait_until(lambda: "mazda glc" in page.get_text(".tooltip"))
    page.click(point)
    page.wait_until(lambda: page.get_layer_data("scatter", "picked") == {"x": [46.6], "y": [86]})


def test_panel_reports_when_no_column_is_above_chance(serve_tables):
    noise = np.random.default_rng(0).random((300, 4))
    page = serve_tables({"noise": Table(pd.DataFrame(noise, columns=[*"abcd"]))})
    page.enter_condition("a > 0.5")
    assert page.get_text("#panel-notes .callout").startswith("Nothing beats chance.")
    assert len(page.ranking) == 3
    assert page.get_axis_titles("top_two") == tuple(f"{name} (chance)" for name in page.ranking[:2])


def test_empty_full_and_nearly_full_selections_are_explained(page):
    page.enter_condition("mpg > 100")
    assert "No rows are selected" in page.get_text("#panel-body")
    page.click_button("Invert")
    assert "Every row is selected" in page.get_text("#panel-body")
    assert page.ranking == []
    page.enter_condition("mpg < 37")
    assert "Nearly all rows are selected" in page.get_text("#panel-notes")
    assert "of the unselected" in page.get_text("[data-attribute]")


def test_panel_reports_ties_at_the_top(page):
    page.open_table("iris")
    page.click(page.find_bar("species", "setosa"))
    assert page.get_text(".copies").startswith("Same story: petal")
    page.click_button("Ranking options")
    page.click_button("Fold near-copies")
    assert page.get_text("#panel-notes .callout").startswith("Tied at the top: petal")


def test_rows_without_a_y_are_lassoed_only_in_the_margin(serve_tables):
    y = [*np.arange(15) + 0.25, *[np.nan] * 5]
    page = serve_tables({"gaps": make_table(x=np.arange(20) + 0.5, y=y)})
    assert len(page.get_layer_data("scatter", "rest")["x"]) == 20
    page.drag_lasso("scatter", [(17, -1.8), (20.1, -1.8), (20.1, 8), (17, 8)])
    assert page.selected_count == 3
    page.drag_lasso("scatter", [(14, 0), (20.1, 0), (20.1, 8), (14, 8)])
    assert page.get_text("#selection-count").startswith("0 of 20 selected")
    page.click(page.find_bar("y", "missing"))
    assert page.selected_count == 5


def test_box_selects_levels_on_either_axis(serve_tables):
    colors = np.repeat(["red", "green", "blue"], 4)
    page = serve_tables({"colors": make_table(color=colors, height=[1, 2, 3, 4] * 3)})
    page.choose_axis("x", "color")
    assert page.get_axis_titles("scatter") == ("color", "height")
    page.drag_box("scatter", (0.6, 2.5), (1.4, 4.5))
    assert page.get_texts("#chips .clip") == ["color = green", "3 ≤ height ≤ 4"]
    assert page.selected_count == 2
    page.press_keys(Keys.ESCAPE)
    page.choose_axis("x", "height")
    assert page.get_axis_titles("scatter") == ("height", "color")
    page.drag_box("scatter", (2.5, 0.6), (4.5, 1.4))
    assert page.selected_count == 2


def test_special_characters_in_names_are_preserved(serve_tables):
    names = ["a.b", "in|out", "mass [kg]", "<b>x</b>", "$$y$$"]
    is_high_income = np.arange(200) % 2
    noise = np.random.default_rng(0).normal(size=(5, 200))
    columns = {name: is_high_income + noise[i] * (0.7 - 0.1 * i) for i, name in enumerate(names)}
    page = serve_tables(
        {"<i>odd</i>": make_table(**columns, income=np.where(is_high_income, ">50K", "<=50K"))}
    )
    assert page.get_text("#table-chooser") == "<i>odd</i>"
    assert page.get_texts(".histogram h3") == [*names, "income"]
    page.click(page.find_bar("income", "<=50K"))
    assert page.get_texts("#chips .clip") == ["income = <=50K"]
    assert sorted(page.get_texts("[data-attribute] .name")) == sorted(names)
    assert page.get_axis_titles("top_two") == ("$$y$$", "<b>x</b>")
    assert page.get_text("#top-two-title") == "$$y$$ × <b>x</b>"
    page.choose_axis("x", "income")
    page.choose_axis("y", "$$y$$")
    assert page.get_axis_titles("scatter") == ("income", "$$y$$")
    painted = page.run_script("""
        const {axis_views} = Bokeh.index.get_one(Bokeh.documents[0].get_model_by_name("scatter"));
        const ticks = axis_views.find((view) => view.model.axis_label.text === "income");
        return ticks.compute_labels([0, 1]).items.map((label) => label.text);""")
    assert painted == ["<=50K", ">50K"]


def test_switching_tables_clears_the_selection(serve_tables):
    page = serve_tables({"long": make_table(x=range(50)), "short": make_table(x=range(8))})
    page.enter_condition("x >= 5")
    assert page.selected_count == 45
    page.open_table("short")
    assert page.get_text("#selection-count") == "Nothing selected"
    assert page.ranking == page.get_texts("#chips .chip") == []
    assert page.get_layer_data("scatter", "labels")["text"] == ["1"] * 8


def test_each_browser_tab_has_its_own_state(page, bundled_server):
    page.click(page.find_bar("origin", "USA"))
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    try:
        page.open_url(bundled_server.url).enter_condition("year = 70")
        assert page.selected_count == 29
    finally:
        page.driver.close()
        page.driver.switch_to.window(first)
    assert page.selected_count == 245


@pytest.mark.parametrize("size", [(1280, 720), (1440, 900), (2560, 1440)])
def test_the_page_fills_the_window_and_does_not_scroll(page, size):
    page.set_viewport(*size)
    try:
        page.wait_until_idle().enter_condition("origin = 'USA'")
        script_prefix = "const {scrollWidth, scrollHeight} = document.documentElement;"
        assert page.run_script(f"{script_prefix} return [scrollWidth, scrollHeight]") == list(size)
        panel = page.find_element("#panel").rect
        assert panel["y"] + panel["height"] > size[1] - 20
    finally:
        page.set_viewport(1440, 900)
