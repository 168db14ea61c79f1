import io
import re

import msgspec
import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError
from gainscope.engine.formula import Category, Formula, Number, Operation
from gainscope.engine.formula.codegen import to_numpy
from gainscope.engine.formula.functions import logistic
from gainscope.engine.formula.inputs import to_float_array
from gainscope.engine.formula.printer import HTML, FormulaPrinter, to_latex, to_text
from gainscope.engine.formula.shapes import Shape, format_shape, parse_shape
from tests.engine.formula.examples import FRAME, make_mixed_frame, make_random_formula

SPECIAL_CHARACTERS = "a\"b'''\n<i>$_{x}\\(,)"


def load_exported_predict(formula):
    namespace = {}
    exec(to_numpy(formula), namespace)
    return namespace["predict"]


def make_formula(function, first, second=None, target="y"):
    inputs = [node for node in (first, second) if node]
    arity = len(inputs)
    operation = Operation(function, tuple(range(arity)), (2.0, -1.0)[:arity], (0.5, 0.0)[:arity])
    return Formula(target, (*inputs, operation), 3.0, 1.0)


def make_number(name, center=0.0, scale=1.0):
    return Number(name, center, scale, -1e3, 1e3, center)


@pytest.mark.parametrize("seed", range(45))
def test_numpy_export_matches_predict(seed):
    formula, frame = make_random_formula(seed), make_mixed_frame(1)
    frame.loc[:2, "normal"] = [np.inf, -1e300, np.nan]
    frame.loc[3, "kind"], frame.loc[4, "time"] = "never seen", pd.NaT
    predicted = formula.predict(frame)
    assert np.isfinite(predicted).all()
    np.testing.assert_allclose(
        load_exported_predict(formula)(frame), predicted, rtol=1e-9, atol=1e-9
    )
    assert msgspec.json.decode(msgspec.json.encode(formula), type=Formula) == formula


@pytest.mark.parametrize("seed", range(45))
def test_text_evaluates_to_prediction_in_original_units(seed):
    formula = make_random_formula(seed)
    namespace = {"tanh": np.tanh, "exp": np.exp, "log": np.log, "logistic": logistic}
    namespace |= {"max": np.maximum, "min": np.minimum, "w": np.asarray, "days": np.asarray}
    for node in formula.nodes:
        if isinstance(node, Category):
            namespace[node.column] = node.compute_output(FRAME[node.column])
        elif isinstance(node, Number):
            x = np.clip(to_float_array(FRAME[node.column], node.is_time), node.low, node.high)
            namespace[node.column.replace(" ", "_")] = np.nan_to_num(x, nan=node.fill)
    right_side = to_text(formula).splitlines()[0].rpartition(" = ")[2]
    evaluated = eval(right_side.replace("^", "**").replace('"large mean"', "large_mean"), namespace)
    predicted = formula.predict(FRAME)
    np.testing.assert_allclose(evaluated, predicted, rtol=0.03, atol=0.005 * np.ptp(predicted))


def test_text_latex_and_prediction_match_manual_calculation():
    formula = make_formula("tanh", make_number("x", 10, 4), make_number("model year"))
    assert to_text(formula) == 'y = 3 * tanh(0.5 * x - "model year" - 4.5) + 1'
    assert to_latex(formula).splitlines()[1] == (
        r"& \text{y} = 3 \cdot \operatorname{tanh}"
        r"\left(0.5 \cdot \text{x} - \text{model year} - 4.5\right) + 1"
    )
    predicted = formula.predict(pd.DataFrame({"x": [12], "model year": [1]}))
    assert predicted == pytest.approx([3 * np.tanh(0.5) + 1])


def test_notes_list_limits_fills_and_levels():
    clipped = Number("x", 0, 1, -2, 5, 0.25, is_clipped=(False, True), has_missing=True)
    formula = make_formula("add", clipped, Category("c", ("p", "q"), (1.0, -1.0, 0.0, 0.5)))
    assert to_text(formula).splitlines() == [
        "y = 6 * x - 3 * w(c) + 2.5",
        "  x: taken as at most 5, 0.25 if missing",
        "  w(c): p 1, q -1, (missing) 0.5, anything else 0",
    ]


def test_names_and_levels_are_escaped_in_every_format():
    levels = Category("c", (SPECIAL_CHARACTERS,), (1.0, 0.0, 0.0))
    formula = make_formula(
        "multiply", make_number(SPECIAL_CHARACTERS), levels, target=SPECIAL_CHARACTERS
    )
    frame = pd.DataFrame({SPECIAL_CHARACTERS: [1.0, 2.0], "c": [SPECIAL_CHARACTERS, "other"]})
    assert (
        load_exported_predict(formula)(frame).tolist()
        == formula.predict(frame).tolist()
        == [-6.5, 1]
    )
    printer = FormulaPrinter(formula, HTML)
    assert set(
        re.findall(r"<(\w+)", printer.format_equation() + "".join(printer.format_notes()))
    ) == {"var"}
    assert r"<i>\$\_\{x\}\textbackslash{}" in to_latex(formula)
    assert parse_shape(format_shape(formula)) == Shape("multiply", (SPECIAL_CHARACTERS, "c"))


def test_shape_names_with_spaces_need_no_quotes():
    expected = Shape("tanh", ("mean perimeter", Shape("log", ("b",))))
    assert parse_shape(" TANH( mean perimeter ,log(b)) ") == expected
    assert parse_shape("x") == Shape("linear", ("x",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lacks"),
        ("tanh()", "lacks"),
        ('tanh("a)', "lacks"),
        ("tanh(a", "never closed"),
        ("tanh(a))", "should end"),
        ("sin(a)", "no function 'sin'"),
        ("log(a, b)", "of 2 inputs"),
        ("log(" * 5_000, "up to 20 edges"),
    ],
    ids=range(8),
)
def test_invalid_shape_raises_with_reason(text, message):
    with pytest.raises(InputError, match=message):
        parse_shape(text)


def test_predict_rejects_missing_or_mistyped_column():
    formula = make_formula("log", make_number("x"))
    with pytest.raises(InputError, match="needs a column 'x'"):
        formula.predict(pd.DataFrame({"z": [1]}))
    with pytest.raises(InputError, match="needs numbers in 'x'"):
        formula.predict(pd.DataFrame({"x": ["one"]}))


@pytest.mark.parametrize("inputs", [[2, 0], [0, 0], [0], [0, -1]])
def test_decoding_rejects_nodes_that_are_not_an_ordered_tree(inputs):
    stored = msgspec.json.decode(
        msgspec.json.encode(make_formula("add", make_number("a"), make_number("b")))
    )
    stored["nodes"][2]["inputs"] = inputs
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(stored, Formula)


def make_category_formula(*levels):
    return make_formula("linear", Category("kind", levels, tuple(range(1, len(levels) + 3))))


@pytest.mark.parametrize(
    ("levels", "cells", "expected_indices"),
    [
        (("020", "060"), "020,060,190,", [0, 1, 2, 3]),
        (("Private", "State"), " Private, State, Other, ?", [0, 1, 2, 3]),
        ((False, True), "no,Yes", [0, 1]),
        ((4, 6), "4,6.0,?,8", [0, 1, 3, 2]),
    ],
)
def test_numpy_export_accepts_levels_as_pandas_reads_them(levels, cells, expected_indices):
    text = "kind,x\n" + "".join(f"{cell},0\n" for cell in cells.split(","))
    predicted = load_exported_predict(make_category_formula(*levels))(
        pd.read_csv(io.StringIO(text))
    )
    assert predicted.tolist() == [3 * (2 * (index + 1) + 0.5) + 1 for index in expected_indices]


@pytest.mark.parametrize(
    ("formula", "text", "message"),
    [
        (make_category_formula("3.1", "3.10"), "kind\n3.1\n3.10\n", "could be any of"),
        (make_category_formula("Brick", "None"), "kind\nBrick\nNone\n", "read as NaN"),
        (
            make_formula("linear", Number("x", 0, 1, -10, 10, 0, has_missing=True)),
            "x\n1\n-200\n-200\n",
            "-200.0 means missing",
        ),
    ],
)
def test_numpy_export_raises_where_pandas_lost_information(formula, text, message):
    with pytest.raises(ValueError, match=message):
        load_exported_predict(formula)(pd.read_csv(io.StringIO(text)))
