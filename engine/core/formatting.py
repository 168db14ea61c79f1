"""Display formats for counts, percentages and long names.

The browser has the same number formats. tests/format_vectors.json keeps the two consistent.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Format `count` with its noun, as in "1,200 rows". `plural` defaults to `singular` + "s"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def format_percent(fraction: float, decimals: int = 0) -> str:
    """Format `fraction`, from 0 to 1, as a percentage with at least `decimals` decimals.

    Exactly 0 and 1 give "0%" and "100%". Any other value gets enough decimals to differ from those.
    """
    if fraction in (0, 1):
        return f"{fraction:.0%}"
    required_decimals = math.ceil(-math.log10(100 * min(fraction, 1 - fraction)))
    return f"{fraction:.{max(decimals, required_decimals)}%}"


def truncate_text(text: str, max_length: int) -> str:
    """Limit `text` to `max_length` characters, the last being an ellipsis if it was longer."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def truncate_distinct(texts: Sequence[str], max_length: int) -> list[str]:
    """Truncate each of `texts` to `max_length`, keeping the results distinct where possible."""
    return [truncate_text(text, max_length) for text in elide_common_prefixes(texts, max_length)]


def elide_common_prefixes(texts: Sequence[str], max_length: int) -> list[str]:
    """Elide the common prefix of `texts` that would be equal when truncated to `max_length`.

    If the truncated results would still not be distinct, return `texts` unchanged.
    """
    collisions = defaultdict(list)
    for text in texts:
        collisions[truncate_text(text, max_length)].append(text)
    elided: dict[str, str] = {}
    for group in collisions.values():
        prefix = commonprefix(group) if len(set(group)) > 1 else ""  # noqa: RUF071
        start = max(prefix.rfind(" ") + 1, len(prefix) - max_length // 2)
        elided |= {text: f"…{text[start:]}" if prefix else text for text in group}
    truncated = {truncate_text(text, max_length) for text in elided.values()}
    return [elided[text] for text in texts] if len(truncated) == len(elided) else list(texts)
