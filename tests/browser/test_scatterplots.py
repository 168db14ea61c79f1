"""What the scatterplots paint, and what gestures on their cells, strips and margins select."""

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.keys import Keys

from gainscope.engine import Table
from gainscope.engine.render.scatter.colors import GROUP_COLORS, parse_colors

READ_PIXELS_SCRIPT = """
const [name, [left, right, bottom, top]] = arguments;
const view = Bokeh.index.get_one(Bokeh.documents[0].get_model_by_name(name));
const {x_scale, y_scale} = view.frame;
const [x, y] = [x_scale.compute(left), y_scale.compute(top)];
const size = [x_scale.compute(right) - x, y_scale.compute(bottom) - y];
return [...view.canvas_view.primary.ctx.getImageData(x, y, ...size).data];
"""


def measure_orange_fraction(page, figure, box):
    """Return the selected color's fraction of the ink in `box`, by unmixing the canvas's pixels."""
    pixels = np.reshape(page.run_script(READ_PIXELS_SCRIPT, figure, box), (-1, 4))
    ink = ((255 - pixels[:, :3]) * pixels[:, 3:] / 255).mean(axis=0)
    gray, orange = np.linalg.lstsq((255 - parse_colors(GROUP_COLORS[:2])).T, ink)[0]
    return orange / (gray + orange)


def get_tick_labels(page, figure, side):
    script = """
        const [axis] = Bokeh.documents[0].get_model_by_name(arguments[0])[arguments[1]];
        return axis.ticker.ticks.map((tick) => axis.formatter.args.texts[tick]);"""
    return page.run_script(script, figure, side)


def get_cell_texts(page, figure):
    labels = page.get_layer_data(figure, "labels")
    return dict(zip(zip(labels["x"], labels["y"], strict=True), labels["text"], strict=True))


def click_position(page, figure, position, *keys):
    page.click(page.to_screen_coordinates(figure, [position])[0], *keys)


@pytest.fixture(scope="module")
def survey():
    """Answers whose rate of `voted` ascends from region west through east to north."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"region": random.choice(["east", "north", "west"], 900)})
    frame["answer"] = random.integers(1, 4, 900)
    frame["age"] = np.where(random.random(900) < 0.1, np.nan, random.uniform(20, 80, 900))
    rates = frame.region.map({"west": 0.05, "east": 0.3, "north": 0.6}) + 0.3 * (frame.answer == 3)
    frame["voted"] = np.where(random.random(900) < rates, "yes", "no")
    return frame


@pytest.mark.slow
@pytest.mark.parametrize(("row_count", "layer"), [(19_000, "dots"), (200_000, "density")])
def test_the_orange_fraction_of_the_canvas_follows_the_rate(serve_tables, row_count, layer):
    random = np.random.default_rng(0)
    is_high = np.arange(row_count) % 2
    x, y = random.uniform(0, 1, (2, row_count))
    is_selected = random.random(row_count) < np.where(is_high, 0.9, 0.1)
    frame = pd.DataFrame(
        {"x": x + 3 * is_high, "y": y, "chosen": np.where(is_selected, "yes", "no")}
    )
    page = serve_tables({"clusters": Table(frame.sort_values("chosen"))})
    page.enter_condition("chosen = 'yes'")
    for figure in ("scatter", "top_two"):
        assert page.get_layer_data(figure, layer)["x"]
        boxes = [(0.1, 0.9, 0.1, 0.9), (3.1, 3.9, 0.1, 0.9)]
        fractions = [measure_orange_fraction(page, figure, box) for box in boxes]
        assert fractions == pytest.approx([0.1, 0.9], abs=0.05)


def test_a_grid_equals_pandas_and_its_cells_are_selectable(serve_tables, survey):
    page = serve_tables({"survey": Table(survey)})
    page.enter_condition("voted = 'yes'")
    assert page.get_axis_titles("top_two") == ("region", "answer")
    regions = get_tick_labels(page, "top_two", "below")
    assert regions == ["west", "east", "north"]
    cells = survey.voted.eq("yes").groupby([survey.region, survey.answer]).agg(["mean", "size"])
    assert get_cell_texts(page, "top_two") == {
        (regions.index(region), answer): f"{rate:.0%}\nof {size}"
        for (region, answer), rate, size in cells.itertuples()
    }
    page.hover(page.to_screen_coordinates("top_two", [(2, 3)])[0])
    page.wait_until(
        lambda: page.get_text(".tooltip").startswith(f"{cells['size']['north', 3]} rows")
    )

    click_position(page, "top_two", (2, 3))
    assert page.get_texts("#chips .clip") == ["region = north", "answer = 3"]
    assert get_tick_labels(page, "scatter", "below") == regions
    click_position(page, "scatter", (0, 1), Keys.SHIFT)
    assert page.selected_count == cells["size"]["north", 3] + cells["size"]["west", 1]
    page.drag_lasso("scatter", [(1, 1), (1.5, 1.5), (2, 2)])
    assert page.selected_count == ((survey.region != "west") & (survey.answer < 3)).sum()
    page.find_element("[data-figure=scatter]").send_keys(Keys.RIGHT, Keys.ENTER)
    page.wait_until(lambda: page.selected_count == cells["size"]["east", 2])


def test_strips_keep_their_order_under_a_lasso_and_a_margin_is_selectable(serve_tables, survey):
    page = serve_tables({"survey": Table(survey)})
    page.choose_axis("x", "age")
    page.choose_axis("y", "region")
    page.enter_condition("voted = 'yes'")
    assert get_tick_labels(page, "scatter", "left") == ["west", "east", "north"]
    page.drag_lasso("scatter", [(19, 0.1), (82, 0.1), (82, 0.3), (19, 0.3)])
    assert page.selected_count == ((survey.region == "west") & survey.age.notna()).sum()
    assert get_tick_labels(page, "scatter", "left") == ["west", "east", "north"]
    click_position(page, "scatter", (page.get_plot_window("scatter")[0] + 3, 1))
    assert page.selected_count == survey.age.isna().sum()


def test_rows_in_both_groups_are_drawn_and_counted_as_left_out(page, cars):
    page.enter_condition("origin = 'USA'")
    page.click_button("Pin as B")
    page.enter_condition("year >= 80")
    frame = cars.frame()
    expected = pd.crosstab(frame.origin == "USA", frame.year >= 80).to_numpy().ravel().tolist()
    layers = ("rest", "selected", "baseline", "left_out")
    for figure in ("scatter", "top_two"):
        assert [len(page.get_layer_data(figure, layer)["x"]) for layer in layers] == expected
    assert page.get_texts(".plot-key") == [f"{expected[3]} left out"] * 2


def test_a_link_restores_the_color_column(page):
    page.choose_axis("color", "origin")
    page.enter_condition("year >= 80")
    page.open_url(page.get_share_link())
    assert page.get_texts(".plot-key") == ["Europe", "Japan", "USA"]
    assert "Unselected rows are pale" in page.get_text(".plot-notes")
    page.choose_axis("color", "weight")
    assert page.find_all(".plot-ramp span") and not page.find_all(".plot-key")
    page.click("#color-axis")
    page.click_button("The selection", ".menu")
    assert page.get_text(".plot-notes") == ""


def test_a_map_keeps_its_proportions_at_any_size(serve_tables):
    height, latitude, longitude = np.random.default_rng(0).uniform(-1, 1, (3, 300))
    frame = pd.DataFrame({"height": height, "latitude": 60 + latitude, "longitude": longitude})
    page = serve_tables({"places": Table(frame)})
    assert page.get_axis_titles("scatter") == ("longitude", "latitude")

    def has_proportions():
        (x0, y0), (x1, y1) = page.to_screen_coordinates("scatter", [(0, 60), (1, 61)])
        return (x1 - x0) / (y0 - y1) == pytest.approx(0.5, abs=0.01)

    try:
        page.wait_until(has_proportions, 20)
        page.set_viewport(1024, 900)
        page.wait_until_idle().wait_until(has_proportions, 20)
    finally:
        page.set_viewport(1440, 900)
