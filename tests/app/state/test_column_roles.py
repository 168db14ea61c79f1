from gainscope.app.state import State
from gainscope.app.state.column_roles import set_column_roles
from gainscope.app.state.pruning import prune_state
from gainscope.app.state.renaming import rename_column
from gainscope.engine.target import GroupKey


def test_only_differences_from_the_detection_are_stored():
    names, detected = ["key", "size"], {"key"}
    state = set_column_roles(State(left_out=("other", "size")), names, "identifier", detected)
    assert state == State(left_out=("other",), identifiers=("size",))
    state = set_column_roles(state, names, "ranked", detected)
    assert state == State(left_out=("other",), non_identifiers=("key",))
    state = set_column_roles(state, names, "left_out", detected)
    assert state == State(left_out=("other", "key", "size"))
    assert set_column_roles(state, names, None, detected) == State(left_out=("other",))


def test_roles_and_the_group_key_follow_a_rename_and_the_key_is_pruned(cars):
    state = State(identifiers=("year",), non_identifiers=("name",), group_key=GroupKey("year"))
    state = rename_column(rename_column(state, cars, "year", "built"), cars, "name", "model")
    assert (state.identifiers, state.non_identifiers) == (("built",), ("model",))
    assert state.group_key == GroupKey("built")
    assert prune_state(state, cars, {"built"}).group_key is None
