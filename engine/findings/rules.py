"""Describe a selection by a short conjunction, and evaluate it on held-out rows.

Rankings of the training rows supply the candidate columns and their split points. A beam search
over those columns then chooses the conditions and bounds that maximize F1.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gainscope.engine.conditions import to_pandas, to_sql, to_words
from gainscope.engine.core.column import Mask
from gainscope.engine.core.errors import InputError
from gainscope.engine.findings.rule_bins import BinnedColumn, bin_columns
from gainscope.engine.findings.rule_search import BeamSearch
from gainscope.engine.ranking import NoRankingError, ScoringOptions, rank_target
from gainscope.engine.selection import And, Selection
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget, GroupBy, Where, resolve_target
from gainscope.engine.target.holdout import draw_test_mask
from gainscope.engine.target.sampling import allocate_quotas, sample_rows

MAX_CONDITIONS = 4
HELD_OUT_FRACTION = 0.3
MIN_CLASS_ROWS = 5

_SAMPLE_SIZE = 24_000
_COLUMNS_PER_PASS = (10, 5)
"""Columns added from a ranking of all training rows, then of those that the first rule covers."""


class NoRuleError(InputError):
    """A class has too few rows, or no column is above chance."""


@dataclass(frozen=True)
class RuleCounts:
    """A rule's counts on some rows. True positives are both selected and covered."""

    row_count: int
    selected_count: int
    covered_count: int
    true_positive_count: int

    @property
    def precision(self) -> float:
        return self.true_positive_count / max(self.covered_count, 1)

    @property
    def recall(self) -> float:
        return self.true_positive_count / self.selected_count

    @property
    def f1(self) -> float:
        return 2 * self.true_positive_count / (self.selected_count + self.covered_count)

    @property
    def base_rate(self) -> float:
        return self.selected_count / self.row_count


@dataclass(frozen=True, eq=False)
class Rule:
    """A conjunction of conditions, each on a different column.

    Attributes:
        held_out: the counts on the held-out rows.
        overall: the counts on all rows in scope.
        held_out_mask: the rows of the table that were excluded from training.
    """

    conditions: tuple[Selection, ...]
    held_out: RuleCounts
    overall: RuleCounts
    held_out_mask: Mask = field(repr=False)
    target: AnalysisTarget = field(repr=False)

    @property
    def table(self) -> Table:
        return self.target.table

    @property
    def precision(self) -> float:
        """The fraction of the covered held-out rows that are selected."""
        return self.held_out.precision

    @property
    def recall(self) -> float:
        """The fraction of the selected held-out rows that are covered."""
        return self.held_out.recall

    @property
    def condition_texts(self) -> list[str]:
        return [to_words(condition, self.table) for condition in self.conditions]

    @property
    def covered(self) -> Selection:
        """The rows in scope that satisfy the conditions."""
        return And.combine(*self._scope_clauses, *self.conditions)

    @property
    def missed(self) -> Selection:
        """The false negatives: selected rows in scope that are not covered."""
        return And.combine(*self._scope_clauses, self._selection, ~And.combine(*self.conditions))

    @property
    def wrongly_included(self) -> Selection:
        """The false positives: covered rows that are not selected."""
        return self.covered - self._selection

    @property
    def missed_count(self) -> int:
        return self.overall.selected_count - self.overall.true_positive_count

    @property
    def wrongly_included_count(self) -> int:
        return self.overall.covered_count - self.overall.true_positive_count

    def to_sql(self) -> str:
        return to_sql(self.covered, self.table)

    def to_pandas(self) -> str:
        return to_pandas(self.covered, self.table)

    def __str__(self) -> str:
        return to_words(And.combine(*self.conditions), self.table)

    @cached_property
    def _selection(self) -> Selection:
        assert self.target.selection is not None
        return self.target.selection.to_selection()

    @cached_property
    def _scope_clauses(self) -> list[Selection]:
        """The clauses whose conjunction selects the target's scope."""
        clauses = [] if self.target.focus is None else [self.target.focus.to_selection()]
        return [*clauses, *self.target.get_labeled_clauses()]


def find_rule(
    table: Table,
    where: Where,
    *,
    within: Where | None = None,
    against: Where | None = None,
    selected_on: Sequence[str] = (),
    left_out: Sequence[str] = (),
    group_by: GroupBy = "auto",
    include_unknown: bool = False,
    identifiers: Mapping[str, bool] | None = None,
    max_conditions: int = MAX_CONDITIONS,
    seed: int = 0,
) -> Rule:
    """Find the conjunction that describes the selected rows with the highest F1.

    Args:
        where: the selected rows.
        within: the only rows in scope.
        against: the baseline rows, instead of all unselected rows. Rows in both are excluded.
        selected_on: columns to exclude along with their near-duplicates, besides those that
            `where` and `against` use.
        left_out: further columns to exclude.
        group_by: as for `rank`. Groups are held out whole.
        include_unknown: as for `rank`.
        identifiers: as for `rank`. Identifiers are excluded.
        max_conditions: the maximum number of conditions, from 1 to 4.
        seed: the seed that determines the held-out rows.
    """
    target = resolve_target(
        table,
        where,
        within=within,
        against=against,
        selected_on=selected_on,
        left_out=left_out,
        group_by=group_by,
        include_unknown=include_unknown,
        identifiers=identifiers,
    )
    return find_target_rule(target, max_conditions, seed)


def find_target_rule(
    target: AnalysisTarget, max_conditions: int = MAX_CONDITIONS, seed: int = 0
) -> Rule:
    """Run `find_rule` on a resolved target, which must be a selection."""
    assert target.selection is not None
    if not 1 <= max_conditions <= MAX_CONDITIONS:
        raise InputError(f"A rule has 1 to {MAX_CONDITIONS} conditions, not {max_conditions}.")
    if min(np.count_nonzero(target.get_class_mask(index)) for index in (0, 1)) < MIN_CLASS_ROWS:
        raise NoRuleError(
            f"A rule needs at least {MIN_CLASS_ROWS} selected rows and {MIN_CLASS_ROWS} others, "
            "so that some can be kept back to test it."
        )
    rng = np.random.default_rng(seed)
    scope = target.get_scope_mask()
    test_mask = draw_test_mask(target, HELD_OUT_FRACTION, rng)
    if target.grouping and not all(
        (target.get_class_mask(index) & mask).any()
        for index in (0, 1)
        for mask in (test_mask, ~test_mask)
    ):
        raise NoRuleError(
            f"A rule is tested on whole groups, and of the {target.grouping.text}, "
            "too few are on one side to hold some out."
        )
    trainer = _RuleTrainer(replace(target.pin_groups(), scope=scope & ~test_mask, given=()), rng)
    conditions = trainer.fit_conditions(max_conditions)
    if not conditions:
        raise NoRuleError("No column describes these rows better than chance, so there is no rule.")
    selected, covered = target.selection.mask, And.combine(*conditions).mask(target.table)
    held_out, overall = (_count_outcomes(mask, selected, covered) for mask in (test_mask, scope))
    return Rule(conditions, held_out, overall, test_mask, target)


class _RuleTrainer:
    """Fits conditions on a stratified sample of `target`, whose scope is the training rows."""

    def __init__(self, target: AnalysisTarget, rng: np.random.Generator) -> None:
        self._target = target
        class_masks = target.get_class_mask(1), target.get_class_mask(0)
        sizes = np.array([np.count_nonzero(mask) for mask in class_masks])
        quotas = allocate_quotas(sizes, _SAMPLE_SIZE)
        self._rows = np.concatenate(
            [sample_rows(mask, quota, rng) for mask, quota in zip(class_masks, quotas, strict=True)]
        )
        self._selected_count = int(quotas[0])
        self._unselected_weight = float((sizes[1] / quotas[1]) / (sizes[0] / quotas[0]))
        self._binned_columns: dict[str, BinnedColumn] = {}

    def fit_conditions(self, max_conditions: int) -> tuple[Selection, ...]:
        table, train_mask = self._target.table, self._target.get_scope_mask()
        conditions: tuple[Selection, ...] = ()
        for column_count in _COLUMNS_PER_PASS:
            # Columns with little gain overall may have much among the rows that are covered.
            scope = train_mask & And.combine(*conditions).mask(table) if conditions else train_mask
            if not self._add_columns(scope, column_count):
                break
            columns = list(self._binned_columns.values())
            search = BeamSearch(columns, self._selected_count, self._unselected_weight)
            conditions = tuple(
                columns[index].build_condition(
                    bin_mask, table.info(columns[index].sample.name).missing > 0
                )
                for index, bin_mask in sorted(search.find_best(max_conditions).bin_masks.items())
            )
        return conditions

    def _add_columns(self, scope: Mask, column_count: int) -> bool:
        """Bin up to `column_count` more columns that rank best in `scope`. Return True if any."""
        target = self._target
        skipped = (*target.selected_on, *self._binned_columns)
        try:
            ranking = rank_target(
                replace(target, scope=scope, selected_on=skipped),
                ScoringOptions(measure="information_gain"),
                shift_test=False,
            )
        except NoRankingError:
            return False
        best = ranking.best(column_count)
        duplicates = target.find_near_duplicates([attribute.name for attribute in best])
        split_points = {
            attribute.name: attribute.split.split_points
            for attribute in best
            if attribute.split and attribute.name not in duplicates
        }
        if duplicates and not split_points:
            self._target = replace(target, candidates=target.candidates.without(duplicates))
            return self._add_columns(scope, column_count)
        columns = target.table.map_columns(
            bin_columns, list(split_points), self._rows, self._selected_count, split_points
        )
        self._binned_columns.update(zip(split_points, columns, strict=True))
        return bool(columns)


def _count_outcomes(scope: Mask, selected: Mask, covered: Mask) -> RuleCounts:
    masks = scope, scope & selected, scope & covered, scope & selected & covered
    return RuleCounts(*(int(np.count_nonzero(mask)) for mask in masks))
