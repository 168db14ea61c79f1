import numpy as np
import pandas as pd
import pytest

from gainscope.engine import Table
from gainscope.engine.findings import row_page
from tests.engine.conditions.edge_cases import make_edge_case_frame

FRAME = make_edge_case_frame().reset_index(drop=True)
TABLE = Table(FRAME)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("name", FRAME)
def test_pages_match_stable_sort_with_missing_last(name, descending):
    mask = np.arange(len(FRAME)) % 3 > 0
    expected = FRAME[mask].sort_values(name, ascending=not descending, kind="stable").index
    pages = [
        row_page(TABLE, mask, sort=name, descending=descending, start=start, size=30)
        for start in range(0, 100, 30)
    ]
    assert [row for page in pages for row in page.frame.index] == expected.tolist()
    assert {page.row_count for page in pages} == {100}


def test_sorted_page_is_indexed_by_row_index():
    table = Table(pd.DataFrame({"weight": [30, 10, 50, 20, 40]}))
    page = row_page(table, sort="weight", descending=True, size=2)
    assert page.frame["weight"].to_dict() == {2: 50, 4: 40}


def test_start_past_end_returns_last_page():
    page = row_page(TABLE, start=10_000, size=40, columns=["tiny"])
    assert (page.start, page.frame.shape) == (120, (30, 1))


@pytest.mark.parametrize("name", ["tiny", "select", None])
def test_empty_selection_returns_empty_page(name):
    page = row_page(TABLE, "FALSE", sort=name, descending=True)
    assert (page.row_count, len(page.frame)) == (0, 0)
