"""Fixtures for local HTTP, S3 and PostgreSQL servers. Each listens on 127.0.0.1 only."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from adbc_driver_postgresql import dbapi

from tests.engine.sources.postgresql_server import find_binary_directory, run_postgresql


class FileHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        path = unquote(self.path.partition("?")[0])
        body = self.server.files.get(path, b"")
        if path in self.server.redirects:
            self.send_response(302)
            self.send_header("Location", self.server.redirects[path])
        else:
            self.send_response(200 if body else 404, f"Reply to {self.path}")
        if self.server.length_error is not None:
            self.send_header("Content-Length", str(len(body) + self.server.length_error))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def run_http_server(ssl_context=None):
    """Serve `files`. `length_error` is added to Content-Length, and None omits that header."""
    with ThreadingHTTPServer(("127.0.0.1", 0), FileHandler) as server:
        server.files, server.redirects, server.requests, server.length_error = {}, {}, [], 0
        server.host = f"127.0.0.1:{server.server_port}"
        if ssl_context:
            server.socket = ssl_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def http_server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with run_http_server() as server:
        yield server


@pytest.fixture(scope="module")
def s3_client():
    """A client of an S3 server with the bucket `data`. The environment names only that server."""
    import boto3
    from moto.server import ThreadedMotoServer

    with pytest.MonkeyPatch.context() as monkeypatch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in {
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "*",
        }.items():
            monkeypatch.setenv(name, value)
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
        client = boto3.client("s3", endpoint_url=endpoint)
        client.create_bucket(Bucket="data")
        yield client
        server.stop()


@pytest.fixture(scope="module")
def postgresql_url():
    if find_binary_directory() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install postgresql")
    with run_postgresql() as url:
        yield url


def execute_statements(url, *statements):
    with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
