"""The behavior of Tornado's undocumented API that `tornado_adapter` relies on."""

import asyncio

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler, URLSpec, stream_request_body
from tornado.websocket import WebSocketHandler, websocket_connect

from gainscope.app.server.tornado_adapter import (
    abort_websocket,
    add_header_hook,
    replace_routes,
    set_body_limits,
)
from tests.app.server.client import Client


@stream_request_body
class LargeBodyHandler(RequestHandler):
    def prepare(self):
        set_body_limits(self.request, max_bytes=1_000, timeout=60)
        self.byte_count = 0

    def data_received(self, chunk):
        self.byte_count += len(chunk)

    def post(self):
        self.finish(str(self.byte_count))


class AbortingHandler(WebSocketHandler):
    def on_message(self, message):
        abort_websocket(self)


def run_with_server(application, run_client):
    """Serve `application` with a 10-byte body limit, and return `await run_client(port)`."""

    async def run_server_and_client():
        [listener] = bind_sockets(0, "127.0.0.1")
        server = HTTPServer(application, max_body_size=10)
        server.add_socket(listener)
        try:
            return await run_client(listener.getsockname()[1])
        finally:
            server.stop()
            await server.close_all_connections()

    return asyncio.run(run_server_and_client())


def send_post(application, path, body=b""):
    return run_with_server(
        application, lambda port: asyncio.to_thread(Client(port).send_request, path, "POST", body)
    )


def test_replace_routes_removes_existing_routes():
    application = Application([("/old", LargeBodyHandler)])
    replace_routes(application, [URLSpec("/new", LargeBodyHandler)])
    assert [send_post(application, path).status for path in ("/old", "/new")] == [404, 200]


def test_header_hook_applies_to_unrouted_requests():
    application = Application()
    add_header_hook(application, lambda headers: headers.add("X-Test", "1"))
    assert send_post(application, "/absent").headers["X-Test"] == "1"


def test_set_body_limits_overrides_server_limit():
    assert send_post(Application([("/", LargeBodyHandler)]), "/", bytes(1_000)).text == "1000"


def test_abort_websocket_sends_no_close_frame():
    async def read_until_closed(port):
        socket = await websocket_connect(f"ws://127.0.0.1:{port}/")
        await socket.write_message("abort")
        return await socket.read_message(), socket.close_code

    application = Application([("/", AbortingHandler)])
    assert run_with_server(application, read_until_closed) == (None, None)
