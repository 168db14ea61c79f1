"""Rank columns by how well they separate a target's classes. See docs/scoring.md."""

from gainscope.engine.ranking.api import NoRankingError, rank, rank_target, warm_up
from gainscope.engine.ranking.query import Measure, ScoringOptions
from gainscope.engine.ranking.ranking import Attribute, Ranking
from gainscope.engine.ranking.splits import Split

__all__ = [
    "Attribute",
    "Measure",
    "NoRankingError",
    "Ranking",
    "ScoringOptions",
    "Split",
    "rank",
    "rank_target",
    "warm_up",
]
