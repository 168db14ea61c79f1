"""Earlier results, edits in progress and narrow windows."""

import threading

import pandas as pd
from selenium.webdriver.common.keys import Keys

from gainscope.app.features import formula
from gainscope.app.features.tree import request
from gainscope.app.state.formula import StoredSearch
from gainscope.engine import fit_formula
from gainscope.engine.formula.derived import TargetSpec
from tests.browser import test_formula, test_tree

_GET_CLIPPED = """
return [...document.querySelectorAll(arguments[0])].filter((element) => {
    if (!element.checkVisibility()) return false;
    const {left, right, top, bottom} = element.getBoundingClientRect();
    const isVisibleAt = (x) => element.contains(document.elementFromPoint(x, (top + bottom) / 2));
    const isTruncated = [element, ...element.querySelectorAll("*")]
        .some((part) => part.clientWidth && part.scrollWidth > part.clientWidth + 1);
    return isTruncated || !isVisibleAt(left + 3) || !isVisibleAt(right - 3);
}).map((element) => element.textContent);
"""


def test_a_cancelled_tree_hides_the_earlier_accuracy_and_path(page, monkeypatch):
    test_tree.explain_column(page, "origin")
    page.type_text("#tree-row", "0" + Keys.ENTER)
    sections = page.find_all(".tree-details > section")
    assert all(section.is_displayed() for section in sections)
    resume_event, fit_target_tree = threading.Event(), request.fit_target_tree
    monkeypatch.setattr(
        request, "fit_target_tree", lambda *args: resume_event.wait(60) and fit_target_tree(*args)
    )
    page.click("#tree-target")
    page.click_button("cylinders", ".popover")
    page.wait_until(lambda: page.find_element("#tree .job").is_displayed())
    page.click_button("Cancel", "#tree")
    resume_event.set()
    page.wait_until(lambda: not any(section.is_displayed() for section in sections), 10)
    page.click_button("Grow it again")
    test_tree.wait_for_tree(page)
    page.wait_until(lambda: "cylinders" in page.get_text("#tree-path .verdict"), 10)


def test_a_lasso_survives_a_newer_formula(page, cars, monkeypatch):
    first, second = (
        StoredSearch.from_result(
            fit_formula(cars, target="mpg", shape=name), TargetSpec("mpg"), cars, None
        )
        for name in ("weight", "year")
    )
    resume_event = threading.Event()

    def run_search(resolved, stop_event, job, report_partial):
        report_partial(first)
        resume_event.wait(60)
        return second

    monkeypatch.setattr(formula, "run_search", run_search)
    page.click_button("Formula")
    page.click("#formula-target")
    page.click_button("mpg", ".popover")
    points = test_formula.to_viewport_points(page, 0, [(0.05, 0.05), (0.5, 0.05), (0.5, 0.95)])
    page.drag(points, release=False)
    resume_event.set()
    test_formula.wait_for_formula(page)
    with page.perform_pointer_actions() as pointer:
        pointer.pointer_up()
    assert page.selected_count > 0
    assert "year" in page.get_text("#formula-sheet")


def test_names_typed_in_succession_are_kept_and_escape_cancels(page):
    page.click("#columns")
    selectors = [f'[aria-label="Name of {name}"]' for name in ("mpg", "weight")]
    page.click(selectors[0])
    page.press_keys("a", holding=[Keys.CONTROL])
    # The next input gets the focus and a text selection before the first rename is answered.
    page.press_keys("economy")
    page.run_script(
        "const e = document.querySelector(arguments[0]); e.focus(); e.select()", selectors[1]
    )
    page.wait_until_idle()
    page.press_keys("mass", Keys.ENTER)
    page.press_keys(" kg", Keys.ENTER)
    page.press_keys(" typo", Keys.ESCAPE)
    assert [page.find_element(each).get_property("value") for each in selectors] == [
        "economy",
        "mass kg",
    ]
    page.press_keys(Keys.ESCAPE)
    page.wait_until(lambda: not page.find_all("dialog"), 10)
    page.click("#columns")
    assert page.find_element(selectors[1]).get_property("value") == "mass kg"


def test_controls_and_scores_fit_a_narrow_window(serve_tables, cars, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "cars.xlsx") as writer:
        for sheet_name in ("Measurements", "Copy"):
            cars.frame().to_excel(writer, sheet_name=sheet_name, index=False)
    page = serve_tables({"cars by year.xlsx": path})
    page.set_viewport(1024, 768)
    try:
        page.click_button("Tree")
        page.enter_condition("origin = 'USA'")
        test_tree.wait_for_tree(page)
        assert not page.run_script(_GET_CLIPPED, "#header button, #tree .card-head button")
        test_formula.explain_column(page, "mpg", rounds=2)
        page.click_button("Focus")
        assert "earlier focus: mpg" in page.get_text("#formula-remark")
        assert not page.run_script(_GET_CLIPPED, "#formula .card-head button, .formula-score")
    finally:
        page.set_viewport(1440, 900)
