"""The output of every parser: named Arrow arrays, before type inference."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

import pyarrow as pa

from gainscope.engine.core.notes import Note

type ArrowArray = pa.Array | pa.ChunkedArray


@dataclass
class RawTable:
    """Parsed columns, each of length `row_count`."""

    row_count: int
    columns: dict[str, ArrowArray]
    notes: list[Note] = field(default_factory=list)
    is_typed: bool = False
    """Whether the format declares types. If so, its string columns skip type inference."""
    separator: str | None = None
    """The field separator of a text file, which is evidence for the decimal mark."""
    untyped_names: Collection[str] = ()
    """Columns of a typed format that still need inference, such as Hive partition keys."""
