"""Opening files in the page, and correcting how their columns were read."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from gainscope import datasets
from gainscope.engine import Table, read_table
from gainscope.engine.conditions import to_sql
from gainscope.engine.core.notes import get_layout_preview
from gainscope.engine.ranking import rank
from gainscope.engine.selection import Levels, Range

CARS = "392 rows · 9 columns"
SENSORS = "Sensor log\n\nsite,level,code\n" + "".join(
    f"{'ab'[i % 2]},{-200 if i < 3 else i % 2 + i / 100},{i % 3}\n" for i in range(40)
)


@pytest.fixture
def page(serve_tables):
    """A server of its own, so that what is uploaded stays out of other tests."""
    return serve_tables({"cars": "cars"})


@pytest.fixture
def write_file(tmp_path):
    def write(name, content):
        (path := tmp_path / name).write_bytes(
            content if type(content) is bytes else content.encode()
        )
        return path

    return write


def upload_file(page, path):
    page.find_element("#file").send_keys(str(path))


def wait_for_table(page, name):
    page.wait_until(lambda: page.get_text("#table-chooser") == name and not page.find_all("dialog"))
    page.wait_until_idle()


def get_dialog_error(page):
    return page.wait_until(lambda: page.get_texts("dialog [role=alert]"))[0]


def find_column_control(page, column, selector):
    return page.find_element(f'dialog [data-column="{column}"] {selector}')


def wait_for_texts(page, selector, expected):
    page.wait_until(lambda: page.get_texts(selector) == expected, 20)


def test_a_file_of_50_megabytes_is_uploaded_with_progress_and_ranked(page, tmp_path):
    values = np.random.default_rng(0).standard_normal((10, 260_000))
    values[7] += values[0]
    path = tmp_path / "large.csv"
    pyarrow.csv.write_csv(pa.table({f"c{i}": column for i, column in enumerate(values)}), path)
    assert path.stat().st_size > 50e6
    page.run_script("""
        window.steps = [];
        new MutationObserver(() => steps.push(document.querySelector(".opening span")?.textContent))
            .observe(document.body, {subtree: true, childList: true});""")
    upload_file(page, path)
    wait_for_table(page, "large.csv")
    assert {"Uploading", "Reading"} <= {
        str(step).split(":")[0] for step in page.run_script("return steps")
    }
    assert page.get_text("#table-size") == "260,000 rows · 10 columns"
    page.enter_condition("c0 > 1")
    assert (page.selected_count, page.ranking[0]) == ((values[0] > 1).sum(), "c7")


def test_a_dropped_file_opens_with_its_notes_and_can_be_removed(page, write_file):
    data = {"items": [], "files": [str(write_file("<b>log.csv", SENSORS))], "dragOperationsMask": 1}
    with page.record_notifications() as notices:
        for kind in ("dragEnter", "dragOver", "drop"):
            if kind == "drop":
                assert "up to 2 GB" in page.get_text(".drop-zone")
            page.driver.execute_cdp_cmd(
                "Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": data}
            )
        wait_for_table(page, "_b_log.csv")
    assert page.get_text("#columns .badge") == "1 note"
    assert "Sensor log" in notices[0]
    page.click_button("Remove this file from the server")
    page.click_button("Remove", "dialog")
    wait_for_table(page, "cars")
    assert page.server.catalog.list_names() == ["cars"]


def test_a_bad_file_is_explained_and_changes_nothing(serve_tables, write_file):
    page = serve_tables({"cars": "cars"}, upload_limit=100_000)
    page.enter_condition("origin = 'USA'")
    cars = datasets.get_path("cars").read_bytes()
    for content, cause in (
        (b"", "empty"),
        (bytes(range(256)), "binary"),
        (gzip.compress(cars)[:-500], "cut off"),
        (cars * 9, "takes up to 100 kB"),
        (gzip.compress(cars * 9), "larger than the limit of 100 kB"),
    ):
        upload_file(page, write_file("bad.csv", content))
        assert cause in get_dialog_error(page)
        page.click_button("Close", "dialog footer")
        assert (page.get_text("#table-size"), page.selected_count) == (CARS, 245)
    page.wait_until(lambda: not list(page.server.catalog.uploads.directory.iterdir()))


def test_ambiguous_file_prompts_for_a_format(page, write_file):
    upload_file(page, write_file("dates.csv", "sold,n\n01/02/2024,1\n03/02/2024,2\n"))
    assert "'sold'" in get_dialog_error(page)
    page.click_button("Day first")
    wait_for_table(page, "dates.csv")
    page.enter_condition("sold >= '2024-02-02'")
    assert page.selected_count == 1


def test_reading_options_apply_before_and_after_a_file_opens(page, write_file):
    upload_file(page, write_file("cut.csv", "a,b\n1,2\n3,4\n5,6\n7"))
    assert "cut off" in get_dialog_error(page)
    page.click("dialog summary:has(+ .reading-options)")
    page.type_text("[name=footer_rows]", "1" + Keys.ENTER)
    wait_for_table(page, "cut.csv")
    assert page.get_text("#table-size") == "3 rows · 2 columns"
    page.click("#columns")
    page.click("dialog summary:has(+ .reading-options)")
    page.type_text("[name=header_rows]", "2" + Keys.ENTER)
    wait_for_texts(page, "dialog .name", ["a 1", "b 2"])


def test_a_sheet_is_chosen_in_the_header(page, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name, row_count in (("North", 8), ("<i>South", 12)):
            pd.DataFrame({"a": range(row_count), "b": 1}).to_excel(
                book, sheet_name=name, index=False
            )
    upload_file(page, path)
    wait_for_table(page, "book.xlsx")
    assert (page.get_text("#sheet .clip"), page.get_text("#table-size")) == (
        "North",
        "8 rows · 2 columns",
    )
    page.click("#sheet")
    page.click_button("<i>South", ".menu")
    assert (page.get_text("#sheet .clip"), page.get_text("#table-size")) == (
        "<i>South",
        "12 rows · 2 columns",
    )
    page.click("#columns")
    page.click(find_column_control(page, "b", "[type=checkbox]"))
    page.click_button("Done")
    for sheet, size in (("North", "8 rows · 2 columns"), ("<i>South", "12 rows · 1 column")):
        page.click("#sheet")
        page.click_button(sheet, ".menu")
        wait_for_texts(page, "#table-size", [size])


def test_a_read_only_server_takes_no_files(serve_tables):
    assert (
        not serve_tables({"cars": "cars"}, read_only=True).find_element("#open-file").is_displayed()
    )


def test_columns_are_corrected_for_this_user_alone(serve_tables, write_file):
    page = serve_tables({"log": write_file("log.csv", SENSORS)})
    page.enter_condition("site = 'a'")
    page.click("#columns")
    assert "Sensor log" in page.get_text("[aria-label='Notes on the file']")

    page.type_text("[data-key=everywhere]", "-200" + Keys.ENTER)
    wait_for_texts(page, "dialog .missing", ["0", "3", "0"])
    page.type_text(find_column_control(page, "code", "input[title]"), "1; 2" + Keys.ENTER)
    wait_for_texts(page, "dialog .missing", ["0", "3", "26"])
    Select(find_column_control(page, "site", "select")).select_by_value("time")
    assert "No value of 'site' reads as a time" in page.wait_until(
        lambda: page.get_text("dialog .problem")
    )
    Select(find_column_control(page.wait_until_idle(), "code", "select")).select_by_value(
        "category"
    )
    page.wait_until_idle().click_button("Done")
    assert page.selected_count == 20
    page.enter_condition("level IS NULL")
    assert page.selected_count == 3
    assert page.server.catalog.open_table("log").info("level").missing == 0

    page.click("#columns")
    with page.record_notifications() as notices:
        page.click(find_column_control(page, "level", "[type=checkbox]"))
    assert page.get_text("#table-size") == "40 rows · 2 columns"
    page.click_button("Done")
    assert "cleared" in notices[-1]
    page.click_button("Undo")
    assert (page.get_text("#table-size"), page.selected_count) == ("40 rows · 3 columns", 3)
    page.click("#columns")
    page.click_button("Reset changes")
    wait_for_texts(page, "dialog .missing", ["0", "0", "0"])


def test_the_columns_of_a_file_with_no_header_are_named(serve_tables, write_file):
    page = serve_tables(
        {"bare": write_file("bare.csv", "".join(f"{i},{i % 2},{i}.5\n" for i in range(40)))}
    )
    page.enter_condition('"column 1" >= 30')
    page.click("#columns")
    page.type_text(find_column_control(page, "column 1", ".renamer input"), "age" + Keys.ENTER)
    wait_for_texts(page, "dialog .name", ["age", "column 2", "column 3"])
    page.type_text(find_column_control(page, "column 3", ".renamer input"), "age" + Keys.ENTER)
    assert page.get_text("dialog .problem") == "Another column is called 'age'."
    page.click_button("Done")
    page.open_url(page.get_share_link())
    assert (page.get_texts("#chips .clip"), page.selected_count) == (["age ≥ 30"], 10)
    assert page.get_texts(".histogram h3") == ["age", "column 2", "column 3"]
    page.click("#columns")
    page.click(find_column_control(page, "column 1", "[type=checkbox]"))
    assert (page.get_text("#table-size"), page.selected_count) == ("40 rows · 2 columns", 0)
    page.click_button("Reset changes")
    wait_for_texts(page, "dialog .name", ["column 1", "column 2", "column 3"])


def test_the_dialog_pages_and_searches_a_wide_table(serve_tables):
    page = serve_tables({"wide": Table(pd.DataFrame(np.eye(3, 20_000)).add_prefix("g"))})
    page.click("#columns")
    wait_for_texts(page, "dialog .pager", ["1–50 of 20,000 columns"])
    page.click_button("Next columns", "dialog")
    wait_for_texts(page, "dialog .pager", ["51–100 of 20,000 columns"])
    page.type_text("dialog [type=search]", "g19999")
    wait_for_texts(page, "dialog .name", ["g19999"])


def test_every_public_file_is_uploaded_and_ranked(page, public_data_directory):
    directories = [public_data_directory / name for name in ("classic", "weka", "wild")]
    for path in sorted(path for directory in directories for path in directory.iterdir()):
        table = read_table(path)
        info = next(i for i in reversed(table.infos) if i.kind != "label" and i.distinct > 1)
        column = table.get_column(info.name)
        if column.is_ordered:
            middle = np.unique(column.values[~column.missing_mask])[info.distinct // 2]
            rows = Range(info.name, low=column.decode_value(middle))
        else:
            rows = Levels(info.name, (column.decode_value(0),))
        upload_file(page, path)
        if (preview := get_layout_preview(table.typed_notes)) and preview.is_uncertain:
            page.click_button("Keep as read")
        wait_for_table(page, path.name)
        page.enter_condition(to_sql(rows, table))
        assert page.selected_count == rows.mask(table).sum(), path.name
        if best := rank(table, rows).best(20):
            assert set(page.ranking) & {attribute.name for attribute in best}, path.name
        assert not page.find_all(".notice.error"), path.name


def test_likely_missing_sentinel_is_reported(serve_tables):
    readings = {name: [-200, 1.5, 2.5, 4] for name in "abc"}
    scales = {name: [-100, 0, 50, 100] for name in "wxyz"}
    page = serve_tables({"log": Table(pd.DataFrame(readings | scales))})
    assert page.get_text(".notice span").startswith("-200 is the lowest value of 3 columns.")
    page.click_button("Read as missing")
    page.enter_condition("a IS NULL")
    assert page.selected_count == 1 and not page.find_all(".notice")


def test_number_cast_to_category_keeps_its_original_text(serve_tables, write_file):
    page = serve_tables(
        {"runs": write_file("runs.csv", "python,n\n" + "3.1,1\n3.10,2\n3.9,3\n" * 5)}
    )
    page.enter_condition("n > 1")
    page.click("#columns")
    Select(find_column_control(page, "python", "select")).select_by_value("category")
    wait_for_texts(page, "dialog td > .clip", ["3.1, 3.10, 3.9", "1 to 3"])
    assert page.selected_count == 10
    Select(find_column_control(page, "python", "select")).select_by_value("number")
    wait_for_texts(page, "dialog td > .clip", ["3.1 to 3.9", "1 to 3"])


def test_column_overrides_persist_across_rereading_and_table_switches(serve_tables, write_file):
    page = serve_tables({"log": write_file("log.csv", SENSORS), "cars": "cars"})
    page.click("#columns")
    page.type_text(find_column_control(page, "site", ".renamer input"), "place" + Keys.ENTER)
    wait_for_texts(page, "dialog .name", ["place", "level", "code"])
    page.click(find_column_control(page, "code", "[type=checkbox]"))
    page.click("dialog summary:has(+ .reading-options)")
    page.type_text("[name=footer_rows]", "1" + Keys.ENTER)
    wait_for_texts(page, "#table-size", ["39 rows · 2 columns"])
    page.click_button("Done")
    for table in ("cars", "log"):
        page.click("#table-chooser")
        page.click_button(table, ".popover")
        wait_for_table(page, table)
    assert page.get_text("#table-size") == "39 rows · 2 columns"
    assert page.get_texts(".histogram h3") == ["place", "level"]


def test_ignoring_a_column_removes_only_its_clauses(page):
    page.enter_condition("year > 72")
    page.click_button("Focus")
    page.enter_condition("origin = 'USA'")
    page.click("#columns")
    with page.record_notifications() as notices:
        page.click(find_column_control(page, "year", "[type=checkbox]"))
    page.click_button("Done")
    assert page.selected_count == 245
    assert notices[-1].startswith("That change cleared a step of the focus.")
