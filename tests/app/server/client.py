"""An HTTP client for a server on loopback, which sends exactly the headers that it is given."""

import http.client
import json
import re
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import quote

from gainscope.app.storage.user import User

CSV = b"x,y\n1,a\n2,b\n3,a\n"
TOKEN_USER = User("token")
HANDSHAKE_HEADERS = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def parse_json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, port, root_path="", headers=None):
        self.port = port
        self.root_path = root_path
        self.headers = headers or {}

    @classmethod
    def for_server(cls, server, headers=None):
        return cls(server.port, server.settings.root_path, headers)

    @classmethod
    def with_cookie(cls, server):
        """Return a client that is signed in as a new user."""
        return cls.for_server(server).sign_in(server.access.token)

    @classmethod
    def with_token(cls, server):
        """Return a client that sends the bearer token, and so is `TOKEN_USER`."""
        return cls.for_server(server, {"Authorization": f"Bearer {server.access.token}"})

    def sign_in(self, token):
        response = self.send_request(f"/?token={token}")
        self.headers["Cookie"] = response.headers["Set-Cookie"].split(";")[0]
        return self

    def create_connection(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send_request(self, path, method="GET", body=None, headers=None):
        with closing(self.create_connection()) as connection:
            connection.request(method, self.root_path + path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())

    def upload_file(self, filename, content):
        return self.send_request(f"/upload?name={quote(filename)}", "POST", content)

    def open_session(self):
        """Load the page, and return the handshake headers for its WebSocket."""
        token = re.search(r'"token":"([^"]+)"', self.send_request("/").text)[1]
        return HANDSHAKE_HEADERS | {"Sec-WebSocket-Protocol": f"bokeh, {token}"}


def upload_file(server, filename="sales.csv", content=CSV):
    """Upload a file as `TOKEN_USER`, and return the upload ID."""
    return Client.with_token(server).upload_file(filename, content).parse_json()["upload"]
