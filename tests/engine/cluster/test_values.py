"""Value summaries and zoomed histograms are the same on remote shards as on local ones."""

import pandas as pd
import pytest

from gainscope.engine import summarize_values
from gainscope.engine.aggregates.bins import BinOptions
from gainscope.engine.aggregates.histograms import compute_histograms
from gainscope.engine.findings.accounting import get_row_sets
from gainscope.engine.findings.values import ValueQuery, get_value_clause, get_value_page
from gainscope.engine.selection import Range
from gainscope.engine.target import resolve_target


@pytest.mark.parametrize("column", ["group", "name", "count", "when", "empty"])
def test_summaries_match_local(remote_table, local_table, column):
    actual, expected = (
        summarize_values(table, "c0 > 0.5", column, within="c1 < 1.5", against="flag")
        for table in (remote_table, local_table)
    )
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def test_details_match_local(remote_table, local_table):
    row_sets = get_row_sets(resolve_target(local_table, "c0 > 0.5"))
    query = ValueQuery("a", "rate", True, 0, 5)
    options = BinOptions(is_fine=True, window=Range("c1", 0))
    actual, expected = (
        (
            get_value_page(table, "group", None, row_sets, query),
            get_value_clause(table, "name", 3),
            compute_histograms(table, ["c1"], None, [row_sets.selected], options),
        )
        for table in (remote_table, local_table)
    )
    assert actual == expected
