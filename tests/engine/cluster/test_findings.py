"""Folding and the shift test give the same result on remote shards as on local ones."""

import pytest

from gainscope.engine import rank
from gainscope.engine.findings import collect_findings


@pytest.mark.slow
def test_presented_findings_match_local(remote_table, local_table):
    actual, expected = (
        collect_findings(
            rank(table, "c0 BETWEEN 0 AND 0.6", group_by=None, identifiers={"big": True})
        )
        for table in (remote_table, local_table)
    )
    assert expected.time_column is not None
    assert expected.folded
    assert any(x.representative.passes_shift_test is not None for x in expected.groups)
    assert actual == expected
