"""Read a file into typed columns. `reader.read_columns` runs these stages in order.

1. `sources` opens the source and dispatches it to a parser in `formats` or `delimited`.
2. `layout` locates the header, data and footer in a grid of cells. The result is a `RawTable`.
3. `inference` converts each text column to numbers, times or levels.
4. `overrides` applies the user's column kinds and missing values.
"""

from gainscope.engine.reading.decompression import STDIN
from gainscope.engine.reading.formats.columnar import ColumnarFile
from gainscope.engine.reading.formats.columnar_scanners import is_parquet
from gainscope.engine.reading.level_matching import match_levels
from gainscope.engine.reading.options import AmbiguousFormatError, FileOptions
from gainscope.engine.reading.overrides import ColumnOverrides
from gainscope.engine.reading.reader import FileContents, read_columns
from gainscope.engine.reading.sentinels import detect_missing_sentinel
from gainscope.engine.reading.sources import list_sheet_names

__all__ = [
    "STDIN",
    "AmbiguousFormatError",
    "ColumnOverrides",
    "ColumnarFile",
    "FileContents",
    "FileOptions",
    "detect_missing_sentinel",
    "is_parquet",
    "list_sheet_names",
    "match_levels",
    "read_columns",
]
