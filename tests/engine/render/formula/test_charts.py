import itertools
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table
from gainscope.engine.derived import add_derived_columns
from gainscope.engine.formula import Number, Operation
from gainscope.engine.formula.derived import Model, TargetSpec, get_model_columns
from gainscope.engine.formula.functions import apply_function
from gainscope.engine.render.formula import FormulaCharts, FormulaDrawing
from gainscope.engine.render.formula.chart_types import ScatterChart
from gainscope.engine.render.formula.contours import compute_contour
from gainscope.engine.selection import Levels, Missing, Or
from tests.engine.formula.examples import CATEGORY_FORMULA, FRAME, TABLE, make_random_formula

SVG = "{http://www.w3.org/2000/svg}"
CATEGORY_MODEL = Model(CATEGORY_FORMULA, TargetSpec("is high"))


def make_charts(seed):
    formula = make_random_formula(seed)
    return FormulaCharts(Model(formula, TargetSpec(formula.target)), TABLE)


def evaluate_clause(clause, *models):
    return clause.mask(add_derived_columns(TABLE, clause.columns(), get_model_columns(models)))


@pytest.mark.parametrize("seed", range(2, 38))
def test_curves_and_contours_match_node_function(seed):
    charts = make_charts(seed)
    formula = charts.formula

    def to_node_output(source, coordinates):
        node = formula.nodes[source]
        if not isinstance(node, Number):
            return coordinates
        return node.compute_output(
            pd.Series(pd.to_datetime(coordinates, unit="ms") if node.is_time else coordinates)
        )

    for index, (node, chart) in enumerate(zip(formula.nodes, charts.charts, strict=False)):
        if not isinstance(node, Operation):
            continue
        assert chart.lines
        for line in chart.lines:
            value = node.compute_output(list(map(to_node_output, node.inputs, (line.xs, line.ys))))
            if index == formula.n_edges - 1:
                value = formula.to_target_units(value)
            expected = line.ys if line.level is None else line.level
            np.testing.assert_allclose(value, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("function", ["add", "tanh", "multiply", "gaussian"])
def test_contour_is_near_every_grid_crossing(function):
    rng = np.random.default_rng(0)
    for _ in range(20):
        us, vs = rng.uniform(-2, 2, (2, 2))
        u, v = np.meshgrid(np.linspace(*us, 40), np.linspace(*vs, 40))
        values = apply_function(function, [u, v])
        value = float(np.median(values))
        crossed = np.diff(values > value, axis=1)
        polylines = compute_contour(function, value, tuple(us), tuple(vs))
        contour_us, contour_vs = (np.concatenate(axis) for axis in zip(*polylines, strict=True))
        u_distances = (u[:, 1:][crossed][:, None] - contour_us) / np.ptp(us)
        v_distances = (v[:, 1:][crossed][:, None] - contour_vs) / np.ptp(vs)
        assert np.hypot(u_distances, v_distances).min(axis=1).max(initial=0) < 0.06


@pytest.mark.parametrize("seed", range(18))
def test_lasso_selects_enclosed_points(seed):
    charts = make_charts(seed)
    for index, chart in enumerate(charts.charts):
        if (
            isinstance(chart, ScatterChart)
            and not len(chart.x.discrete_values)
            and not len(chart.y.discrete_values)
        ):
            clause = charts.select_lasso(index, [-0.1, 0.9, -0.1], [-0.1, -0.1, 0.9])
            x, y = (
                chart.x.to_fraction(chart.x.coordinates),
                chart.y.to_fraction(chart.y.coordinates),
            )
            edge_distance = np.minimum(0.8 - x - y, np.minimum(x, y) + 0.1)
            is_unambiguous = ~(np.abs(edge_distance) < 1e-3)
            # A lasso selects a margin's whole width, so it may take dots beside it.
            in_margin = (chart.x.coordinates < chart.x.start) | (
                chart.y.coordinates < chart.y.start
            )
            is_unambiguous &= ~in_margin | (edge_distance > 0)
            selected = evaluate_clause(clause, charts.model)[charts.rows]
            assert (selected == (edge_distance > 0))[is_unambiguous].all()


def test_missing_inputs_are_drawn_in_a_selectable_margin():
    tested_columns = set()
    for charts in map(make_charts, range(18)):
        for index, chart in enumerate(charts.charts):
            if isinstance(chart, ScatterChart) and chart.x.margin:
                missing_mask = FRAME[chart.x.column].isna().to_numpy()[charts.rows]
                assert np.array_equal(chart.x.coordinates < chart.x.start, missing_mask)
                clause = charts.select_lasso(index, [0, 0.1, 0.1, 0], [-9, -9, 9, 9])
                selected = evaluate_clause(clause, charts.model)[charts.rows]
                is_drawn = np.abs(chart.y.to_fraction(chart.y.coordinates)) < 9
                assert np.array_equal(selected, missing_mask & is_drawn)
                tested_columns.add(chart.x.column)
    assert tested_columns == {"with_missing", "grade"}


def test_lasso_over_jittered_points_selects_their_class():
    charts = FormulaCharts(CATEGORY_MODEL, TABLE)
    midpoint = float(charts.charts[-1].x.to_fraction(0.5))
    clause = charts.select_lasso(3, [-0.1, midpoint, midpoint, -0.1], [0.77, 0.77, 0.82, 0.82])
    false_negatives = FRAME["is high"] & (CATEGORY_FORMULA.predict(FRAME) < 0.5)
    assert false_negatives.any()
    assert (evaluate_clause(clause, charts.model) == false_negatives).all()


def test_category_bars_show_weights_and_select_levels():
    charts = FormulaCharts(CATEGORY_MODEL, TABLE)
    bars = [(bar.label, bar.weight) for bar in charts.charts[0]]
    assert bars == [("a", 2), ("(other)", 0.5), ("(missing)", 0), ("b", -1)]
    assert charts.select_lasso(0, [0.5], [0.9]) == Levels("kind", ("a",))
    assert charts.select_lasso(0, [0, 1], [0.1, 0.4]) == Or(
        (Levels("kind", ("b",)), Missing("kind"))
    )


def test_trace_row_reports_every_node_output():
    row = int(np.flatnonzero(FRAME.kind == "a")[0])
    x = FRAME.normal[row]
    traces = FormulaCharts(CATEGORY_MODEL, TABLE).trace_row(row)
    texts = [text.replace("−", "-") for text, _ in traces]
    probability = f"{1 / (1 + np.exp(-2 - x)):.3g}"
    assert texts[:3] == ["a → 2", f"{x:.5g} → {x:.3g}", probability]
    assert texts[3].startswith(f"{probability} · actual")


def test_changed_column_kind_raises():
    table = Table(FRAME.assign(kind=1.5))
    with pytest.raises(InputError, match="was a category, and is now a number"):
        FormulaCharts(CATEGORY_MODEL, table)


@pytest.mark.parametrize("view", ["charts", "graph"])
@pytest.mark.parametrize("seed", [0, 7, 8, 17, 26])
def test_drawing_has_all_nodes_and_edges_without_overlap(seed, view):
    drawing = FormulaDrawing(make_charts(seed), view)
    root, edge_count = ElementTree.fromstring(drawing.to_svg()), drawing.charts.formula.n_edges
    assert len(root.findall(f"{SVG}g[@class='node']")) == edge_count + 1
    assert len(root.findall(f".//{SVG}text[@class='weight']")) == edge_count
    assert "nan" not in drawing.to_svg()
    for a, b in itertools.combinations(drawing.cards, 2):
        assert any(a[i] + a[i + 2] < b[i] or b[i] + b[i + 2] < a[i] for i in (0, 1))


def test_density_cells_replace_points_on_request():
    drawing = FormulaDrawing(make_charts(8))
    assert 'class="dots"' in drawing.to_svg()
    assert 'class="dots"' not in drawing.to_svg(show_points=False)
    assert 'class="cells"' in drawing.to_svg(show_points=False)
