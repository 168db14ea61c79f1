"""Resolve the public arguments `where`, `target`, `within`, `against` and `given`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from gainscope.engine.core.column import Array, Column, Mask, Value, to_json_scalar
from gainscope.engine.core.errors import InputError
from gainscope.engine.selection import Selection
from gainscope.engine.table import Table, require_table
from gainscope.engine.target.group_keys import GroupKey, validate_group_key
from gainscope.engine.target.groups import GroupBy
from gainscope.engine.target.rows import ResolvedRows, Where, resolve_rows
from gainscope.engine.target.target import AnalysisTarget
from gainscope.engine.target.unknown_rows import resolve_unknown_rows

MAX_CLASSES = 100
MAX_GIVEN = 5


def resolve_target(
    table: Table,
    where: Where | None = None,
    *,
    column: str | None = None,
    numeric: bool = False,
    within: Where | None = None,
    against: Where | None = None,
    given: Sequence[Where] = (),
    selected_on: Sequence[str] = (),
    left_out: Sequence[str] = (),
    candidates: Table | None = None,
    group_by: GroupBy = "auto",
    include_unknown: bool = False,
    identifiers: Mapping[str, bool] | None = None,
) -> AnalysisTarget:
    """Evaluate each argument once and return the target. Empty classes are not an error here.

    Args:
        where: the selected rows.
        column: the target column, instead of `where`. Rows where it is missing are unlabeled.
        numeric: whether `column` holds numbers to predict instead of classes. Infinities are
            then unlabeled too.
        within: the only rows in scope.
        against: the baseline rows, instead of all unselected rows. Rows in both are unlabeled.
        given: accepted splits.
        selected_on: columns to treat as selected on, besides those of `where` and `against`.
        left_out: columns to remove from the candidates.
        candidates: a view of `table` to use as the candidates; by default, all of `table`.
        group_by: the column whose values group dependent rows, "auto" to detect one, or None.
        include_unknown: whether a condition that is unknown for a row counts as false. Otherwise
            the row is unlabeled, unless that leaves a class with no rows.
        identifiers: for some column names, whether the column is an identifier.
    """
    require_table(table)
    if isinstance(given, str | Selection):
        given = [given]
    _validate_arguments(where, column, against, given)
    _validate_column_options(table, group_by, identifiers or {})
    selection, baseline, focus = (
        None if rows is None else resolve_rows(table, rows) for rows in (where, against, within)
    )
    candidates = table if candidates is None else candidates
    if left_out:
        candidates = candidates.without(table.info(name).name for name in left_out)

    labeled_mask: Mask | None = None
    classes: tuple[Value, ...] = ()
    overlap_count = unknown_count = 0
    unknown, excludes_unknown = None, False
    if selection is not None:
        values, classes = selection.mask.view(np.uint8), (False, True)
        if baseline is not None:
            labeled_mask = selection.mask ^ baseline.mask
            overlap_count = int(
                np.count_nonzero(_intersect_focus(selection.mask & baseline.mask, focus))
            )
        if unknown := resolve_unknown_rows(table, selection, baseline):
            unknown_count = int(np.count_nonzero(_intersect_focus(unknown.mask, focus)))
            known_mask = ~unknown.mask if labeled_mask is None else labeled_mask & ~unknown.mask
            if unknown_count and not include_unknown:
                excludes_unknown = _has_both_classes(selection, _intersect_focus(known_mask, focus))
            if excludes_unknown:
                labeled_mask = known_mask
    else:
        assert column is not None
        target_column = table.get_column(column)
        if numeric:
            values = target_column.values.astype(np.float64)
            labeled_mask = np.isfinite(values) & ~target_column.missing_mask
        else:
            values, classes = _encode_classes(target_column)
            labeled_mask = ~target_column.missing_mask

    if labeled_mask is not None:
        scope: Mask | None = _intersect_focus(labeled_mask, focus)
    else:
        scope = None if focus is None else focus.mask
    source_names = [name for rows in (selection, baseline) if rows for name in rows.columns]
    source_names += [table.info(name).name for name in selected_on]
    return AnalysisTarget(
        table=table,
        candidates=candidates,
        values=values,
        classes=classes,
        labeled_mask=labeled_mask,
        scope=scope,
        selected_on=tuple(
            name for name in dict.fromkeys(source_names) if name in candidates and name != column
        ),
        column=column,
        selection=selection,
        baseline=baseline,
        focus=focus,
        given=tuple(resolve_rows(table, split) for split in given),
        overlap_count=overlap_count,
        unknown=unknown,
        unknown_count=unknown_count,
        excludes_unknown=excludes_unknown,
        group_by=group_by,
        identifier_overrides=dict(identifiers or {}),
    )


def _validate_column_options(
    table: Table, group_by: GroupBy, identifiers: Mapping[str, bool]
) -> None:
    if isinstance(group_by, GroupKey):
        validate_group_key(table, group_by)
    elif not isinstance(group_by, str | None):
        raise InputError(f'group_by is a column name, "auto" or None, not {group_by!r}.')
    elif group_by is not None and group_by != "auto":
        table.info(group_by)
    if not isinstance(identifiers, Mapping):
        raise InputError(f"identifiers maps column names to True or False, not {identifiers!r}.")
    for name in identifiers:
        table.info(name)


def _has_both_classes(selection: ResolvedRows, scope: Mask) -> bool:
    return bool(0 < np.count_nonzero(selection.mask & scope) < np.count_nonzero(scope))


def _validate_arguments(
    where: Where | None, column: str | None, against: Where | None, given: Sequence[Where]
) -> None:
    if (where is None) == (column is None):
        raise InputError("Give either the rows to explain (where) or a column to explain (target).")
    if column is not None and against is not None:
        raise InputError("A baseline (against) requires a selection (where), not a target.")
    if len(given) > MAX_GIVEN:
        raise InputError(f"Up to {MAX_GIVEN} splits can be given, not {len(given)}.")


def _intersect_focus(mask: Mask, focus: ResolvedRows | None) -> Mask:
    return mask if focus is None else mask & focus.mask


def _encode_classes(column: Column) -> tuple[Array, tuple[Value, ...]]:
    """Return each row's class index (undefined where missing) and the value of each class."""
    if column.levels is not None:
        _validate_class_count(column.name, len(column.levels))
        return column.values.astype(np.uint8), tuple(map(to_json_scalar, column.levels.tolist()))
    distinct_values = np.unique(column.values[~column.missing_mask])
    _validate_class_count(column.name, len(distinct_values))
    codes = distinct_values.searchsorted(column.values).astype(np.uint8)
    return codes, tuple(map(column.decode_value, distinct_values))


def _validate_class_count(name: str, class_count: int) -> None:
    if class_count > MAX_CLASSES:
        raise InputError(
            f"{name!r} has {class_count:,} different values, and a target can have up to "
            f"{MAX_CLASSES}. Select the rows of interest with a condition instead."
        )
