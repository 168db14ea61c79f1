import pandas as pd

from gainscope.engine import Table


def test_the_header_describes_the_table_and_switches_it(page):
    assert page.get_text("#table-size") == "392 rows · 9 columns"
    page.open_table("iris")
    assert page.get_text("#table-size") == "150 rows · 5 columns"


def test_the_page_loads_only_its_own_files_and_bokehs_core(page, bundled_server):
    names = page.run_script(
        "return performance.getEntriesByType('resource').map((entry) => entry.name)"
    )
    assert all(name.startswith(bundled_server.address) for name in names)
    assert sum("/static/" in name for name in names) == 1


def test_long_names_keep_their_suffix_and_splits_are_not_clipped(serve_tables):
    stem = "How satisfied were you with the service that you received in our "
    scores = [i // 10 for i in range(100)]
    related = [score + i % 7 for i, score in enumerate(scores)]
    answers = ["Neither agree nor disagree" if score >= 6 else "No" for score in scores]
    frame = pd.DataFrame({stem + "shop": related, stem + "cafe": scores, "Your opinion": answers})
    page = serve_tables({"survey": Table(frame)})
    page.enter_condition(f'"{stem}cafe" >= 5')
    is_clipped_script = """return [...document.querySelectorAll(arguments[0])]
        .map((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)"""
    assert page.get_texts(".attribute .tail") == ["in our shop"]
    assert page.run_script(is_clipped_script, ".attribute .name .clip") == [True]
    assert page.run_script(is_clipped_script, ".attribute .split span") == [False, False]
    assert page.get_texts("#chips .tail, #chips .phrase > :last-child") == ["in our cafe", " ≥ 5"]
    assert page.run_script(is_clipped_script, "#chips .phrase, #chips .phrase > :last-child") == [
        False,
        False,
    ]
    assert page.get_text("#panel-foot").endswith("…in our cafe")


def test_floats_are_rounded_in_cells_and_exact_in_titles(serve_tables):
    columns = {"x": [1 / 3, -12.5, 2e-7 / 3, None], "n": [2**60 + 1, 2, 3, 4]}
    page = serve_tables({"fine": Table(pd.DataFrame(columns))})
    page.click_button("Rows")
    visible = [cell.text for cell in page.find_all("#rows td:nth-child(2)")]
    assert visible == ["0.3333", "-12.5", "6.66667e-8", "missing"]
    assert page.get_texts("#rows td:nth-child(3)") == [str(n) for n in columns["n"]]
    assert page.find_element("#rows td").get_attribute("title") == str(1 / 3)
    page.click("#columns")
    assert "-12.5 to 0.333333" in page.get_text("dialog [data-column=x]").splitlines()


def test_a_notice_covers_nothing_and_moves_no_control(page):
    page.enter_condition("origin = 'USA'")
    page.click_button("Describe with a rule")
    before = [page.find_element(part).rect for part in ("#histograms", "#rule")]
    page.click_button("SQL", "#rule")
    notice, ranking = page.find_element(".notice").rect, page.find_element("#ranking").rect
    assert [page.find_element(part).rect for part in ("#histograms", "#rule")] == before
    assert ranking["y"] + ranking["height"] <= notice["y"] < before[1]["y"] - notice["height"]
