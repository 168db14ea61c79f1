"""Quote file content in notes and error messages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gainscope.engine.core.formatting import truncate_text

_MAX_QUOTED_LENGTH = 60


def quote_text(text: str) -> str:
    """Return the `repr` of `text`, truncated to fit a message."""
    return repr(truncate_text(text, _MAX_QUOTED_LENGTH))


def quote_list(texts: Sequence[str], max_count: int = 3) -> str:
    """Quote the first `max_count` of `texts`, and count the rest."""
    suffix = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return ", ".join(map(quote_text, texts[:max_count])) + suffix


def quote_row(cells: Iterable[str]) -> str:
    """Quote the non-empty `cells` as one comma-separated string."""
    return quote_text(", ".join(filter(None, cells)))
