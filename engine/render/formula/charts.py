"""Computes the chart of each node of a formula, and the clause for a lasso on it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gainscope.engine.aggregates.axes import JITTER, PlotAxis
from gainscope.engine.aggregates.axis_layout import PlotFrame, make_jittered_layout
from gainscope.engine.aggregates.bands import BAND_JITTER, Band
from gainscope.engine.aggregates.gestures import make_lasso_selection
from gainscope.engine.aggregates.ticks import get_linear_ticks
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.column import Array, Column, Kind
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.geometry import Axis
from gainscope.engine.formula.derived import (
    Model,
    get_node_letters,
    make_class_column,
)
from gainscope.engine.formula.inputs import Category, Input, Number
from gainscope.engine.formula.model import Operation
from gainscope.engine.formula.sample import sample_indices
from gainscope.engine.formula.target import get_target_values
from gainscope.engine.render.formula.chart_types import (
    Bar,
    BarChart,
    ChartAxis,
    Line,
    RowTrace,
    ScatterChart,
    format_compact_number,
)
from gainscope.engine.render.formula.contours import compute_contour
from gainscope.engine.selection import Levels, Missing, Or, Selection
from gainscope.engine.table import Table

MAX_POINTS = 1500

_MAX_TICKS = 6
_MARGIN_FRACTION = 0.14
_CURVE_POINT_COUNT = 121
_PROBABILITY_LEVELS = (0.5, 0.1, 0.9)
_MILLISECONDS_PER_DAY = 86_400_000


class FormulaCharts:
    """The charts of `model` on a sample of its rows.

    `table` must contain any derived columns that the model's target uses.

    Attributes:
        charts: one for each node, and then one of predicted against actual.
        n_rows: the number of rows in the model's scope.
        rows: the indices of the plotted rows.
        row_weights: how many rows in scope each plotted row stands for.
        color_fractions: each plotted row's actual target, from 0 to 1 along the color bar.
        color_ticks: the `(fraction, text)` ticks of the color bar.
    """

    def __init__(self, model: Model, table: Table) -> None:
        self.model, self.formula = model, model.formula
        self._node_names, self._table = model.get_column_names(), table
        self._root_index = len(self._node_names) - 1
        for node in self.formula.nodes:
            if not isinstance(node, Operation):
                _check_column_kind(node, table.info(node.column).kind)
        target = get_target_values(model.question.resolve_target(table))
        scope = np.flatnonzero(~np.isnan(target))
        self.n_rows = len(scope)
        if not self.n_rows:
            raise InputError("The rows that this formula explains are no longer in the table.")
        rng = np.random.default_rng(0)
        self.rows = scope[sample_indices(target[scope], self.formula.is_logistic, MAX_POINTS, rng)]
        self.row_weights = np.full(len(self.rows), self.n_rows / len(self.rows))
        if self.formula.is_logistic:  # A rare class is oversampled.
            classes = target[self.rows].astype(np.intp)
            class_sizes = np.bincount(target[scope].astype(np.intp))
            self.row_weights = class_sizes[classes] / np.bincount(classes)[classes]
        if model.question.target:
            actual = table.get_column(model.actual_column)
        else:
            actual = make_class_column(model.actual_column, target)
        self._source_columns = [*table.get_columns(self.formula.columns), actual]
        self._columns = self._compute_columns(self.rows)
        self._sample = Table(_to_frame(self._columns))
        self._jitter = rng.uniform(-1, 1, (len(self._node_names), len(self.rows)))
        node_charts = [self._make_node_chart(index) for index in range(len(self._node_names))]
        self._output_chart = self._make_output_chart()
        self.charts = [*node_charts, self._output_chart]
        self.color_fractions, self.color_ticks = self._compute_color_scale(target[self.rows])

    def select_lasso(self, chart_index: int, xs: Sequence[float], ys: Sequence[float]) -> Selection:
        """Return the clause for a lasso whose vertices are fractions of the chart's frame."""
        chart = self.charts[chart_index]
        if isinstance(chart, ScatterChart):
            return make_lasso_selection(
                self.get_plot_frame(chart),
                chart.x.to_coordinates(xs).tolist(),
                chart.y.to_coordinates(ys).tolist(),
            )
        first, last = (math.floor((1 - y) * len(chart)) for y in (max(ys), min(ys)))
        clauses = [bar.clause for bar in chart[max(first, 0) : max(last + 1, 0)]]
        named = [clause for clause in clauses if isinstance(clause, Levels) and not clause.others]
        levels = tuple(clause.levels[0] for clause in named)
        merged = [Levels(named[0].column, levels)] if named else []
        return Or.combine(*merged, *(clause for clause in clauses if clause not in named))

    def get_plot_frame(self, chart: ScatterChart) -> PlotFrame:
        x, y = (
            make_jittered_layout(
                self._get_plot_axis(axis.column),
                axis.discrete_values.tolist(),
                axis.jitter,
                axis.margin,
            )
            for axis in (chart.x, chart.y)
        )
        return PlotFrame(x, y, (chart.x.low, chart.x.high, chart.y.low, chart.y.high))

    def trace_row(self, row: int) -> list[RowTrace]:
        """Locate the table's row at index `row` on each chart. It need not be a plotted row."""
        columns = self._compute_columns(np.array([row]))
        sample_index = np.flatnonzero(self.rows == row)

        def get_fraction(axis: ChartAxis) -> float:
            if len(sample_index):
                coordinates = axis.coordinates[sample_index]
            else:
                coordinates = Axis(axis.column).compute_coordinates(columns[axis.column])
            return float(axis.to_fraction(coordinates)[0])

        traces = []
        nodes = zip(self.formula.nodes, self._node_names, self.charts[:-1], strict=True)
        for node, name, chart in nodes:
            text = format_compact_number(float(columns[name].values[0]))
            if not isinstance(node, Operation):
                text = f"{self._format_first_value(columns[node.column])} → {text}"
            if isinstance(chart, ScatterChart):
                traces.append(RowTrace(text, (get_fraction(chart.x), get_fraction(chart.y))))
            elif isinstance(node, Category):
                code = node.encode_levels(columns[node.column].to_series())[0]
                traces.append(RowTrace(text, _locate_bar(chart, code)))
        actual = self._format_first_value(columns[self.model.actual_column])
        point = get_fraction(self._output_chart.x), get_fraction(self._output_chart.y)
        return [*traces, RowTrace(f"{traces[-1].text} · actual {actual}", point)]

    def _get_plot_axis(self, name: str) -> PlotAxis:
        return PlotAxis(Axis(name), self._sample.get_column(name))

    def _format_first_value(self, column: Column) -> str:
        if column.missing_mask[0]:
            return "missing"
        if column.values.dtype.kind == "f":
            return format_compact_number(float(column.values[0]), 5)
        return format_value(column.decode_value(column.values[0]), self._sample.info(column.name))

    def _compute_columns(self, rows: Array) -> dict[str, Column]:
        """Return the inputs, the actual target and every node's output at `rows`, by name."""
        columns = {column.name: column.take_rows(rows) for column in self._source_columns}
        outputs = self.model.compute_columns(_to_frame(columns))
        return columns | {name: Column(name, "number", values) for name, values in outputs.items()}

    def _make_node_chart(self, node_index: int) -> ScatterChart | BarChart:
        node = self.formula.nodes[node_index]
        if isinstance(node, Category):
            return self._make_bars(node)
        sources = node.inputs if isinstance(node, Operation) else (node_index,)
        x = self._make_input_axis(sources[0])
        if isinstance(node, Operation) and len(sources) == 2:
            y = self._make_input_axis(sources[1])
            return ScatterChart(x, y, self._compute_contours(node_index, node, x, y))
        xs = np.linspace(x.start, x.high, _CURVE_POINT_COUNT)
        ys, y_title = self._to_node_output(sources[0], xs), "output"
        if isinstance(node, Operation):
            ys = node.compute_output([ys])
        if node_index == self._root_index:
            ys, y_title = self.formula.to_target_units(ys), self._prediction_title
        y = self._make_axis(self._node_names[node_index], y_title)
        return ScatterChart(x, y, [Line(xs, ys)])

    def _make_bars(self, node: Category) -> BarChart:
        """Return a bar for each weight that applies to rows of the table, by descending weight."""
        name, info, level_count = node.column, self._table.info(node.column), len(node.levels)
        bars = [
            Bar(format_value(level, info), node.weights[code], Levels(name, (level,)), code)
            for code, level in enumerate(node.levels)
        ]
        if info.distinct > level_count:
            clause = Levels(name, node.levels, others=True)
            bars.append(Bar("(other)", node.weights[-2], clause, level_count))
        if info.missing:
            bars.append(Bar("(missing)", node.weights[-1], Missing(name), level_count + 1))
        return sorted(bars, key=lambda bar: -bar.weight)

    def _make_input_axis(self, node_index: int) -> ChartAxis:
        """Return the axis of a node's output or, for a `Number`, of its column's raw values."""
        node, name = self.formula.nodes[node_index], self._node_names[node_index]
        if isinstance(node, Operation):
            letter = get_node_letters(self.formula)[node_index]
            return self._make_axis(name, f"{letter} ({node.function})")
        if isinstance(node, Number):
            unit = _MILLISECONDS_PER_DAY if node.is_time else 1
            missing_count = self._table.info(node.column).missing
            title = node.column + (f" ({missing_count:,} missing)" if missing_count else "")
            axis = self._make_axis(node.column, title, node.low * unit, node.high * unit)
            return self._add_missing_margin(axis, self._jitter[node_index])
        axis = self._make_axis(name, node.column)
        margin = (axis.high - axis.low) / 12
        # Frequent levels come first, so that they keep their labels where ticks overlap.
        counts = Counter(node.encode_levels(self._columns[node.column].to_series()).tolist())
        bars = sorted(self._make_bars(node), key=lambda bar: -counts[bar.code])
        weights = self._columns[name].values
        return ChartAxis(
            column=name,
            title=node.column,
            low=weights.min() - margin,
            high=weights.max() + margin,
            ticks=[(bar.weight, bar.label) for bar in bars],
            coordinates=weights + margin / 2 * self._jitter[node_index],
            discrete_values=np.unique(weights),
            jitter=margin / 2,
        )

    def _make_axis(
        self, name: str, title: str, minimum: float = -np.inf, maximum: float = np.inf
    ) -> ChartAxis:
        """Return an axis that spans the plotted values of `name` within `[minimum, maximum]`."""
        axis = self._get_plot_axis(name)
        exact = axis.axis.compute_coordinates(axis.column)
        low, high = axis.get_extent()
        inliers = exact[(exact >= minimum) & (exact <= maximum)]
        if (low < minimum or high > maximum) and len(inliers) and np.ptp(inliers):
            margin = np.ptp(inliers) / 25
            low, high = max(inliers.min() - margin, minimum), min(inliers.max() + margin, maximum)
        ticks = axis.get_ticks(low, high, _MAX_TICKS)
        if name in self._node_names:
            return ChartAxis(name, title, low, high, ticks, exact)
        coordinates = axis.get_plot_coordinates(np.arange(len(exact)))
        discrete_values = np.unique(exact[np.isfinite(exact)]) if axis.jitter else np.empty(0)
        return ChartAxis(name, title, low, high, ticks, coordinates, discrete_values, JITTER)

    def _add_missing_margin(self, axis: ChartAxis, offsets: Array) -> ChartAxis:
        """Extend `axis` by a band for the plotted rows with no value, jittered by `offsets`."""
        missing_mask = self._columns[axis.column].missing_mask
        if not missing_mask.any():
            return axis
        low = axis.low - _MARGIN_FRACTION * (axis.high - axis.low)
        margin = Band(low, axis.low, "n/a", Missing(axis.column))
        positions = margin.center + BAND_JITTER * margin.width * offsets
        return replace(
            axis,
            low=low,
            ticks=[(margin.center, margin.label), *axis.ticks],
            coordinates=np.where(missing_mask, positions, axis.coordinates),
            margin=margin,
        )

    def _to_node_output(self, node_index: int, coordinates: Array) -> Array:
        """Convert `coordinates` on the node's input axis to its output."""
        node = self.formula.nodes[node_index]
        if not isinstance(node, Number):
            return coordinates
        return node.scale_values(
            coordinates / _MILLISECONDS_PER_DAY if node.is_time else coordinates
        )

    def _choose_contour_levels(self, node_index: int) -> list[float]:
        low, high = np.quantile(self._columns[self._node_names[node_index]].values, [0.01, 0.99])
        levels = [float(level) for level in get_linear_ticks(float(low), float(high), 7)]
        if node_index != self._root_index or not self.formula.is_logistic:
            return levels
        standard = [level for level in _PROBABILITY_LEVELS if low < level < high]
        return standard if len(standard) > 1 else [level for level in levels if 0 < level < 1]

    def _compute_contours(
        self, node_index: int, node: Operation, x: ChartAxis, y: ChartAxis
    ) -> list[Line]:
        formula = self.formula
        # Inside the chart, each of the node's arguments is an affine function of one axis.
        u_range, v_range = (
            weight * self._to_node_output(source, np.array([axis.start, axis.high])) + bias
            for source, weight, bias, axis in zip(
                node.inputs, node.weights, node.biases, (x, y), strict=True
            )
        )
        if not (np.ptp(u_range) and np.ptp(v_range) and formula.weight):
            return []
        lines = []
        for level in self._choose_contour_levels(node_index):
            value = level
            if node_index == self._root_index:
                output = math.log(level / (1 - level)) if formula.is_logistic else level
                value = (output - formula.bias) / formula.weight
            lines += [
                Line(_map_to_axis(u, u_range, x), _map_to_axis(v, v_range, y), level)
                for u, v in compute_contour(node.function, value, tuple(u_range), tuple(v_range))
            ]
        return lines

    @property
    def _prediction_title(self) -> str:
        formula = self.formula
        if not formula.is_logistic:
            return f"predicted {formula.target}"
        if formula.target:
            return f"P({formula.target} = {formula.positive})"
        return f"P({formula.positive})"

    def _make_output_chart(self) -> ScatterChart:
        """Plot predicted against actual, with a diagonal or with two jittered classes."""
        name = self.model.actual_column
        x = self._make_axis(self._node_names[-1], self._prediction_title)
        y_title = f"actual {self.formula.target or ''}".strip()
        if not self.formula.is_logistic:
            y = self._make_axis(name, y_title)
            ends = np.array([max(x.low, y.low), min(x.high, y.high)])
            return ScatterChart(x, y, [Line(ends, ends)] if ends[0] < ends[1] else [])
        column, info = self._columns[name], self._sample.info(name)
        exact = Axis(name).compute_coordinates(column).astype(np.float64)
        class_values, first_rows = np.unique(exact, return_index=True)
        spacing = float(np.ptp(class_values)) or 1
        labels = [format_value(column.decode_value(column.values[row]), info) for row in first_rows]
        y = ChartAxis(
            column=name,
            title=y_title,
            low=class_values[0] - spacing / 2,
            high=class_values[-1] + spacing / 2,
            ticks=list(zip(class_values.tolist(), labels, strict=True)),
            coordinates=exact + JITTER * spacing * self._jitter[-1],
            discrete_values=class_values,
            jitter=JITTER * spacing,
        )
        return ScatterChart(x, y, [])

    def _compute_color_scale(self, target: Array) -> tuple[Array, list[tuple[float, str]]]:
        """Return `color_fractions` and `color_ticks`."""
        chart = self._output_chart
        if self.formula.is_logistic:
            # Each class is labeled at the center of its half of the color bar.
            return target, [(0.25 + i / 2, text) for i, (_, text) in enumerate(chart.y.ticks)]
        low, high = np.quantile(target, [0.01, 0.99])
        low, high = (low, high) if low < high else (chart.y.low, chart.y.high)
        ticks = self._get_plot_axis(chart.y.column).get_ticks(low, high, _MAX_TICKS)
        return (
            np.clip((target - low) / (high - low), 0, 1),
            [((value - low) / (high - low), text) for value, text in ticks],
        )


def _to_frame(columns: dict[str, Column]) -> pd.DataFrame:
    return pd.DataFrame({name: column.to_series() for name, column in columns.items()})


def _map_to_axis(values: Array, value_range: Array, axis: ChartAxis) -> Array:
    """Map `value_range` linearly onto the range of `axis`."""
    start, end = value_range
    return np.asarray(axis.start + (values - start) / (end - start) * (axis.high - axis.start))


def _locate_bar(chart: BarChart, code: int) -> tuple[float, float] | None:
    codes = [bar.code for bar in chart]
    return (math.nan, 1 - (codes.index(code) + 0.5) / len(codes)) if code in codes else None


def _check_column_kind(node: Input, kind: Kind) -> None:
    expected = "category" if isinstance(node, Category) else "time" if node.is_time else "number"
    if expected != kind.replace("label", "category"):
        raise InputError(f"{node.column!r} was a {expected}, and is now a {kind}. Search again.")
