import threading
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.keys import Keys

from gainscope.app.features.formula import search_job
from gainscope.engine import Table, fit_formula, read_table
from gainscope.engine.formula.result import format_score
from gainscope.engine.formula.trainer import Trainer
from tests.polling import wait_until

EXAMPLE = "tanh(mean perimeter, worst concave points)"


def set_options(page, **values):
    page.click("#formula-options")
    for name, value in {"seconds": 300, **values}.items():
        page.type_text(f".model-options [name={name}]", f"{value}{Keys.TAB}")
    page.press_keys(Keys.ESCAPE)


def wait_for_formula(page):
    page.wait_until(lambda: page.find_all("#formula[data-phase=found][data-final=true]"))
    return page.wait_until_idle()


def explain_column(page, column, **values):
    page.click_button("Formula")
    set_options(page, **values)
    page.click("#formula-target")
    page.click_button(column, ".popover")
    return wait_for_formula(page)


def to_viewport_points(page, node, points):
    """Convert fractions of a chart's width and height to viewport coordinates."""
    chart = page.find_element(f'[data-chart="{node}"]')
    page.get_center(chart)
    box = page.run_script("return arguments[0].getBoundingClientRect().toJSON()", chart)
    return [(box["x"] + x * box["width"], box["bottom"] - y * box["height"]) for x, y in points]


def drag_chart_lasso(page, node, points, *keys):
    page.drag(to_viewport_points(page, node, points), *keys)


def get_scores(page):
    return page.get_texts("button.formula-score b")


def read_download(download_directory, pattern):
    path = wait_until(lambda: next(download_directory.glob(pattern), None))
    text = path.read_text("utf-8")
    path.unlink()
    return text


@pytest.fixture(scope="module")
def example():
    """The worked example, and its table's rows."""
    table = read_table("breast_cancer")
    return fit_formula(table, target="diagnosis", shape=EXAMPLE), table.frame()


@pytest.fixture
def cancer_page(page):
    page.open_table("breast_cancer")
    return explain_column(page, "diagnosis", shape=EXAMPLE)


FALSE_NEGATIVE_LASSO = [(-0.05, 0.55), (0.3, 0.55), (0.3, 0.98), (-0.05, 0.98)]
"""On predicted against actual: the second class, where its probability is low."""


def test_the_worked_example_is_drawn_node_by_node(cancer_page, example):
    assert get_scores(cancer_page) == [format_score(example[0].score)]
    assert cancer_page.get_texts(".baseline small") == ["Linear model", "Depth-3 tree"]
    assert cancer_page.get_texts("#formula-equation var")[1:] == [
        "mean perimeter",
        "worst concave points",
    ]
    assert len(cancer_page.find_all("[data-chart]")) == 4
    assert cancer_page.get_texts('[data-node="2"] :is(.x-title, .y-title)') == list(
        example[0].columns
    )
    assert sorted(cancer_page.get_texts('[data-node="2"] .contour-label')) == ["0.1", "0.5", "0.9"]
    assert cancer_page.get_texts(".formula-legend text") == [
        "Actual diagnosis",
        "benign",
        "malignant",
    ]
    cancer_page.click_button("Graph")
    assert not cancer_page.find_all("[data-chart]")
    assert len(cancer_page.find_all("#formula-sheet .weight")) == 3


def test_a_picked_row_has_its_value_at_every_node(cancer_page, example):
    search, frame = example
    row = int(frame["mean perimeter"].idxmax())
    x, y = (frame[name] for name in search.columns)
    fractions = [((v[row] - v.min()) / np.ptp(v) + 0.04) / 1.08 for v in (x, y)]
    cancer_page.click(to_viewport_points(cancer_page, 2, [fractions])[0])
    assert cancer_page.find_element("#formula-row").get_attribute("value") == str(row)
    assert cancer_page.get_texts("[data-value-of]")[0].startswith("188.5 → ")

    cancer_page.type_text("#formula-row", "19" + Keys.ENTER)
    probability = f"{search.predict(frame)[19]:.3g}"
    assert cancer_page.get_texts("[data-value-of]")[2:] == [
        probability,
        f"{probability} · actual benign",
    ]
    assert len(cancer_page.find_all("#formula-sheet .picked")) == 4


def test_a_lasso_on_wrong_rows_is_ranked_and_survives_a_link_and_another_search(
    cancer_page, example
):
    search, frame = example
    drag_chart_lasso(cancer_page, 3, FALSE_NEGATIVE_LASSO)
    missed_count, malignant = (
        cancer_page.selected_count,
        search.predict(frame[frame.diagnosis == "malignant"]),
    )
    assert (malignant < 0.27).sum() <= missed_count <= (malignant < 0.3).sum()
    assert missed_count > 5
    assert len(cancer_page.find_all("#formula-sheet .outline")) == 1
    # A dot that overlaps a selected one is tinted too.
    paths = cancer_page.find_all('[data-node="2"] .selected')
    tinted_count = sum(path.get_attribute("d").count("M") for path in paths)
    assert missed_count <= tinted_count < len(frame) / 4
    assert "diagnosis" not in cancer_page.ranking

    equation = cancer_page.get_text("#formula-equation")
    cancer_page.open_url(cancer_page.get_share_link())
    assert (
        wait_for_formula(cancer_page).selected_count,
        cancer_page.get_text("#formula-equation"),
    ) == (
        missed_count,
        equation,
    )

    explain_column(cancer_page, "The selection", shape="mean texture")
    cancer_page.wait_until(lambda: "mean texture" in cancer_page.get_text("#formula-equation"))
    assert wait_for_formula(cancer_page).selected_count == missed_count
    assert cancer_page.get_text("#formula-subject").startswith("lasso on predicted")
    drag_chart_lasso(cancer_page, 2, [(-0.05, 0.55), (1.03, 0.55), (1.03, 0.98), (-0.05, 0.98)])
    cancer_page.open_url(cancer_page.get_share_link())
    assert wait_for_formula(cancer_page).selected_count == missed_count
    assert not cancer_page.find_all(".notice.error")


def test_a_lasso_on_a_node_combines_like_any_other(cancer_page, example):
    perimeter = example[1]["mean perimeter"]
    right = [(0.5, -0.03), (1.03, -0.03), (1.03, 1.01), (0.5, 1.01)]
    drag_chart_lasso(cancer_page, 2, right)
    right_count, middle = cancer_page.selected_count, (perimeter.min() + perimeter.max()) / 2
    assert (perimeter > middle + 1).sum() <= right_count <= (perimeter > middle - 1).sum()
    assert cancer_page.ranking[0] == "worst perimeter"
    drag_chart_lasso(cancer_page, 3, FALSE_NEGATIVE_LASSO, Keys.SHIFT)
    assert cancer_page.selected_count > right_count
    cancer_page.click_button("Undo")
    assert cancer_page.selected_count == right_count
    drag_chart_lasso(cancer_page, 3, FALSE_NEGATIVE_LASSO)
    for tab in ("Rows", "Explore", "Tree"):
        cancer_page.click_button(tab)
    cancer_page.find_element("#tree[data-phase=grown]")
    assert not cancer_page.find_all(".notice.error")


def test_candidates_match_the_python_api_and_can_be_chosen(page):
    expected = fit_formula(read_table("cars"), "origin = 'USA'", rounds=3)
    page.enter_condition("origin = 'USA'")
    explain_column(page, "The selection", rounds=3)
    assert get_scores(page) == [format_score(candidate.score) for candidate in expected.candidates]
    assert "left out: origin" in page.get_text("#formula-symbols")
    assert page.find_all("#formula-sheet.explained")
    page.click("button.formula-score")
    assert page.get_texts("#formula-equation var") == list(expected.choose(0).columns)
    page.enter_condition("year > 80")
    assert "USA" in page.get_text("#formula-subject")
    assert not page.find_all("#formula-sheet.explained")


def test_a_category_shows_its_weights_and_selects_by_them(page):
    explain_column(page, "mpg", shape="add(origin, log(weight))")
    assert page.get_texts(".level title")[-1].startswith("USA: ")
    page.click('[data-level="USA"] rect')
    assert page.selected_count == 245


def test_search_shows_partial_results_allows_brushing_and_stops(page, monkeypatch):
    run_round, proceed = Trainer.run_round, threading.Event()

    def run_blocking_round(self, should_stop):
        if self.n_rounds:
            wait_until(lambda: should_stop() or proceed.is_set())
        return run_round(self, should_stop)

    monkeypatch.setattr(Trainer, "run_round", run_blocking_round)
    page.click_button("Formula")
    set_options(page)
    try:
        page.click_button("mpg", "#formula-message")
        page.wait_until(lambda: get_scores(page))
        page.enter_condition("origin = 'USA'")
        assert page.ranking[0] == "displacement"
        assert page.find_all("#formula[data-phase=searching]")
        page.click_button("Stop")
        assert get_scores(wait_for_formula(page))
        assert page.selected_count == 245
    finally:
        proceed.set()


def test_search_error_is_shown_and_keeps_the_formula(cancer_page, monkeypatch):
    set_options(cancer_page, shape="sin(mean area)")
    cancer_page.click_button("Fit")
    assert "no function 'sin'" in cancer_page.wait_until(
        lambda: cancer_page.get_text(".formula-problem")
    )
    monkeypatch.setattr(search_job, "_SEARCH_SEMAPHORE", threading.Semaphore(0))
    monkeypatch.setattr(search_job, "_ACQUIRE_TIMEOUT_SECONDS", 0)
    cancer_page.click_button("Fit")
    cancer_page.wait_until(lambda: "busy" in cancer_page.get_text(".formula-problem"))
    assert "mean perimeter" in cancer_page.get_text("#formula-equation")


def test_exports_and_the_report(cancer_page, example, download_directory):
    search = example[0]
    forms = {"Text": search.to_text, "LaTeX": search.to_latex, "NumPy function": search.to_numpy}
    for label, write in forms.items():
        cancer_page.click_button("Save")
        cancer_page.click_button(label, ".popover")
        assert cancer_page.get_texts("dialog pre") == [write()]
        cancer_page.click_button("Copy", "dialog")
        cancer_page.find_button("Copied")
        cancer_page.press_keys(Keys.ESCAPE)
    cancer_page.click_button("Save")
    cancer_page.click_button("Charts", ".popover")
    drawing = ElementTree.fromstring(read_download(download_directory, "formula-charts.svg"))
    assert "Actual diagnosis" in drawing.itertext()

    for _ in ("with nothing selected", "with a lasso on the formula"):
        cancer_page.click_button("Export")
        cancer_page.click_button("Report", ".popover")
        report = read_download(download_directory, "breast*report.html")
        assert "<var>worst concave points</var>" in report
        assert 'class="contour"' in report
        assert 'class="dots"' not in report
        drag_chart_lasso(cancer_page, 3, FALSE_NEGATIVE_LASSO)


def test_names_stay_text(serve_tables):
    name, x = '<img src=x onerror="document.title=1">', np.random.default_rng(0).normal(size=80)
    levels = np.where(np.arange(80) % 3, "<b>bold</b>", "$$x$$")
    page = serve_tables(
        {"odd": Table(pd.DataFrame({name: levels, "x": x, "y": x + (levels > "<")}))}
    )
    explain_column(page, "y", rounds=2)
    assert name in page.get_texts("#formula-equation var")
    assert "<b>bold</b>" in page.get_text("#formula-symbols")
    assert not page.find_all("#formula img, #formula-symbols b")


@pytest.mark.parametrize(
    "shape",
    [
        "tanh(add(add(add(add(weight, year), horsepower), displacement), acceleration))",
        "add(add(tanh(weight), tanh(year)), add(tanh(horsepower), displacement))",
    ],
)
def test_ten_edges_fit_a_small_window(page, shape):
    page.set_viewport(1280, 720)
    try:
        explain_column(page, "mpg", shape=shape)
        assert page.get_texts("button.formula-score small") == ["10 edges"]
        overflows = """const {scrollWidth, clientWidth, scrollHeight, clientHeight} = arguments[0];
            return scrollWidth > clientWidth || scrollHeight > clientHeight"""
        assert not page.run_script(overflows, page.find_element("#formula-sheet"))
        assert page.find_element("#formula-tip").is_displayed()
        assert not any(
            page.run_script(overflows, hint) for hint in page.find_all(".formula-hints > *")
        )
        page.click("#formula-sheet .enlarge")
        assert not page.find_element("#formula-tip").is_displayed()
    finally:
        page.set_viewport(1440, 900)


def test_scores_are_cleared_by_changed_values_but_not_by_renames(page):
    explain_column(page, "mpg", shape="log(weight)", rounds=1)
    before = get_scores(page)
    drag_chart_lasso(page, 1, [(0, 0), (0.5, 0), (0.5, 1), (0, 1)])
    selected_count, weight = page.selected_count, 'dialog [data-column="weight"]'
    page.click("#columns")
    page.type_text(f"{weight} .renamer input", "mass" + Keys.ENTER)
    page.wait_until(lambda: "mass" in page.get_texts("#formula-equation")[0])
    assert (get_scores(page), page.selected_count) == (before, selected_count) and selected_count
    page.type_text(f"{weight} input[title]", "2130" + Keys.ENTER)
    page.wait_until(lambda: get_scores(page) == ["–"])
    assert "have changed" in page.get_texts("#formula-remark")[0]
    page.click(f"{weight} [type=checkbox]")
    assert page.selected_count == 0 and page.get_text("#table-size") == "392 rows · 8 columns"
