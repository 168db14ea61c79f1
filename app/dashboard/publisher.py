"""Buffering of outgoing messages, so that those of one event reach the browser together."""

from __future__ import annotations

from gainscope.app.dashboard.messages import Message, Notice, Reply, Request, Status, format_error
from gainscope.app.dashboard.transport import Transport


class Publisher:
    """Call its methods under the document lock."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._buffer: list[Message] = []
        self._last_status: Status | None = None

    def publish(self, topic: str, payload: object) -> None:
        """Queue `payload` for the browser's subscribers to `topic`."""
        self._buffer.append((topic, payload))

    def notify(self, text: str, *, is_error: bool = False) -> None:
        """Show a notice. An error remains until it is dismissed."""
        self.publish("notice", Notice(text, error=is_error, persistent=is_error))

    def notify_error(self, error: BaseException) -> None:
        self.notify(format_error(error), is_error=True)

    def send_result(self, request: Request, result: object) -> None:
        self.publish("reply", Reply(request.name, request.number, result, error=None))

    def send_error(self, request: Request, error: BaseException) -> None:
        self.publish("reply", Reply(request.name, request.number, None, format_error(error)))

    def flush(self, status: Status) -> None:
        """Send the queued messages and then `status`. Do nothing if neither is new."""
        if self._buffer or status != self._last_status:
            messages, self._buffer, self._last_status = self._buffer, [], status
            self._transport.send([*messages, ("status", status)], expects_more=bool(status.busy))
