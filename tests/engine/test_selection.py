import msgspec
import pytest

from gainscope.engine.core.geometry import Axis
from gainscope.engine.selection import (
    And,
    AnySelection,
    Levels,
    Missing,
    Not,
    Or,
    Polygon,
    Range,
    Rows,
)

POLYGON = Polygon(Axis("a", "log"), Axis("b"), (0.0,), (1.0,))


@pytest.mark.parametrize(
    ("selection", "stored"),
    [
        (
            Range("a", 1, 2, True, True),
            '{"type":"range","column":"a","low":1,"high":2,"low_open":true,"high_open":true}',
        ),
        (Levels("a", ("x",), True), '{"type":"levels","column":"a","levels":["x"],"others":true}'),
        (Not(Missing("a")), '{"type":"not","part":{"type":"missing","column":"a"}}'),
        (And((Or(()),)), '{"type":"and","parts":[{"type":"or","parts":[]}]}'),
        (Rows((3,)), '{"type":"rows","rows":[3]}'),
        (
            POLYGON,
            '{"type":"polygon","x":{"column":"a","scale":"log"},"y":{"column":"b"},'
            '"xs":[0.0],"ys":[1.0]}',
        ),
    ],
)
def test_json_matches_stored_format(selection, stored):
    assert msgspec.json.encode(selection).decode() == stored
    assert msgspec.json.decode(stored, type=AnySelection) == selection


def test_rename_columns_applies_to_every_clause():
    def make_selection(x, y):
        polygon = Polygon(Axis(x, "log"), Axis(y), (0.0,), (1.0,))
        return (Range(x, 1) | ~Missing(y)) & Levels("c", ("a",)) & Rows((0,)) & polygon

    assert make_selection("a", "b").rename_columns({"a": "b", "b": "a"}) == make_selection("b", "a")
