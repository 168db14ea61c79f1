"""Tables, selections, rankings, trees and formulas."""

from gainscope.engine.core.errors import InputError
from gainscope.engine.findings import (
    best_pair,
    find_rule,
    row_page,
    same_story,
    with_time_parts,
    write_rows,
)
from gainscope.engine.findings.values import summarize_values
from gainscope.engine.formula import fit_formula
from gainscope.engine.loading import read_table
from gainscope.engine.ranking import Ranking, rank
from gainscope.engine.report import make_report
from gainscope.engine.selection import Selection
from gainscope.engine.table import Table
from gainscope.engine.tree import fit_tree

__all__ = [
    "InputError",
    "Ranking",
    "Selection",
    "Table",
    "best_pair",
    "find_rule",
    "fit_formula",
    "fit_tree",
    "make_report",
    "rank",
    "read_table",
    "row_page",
    "same_story",
    "summarize_values",
    "with_time_parts",
    "write_rows",
]
