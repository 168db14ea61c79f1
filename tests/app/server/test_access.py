import http.client
import shutil
import socket
import ssl
import subprocess

import pytest
from tornado.httputil import HTTPServerRequest, RequestStartLine

from gainscope.app.server import access
from gainscope.app.server.access import AccessControl
from gainscope.app.server.settings import Settings
from gainscope.app.storage.database import Database
from gainscope.engine import InputError
from tests.app.server.client import Client

FORM_HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}


def test_token_is_exchanged_for_cookie_and_removed_from_url(start_server):
    server = start_server(prefix="team")
    response = Client.for_server(server).send_request(f"/?link=abc&token={server.access.token}")
    assert (response.status, response.headers["Location"]) == (303, "/team/?link=abc")
    cookie = response.headers["Set-Cookie"]
    assert all(attribute in cookie for attribute in ("HttpOnly", "SameSite=Lax", "Path=/team/"))
    assert server.access.token not in cookie


def test_login_form_redirects_to_requested_link(start_server):
    server = start_server()
    client = Client.for_server(server)
    assert 'name="token"' in client.send_request("/?link=abc").text
    rejected = client.send_request("/?link=abc", "POST", "token=%C3%A9", FORM_HEADERS)
    assert rejected.status == 403
    assert "not this server" in rejected.text
    body = f"token={server.access.token}"
    accepted = client.send_request("/?link=abc", "POST", body, FORM_HEADERS)
    assert accepted.headers["Location"] == "/?link=abc"


def test_prefix_without_trailing_slash_redirects_with_query(start_server):
    client = Client.for_server(start_server(prefix="/team/"))
    assert client.send_request("?link=abc").headers["Location"] == "/team/?link=abc"


def test_cookie_is_valid_after_restart_until_token_changes(start_server):
    with start_server() as first:
        headers = Client.with_cookie(first).headers
    second = start_server()
    assert second.access.token == first.access.token
    assert Client.for_server(second, headers).send_request("/").status == 200
    third = start_server(token="another-long-token")
    assert Client.for_server(third, headers).send_request("/").status == 403


def test_ticket_is_single_use_and_expires(start_server, monkeypatch):
    server = start_server()
    client = Client.for_server(server)
    path = f"/?ticket={server.access.create_ticket()}"
    assert [client.send_request(path).status for _ in range(2)] == [303, 403]
    monkeypatch.setattr(access, "TICKET_LIFETIME_SECONDS", -1)
    assert client.send_request(f"/?ticket={server.access.create_ticket()}").status == 403


def test_user_header_is_accepted_only_from_trusted_proxy(start_server, session_contexts):
    headers = {"X-User": "Zoë".encode(), "X-Forwarded-For": "192.0.2.1", "X-Real-Ip": "192.0.2.1"}
    direct = start_server(user_header="X-User", trusted_proxies=["192.0.2.0/24"])
    assert Client.for_server(direct, headers).send_request("/").status == 403
    Client.with_cookie(direct).send_request("/", headers=headers)
    proxied = start_server(user_header="X-User", trusted_proxies=["127.0.0.1"])
    assert Client.for_server(proxied).send_request("/").status == 403
    Client.for_server(proxied, headers).send_request("/")
    assert [context.user.name for context in session_contexts] == ["", "Zoë"]


@pytest.mark.parametrize(
    ("settings", "allowed", "rejected"),
    [
        ({}, ["localhost:1", "127.0.0.1", "[::1]:80"], ["box", "", "[", "a.localhost.example"]),
        ({"host": "0.0.0.0"}, ["localhost", "BOX:5006", "box.lan"], ["data.example"]),
        ({"allow_hosts": ["Data.example:443"]}, ["data.example"], ["x.data.example", "box"]),
    ],
)
def test_host_allowlist(tmp_path, monkeypatch, settings, allowed, rejected):
    monkeypatch.setattr(socket, "gethostname", lambda: "box")
    monkeypatch.setattr(socket, "getfqdn", lambda: "box.lan")
    access_control = AccessControl(Settings(**settings), Database(tmp_path))
    request = HTTPServerRequest(start_line=RequestStartLine("GET", "/", "HTTP/1.0"))
    for host in allowed + rejected:
        request.headers["Host"] = host
        assert access_control.is_allowed_host(request) == (host in allowed)


@pytest.mark.skipif(not shutil.which("openssl"), reason="install openssl")
def test_tls_server_sets_secure_cookie(start_server, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    subprocess.run(
        [*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    server = start_server(tls_cert=certificate, tls_key=key)
    assert server.url.startswith("https://")
    ssl_context = ssl.create_default_context(cafile=certificate)
    connection = http.client.HTTPSConnection("localhost", server.port, context=ssl_context)
    connection.request("GET", f"/?token={server.access.token}")
    assert "Secure" in connection.getresponse().headers["Set-Cookie"]
    connection.close()
    with pytest.raises(InputError, match="--tls-cert"):
        start_server(tls_cert=key)
