"""Symbolic regression and classification with small expressions. See docs/formulas.md."""

from gainscope.engine.formula.inputs import Category, Number
from gainscope.engine.formula.model import Formula, Operation
from gainscope.engine.formula.options import SearchOptions
from gainscope.engine.formula.result import Candidate, FormulaSearchResult
from gainscope.engine.formula.search import fit_formula, fit_target_formula

__all__ = [
    "Candidate",
    "Category",
    "Formula",
    "FormulaSearchResult",
    "Number",
    "Operation",
    "SearchOptions",
    "fit_formula",
    "fit_target_formula",
]
