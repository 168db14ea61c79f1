"""Every control is reachable by keyboard and has an accessible name."""

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

CONTROLS_SCRIPT = """
return [...arguments[0].querySelectorAll("button, input, select, textarea, summary, [tabindex]")]
    .filter((e) => !e.disabled && e.checkVisibility({visibilityProperty: true}));"""

# Each of these groups is one stop for the Tab key, and the arrows move within it.
TAB_STOPS_SCRIPT = """
const groups = ".bars, #tabs, .tree-sheet, #rows tbody";
return arguments[0].map((control) => control.closest(groups) ?? control);"""

RECORD_FOCUS_SCRIPT = """
const stops = (window.stops = []);
window.onkeyup = () => stops.push(document.activeElement);
arguments[0].focus();"""


def assert_tab_order(page, within):
    """Assert that Tab visits every control in `within`, and that each has an accessible name."""
    scope = page.find_element(within)
    controls = page.run_script(CONTROLS_SCRIPT, scope)
    expected_stops = list(dict.fromkeys(page.run_script(TAB_STOPS_SCRIPT, controls)))
    first = page.run_script(
        "return arguments[0].find((control) => control.tabIndex >= 0)", controls
    )
    page.run_script(RECORD_FOCUS_SCRIPT, first)
    ActionChains(page.driver).send_keys(Keys.TAB * (len(expected_stops) - 1)).perform()
    stops = [first, *page.run_script("return stops")]
    assert page.run_script(TAB_STOPS_SCRIPT, stops) == expected_stops
    assert [stop.get_attribute("outerHTML") for stop in stops if not stop.accessible_name] == []


def set_focus(page, target):
    page.run_script("arguments[0].focus()", page.find_element(target))


def activate_controls(page, *labels):
    for label in labels:
        set_focus(page, label if label.startswith(("#", "dialog")) else page.find_button(label))
        page.press_keys(Keys.ENTER)


def test_the_page_before_and_after_a_selection(page):
    assert_tab_order(page, "body")
    page.enter_condition("origin = 'Japan'")
    page.click_button("Pin as B")
    page.enter_condition("origin = 'USA' AND year > 72")
    activate_controls(page, "Describe with a rule")
    assert_tab_order(page, "body")


@pytest.mark.parametrize("tab", ["Tree", "Formula", "Rows"])
def test_each_tab_and_its_menus(page, tab):
    page.enter_condition("origin = 'USA'")
    set_focus(page, "#tab-explore")
    page.press_keys(Keys.RIGHT * (1 + ["Tree", "Formula", "Rows"].index(tab)))
    name = tab.lower()
    if tab == "Formula":
        activate_controls(page, "#formula-options")
        page.type_text("[name=shape]", "add(weight, year)" + Keys.ENTER)
        page.find_element("#formula[data-phase=found][data-final=true]")
    elif tab == "Tree":
        page.find_element("#tree[data-judged=true]")
        activate_controls(page, "Type values")
    assert_tab_order(page.wait_until_idle(), f"#page-{name}")
    for menu in () if tab == "Rows" else ("target", "options", "save"):
        activate_controls(page, f"#{name}-{menu}")
        assert_tab_order(page, ".popover")
        page.press_keys(Keys.ESCAPE)
        assert page.driver.switch_to.active_element == page.find_element(f"#{name}-{menu}")


def test_each_menu_and_dialog(page):
    page.enter_condition("year > 75")
    for *labels, kind in (
        ("#table-chooser", ".popover"),
        ("Share", ".popover"),
        ("Export", ".popover"),
        ("Ranking options", ".popover"),
        ("#x-axis", ".popover"),
        ("year > 75", ".popover"),
        ("Views", "Save this view…", "dialog"),
        ("#columns", "dialog summary", "dialog"),
        ("Help", "dialog"),
    ):
        activate_controls(page, *labels)
        assert_tab_order(page, kind)
        page.press_keys(Keys.ESCAPE)
        assert not page.find_all(".popover, dialog")
    assert page.selected_count == 212


def test_a_scatterplot_selects_zooms_and_pans(page, cars):
    left, right, bottom, top = page.get_plot_window("scatter")
    width, height = right - left, top - bottom
    set_focus(page, "#color-axis")
    page.press_keys(Keys.TAB)
    assert "Enter selects" in page.get_text(".key-hint")
    page.press_keys(Keys.LEFT * 4 + Keys.DOWN * 6, holding=[Keys.SHIFT])
    page.press_keys(Keys.ENTER)
    frame = cars.frame()
    x_fraction, y_fraction = (frame.mpg - left) / width, (frame.displacement - bottom) / height
    assert (
        page.selected_count
        == (x_fraction.between(0.3, 0.55) & y_fraction.between(0.2, 0.55)).sum()
        > 20
    )

    page.press_keys(Keys.SPACE)
    page.wait_until(lambda: page.get_layer_data("scatter", "picked")["x"])
    page.press_keys("+")
    zoomed = page.get_plot_window("scatter")
    assert zoomed[1] - zoomed[0] == pytest.approx(width / 2)
    page.press_keys(Keys.LEFT * 7)
    assert page.get_plot_window("scatter")[0] == pytest.approx(zoomed[0] - width / 40)
    activate_controls(page, "Reset zoom")
    assert page.get_plot_window("scatter") == [left, right, bottom, top]


def test_a_formulas_chart_selects(page):
    page.enter_condition("origin = 'USA'")
    page.click_button("Formula")
    activate_controls(page, "#formula-options")
    page.type_text("[name=shape]", "add(weight, year)" + Keys.ENTER)
    page.find_element("#formula[data-phase=found][data-final=true]")
    set_focus(page.wait_until_idle(), '[data-chart="2"]')
    page.press_keys(Keys.LEFT * 5 + Keys.UP * 5, holding=[Keys.SHIFT])
    page.press_keys(Keys.ENTER)
    assert page.get_text("#chips").startswith("lasso on") and 0 < page.selected_count < 245


def test_rows_are_picked(page):
    page.click_button("Rows")
    set_focus(page, "#rows tbody input")
    page.press_keys(Keys.DOWN, Keys.DOWN, Keys.SPACE)
    page.press_keys(Keys.DOWN, Keys.SPACE)
    assert page.get_texts("#rows .selected th") == ["2", "3"]


def test_bars_and_help_are_reached_by_keyboard(page):
    page.run_script("arguments[0].focus()", page.find_bar("year", "70"))
    page.press_keys(Keys.END, Keys.ENTER)
    assert page.selected_count == 30
    page.press_keys(Keys.LEFT, Keys.LEFT, holding=[Keys.SHIFT])
    assert page.selected_count == 85
    page.press_keys("?")
    assert "intersect" in page.get_text("#help")
    page.press_keys(Keys.ESCAPE)
    assert (page.find_all("#help"), page.selected_count) == ([], 85)
