"""Derived columns: typed definitions of columns that are computed from other columns.

Each kind subclasses `DerivedColumn`. A table records the definition of each of its derived columns
in `Table.derivations`, so no code needs to parse a column's name.
"""

from gainscope.engine.derived.base import DerivedColumn, add_derived_columns, find_dependencies
from gainscope.engine.derived.time_parts import (
    TimePart,
    TimeUnit,
    get_time_part_names,
    include_time_parts,
    with_time_parts,
)

__all__ = [
    "DerivedColumn",
    "TimePart",
    "TimeUnit",
    "add_derived_columns",
    "find_dependencies",
    "get_time_part_names",
    "include_time_parts",
    "with_time_parts",
]
