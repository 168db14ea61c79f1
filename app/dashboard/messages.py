"""The messages that are not specific to a feature."""

from __future__ import annotations

import logging

import msgspec

from gainscope.app.storage.disk_errors import DISK_FULL_MESSAGE, is_disk_full
from gainscope.engine import InputError

logger = logging.getLogger(__name__)

type Message = tuple[str, object]
"""A topic and its payload, which is anything that msgspec encodes, or a NumPy array."""


class Payload(msgspec.Struct, omit_defaults=True):
    """Base class of what is sent to the browser. A field at its default value is omitted."""


class Request(msgspec.Struct, frozen=True):
    """A command or query from the browser. `number` increases with each request."""

    number: int
    name: str
    arguments: msgspec.Raw = msgspec.Raw(b"{}")
    expects_reply: bool = msgspec.field(default=False, name="reply")


class Reply(Payload):
    name: str
    number: int
    result: object
    error: str | None


class Notice(Payload):
    text: str
    error: bool
    persistent: bool


class JobStatus(Payload):
    fraction: float | None
    text: str


class Status(Payload):
    """The work in progress, from which the browser tells which views are out of date.

    Attributes:
        acknowledged: every command up to this request number has been applied.
        busy: the names of the running worker requests, such as the features being computed.
        failed: the features whose last update raised.
    """

    acknowledged: int
    busy: list[str]
    failed: list[str]
    jobs: dict[str, JobStatus]
    undo: bool
    redo: bool


def format_error(error: BaseException) -> str:
    """Return a message for the user. An unexpected `error` is logged and its text is withheld."""
    if isinstance(error, InputError | msgspec.DecodeError):
        return str(error)
    logger.error("A dashboard request failed.", exc_info=error)
    if is_disk_full(error):
        return DISK_FULL_MESSAGE
    if isinstance(error, MemoryError):
        return "The server has too little memory for that."
    return f"That failed unexpectedly ({type(error).__name__}). The server's log has the details."
