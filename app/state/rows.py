"""The Rows tab's part of the state."""

from __future__ import annotations

from typing import Literal

import msgspec

RowFilter = Literal["selected", "all", "missed", "wrongly_included"]


class RowsView(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Which rows to list, and in what order. `missed` and `wrongly_included` are the rule's."""

    shown: RowFilter = "selected"
    sort: str | None = None
    descending: bool = False
