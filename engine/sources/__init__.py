"""Open data where it lives, and parse it to a `RawTable` for the stages of `reading`.

`dispatch` chooses the module for a source. A module that needs an optional library calls
`extras.require_extra` and then imports it, so that importing this package loads none of them.
"""

from gainscope.engine.sources.addresses import is_address, is_database_address
from gainscope.engine.sources.dispatch import Source, get_source_name, list_sheets, make_parser
from gainscope.engine.sources.extras import require_extra
from gainscope.engine.sources.local_copy import LocalCopy

__all__ = [
    "LocalCopy",
    "Source",
    "get_source_name",
    "is_address",
    "is_database_address",
    "list_sheets",
    "make_parser",
    "require_extra",
]
