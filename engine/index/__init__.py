"""The index of a shard, built once so that no ranking has to sort or to read column values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gainscope.engine.core.column import Column, ColumnInfo
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.parallel import parallel_map
from gainscope.engine.core.progress import Progress
from gainscope.engine.index.categories import CategoryGroup
from gainscope.engine.index.execution_plan import make_execution_plan
from gainscope.engine.index.ordered import OrderedGroup
from gainscope.engine.index.shape import IndexShape

MAX_ROWS = 2**31 - 1024
"""The kernels count rows, padding included, in `int32`."""


class Index:
    """A shard's columns, in at most two groups: ordered columns, and categories with labels.

    A column has a *shard index*, its offset in `columns`, and a *group index* within its group.

    Attributes:
        plan: the fast paths that rankings of this shard use.
        ordered_columns: the group and the group index of each ordered column, by shard index.
        infos: the summary of each column, by shard index.
    """

    def __init__(self, columns: Sequence[Column], progress: Progress | None = None):
        self.shape = shape = IndexShape(len(columns[0].values) if columns else 0, len(columns))
        if shape.row_count > MAX_ROWS:
            raise InputError(f"A table can have up to {MAX_ROWS:,} rows.")
        ordered = {i: column for i, column in enumerate(columns) if column.is_ordered}
        categories = {i: column for i, column in enumerate(columns) if not column.is_ordered}
        self.plan = make_execution_plan(shape, len(ordered))
        self.groups: list[OrderedGroup | CategoryGroup] = []
        self.ordered_columns: dict[int, tuple[OrderedGroup, int]] = {}
        if ordered:
            group = OrderedGroup(ordered, shape, self.plan)
            self.groups.append(group)
            for group_index, shard_index in enumerate(group.shard_indices.tolist()):
                self.ordered_columns[shard_index] = group, group_index
        if categories:
            self.groups.append(CategoryGroup(categories, shape))
        self._build_groups(progress)
        self.infos = [self._make_info(i, column) for i, column in enumerate(columns)]

    def _build_groups(self, progress: Progress | None) -> None:
        parallel_map(
            lambda task: task[0].build_batch(task[1]),
            [(group, batch) for group in self.groups for batch in group.get_batches()],
            parallel=not self.plan.single_threaded,
            progress=progress,
        )

    def _make_info(self, shard_index: int, column: Column) -> ColumnInfo:
        if column.levels is None:
            group, group_index = self.ordered_columns[shard_index]
            return group.make_info(group_index)
        missing_count = int(np.count_nonzero(column.values < 0))
        return ColumnInfo(
            column.name, column.kind, column.values.dtype, missing_count, len(column.levels)
        )
