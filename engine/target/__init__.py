"""The analysis target: the rows, classes and columns that every analysis works on."""

from gainscope.engine.target.group_keys import GroupCandidate, GroupKey, list_group_candidates
from gainscope.engine.target.groups import GroupBy, Grouping
from gainscope.engine.target.resolution import MAX_CLASSES, MAX_GIVEN, resolve_target
from gainscope.engine.target.rows import ResolvedRows, Where, resolve_rows, to_selection
from gainscope.engine.target.target import AnalysisTarget

__all__ = [
    "MAX_CLASSES",
    "MAX_GIVEN",
    "AnalysisTarget",
    "GroupBy",
    "GroupCandidate",
    "GroupKey",
    "Grouping",
    "ResolvedRows",
    "Where",
    "list_group_candidates",
    "resolve_rows",
    "resolve_target",
    "to_selection",
]
