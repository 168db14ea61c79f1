import pandas as pd
import pytest
from msgspec.structs import replace

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import State
from gainscope.app.state.formula import FormulaOptions, FormulaState
from gainscope.app.state.renaming import rename_column, reset_column_names
from gainscope.app.state.rows import RowsView
from gainscope.app.state.tree import TreeOptions
from gainscope.engine import InputError, Table
from gainscope.engine.core.geometry import Axis
from gainscope.engine.formula.derived import Model, TargetSpec
from gainscope.engine.formula.inputs import Number
from gainscope.engine.formula.model import Formula, Operation
from gainscope.engine.selection import Levels, Polygon, Range

LASSO = Polygon(Axis("mpg"), Axis("weight"), (5.0, 30.0, 30.0), (1500.0, 1500.0, 5000.0))
STATE = State(
    selection=(LASSO | Range("mpg", 40)) - Levels("origin", ("mpg", "Japan")),
    focus=(Range("year", 72),),
    left_out=("mpg",),
    x=Axis("mpg", "log"),
)


def test_a_renamed_column_keeps_its_index_and_selected_rows(cars):
    state = rename_column(STATE, cars, "mpg", " economy ")
    table = ResolvedState(state, cars).user_table
    assert table.names == ("economy", *cars.names[1:])
    assert (state.left_out, state.x) == (("economy",), Axis("economy", "log"))
    assert (state.selection.mask(table) == STATE.selection.mask(cars)).all()
    assert rename_column(state, cars, "mpg", "") == reset_column_names(state, cars) == STATE


def test_an_alias_must_not_be_the_current_name_of_another_column(cars):
    with pytest.raises(InputError, match="Another column is called 'mpg'"):
        rename_column(STATE, cars, "year", "mpg")
    state = rename_column(rename_column(STATE, cars, "mpg", "economy"), cars, "year", "mpg")
    assert state.focus == (Range("mpg", 72),)
    assert reset_column_names(state, cars) == STATE
    with pytest.raises(InputError, match="Another column"):
        rename_column(state, cars, "mpg", "")


def test_renaming_updates_models_and_clauses_on_their_derived_columns(cars):
    def make_model(target_spec):
        weight = Number("weight", 3000.0, 800.0, 1600.0, 5200.0, 2800.0)
        nodes = weight, Operation("tanh", (0,), (1.0,), (0.0,))
        return Model(Formula(target_spec.target, nodes, -7.0, 23.0), target_spec)

    def get_mask(state):
        return ResolvedState(state, cars).selected.mask

    first = make_model(TargetSpec(target="mpg"))
    second = make_model(TargetSpec(selection=Range(first.get_column_names()[-1], 25)))
    before = State(
        selection=Range(second.get_column_names()[0], 0)
        | Levels(second.actual_column, ("selected",)),
        formula=FormulaState(lassoed=(first, second)),
    )
    state = rename_column(rename_column(before, cars, "weight", "mass"), cars, "mpg", "economy")
    formula = state.formula.lassoed[0].formula
    assert (formula.target, formula.columns) == ("economy", ("mass",))
    assert 0 < get_mask(before).sum() < cars.n_rows
    assert (get_mask(state) == get_mask(before)).all()
    assert reset_column_names(state, cars) == before


def test_every_field_that_names_a_column_is_renamed(cars):
    clause = Range("mpg", 30)
    state = State(
        selection=clause,
        focus=(clause,),
        baseline=clause,
        accepted=(clause,),
        left_out=("mpg",),
        x=Axis("mpg"),
        y=Axis("mpg"),
        rows=RowsView(sort="mpg"),
        tree=TreeOptions(target="mpg", held_out="mpg > 1", clicked=clause, explained=clause),
        formula=FormulaState(options=FormulaOptions(target="mpg", shape="mpg")),
    )
    renamed = rename_column(state, cars, "mpg", "economy")
    assert "mpg" not in repr(replace(renamed, names=()))


def test_renaming_updates_typed_expressions_and_time_parts():
    table = Table(pd.DataFrame({"day": pd.date_range("2024-01-01", periods=9), "log": range(9)}))
    before = State(
        time_parts=True,
        selection=Levels("day (weekday)", ("Sunday",)),
        tree=TreeOptions(held_out="""LOG > 1 OR "day" = 'day'"""),
        formula=FormulaState(options=FormulaOptions(shape="log(log)")),
    )
    state = rename_column(rename_column(before, table, "day", "sold"), table, "log", 'n "1"')
    assert state.selection == Levels("sold (weekday)", ("Sunday",))
    assert state.tree.held_out == '''"n ""1""" > 1 OR "sold" = 'day\''''
    with pytest.raises(InputError, match="Another column"):
        rename_column(state, table, "log", "sold (weekday)")
    assert state.formula.options.shape == 'log("n ""1""")'
