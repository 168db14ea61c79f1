"""Group the top of a ranking so that each finding is listed once, under its best column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gainscope.engine.findings.split_overlap import SplitOverlap
from gainscope.engine.ranking import Attribute, Ranking
from gainscope.engine.target.near_duplicates import DuplicateDetector
from gainscope.engine.target.time_axis import find_time_encodings

MAX_SEARCH_DEPTH = 2_000
"""The maximum number of ranked columns to examine in search of distinct groups."""

# The minimum Jaccard index at which two splits take nearly the same rows.
MIN_OVERLAP = 0.9
MIN_QUANTITY_OVERLAP = 0.95
"""For two numbers, which differ on either side of the split and so can be separate findings."""
MIN_MISSING_OVERLAP = 0.8
"""For two splits of missing against present, which usually have one cause."""
MIN_WEAK_OVERLAP = 0.7
"""For weak splits, whose overlap cannot be due to both following the selection."""

MAX_WEAK_GAIN_FRACTION = 0.1

MIN_NESTED_FRACTION = 0.8
"""The fraction of a finer category's side that must be within the coarser category's side."""


@dataclass(frozen=True)
class DuplicateGroup:
    """A column, and the lower-ranked columns that repeat its finding."""

    representative: Attribute
    duplicates: tuple[Attribute, ...] = ()

    @property
    def is_exact_match(self) -> bool:
        return self.representative.is_exact_match

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in (self.representative, *self.duplicates))


@dataclass(frozen=True)
class GroupedRanking:
    """The groups of the best columns above chance, in order, and of the selected-on columns."""

    ranked: list[DuplicateGroup]
    selected_on: list[DuplicateGroup]

    @property
    def groups(self) -> list[DuplicateGroup]:
        return [*self.selected_on, *self.ranked]

    @property
    def top_two(self) -> list[str]:
        """The names of the first two representatives, or of fewer if there are no more."""
        return [group.representative.name for group in self.ranked[:2]]

    @property
    def folded(self) -> dict[str, str]:
        """The name of each duplicate, mapped to the name of its representative."""
        return {
            duplicate.name: group.representative.name
            for group in self.groups
            for duplicate in group.duplicates
        }


def same_story(ranking: Ranking, k: int = 20) -> GroupedRanking:
    """Group the best `k` columns by finding. `k` grows until there are two groups."""
    while True:
        best = ranking.best(k)
        grouped = group_attributes(ranking, best)
        if len(grouped.ranked) >= 2 or not 0 < len(best) == k < MAX_SEARCH_DEPTH:
            return grouped
        k = min(4 * k, MAX_SEARCH_DEPTH)


def group_attributes(
    ranking: Ranking, best: Sequence[Attribute], *, fold: bool = True
) -> GroupedRanking:
    """List each of `best` under the first selected-on or better column whose finding it repeats."""
    members = [[attribute] for attribute in ranking.selected_on]
    comparer = _FindingComparer(ranking, best) if fold and best else None
    for attribute in best:
        for group in members:
            if comparer and comparer.belongs_to_group(attribute, group):
                group.append(attribute)
                break
        else:
            members.append([attribute])
    groups = [DuplicateGroup(first, tuple(duplicates)) for first, *duplicates in members]
    return GroupedRanking(groups[len(ranking.selected_on) :], groups[: len(ranking.selected_on)])


class _FindingComparer:
    """Tests pairs among `best` and the selected-on columns."""

    def __init__(self, ranking: Ranking, best: Sequence[Attribute]) -> None:
        self._table = table = ranking.table
        names = [attribute.name for attribute in (*ranking.selected_on, *best)]
        self._max_weak_gain = MAX_WEAK_GAIN_FRACTION * ranking.query.entropy
        self._columns = DuplicateDetector(table, names)
        set_aside = [x for x in ranking.selected_on if x.name in ranking.set_aside_names]
        self._splits = SplitOverlap(ranking, [*set_aside, *best])
        self._time_encodings = {
            name: find_time_encodings(table, name, names)
            for name in names
            if table.info(name).kind == "time"
        }
        self._time_names = set[str]().union(*self._time_encodings.values())

    def belongs_to_group(self, attribute: Attribute, group: Sequence[Attribute]) -> bool:
        """Return True if `attribute` repeats the first of `group`, or almost renames any of it."""
        name, better = attribute.name, group[0]
        if self._columns.are_duplicates(better.name, name):
            return True
        if self._table.info(name).kind == "category":
            refines = self._columns.is_refinement
            if any(refines(name, x.name) and refines(x.name, name) for x in group):
                return True
        encoding = self._time_encodings.get(better.name, {}).get(name)
        is_time_field = encoding is not None and self._table.info(name).kind != "time"
        if is_time_field and (better.selected_on or encoding == "date"):
            return True
        # The selection's own rows are not compared, so that an exact match stays ranked.
        return better.name in self._splits and self._has_same_rows(attribute, better)

    def _has_same_rows(self, attribute: Attribute, better: Attribute) -> bool:
        names = attribute.name, better.name
        # A split on presence names no level, so it refines nothing.
        has_levels = attribute.split is not None and attribute.split.kind != "missing"
        is_finer = has_levels and self._columns.is_refinement(*names)
        if is_finer and self._splits.is_nested(*names, MIN_NESTED_FRACTION):
            return True
        if (attribute.name in self._time_names) != (better.name in self._time_names):
            return False  # When and what are two findings, even on the same rows.
        return self._splits.has_overlap(*names, self._get_min_overlap(attribute, better))

    def _get_min_overlap(self, first: Attribute, second: Attribute) -> float:
        kinds = {attribute.split.kind for attribute in (first, second) if attribute.split}
        if kinds <= {"threshold", "band"}:
            return MIN_QUANTITY_OVERLAP
        if max(first.gain, second.gain) < self._max_weak_gain:
            return MIN_WEAK_OVERLAP
        return MIN_MISSING_OVERLAP if kinds == {"missing"} else MIN_OVERLAP
