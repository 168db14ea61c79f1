import io
import time

import pandas as pd
import pytest

from gainscope.app.storage.downloads import DOWNLOAD_LIFETIME_SECONDS, MAX_DOWNLOADS_PER_USER
from gainscope.engine import InputError
from tests.app.server.client import Client


@pytest.fixture
def server(start_server):
    return start_server(disk_limit=5_000_000)


@pytest.fixture
def client(server):
    return Client.with_cookie(server)


@pytest.fixture
def context(client, session_contexts):
    client.open_session()
    return session_contexts[0]


def test_download_is_an_attachment_restricted_to_its_user(server, client, context):
    content = bytes(range(256)) * 10_000
    url = context.create_download('é"\r\n.html', lambda file: file.write(content))
    response = client.send_request(f"/{url}")
    assert response.body == content
    expected_disposition = "attachment; filename*=UTF-8''%C3%A9%22%0D%0A.html"
    assert response.headers["Content-Disposition"] == expected_disposition
    assert Client.with_cookie(server).send_request(f"/{url}").status == 404


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_pandas_can_write_to_download_file(client, context, file_format):
    frame = pd.DataFrame({"x": [1, 2], "y": ["é", "b"]})
    write, read = getattr(frame, f"to_{file_format}"), getattr(pd, f"read_{file_format}")
    url = context.create_download("rows", lambda file: write(file, index=False))
    assert read(io.BytesIO(client.send_request(f"/{url}").body)).equals(frame)


def test_download_over_quota_fails_and_releases_its_bytes(context):
    with pytest.raises(InputError, match="--disk-limit"):
        context.create_download("large", lambda file: file.writelines([bytes(2_000_000)] * 3))
    assert context.create_download("small", lambda file: file.write(bytes(5_000_000)))


def test_downloads_expire_and_are_limited_per_user(client, context):
    urls = [
        context.create_download("x", lambda file: file.write(b"x"))
        for _ in range(MAX_DOWNLOADS_PER_USER + 1)
    ]
    statuses = [client.send_request(f"/{url}").status for url in urls]
    assert statuses == [404] + [200] * MAX_DOWNLOADS_PER_USER
    context.downloads.delete_expired(time.monotonic() + DOWNLOAD_LIFETIME_SECONDS)
    assert client.send_request(f"/{urls[-1]}").status == 404
