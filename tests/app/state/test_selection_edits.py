import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gainscope.app.state.selection_edits import (
    MAX_DEPTH,
    combine_selection,
    replace_clause,
    set_rows_selected,
)
from gainscope.engine import InputError, Table
from gainscope.engine.selection import Levels, Missing, Range, Rows

TABLE = Table(pd.DataFrame({"x": [1, 2, 3, None] * 4, "kind": sorted("abc" * 4) + [None] * 4}))
CLAUSES = (
    st.builds(Range, st.just("x"), *[st.integers(1, 3) | st.none()] * 2, *[st.booleans()] * 2)
    | st.builds(Levels, st.just("kind"), st.tuples(st.sampled_from("abc")), st.booleans())
    | st.builds(Missing, st.sampled_from(["x", "kind"]))
)
MODES = {
    "replace": lambda old, new: new,
    "add": lambda old, new: old | new,
    "intersect": lambda old, new: old & new,
    "subtract": lambda old, new: old & ~new,
}


@given(CLAUSES, st.lists(st.tuples(CLAUSES, st.sampled_from(list(MODES))), max_size=8))
def test_modes_are_set_operations(selection, steps):
    expected = selection.mask(TABLE)
    for clause, mode in steps:
        selection = combine_selection(selection, clause, mode)
        expected = MODES[mode](expected, clause.mask(TABLE))
    assert (selection.mask(TABLE) == expected).all()


def test_adjacent_ranges_are_merged():
    first, second = (Range("x", low, low + 1, high_open=True) for low in (1, 2))
    assert combine_selection(second, first, "add") == Range("x", 1, 3, high_open=True)


def test_removing_a_clause_leaves_no_empty_group():
    a, b, c = (Range("x", low) for low in range(3))
    assert replace_clause((a | b) - c, [1, 0], None) == a | b
    assert replace_clause((a | b) - c, [0, 1], None) == a - c
    assert replace_clause(~a, [0], None) is None
    with pytest.raises(InputError, match="no longer"):
        replace_clause(a | b, [2], None)


def test_nesting_beyond_max_depth_is_rejected():
    selection = None
    with pytest.raises(InputError, match="nested"):
        for step in range(MAX_DEPTH + 2):
            selection = combine_selection(
                selection, Range("x", step), ["add", "intersect"][step % 2]
            )


@given(
    selection=st.sampled_from(
        [None, Range("x", 3), ~Rows((1,)), Range("x", 1) & Range("x", high=4), Rows((0, 5))]
    ),
    edits=st.lists(st.tuples(st.lists(st.integers(0, 5), min_size=1), st.booleans())),
)
def test_toggling_rows_changes_only_those_rows_and_keeps_the_selection_small(selection, edits):
    table = Table(pd.DataFrame({"x": range(6)}))
    expected = selection.mask(table).copy() if selection else np.zeros(6, bool)
    for row_indices, is_selected in edits:
        expected[row_indices] = is_selected
        selection = set_rows_selected(selection, row_indices, is_selected)
        assert (selection or Rows(())).mask(table).tolist() == expected.tolist()
        assert repr(selection).count("Rows") <= 3
