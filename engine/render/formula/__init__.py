"""Renders a formula as a graph, with a chart for each node."""

from gainscope.engine.render.formula.charts import FormulaCharts
from gainscope.engine.render.formula.drawing import FormulaDrawing, FormulaView

__all__ = ["FormulaCharts", "FormulaDrawing", "FormulaView"]
