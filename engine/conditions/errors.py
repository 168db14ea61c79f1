"""The error for an invalid condition."""

from __future__ import annotations

from gainscope.engine.core.errors import InputError

_CONTEXT_LENGTH = 36


class ConditionError(InputError):
    """An error in `text[start:stop]`. `str` gives `reason` and an excerpt with that underlined."""

    def __init__(self, reason: str, text: str, start: int, stop: int) -> None:
        super().__init__(reason, text, start, stop)
        self.reason, self.text, self.start, self.stop = reason, text, start, stop

    def __str__(self) -> str:
        stop = min(self.stop, self.start + _CONTEXT_LENGTH)
        excerpt_start, excerpt_stop = max(self.start - _CONTEXT_LENGTH, 0), stop + _CONTEXT_LENGTH
        prefix = "…" if excerpt_start else ""
        excerpt = "".join(
            c if c.isprintable() else " " for c in self.text[excerpt_start:excerpt_stop]
        )
        if not excerpt.strip():
            return self.reason
        line = prefix + excerpt + ("…" if excerpt_stop < len(self.text) else "")
        underline = " " * (len(prefix) + self.start - excerpt_start) + "^" * max(
            stop - self.start, 1
        )
        return f"{self.reason}\n  {line}\n  {underline}"
