import threading

import pandas as pd
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from gainscope.app.features.tree import request
from gainscope.engine import Table


def wait_for_tree(page):
    page.wait_until(lambda: page.find_all("#tree[data-judged=true]"))
    return page.wait_until_idle()


def get_node_selector(key):
    return f'[data-node="{key}"] .face'


def get_node_keys(page, selector=".node"):
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.dataset.node)"
    return page.run_script(script, f"#tree-canvas {selector}")


def explain_column(page, column):
    page.click_button("Tree")
    page.click("#tree-target")
    page.click_button(column, ".popover")
    return wait_for_tree(page)


def get_path_steps(page):
    return list(
        zip(
            *(page.get_texts(f"#tree-path .{p}") for p in ("question", "answer", "value")),
            strict=True,
        )
    )


def set_option(page, name, text=None):
    page.click("#tree-options")
    if text is None:
        page.click(f"[name={name}]")
    else:
        page.type_text(f"[name={name}]", text + Keys.ENTER)
    page.press_keys(Keys.ESCAPE)


@pytest.fixture
def iris_page(page):
    page.open_table("iris")
    return explain_column(page, "species")


@pytest.fixture
def usa_page(page):
    page.enter_condition("origin = 'USA'")
    page.click_button("Tree")
    return wait_for_tree(page)


def test_the_worked_example(iris_page):
    iris_page.click("#tree-options")
    Select(iris_page.find_element("[name=measure]")).select_by_visible_text("Information gain")
    iris_page.press_keys(Keys.ESCAPE)
    set_option(iris_page, "chance")
    set_option(iris_page, "held_out", "0, 50, 100")
    wait_for_tree(iris_page)
    assert iris_page.get_texts(".tree-figures b") == ["100%", "33.3%"]
    assert iris_page.get_texts(".confusion td") == list("100010001")
    for row, species in ((0, "setosa"), (100, "virginica"), (50, "versicolor")):
        iris_page.type_text("#tree-row", f"{row}{Keys.ENTER}")
        assert iris_page.get_text(".verdict b").startswith(species)
    assert get_path_steps(iris_page) == [
        ("petal length ≤ 2.45?", "no", "4.7"),
        ("petal width ≤ 1.75?", "yes", "1.4"),
        ("petal length ≤ 4.95?", "yes", "4.7"),
        ("petal width ≤ 1.65?", "yes", "1.4"),
    ]
    assert get_node_keys(iris_page, ".node.lit") == ["", "n", "ny", "nyy", "nyyy"]


def test_typed_values_are_followed_and_bad_ones_explained(iris_page):
    iris_page.click_button("Type values")
    iris_page.type_text('.tree-fields [data-column="petal length"]', "tall" + Keys.ENTER)
    assert "cannot read 'tall'" in iris_page.get_text("#tree-path .problem")
    iris_page.type_text('.tree-fields [data-column="petal length"]', "1.5" + Keys.ENTER)
    assert get_path_steps(iris_page) == [("petal length ≤ 2.45?", "yes", "1.5")]
    iris_page.click_button("Stop following")
    assert not get_node_keys(iris_page, ".node.lit")


def test_a_point_clicked_in_the_plot_is_followed(iris_page):
    assert iris_page.get_axis_titles("scatter") == ("petal length", "petal width")
    iris_page.click(iris_page.to_screen_coordinates("scatter", [(6.9, 2.3)])[0])
    assert iris_page.find_element("#tree-row").get_attribute("value") == "118"
    assert iris_page.get_text(".verdict b").startswith("virginica")


def test_a_click_selects_a_node_and_leaves_the_tree_alone(usa_page):
    assert "Left out, as selected on: origin" in usa_page.get_text("#tree-summary")
    drawing, center = (
        usa_page.find_element("#tree-canvas svg"),
        usa_page.get_center(get_node_selector("n")),
    )
    usa_page.click(get_node_selector("n"))
    assert usa_page.selected_count == 170
    usa_page.click(get_node_selector("yy"), Keys.SHIFT)
    assert usa_page.selected_count == 170 + 77
    assert get_node_keys(usa_page, "[aria-pressed=true]") == ["yy", "n"]
    assert (
        usa_page.find_element("#tree-canvas svg"),
        usa_page.get_center(get_node_selector("n")),
    ) == (drawing, center)

    usa_page.click_button("Reselect")
    assert (usa_page.selected_count, usa_page.find_element("#tree-canvas svg")) == (245, drawing)
    usa_page.click(get_node_selector("n"))
    usa_page.click_button("Regrow")
    assert "selected on: displacement" in wait_for_tree(usa_page).get_text("#tree-summary")


def test_options_change_the_tree_and_invalid_ones_show_an_error(usa_page):
    set_option(usa_page, "depth", "1")
    assert get_node_keys(wait_for_tree(usa_page)) == ["", "y", "n"]
    set_option(usa_page, "min_leaf", "300")
    assert get_node_keys(wait_for_tree(usa_page)) == [""]
    set_option(usa_page, "held_out", "400")
    assert "0 to 391" in usa_page.get_text("#tree-message [role=alert]")


def test_pan_zoom_and_collapse(iris_page):
    x, y = iris_page.get_center(get_node_selector("n"))
    iris_page.drag([(x, y), (x - 20, y), (x - 60, y + 30)])
    assert iris_page.get_center(get_node_selector("n")) == pytest.approx([x - 60, y + 30], abs=1)
    assert not get_node_keys(iris_page, "[aria-pressed=true]")

    node = iris_page.find_element(get_node_selector("n"))
    width = node.rect["width"]
    ActionChains(iris_page.driver).scroll_from_origin(
        ScrollOrigin.from_element(node), 0, 250
    ).perform()
    iris_page.wait_until(
        lambda: (
            iris_page.run_script("return arguments[0].getBoundingClientRect().width", node)
            < 0.9 * width
        )
    )

    before = get_node_keys(iris_page)
    iris_page.click('[data-node="n"] .joint')
    assert get_node_keys(iris_page) == ["", "y", "n"]
    assert iris_page.get_center(get_node_selector("n")) == pytest.approx([x - 60, y + 30], abs=2)
    iris_page.press_keys(Keys.SPACE)
    assert get_node_keys(iris_page) == before
    iris_page.press_keys(Keys.UP, Keys.LEFT, Keys.ENTER)
    assert iris_page.selected_count == 50


@pytest.mark.parametrize(
    ("label", "name", "start"),
    [
        ("SVG drawing", "tree.svg", "<svg"),
        ("Graphviz DOT", "tree.dot", "digraph"),
        ("Leaves as SQL rules", "tree.sql", "-- One rule a leaf"),
    ],
)
def test_tree_is_exported(iris_page, download_directory, label, name, start):
    iris_page.click("#tree-save")
    iris_page.click_button(label, ".menu")
    text = iris_page.wait_until(
        lambda: (
            (download_directory / name).exists() and (download_directory / name).read_text("utf-8")
        )
    )
    assert text.startswith(start) and "petal length" in text


def test_growing_shows_progress_and_can_be_cancelled(page, monkeypatch):
    resume_event, cancelled, fit_target_tree = (
        threading.Event(),
        threading.Event(),
        request.fit_target_tree,
    )

    def fit_blocking_tree(target, options, held_out, progress):
        progress(0.25)
        resume_event.wait(60)
        try:
            return fit_target_tree(target, options, held_out, progress)
        except Exception:
            cancelled.set()
            raise

    monkeypatch.setattr(request, "fit_target_tree", fit_blocking_tree)
    page.click_button("Tree")
    page.click_button("origin", "#tree-message")
    page.wait_until(lambda: page.find_element("#tree progress").get_attribute("value") == "0.25")
    page.enter_condition("year >= 80")
    assert page.selected_count == 85
    page.wait_until(lambda: page.find_element("#tree .job").is_displayed())
    page.click_button("Cancel", "#tree")
    resume_event.set()
    assert cancelled.wait(60)
    page.click_button("Grow it again")
    assert len(get_node_keys(wait_for_tree(page))) > 1


def test_names_stay_text(serve_tables):
    name = '<img src=x onerror="alert(1)">'
    page = serve_tables(
        {"odd": Table(pd.DataFrame({name: [name, "b"] * 20, "y": [name, "z"] * 20}))}
    )
    explain_column(page, "y")
    page.type_text("#tree-row", "0" + Keys.ENTER)
    page.hover(get_node_selector(""))
    assert name in page.get_text(".tooltip") and name in page.get_text(".verdict")
    assert not page.find_all("main img")


def test_soybean_fits_with_every_leaf_named(serve_tables, public_data_directory):
    page = explain_column(
        serve_tables({"soybean": public_data_directory / "weka" / "soybean.arff"}), "class"
    )
    script = """
        const frame = document.getElementById("tree-canvas").getBoundingClientRect();
        return [...document.querySelectorAll("#tree-canvas .leaf > text")].map((text) => {
            const {left, right, top, bottom, height} = text.getBoundingClientRect();
            const inside = left > frame.left && right < frame.right && top > frame.top
                && bottom < frame.bottom;
            return [text.textContent, inside && height >= 10];
        });"""
    leaves = page.run_script(script)
    assert all(is_legible for _, is_legible in leaves)
    assert len({name for name, _ in leaves}) == 19


def test_large_tree_is_collapsed_until_expanded(page):
    page.click_button("Tree")
    set_option(page, "chance")
    explain_column(page, "origin")
    collapsed_keys, canvas = get_node_keys(page), page.find_element("#tree-canvas").rect
    drawing = page.run_script(
        "return arguments[0].getBoundingClientRect()", page.find_element(".tree-sheet")
    )
    assert drawing["width"] <= canvas["width"] + 1 and drawing["height"] <= canvas["height"] + 1
    assert get_node_keys(page, ".collapsed")
    page.type_text("#tree-row", "300" + Keys.ENTER)
    assert len(get_node_keys(page, ".leaf.lit")) == 1
    page.click_button("Stop following")
    page.click_button("Enlarge")
    page.wait_until(lambda: len(get_node_keys(page)) > len(collapsed_keys))
    page.click_button("Back")
    page.wait_until(lambda: get_node_keys(page) == collapsed_keys)
    hidden_count = int(page.get_text(".tree-unfold").split()[1])
    page.click(".tree-unfold")
    assert (len(get_node_keys(page)), get_node_keys(page, ".collapsed")) == (
        len(collapsed_keys) + hidden_count,
        [],
    )


def get_layer_field(page, name, field):
    script = "return [...Bokeh.documents[0].get_model_by_name(arguments[0]).data[arguments[1]]]"
    return page.run_script(script, f"scatter.{name}", field)


def test_hovering_a_node_highlights_its_rows_until_the_pointer_leaves(iris_page):
    iris_page.hover(get_node_selector("y"))
    lengths = get_layer_field(iris_page, "highlight", "x")
    assert len(lengths) == 50 and max(lengths) < 2.45
    iris_page.hover("#tree-summary")
    assert not get_layer_field(iris_page, "highlight", "x")


def test_a_tree_on_the_plotted_columns_shades_its_regions(page):
    page.choose_axis("x", "weight")
    explain_column(page, "origin")
    axes = page.get_axis_titles("scatter")
    assert not get_layer_field(page, "areas", "color")
    set_option(page, "plotted_only")
    assert wait_for_tree(page).get_axis_titles("scatter") == axes
    assert len(get_layer_field(page, "areas", "color")) == len(get_node_keys(page, ".leaf")) > 1
    page.click_button("Explore")
    assert not get_layer_field(page, "areas", "color")


def test_axes_that_the_user_chose_stay_until_asked(page):
    page.choose_axis("x", "weight")
    page.enter_condition("origin = 'USA'")
    page.click_button("Tree")
    assert wait_for_tree(page).get_axis_titles("scatter")[0] == "weight"
    page.click_button("Plot its regions")
    assert page.get_axis_titles("scatter") == ("displacement", "horsepower")
    assert len(get_layer_field(page, "areas", "color")) == 4


def test_a_row_picked_in_rows_is_followed(iris_page):
    iris_page.click_button("Rows")
    iris_page.click('[data-row="3"]')
    iris_page.click_button("Tree")
    assert get_path_steps(iris_page) == [("petal length ≤ 2.45?", "yes", "1.5")]


def test_report_contains_the_displayed_tree(iris_page, download_directory):
    iris_page.click(get_node_selector("y"))
    earlier = set(download_directory.glob("*.html"))
    iris_page.click_button("Export")
    iris_page.click_button("Report", ".menu")
    (saved,) = iris_page.wait_until(lambda: set(download_directory.glob("*.html")) - earlier)
    assert "It explains “species”: 3 leaves" in saved.read_text("utf-8")
    saved.unlink()


def test_tree_without_splits_shows_the_reason(serve_tables):
    page = serve_tables({"even": Table(pd.DataFrame({"a": [0, 1] * 20, "b": [0, 0, 1, 1] * 10}))})
    page.enter_condition("a = 1")
    page.click_button("Tree")
    assert wait_for_tree(page).get_text(".tree-stump").startswith("The tree asks no question.")


def get_overflowing_texts(page, inner, outer):
    """The text of whatever matches `inner` and is not wholly within `outer`."""
    script = """
        const frame = document.querySelector(arguments[1]).getBoundingClientRect();
        return [...document.querySelectorAll(arguments[0])].filter((element) => {
            const {left, right, top, bottom} = element.getBoundingClientRect();
            return left < frame.left || right > frame.right || top < frame.top
                || bottom > frame.bottom;
        }).map((element) => element.textContent);"""
    return page.run_script(script, inner, outer)


def test_a_followed_number_is_rounded_but_not_onto_its_threshold(serve_tables):
    frame = pd.DataFrame({"x": [1 / 3] + [1.0] * 19 + [2.0] * 20, "y": ["a"] * 20 + ["b"] * 20})
    page = explain_column(serve_tables({"thirds": Table(frame)}), "y")
    page.type_text("#tree-row", "0" + Keys.ENTER)
    assert get_path_steps(page) == [("x ≤ 1.5?", "yes", "0.333333")]
    assert page.find_element("#tree-path .value").get_attribute("title") == str(1 / 3)
    page.click_button("Type values")
    assert page.find_element(".tree-fields input").get_attribute("value") == "0.333333"
    page.type_text(".tree-fields input", "1.500000012345" + Keys.ENTER)
    assert get_path_steps(page) == [("x ≤ 1.5?", "no", "1.50000001")]


def test_a_followed_level_is_never_rounded(serve_tables):
    frame = pd.DataFrame({"code": pd.Categorical(["1.23456789", "b"] * 20), "y": ["a", "b"] * 20})
    page = explain_column(serve_tables({"codes": Table(frame)}), "y")
    page.type_text("#tree-row", "0" + Keys.ENTER)
    assert page.get_texts("#tree-path .value") == ["1.23456789"]


def test_a_followed_path_is_in_view_from_root_to_verdict(page):
    page.click_button("Tree")
    set_option(page, "chance")
    explain_column(page, "origin")
    page.click(".tree-unfold")
    page.click_button("Cards")
    for row in (300, 0, 20):
        page.type_text("#tree-row", f"{row}{Keys.ENTER}")
        assert get_node_keys(page, ".leaf.lit")
        assert not get_overflowing_texts(page, "#tree-canvas .lit", "#tree-canvas")
        assert not get_overflowing_texts(page, ".verdict", ".tree-details")


def test_text_stays_inside_node_cards(usa_page):
    usa_page.click_button("Cards")
    for key in get_node_keys(usa_page):
        assert not get_overflowing_texts(
            usa_page, f'[data-node="{key}"] > text', get_node_selector(key)
        )


def test_escape_leaves_the_enlarged_view_before_it_clears_the_selection(page):
    page.enter_condition("origin = 'USA'")
    page.click_button("Tree")
    wait_for_tree(page).click_button("Enlarge")
    page.press_keys(Keys.ESCAPE)
    assert not page.find_all("body.enlarged") and page.selected_count == 245


def test_large_counts_fit_their_cells(serve_tables):
    page = serve_tables({"t": Table(pd.DataFrame({"x": range(6000), "y": list("abcde") * 1200}))})
    page.set_viewport(1280, 720)
    explain_column(page, "y")
    cells = "[...document.querySelectorAll('.confusion td')]"
    assert (
        page.run_script(f"return {cells}.map((td) => td.scrollWidth <= td.clientWidth)")
        == [True] * 25
    )
    page.set_viewport(1440, 900)


def test_held_out_condition_is_removed_with_its_column(page):
    explain_column(page, "origin")
    page.click("#tree-options")
    page.type_text(".model-options [name=held_out]", "year > 79" + Keys.TAB)
    page.press_keys(Keys.ESCAPE)
    page.click("#columns")
    with page.record_notifications() as notices:
        page.click('dialog [data-column="year"] [type=checkbox]')
    page.click_button("Done")
    assert "held-out condition" in notices[-1] and get_node_keys(wait_for_tree(page))
