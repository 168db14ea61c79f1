"""Correcting a file's layout in the page."""

import pytest

from tests.browser.test_files import upload_file, wait_for_table
from tests.engine.reading.writers import build_workbook

ROWS = [[index, index % 7 + 0.5] for index in range(30)]


@pytest.fixture
def page(serve_tables):
    return serve_tables({"cars": "cars"})


def get_column_names(page):
    return page.run_script(
        "return [...document.querySelectorAll('dialog [data-column]')].map(e => e.dataset.column)"
    )


def test_uncertain_header_is_picked_with_one_click(page, tmp_path):
    path = tmp_path / "scan.csv"
    path.write_text("Survey,Spring\nwave,signal\n" + "".join(f"{a},{b}\n" for a, b in ROWS))
    upload_file(page, path)
    page.wait_until(lambda: page.get_texts(".header-picker .role")[:3] == ["header"] * 2 + ["data"])
    page.click(".header-picker tr:nth-child(2) td:last-child")
    wait_for_table(page, "scan.csv")
    page.click("#columns")
    page.wait_until(lambda: get_column_names(page) == ["wave", "signal"])


def test_rows_to_skip_stay_with_their_sheet(page, tmp_path):
    path = tmp_path / "book.xlsx"
    path.write_bytes(build_workbook(A=[["Title"], [], ["a", "b"], *ROWS], B=[["c", "d"], *ROWS]))
    upload_file(page, path)
    wait_for_table(page, "book.xlsx")
    page.click("#columns")
    page.click(".first-lines summary")
    page.click(".header-picker tr:nth-child(3) td:last-child")
    page.wait_until(lambda: get_column_names(page) == ["0", "0.5"])
    page.click_button("Done")
    page.click("#sheet")
    page.click_button("B")
    page.wait_until(lambda: page.get_text("#sheet").endswith("B"))
    page.click("#columns")
    page.wait_until(lambda: get_column_names(page) == ["c", "d"])
