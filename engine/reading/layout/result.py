"""The outcome of layout detection."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names


@dataclass(frozen=True)
class Layout:
    data_start: int
    """The index of the first data row."""
    labels: list[str]
    """The header text of each column, or "" where it has none."""
    notes: list[Note]
    data_skip_count: int | None = None
    """The `skip_rows` value that makes the first data row the first row, if it is known."""

    def find_columns(self, names: Collection[str]) -> list[int]:
        """Return the indices of the columns that may receive one of `names`.

        Unlabeled columns are included, because they are numbered only after trimming.
        """
        column_names = make_column_names(self.labels, []) if names else []
        return [
            index
            for index, name in enumerate(column_names)
            if name in names or not self.labels[index]
        ]
