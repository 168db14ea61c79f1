import msgspec
import numpy as np

from gainscope.engine.derived import add_derived_columns
from gainscope.engine.formula import Candidate, FormulaSearchResult
from gainscope.engine.formula.derived import (
    Model,
    TargetSpec,
    find_required_models,
    get_model_columns,
    rename_models,
)
from gainscope.engine.selection import Missing, Range
from tests.engine.formula.examples import CATEGORY_FORMULA, FRAME, TABLE, make_random_formula

FIRST = Model(make_random_formula(4), TargetSpec("y"))
PREDICTED = FIRST.formula.predict(FRAME)
CLAUSE = Range(FIRST.get_column_names()[-1], high=float(np.median(PREDICTED)))
SECOND = Model(CATEGORY_FORMULA, TargetSpec(selection=CLAUSE))


def add_columns(table, name, models):
    return add_derived_columns(table, [name], get_model_columns(models))


def test_model_can_target_a_derived_column_of_an_earlier_model():
    assert FIRST.tag != SECOND.tag
    table = add_columns(TABLE, SECOND.actual_column, [FIRST, SECOND])
    assert (table.get_column(SECOND.actual_column).values == (CLAUSE.high >= PREDICTED)).all()
    assert table.derivations[SECOND.actual_column].sources == (CLAUSE.column,)
    assert table.derivations[CLAUSE.column].sources == FIRST.formula.columns
    assert CLAUSE.column not in add_columns(TABLE, CLAUSE.column, [SECOND])


def test_source_columns_include_inputs_clauses_and_target():
    model = Model(
        CATEGORY_FORMULA, TargetSpec("is high", focus=(Missing("grade"), Missing("kind")))
    )
    assert model.source_columns == ("kind", "normal", "grade", "is high")


def test_required_models_are_found_transitively():
    models = [FIRST, SECOND]
    assert find_required_models([SECOND.get_column_names()[0]], models) == (FIRST, SECOND)
    assert find_required_models([CLAUSE.column], models) == (FIRST,)
    assert find_required_models(["y", f"not a node {FIRST.tag}"], models) == ()


def test_rename_models_preserves_values_and_is_reversible():
    new_names = {name: f"new {name}" for name in TABLE.names}
    models, all_new_names = rename_models([FIRST, SECOND], new_names)
    old_name, new_name = SECOND.actual_column, models[1].actual_column
    assert all_new_names[old_name] == new_name != old_name
    expected = add_columns(TABLE, old_name, [FIRST, SECOND]).get_column(old_name)
    actual = add_columns(TABLE.rename_columns(new_names), new_name, models).get_column(new_name)
    assert (actual.values == expected.values).all()
    old_names = {new: old for old, new in new_names.items()}
    assert rename_models(models, old_names)[0] == (FIRST, SECOND)


def test_search_result_renames_columns_but_not_levels():
    candidates = (Candidate(CATEGORY_FORMULA, 0.5),)
    result = FormulaSearchResult(candidates, 0, None, None, True, 30, 10, 1, 1, ("y",))
    renamed = result.rename_columns({"kind": "type", "is high": "flag", "y": "z", "a": "b"})
    assert renamed.source_columns == ("type", "normal")
    assert (renamed.formula.target, renamed.formula.nodes[0].levels) == ("flag", ("a", "b"))
    assert msgspec.to_builtins(renamed)["left_out"] == ("z",)
