"""The only use of Bokeh's undocumented API from Python. A contract test covers it."""

from __future__ import annotations

from bokeh.document import Document
from bokeh.document.events import MessageSentEvent


def send_message(document: Document, channel: str, parts: list[str | bytes]) -> None:
    """Send `parts` to the browser's `on_message(channel)` listeners, without changing a model."""
    document.callbacks.trigger_on_change(MessageSentEvent(document, channel, parts))
