"""The report's formula section."""

from __future__ import annotations

from gainscope.engine.formula import FormulaSearchResult
from gainscope.engine.formula.printer import HTML, FormulaPrinter
from gainscope.engine.formula.result import format_score
from gainscope.engine.formula.shapes import format_shape
from gainscope.engine.render.formula import FormulaCharts, FormulaDrawing
from gainscope.engine.report.markup import (
    Content,
    Html,
    Section,
    join_html,
    render_collapsed_code,
    render_table,
    render_tag,
)


def make_formula_section(
    result: FormulaSearchResult, charts: FormulaCharts, subject: str
) -> Section:
    """Show the chosen formula, its charts without individual rows, and all candidates' scores.

    `subject` is the target's display text.
    """
    printer = FormulaPrinter(result.formula, HTML)
    rows: list[list[Content]] = [
        [
            render_tag("b" if index == result.chosen else "span", format_shape(candidate.formula)),
            str(candidate.formula.n_edges),
            format_score(candidate.score),
        ]
        for index, candidate in enumerate(result.candidates)
    ]
    rows += [[name, "", format_score(score)] for name, score in result.baselines.items()]
    equation = Html(printer.format_equation())
    body = (
        render_tag("p", f"It explains {subject}. ", " ".join(result.get_notes())),
        render_tag("p", equation, style="font-size: 16px; overflow-wrap: anywhere"),
        [render_tag("p", Html(note), class_="muted") for note in printer.format_notes()],
        render_tag("figure", Html(FormulaDrawing(charts).to_svg(show_points=False))),
        render_table(["Model", "Edges", f"Held-out {result.measure}"], rows, [False, True, True]),
        render_collapsed_code("As a NumPy function", result.to_numpy()),
    )
    return Section("Formula", join_html(body))
