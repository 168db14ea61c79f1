"""Long tables are drawn as densities, and wide ones are paged and searched."""

import numpy as np
import pandas as pd
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from gainscope.engine import Table, rank

COUNT_BYTES = """
window.received = 0;
Bokeh.documents[0].on_message("gainscope", (parts) => {
  for (const part of parts) window.received += part.byteLength ?? part.length;
});"""


def make_noise_frame(row_count, column_count):
    values = np.random.default_rng(0).normal(size=(row_count, column_count))
    return pd.DataFrame(values).add_prefix("c")


def test_a_density_still_selects_and_names_single_rows(serve_tables):
    frame = make_noise_frame(100_000, 3)
    # Empty space round the edges of the lasso, so that a pixel more or less does not matter.
    frame[["c0", "c1"]] += 0.3 * np.sign(frame[["c0", "c1"]])
    frame.loc[42_000, ["c0", "c1"]] = -4, 4
    page = serve_tables({"long": Table(frame)})
    assert len(page.get_layer_data("scatter", "density")["x"]) == 1
    assert page.get_layer_data("scatter", "rest")["x"] == []

    page.hover(page.to_screen_coordinates("scatter", [(-4, 4)])[0])
    page.wait_until(lambda: "Row 42,000" in page.get_text(".tooltip"))
    _, right, _, top = page.get_plot_window("scatter")
    page.drag_lasso("scatter", [(0, 0), (right - 0.1, 0), (right - 0.1, top - 0.1), (0, top - 0.1)])
    assert page.selected_count == ((frame.c0 > 0) & (frame.c1 > 0)).sum()
    page.enter_condition("c2 > 3.8")
    assert len(page.get_layer_data("scatter", "rings")["x"]) == (frame.c2 > 3.8).sum() > 0

    origin = ScrollOrigin.from_viewport(
        *map(round, page.to_screen_coordinates("scatter", [(2, 2)])[0])
    )
    for _ in range(5):
        ActionChains(page.driver).scroll_from_origin(origin, 0, -300).perform()

    def is_redrawn():
        left, right, bottom, top = page.get_plot_window("scatter")
        in_view = frame.c0.between(left, right) & frame.c1.between(bottom, top)
        return (
            len(page.get_layer_data("scatter", "rest")["x"]) == (in_view & (frame.c2 <= 3.8)).sum()
        )

    page.wait_until(is_redrawn, 20)
    page.click_button("Reset zoom")
    assert page.get_plot_window("scatter")[1] == right
    assert page.get_layer_data("scatter", "rest")["x"] == []


def test_bytes_for_a_gesture_do_not_grow_with_the_table(serve_tables):
    page = serve_tables(
        {
            "small": Table(make_noise_frame(30_000, 25)),
            "large": Table(make_noise_frame(150_000, 75)),
        }
    )
    page.run_script(COUNT_BYTES)
    sizes = []
    for name in ("small", "large"):
        page.open_table(name)
        page.run_script("window.received = 0")
        page.enter_condition("c0 > 0")
        sizes.append(page.run_script("return window.received"))
    assert 0 < sizes[1] < 1.05 * sizes[0]


def test_a_wide_table_is_searched_paged_and_ranked_to_its_end(serve_tables):
    table = Table(make_noise_frame(60, 3_000))
    page = serve_tables({"wide": table})
    page.click_button("Next columns")
    assert page.get_text("#histogram-tools .pager") == "11–20 of 3,000 columns"
    page.type_text("#column-search", "C2999")
    assert page.get_texts(".histogram h3") == ["c2999"]
    page.choose_axis("y", "c2500")
    assert page.get_axis_titles("scatter") == ("c0", "c2500")

    page.enter_condition("c0 > 0")
    order = [attribute.name for attribute in rank(table, "c0 > 0").attributes()]
    assert page.ranking[:5] == order[:5]
    page.run_script("document.getElementById('ranking').scrollTop = 1e9")
    page.wait_until(lambda: page.ranking[-5:] == order[-5:])
    assert page.get_texts(".place")[-1] == "2,999"
    assert len(page.ranking) < 60


def test_virtual_rows_are_unclipped_and_scroll_without_jumps(serve_tables):
    rng = np.random.default_rng(0)
    levels = ["Neither agree nor disagree with this", "Would rather not give any answer"]
    frame = pd.DataFrame({f"question {i}": rng.choice(levels, 60) for i in range(200)})
    page = serve_tables({"survey": Table(frame.assign(n=range(60)))})
    page.enter_condition("n < 30")
    if not page.find_all(".beyond .attribute"):
        page.click(".by-chance button")
    page.run_script("document.getElementById('ranking').scrollTop = 1e9")
    page.wait_until(lambda: page.get_texts(".place")[-1] == "200")
    is_clipped = """return [...document.querySelectorAll(".beyond :is(.finding, .split span)")]
        .some((e) => e.scrollHeight > e.clientHeight)"""
    assert not page.run_script(is_clipped)

    offsets = """return Object.fromEntries([...document.querySelectorAll(".beyond .attribute")]
        .map((row) => [row.dataset.attribute, row.getBoundingClientRect().top]))"""
    for _ in range(6):
        before = page.run_script(offsets)
        page.run_script("document.getElementById('ranking').scrollTop -= 300")
        after = page.wait_until_idle().wait_until_idle().run_script(offsets)
        assert {round(after[name] - before[name]) for name in before.keys() & after} == {300}
    assert page.get_texts(".place")[-1] != "200"
