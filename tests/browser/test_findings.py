"""The rule, the Rows tab and the Export menu."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from selenium.webdriver.common.keys import Keys

from gainscope.engine import Table, find_rule, rank, read_table
from gainscope.engine.render.svg.style import SELECTED_COLOR
from tests.engine.conditions.edge_cases import ReferenceEngines

USA = "origin = 'USA'"


@pytest.fixture
def export_file(blank_page, download_directory):
    """Choose an item of the Export menu, and return the downloaded file."""

    def download_export(label):
        before = set(download_directory.iterdir())
        blank_page.click_button("Export")
        blank_page.click_button(label, ".menu")
        suffixes = (".csv", ".parquet", ".html", ".svg", ".png")
        new_files = blank_page.wait_until(
            lambda: [p for p in set(download_directory.iterdir()) - before if p.suffix in suffixes]
        )
        # Chromium reserves the name with an empty file until the download completes.
        return io.BytesIO(blank_page.wait_until(new_files[0].read_bytes))

    return download_export


def copy_to_clipboard(page, label, within):
    """Click a copy button, and return the text on the clipboard."""
    page.click_button(label, within)
    page.wait_until(lambda: any("was copied" in text for text in page.get_texts(".notice")))
    page.click_button("Dismiss")
    page.click("#condition")
    page.press_keys("v", holding=[Keys.CONTROL])
    text = page.find_element("#condition").get_attribute("value")
    page.type_text("#condition", "")
    return text


def get_listed_rows(page, row_selector="[data-row]"):
    script = "return [...document.querySelectorAll(arguments[0])].map((row) => +row.dataset.row)"
    return page.run_script(script, f"#rows tbody {row_selector}")


def get_selected_marks(svg):
    return ElementTree.parse(svg).findall(f".//{{*}}circle[@fill='{SELECTED_COLOR}']")


def test_the_top_two_of_sorted_rows_are_the_third_and_fifth_everywhere(serve_tables, export_file):
    weights = [30, 10, 50, 20, 40]
    frame = pd.DataFrame({"weight": weights, "height": [1.5, 2.5, 3.5, 4.5, 5.5], "id": [*"abcde"]})
    page = serve_tables({"five": Table(frame)})
    page.click_button("Rows")
    page.click_button("weight", "#rows")
    page.click_button("weight", "#rows")
    assert get_listed_rows(page) == [2, 4, 0, 3, 1]
    page.click("#rows tbody tr:nth-child(1) td")
    page.click("#rows tbody tr:nth-child(2) td", Keys.SHIFT)
    assert (page.selected_count, get_listed_rows(page, ".selected")) == (2, [2, 4])

    page.click_button("Explore")
    expected = {"weight": [40, 50], "height": [3.5, 5.5]}
    for figure in ("scatter", "top_two"):
        drawn = page.get_layer_data(figure, "selected")
        x, y = (title.removesuffix(" (chance)") for title in page.get_axis_titles(figure))
        values_by_column = {x: sorted(drawn["x"]), y: sorted(drawn["y"])}
        shared = values_by_column.keys() & expected.keys()
        assert shared and all(
            values_by_column[n] == pytest.approx(expected[n], abs=0.2) for n in shared
        )
    bars = {label: page.find_bar("id", label).get_attribute("aria-label") for label in "abcde"}
    assert [label for label, text in bars.items() if "1 of 1 selected" in text] == ["c", "e"]

    assert pd.read_csv(export_file("Rows as CSV")).id.tolist() == ["c", "e"]
    assert pd.read_parquet(export_file("Rows as Parquet")).id.tolist() == ["c", "e"]
    ranking = pd.read_csv(export_file("Ranking as CSV")).set_index("attribute")
    assert (ranking.condition.weight, ranking.score.weight) == ("weight > 35", 1)
    assert len(get_selected_marks(export_file("Scatterplot as SVG"))) == 2
    report = export_file("Report with rows").read().decode()
    assert [label for label in "abcde" if f"<td>{label}</td>" in report] == ["c", "e"]
    page.click_button("Export")
    assert ReferenceEngines(frame).select_with_duckdb(
        copy_to_clipboard(page, "Copy condition as SQL", ".menu")
    ) == [2, 4]


def test_rows_and_columns_are_paged_and_searched(serve_tables):
    frame = pd.DataFrame(np.arange(250 * 60).reshape(250, 60)).add_prefix("c")
    page = serve_tables({"wide": Table(frame)})
    page.click_button("Rows")
    page.click_button("Next rows")
    page.click_button("Next columns")
    assert get_listed_rows(page) == list(range(100, 200))
    assert page.get_texts("#rows tbody tr:first-child td") == [str(n) for n in range(6050, 6060)]
    page.click("#rows tbody tr:nth-child(3) input")
    assert (get_listed_rows(page)[0], get_listed_rows(page, ".selected")) == (100, [102])
    page.type_text("#rows [type=search]", "c59")
    page.wait_until(lambda: page.get_texts("#rows thead th") == ["Row", "c59"])
    page.click_button("Selected", "#rows")
    assert get_listed_rows(page) == [102]
    page.click_button("Invert")
    page.click("#rows tbody tr:nth-child(8) td")
    assert (page.selected_count, page.get_texts("#rows .followed th")) == (249, ["7"])


def test_the_rule_lists_its_errors_and_is_copied(page):
    cars = read_table("cars")
    rule, engines = find_rule(cars, USA), ReferenceEngines(cars.frame())
    page.enter_condition(USA)
    page.click_button("Describe with a rule")
    assert page.get_texts("#rule li") == rule.condition_texts
    assert f"recall {rule.recall:.0%}" in page.get_text("#rule")
    covered = np.flatnonzero(rule.covered.mask(cars)).tolist()
    assert engines.select_with_duckdb(copy_to_clipboard(page, "SQL", "#rule")) == covered
    assert engines.select_with_pandas(copy_to_clipboard(page, "pandas", "#rule")[3:-1]) == covered

    page.click_button(f"misses {rule.missed_count}", "#rule")
    assert get_listed_rows(page) == np.flatnonzero(rule.missed.mask(cars)).tolist()
    page.click_button("Wrongly included")
    assert get_listed_rows(page) == np.flatnonzero(rule.wrongly_included.mask(cars)).tolist()
    assert page.selected_count == 245
    page.click_button("Select these")
    assert page.selected_count == rule.wrongly_included_count


def test_plots_and_the_report_are_exported_and_open_offline(page, export_file, tmp_path):
    page.enter_condition(USA)
    svg = export_file("Top two as SVG").read()
    assert len(ElementTree.fromstring(svg).findall(".//{*}circle")) == 392
    # The 170 cars above the split are all selected. Below it, overlapping marks have mixed colors.
    assert 170 <= len(get_selected_marks(io.BytesIO(svg))) < 245
    image = Image.open(export_file("Top two as PNG"))
    red, _, blue = np.asarray(image.convert("RGB")).astype(int).T
    assert image.size == (1440, 960) and np.count_nonzero(red - blue > 100) > 1_000

    path = tmp_path / "report.html"
    path.write_bytes(export_file("Report").read())
    page.driver.get(path.as_uri())
    headings = ["Selection", "What sets these rows apart", "Plots", "Rule", "Decision tree"]
    assert page.get_texts("h2") == headings
    assert page.run_script("return performance.getEntriesByType('resource').length") == 0


def test_end_to_end_analysis_of_expensive_ames_houses(
    public_data_directory, serve_tables, export_file
):
    path = public_data_directory / "wild" / "AmesHousing.txt"
    houses, expensive = read_table(path), "SalePrice > 300000"
    page = serve_tables({"ames": path})

    page.enter_condition(expensive)
    top = rank(houses, expensive).best(1)[0]
    assert (page.selected_count, page.ranking[0]) == (230, top.name)

    page.click_button("What else?")
    assert top.name in page.get_text("#panel-notes")
    assert page.ranking[0] == rank(houses, expensive, given=[top.side]).best(1)[0].name != top.name

    page.click_button("Focus")
    assert "230 rows" in page.get_text("[aria-label=Focus]")

    a, b = "Neighborhood = 'NridgHt'", "Neighborhood = 'NoRidge'"
    page.enter_condition(b)
    page.click_button("Pin as B")
    page.enter_condition(a)
    compared = rank(houses, a, within=expensive, against=b)
    assert (page.selected_count, page.ranking[0]) == (compared.n_selected, compared.best(1)[0].name)

    page.click_button("Describe with a rule")
    covered = ReferenceEngines(houses.frame()).select_with_duckdb(
        copy_to_clipboard(page, "SQL", "#rule")
    )
    assert f"Covers {len(covered)} " in page.get_text("#rule")
    assert houses.frame(np.array(covered)).Neighborhood.eq("NridgHt").mean() > 0.9

    rows = pd.read_csv(export_file("Rows as CSV"))
    assert len(rows) == compared.n_selected
    assert set(rows.Neighborhood) == {"NridgHt"} and rows.SalePrice.min() > 300_000
    ranking = pd.read_csv(export_file("Ranking as CSV"))
    assert ranking.attribute.tolist() == compared.to_frame().attribute.tolist()
    report = export_file("Report").read().decode()
    assert all(text in report for text in ("NridgHt", "NoRidge", page.ranking[0]))
