"""The connection to one browser session: messages over Bokeh's socket, and named Bokeh figures."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable
from typing import Protocol

import msgspec
import numpy as np
from bokeh.document import Document
from bokeh.models.ui import UIElement

from gainscope.app.dashboard.bokeh_adapter import send_message
from gainscope.app.dashboard.messages import Message, Notice

CHANNEL = "gainscope"

BATCH_DELAY_MILLISECONDS = 30
"""How long finished payloads wait for unfinished ones, since each message costs a repaint."""

_TYPED_ARRAY_DTYPES = {"float32", "float64", "int8", "int16", "int32", "uint8", "uint16", "uint32"}
_ARRAY_ALIGNMENT = 8

logger = logging.getLogger(__name__)


class Transport(Protocol):
    def post(self, callback: Callable[[], None]) -> None:
        """Schedule `callback` under the document lock, in order. Thread-safe."""

    def send(self, messages: list[Message], expects_more: bool) -> None:
        """Send `messages` as one batch. With `expects_more`, wait briefly for later ones."""

    def mount_figure(self, name: str, figure: UIElement) -> None:
        """Show a Bokeh model in the browser's figure container called `name`."""


class BokehTransport:
    """Messages change no Bokeh model, so they trigger no layout and are not retained."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._callbacks: deque[Callable[[], None]] = deque()
        self._schedule_callbacks = document.locked_callback(self._run_callbacks, policy="latest")
        self._batch: list[Message] = []
        self._has_timer = False

    def add_listener(self, listener: Callable[[str], None]) -> None:
        self._document.on_message(CHANNEL, listener)

    def post(self, callback: Callable[[], None]) -> None:
        if not self._schedule_callbacks.closed:
            self._callbacks.append(callback)
            self._schedule_callbacks()

    def send(self, messages: list[Message], expects_more: bool) -> None:
        self._batch += messages
        if not expects_more:
            self._flush_batch()
        elif not self._has_timer:
            # The timer is never cancelled: from a worker thread, that would race with its firing.
            self._has_timer = True
            self._document.add_timeout_callback(self._on_timer, BATCH_DELAY_MILLISECONDS)

    def mount_figure(self, name: str, figure: UIElement) -> None:
        figure.name = name
        self._document.add_root(figure)

    def _run_callbacks(self) -> None:
        for _ in range(len(self._callbacks)):
            self._callbacks.popleft()()

    def _on_timer(self) -> None:
        self._has_timer = False
        self._flush_batch()

    def _flush_batch(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            send_message(self._document, CHANNEL, encode_messages(batch))


class _ArrayReference(msgspec.Struct):
    """The location of an array in the binary buffer: `offset` in bytes, `length` in elements."""

    dtype: str = msgspec.field(name="$array")
    offset: int
    length: int


def encode_messages(messages: list[Message]) -> list[str | bytes]:
    """Return JSON text and, if it refers to NumPy arrays, one buffer that holds all of them."""
    buffer = bytearray()

    def encode_numpy(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise NotImplementedError(f"Cannot encode a payload of type {type(value).__name__}.")
        if value.dtype.name not in _TYPED_ARRAY_DTYPES:
            return value.tolist()
        buffer.extend(bytes(-len(buffer) % _ARRAY_ALIGNMENT))
        reference = _ArrayReference(value.dtype.name, len(buffer), value.size)
        buffer.extend(value.tobytes())
        return reference

    def encode_message(topic: str, payload: object) -> msgspec.Raw:
        try:
            return msgspec.Raw(msgspec.json.encode((topic, payload), enc_hook=encode_numpy))
        except (TypeError, ValueError, NotImplementedError):
            # The other messages must still arrive, or the browser would wait indefinitely.
            logger.exception("Cannot encode the payload of topic %r.", topic)
            text = "Part of the page could not be sent. The server's log has the details."
            return encode_message("notice", Notice(text, error=True, persistent=True))

    text = msgspec.json.encode([encode_message(*message) for message in messages]).decode()
    return [text, bytes(buffer)] if buffer else [text]
