import gc
import weakref

import pytest
from msgspec.structs import replace

from gainscope.app.dashboard.analyses import get_rule
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import State
from gainscope.engine import InputError, find_rule, rank
from gainscope.engine.core.geometry import Axis
from gainscope.engine.selection import Levels, Range

STATE = State(
    selection=Range("mpg", 25),
    baseline=Levels("origin", ("USA",)),
    focus=(Range("year", 72),),
    accepted=(Range("cylinders", 5),),
    left_out=("weight",),
)


def test_the_ranking_the_rule_and_the_plots_agree_with_the_public_functions(cars):
    resolved, table = ResolvedState(STATE, cars), cars.without(STATE.left_out)
    scope = {"within": STATE.focus[0], "against": STATE.baseline}
    expected = rank(table, STATE.selection, given=STATE.accepted, **scope)
    assert resolved.ranking.to_frame().equals(expected.to_frame())
    assert get_rule(resolved).conditions == find_rule(table, STATE.selection, **scope).conditions
    row_sets = resolved.row_sets
    assert [row_sets.compared.count, row_sets.selected.count] == list(expected.class_sizes)


def test_unchanged_results_are_reused_without_retaining_the_previous_state(cars):
    previous = ResolvedState(STATE, cars)
    resolved = ResolvedState(replace(STATE, x=Axis("mpg")), cars, previous)
    assert resolved.target is previous.target
    assert resolved.ranking is previous.ranking
    reference = weakref.ref(previous)
    del previous
    gc.collect()
    assert reference() is None


def test_an_alias_that_collides_with_a_source_column_is_rejected(cars):
    with pytest.raises(InputError, match="Reset the changes"):
        ResolvedState(State(names=(("mpg", "year"),)), cars)
