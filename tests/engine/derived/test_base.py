from dataclasses import dataclass

import pandas as pd

from gainscope.engine import Table
from gainscope.engine.core.column import Column
from gainscope.engine.derived import DerivedColumn, add_derived_columns, find_dependencies


@dataclass(frozen=True)
class Sum(DerivedColumn):
    def compute_column(self, table):
        return Column(self.name, "number", sum(c.values for c in table.get_columns(self.sources)))


TABLE = Table(pd.DataFrame({"a": [1, 2], "b": [10, 20]}))
INNER, UNUSED, OUTER = Sum("inner", ("a", "b")), Sum("unused", ("a",)), Sum("outer", ("inner", "a"))


def test_dependencies_are_transitive_and_in_definition_order():
    assert find_dependencies(["outer", "a"], [INNER, UNUSED, OUTER]) == [INNER, OUTER]


def test_definition_cannot_depend_on_a_later_one():
    assert find_dependencies(["outer"], [OUTER, INNER]) == [OUTER]


def test_only_required_columns_are_added_with_their_definitions():
    table = add_derived_columns(TABLE, ["outer", "unknown"], [INNER, UNUSED, OUTER])
    assert table.derivations == {"inner": INNER, "outer": OUTER}
    assert table.get_column("outer").values.tolist() == [12, 24]


def test_existing_column_is_not_replaced():
    assert add_derived_columns(TABLE, ["b"], [Sum("b", ("a",))]) is TABLE


def test_renaming_a_source_updates_the_definition():
    table = add_derived_columns(TABLE, ["inner"], [INNER]).rename_columns({"a": "c"})
    assert table.derivations == {"inner": Sum("inner", ("c", "b"))}
