"""A client that speaks the page's WebSocket protocol and draws nothing."""

from __future__ import annotations

import asyncio
import json
import re
import time
from collections.abc import Callable, Mapping
from typing import Any, Self
from urllib.parse import urlsplit

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import WebSocketClientConnection, websocket_connect

_GOING_AWAY_CLOSE_CODE = 1001
_TIMEOUT_SECONDS = 120


class SessionClient:
    """One session. `payloads` holds the latest decoded JSON of each topic."""

    _socket: WebSocketClientConnection

    def __init__(self, url: str) -> None:
        """`url` is the sign-in URL that `gainscope serve` prints."""
        parts = urlsplit(url)
        self.payloads: dict[str, Any] = {}
        self._host = parts.netloc
        self._headers = {"Authorization": f"Bearer {parts.query.removeprefix('token=')}"}
        self._sent_count = 0

    async def connect(self) -> Self:
        """Load the page, open its WebSocket, and wait until every view is up to date."""
        page = await AsyncHTTPClient().fetch(f"http://{self._host}/", headers=self._headers)
        token = re.findall(r'connectSession\("([^"]+)"', page.body.decode())[0]
        request = HTTPRequest(f"ws://{self._host}/ws", headers=self._headers)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        self._socket.protocol.set_nodelay(True)
        await self._read_message()
        self._write_message("PULL-DOC-REQ", {})
        await self._read_message()
        await self.send_command("hello")
        return self

    def close(self) -> None:
        self._socket.close(_GOING_AWAY_CLOSE_CODE)

    async def send_command(self, name: str, /, **arguments: object) -> float:
        """Send a command, and return the seconds until every view is up to date."""
        start_time = time.perf_counter()
        self._sent_count += 1
        text = json.dumps({"number": self._sent_count, "name": name, "arguments": arguments})
        event = {"kind": "MessageSent", "msg_type": "gainscope", "msg_data": text}
        self._write_message("PATCH-DOC", {"events": [event]})
        await self.wait_until(self._is_idle)
        return time.perf_counter() - start_time

    async def upload_file(self, filename: str, content: bytes) -> str:
        """Upload `content`, and return the upload ID."""
        response = await AsyncHTTPClient().fetch(
            f"http://{self._host}/upload?name={filename}",
            method="POST",
            headers=self._headers,
            body=content,
            request_timeout=_TIMEOUT_SECONDS,
        )
        return json.loads(response.body)["upload"]

    async def wait_until(self, condition: Callable[[], bool]) -> None:
        """Read messages until `condition()` is true."""
        while not condition():
            await self._read_message()

    def _is_idle(self) -> bool:
        status = self.payloads.get("status")
        return (
            status is not None
            and status["acknowledged"] == self._sent_count
            and not status["busy"]
            and "opening" not in status["jobs"]
        )

    def _write_message(self, message_type: str, content: Mapping[str, object]) -> None:
        for frame in {"msgid": str(self._sent_count), "msgtype": message_type}, {}, content:
            self._socket.write_message(json.dumps(frame))

    async def _read_message(self) -> None:
        """Read one Bokeh message: header, metadata, content, and two frames per binary buffer."""
        header, _, content = [json.loads(await self._read_frame()) for _ in range(3)]
        assert header["msgtype"] != "ERROR", content
        for _ in range(2 * header.get("num_buffers", 0)):
            await self._read_frame()
        for event in content.get("events", ()):
            if event["kind"] == "MessageSent":
                for topic, payload in json.loads(event["msg_data"][0]):
                    assert not (topic == "notice" and payload["error"]), payload["text"]
                    self.payloads[topic] = payload

    async def _read_frame(self) -> str | bytes:
        frame = await asyncio.wait_for(self._socket.read_message(), _TIMEOUT_SECONDS)
        assert frame is not None, "the server closed the WebSocket"
        return frame
