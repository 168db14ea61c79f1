import re

import pytest
from bokeh.util.token import get_token_payload

from tests.app.server.client import Client

METHODS = ["GET", "HEAD", "POST", "PUT", "DELETE", "PATCH", "OPTIONS"]
REMOVED_BOKEH_PATHS = ["/autoload.js", "/metadata", "/static/extensions/x.js", "/favicon.ico"]


@pytest.fixture(params=["", "/team/gainscope"])
def server(start_server, request):
    return start_server(prefix=request.param)


@pytest.fixture
def client(server):
    return Client.with_cookie(server)


@pytest.fixture
def valid_requests(server, client, session_contexts):
    """One successful request for each route of the server, in routing order."""
    socket_headers = client.open_session()
    download_url = session_contexts[0].create_download("rows.csv", lambda file: file.write(b"x"))
    requests = [
        {"path": "/"},
        {"path": "/upload?name=a.csv", "method": "POST", "body": b"a\n1\n"},
        {"path": f"/{download_url}"},
        {"path": "/assets/logo.svg"},
        {"path": "/ws", "headers": socket_headers},
        {"path": "/static/js/bokeh-gl.min.js"},
    ]
    paths = [server.settings.root_path + request["path"].partition("?")[0] for request in requests]
    rules = server.application.wildcard_router.rules
    assert all(rule.matcher.regex.match(path) for rule, path in zip(rules, paths, strict=True))
    statuses = [client.send_request(**request).status for request in requests]
    assert statuses == [200, 200, 200, 200, 101, 200]
    return requests


def collect_statuses(client, requests, headers):
    """Return the statuses of every method on `requests` and on Bokeh's default routes."""
    return {
        client.send_request(
            request["path"], method, request.get("body"), request.get("headers", {}) | headers
        ).status
        for request in [*requests, *({"path": path} for path in REMOVED_BOKEH_PATHS)]
        for method in METHODS
    }


def test_every_route_rejects_invalid_credentials(server, client, valid_requests, session_contexts):
    session_count = len(session_contexts)
    truncated_cookie = client.headers["Cookie"][:-6]
    for headers in {}, {"Cookie": truncated_cookie}, {"Authorization": "Bearer wrong"}:
        assert collect_statuses(Client.for_server(server), valid_requests, headers) == {403}
    assert len(session_contexts) == session_count
    assert len(list(server.catalog.uploads.directory.iterdir())) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"},
    ],
)
def test_every_route_rejects_foreign_host_or_origin(client, valid_requests, headers):
    assert collect_statuses(client, valid_requests, headers) == {403}


def test_cross_site_navigation_allows_get_but_not_post(server, client):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert client.send_request("/", headers=headers).status == 200
    path = f"/?token={server.access.token}"
    response = Client.for_server(server).send_request(path, "POST", headers=headers)
    assert response.status == 403
    assert "Set-Cookie" not in response.headers


def test_bokeh_default_routes_are_removed(client):
    assert {client.send_request(path).status for path in REMOVED_BOKEH_PATHS} == {404}


def test_health_check_needs_no_credentials_and_omits_server_header(server):
    for client in Client.for_server(server), Client(server.port):
        response = client.send_request("/healthz", headers={"Host": "balancer.example"})
        assert (response.status, response.text) == (200, "ok")
        assert "Server" not in response.headers


def test_asset_paths_outside_static_directory_are_rejected(client):
    for path in "/assets/../server/application.py", "/assets/%2e%2e/server/application.py":
        assert client.send_request(path).status == 403


def test_page_has_only_local_scripts_and_no_credentials(server, client, monkeypatch):
    monkeypatch.setenv("BOKEH_RESOURCES", "cdn")
    response = client.send_request("/")
    script_urls = re.findall(r'src="([^"]+)"', response.text)
    assert script_urls
    assert all(url.startswith(f"{server.settings.root_path}/static/") for url in script_urls)
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert server.access.token not in response.text
    session_token = re.search(r'"token":"([^"]+)"', response.text)[1]
    assert set(get_token_payload(session_token)) == {"session_expiry"}
