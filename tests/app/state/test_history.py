from msgspec.structs import replace

from gainscope.app.state import State
from gainscope.app.state.history import History
from gainscope.engine.core.geometry import Axis
from gainscope.engine.selection import Range

INITIAL = State(table="cars", x=Axis("mpg"))
VIEW_SETTINGS = {"tab": "tree", "rule": True, "x": Axis("weight")}


def test_undo_and_redo_keep_later_changes_to_the_axes_the_tab_and_the_rule():
    history, selected = History(), replace(INITIAL, selection=Range("mpg", 30))
    history.push(INITIAL, selected)
    undone = history.undo(replace(selected, **VIEW_SETTINGS))
    assert undone == replace(INITIAL, **VIEW_SETTINGS)
    assert history.redo(replace(undone, tab="rows")) == replace(
        selected, **VIEW_SETTINGS | {"tab": "rows"}
    )


def test_undo_reverts_view_settings_that_the_step_itself_changed():
    history, opened_view = History(), replace(INITIAL, **VIEW_SETTINGS)
    history.push(INITIAL, opened_view)
    assert history.undo(opened_view) == INITIAL
    assert history.redo(INITIAL) == opened_view


def test_undo_does_not_keep_an_axis_whose_column_it_removes():
    history, with_parts = History(), replace(INITIAL, time_parts=True)
    history.push(INITIAL, with_parts)
    current = replace(with_parts, x=Axis("sold (hour)"), tab="rows")
    assert history.undo(current) == replace(INITIAL, tab="rows")
