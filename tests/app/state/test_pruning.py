import pandas as pd

from gainscope.app.state import State
from gainscope.app.state.pruning import format_pruning_notice, prune_state
from gainscope.app.state.tree import TreeOptions
from gainscope.engine import Table
from gainscope.engine.core.geometry import Axis
from gainscope.engine.derived import with_time_parts
from gainscope.engine.selection import Levels, Range


def test_time_parts_are_pruned_with_their_source_but_similar_names_are_not():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=9), "day (index)": range(9)})
    table = with_time_parts(Table(frame))
    state = State(
        selection=Levels("day (weekday)", ("Sunday",)),
        baseline=Range("day (index)", 3),
        x=Axis("day"),
        tree=TreeOptions(held_out="day > '2024-01-05'"),
    )
    pruned = prune_state(state, table, {"day"})
    assert pruned == State(baseline=state.baseline)
    assert "the selection and the tree's held-out" in format_pruning_notice(state, pruned)
    assert format_pruning_notice(state, prune_state(state, table, ())) is None
