"""The behavior of Bokeh's server internals that `bokeh_adapter` relies on."""

import base64
import logging
from contextlib import closing

import pytest
import websocket
from bokeh.server import contexts

from gainscope.app.server import bokeh_adapter
from tests.app.server.client import HANDSHAKE_HEADERS, Client
from tests.polling import wait_until


def connect_socket(client, handshake_headers):
    """Return an open WebSocket, after Bokeh has acknowledged it."""
    socket = websocket.create_connection(
        f"ws://127.0.0.1:{client.port}/ws",
        timeout=60,
        cookie=client.headers["Cookie"],
        subprotocols=handshake_headers["Sec-WebSocket-Protocol"].split(", "),
        http_no_proxy=["*"],
    )
    assert '"ACK"' in socket.recv()
    return socket


@pytest.mark.parametrize("prefix", ["", "/team/gainscope"])
def test_session_is_restricted_to_its_user(start_server, session_contexts, prefix):
    server = start_server(prefix=prefix)
    owner, other_user = Client.with_cookie(server), Client.with_cookie(server)
    handshake_headers = owner.open_session()
    assert other_user.send_request("/ws", headers=handshake_headers).status == 403
    [session_id] = server.application.session_contexts
    other_user.send_request(f"/?bokeh-session-id={session_id}")
    assert len(session_contexts) == 2
    unknown_token = base64.b64encode(b'{"session_id": "mine"}').decode()
    headers = HANDSHAKE_HEADERS | {"Sec-WebSocket-Protocol": f"bokeh, {unknown_token}"}
    assert owner.send_request("/ws", headers=headers).status == 403


def test_session_limit_is_enforced_until_a_page_closes(start_server):
    server = start_server(tab_limit=2)
    client = Client.with_cookie(server)
    handshake_headers = client.open_session()
    client.open_session()
    response = client.send_request("/")
    assert response.status == 503
    assert "limit of 2 open tabs" in response.text

    connect_socket(client, handshake_headers).close(websocket.STATUS_GOING_AWAY)
    wait_until(lambda: len(server.application.session_contexts) == 1)
    assert client.send_request("/").status == 200


def test_only_a_disconnected_session_is_evicted_at_the_limit(start_server, monkeypatch):
    monkeypatch.setattr(bokeh_adapter, "_PAGE_LOAD_TIMEOUT_SECONDS", -1)
    client = Client.with_cookie(start_server(tab_limit=1))
    client.open_session()
    with closing(connect_socket(client, client.open_session())):
        assert client.send_request("/").status == 503


def test_closing_the_server_closes_sockets_and_destroys_sessions(start_server):
    server = start_server()
    client = Client.with_cookie(server)
    with closing(connect_socket(client, client.open_session())):
        assert len(server.application.sockets) == 1
        server.close()
        assert not server.application.sockets
        assert not server.application.session_contexts


def test_session_warnings_are_filtered_only_while_a_server_runs(start_server):
    def is_logged(level):
        return bool(contexts.log.filter(logging.makeLogRecord({"levelno": level})))

    first, second = start_server(), start_server()
    first.close()
    assert (is_logged(logging.WARNING), is_logged(logging.ERROR)) == (False, True)
    second.close()
    assert first.application._is_error_record not in contexts.log.filters
    assert second.application._is_error_record not in contexts.log.filters
    assert contexts.log.level == logging.NOTSET
