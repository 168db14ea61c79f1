"""The identity that owns a session, an upload or a download."""

from dataclasses import dataclass


@dataclass(frozen=True)
class User:
    """A signed-in browser, or a person identified by a trusted proxy."""

    id: str
    name: str = ""
    """The display name. Empty unless a proxy supplied it."""
