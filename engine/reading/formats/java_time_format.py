"""Translate Java's `SimpleDateFormat` patterns, which ARFF declares, to `strptime` formats."""

from __future__ import annotations

import re

_TOKEN = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_DIRECTIVES = {
    **{"yy": "%y", "y": "%Y", "M": "%m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d"},
    **{"D": "%j", "E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"},
    **{"S": "%f", "Z": "%z", "X": "%z", "z": "%Z"},
}


def translate_java_format(pattern: str) -> str | None:
    """Return the equivalent `strptime` format, or None if `pattern` has an unsupported letter."""
    parts = []
    for match in _TOKEN.finditer(pattern):
        if not match[2]:
            literal = match[0] if match[1] is None else match[1] or "'"
            parts.append(literal.replace("%", "%%"))
        elif directive := _DIRECTIVES.get(match[0]) or _DIRECTIVES.get(match[2]):
            parts.append(directive)
        else:
            return None
    return "".join(parts)
