import base64
import gzip
import ssl
import subprocess

import duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest
from deltalake import DeltaTable, write_deltalake

from gainscope.engine import InputError, read_table
from tests.engine.sources.servers import run_http_server
from tests.engine.sources.values import (
    TYPES_QUERY,
    assert_types_survive,
    get_all_values,
    get_error_traceback,
)

CSV = b"x,y\n1,a\n2,b\n"
VALUES = {"x": [1, 2], "y": ["a", "b"]}


def encode_parquet(table):
    pyarrow.parquet.write_table(table, sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


@pytest.fixture(scope="module")
def types_parquet():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        return encode_parquet(pa.table(connection.execute("SET TimeZone='UTC'").sql(TYPES_QUERY)))


def test_https_verifies_the_certificate(tmp_path, monkeypatch, types_parquet):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    arguments = [*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    monkeypatch.setenv("no_proxy", "*")
    with run_http_server(context) as server:
        server.files["/types"] = types_parquet
        with pytest.raises(InputError, match="certificate verify failed"):
            read_table(f"https://{server.host}/types")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert_types_survive(read_table(f"https://{server.host}/types"))


def test_password_is_not_sent_after_a_redirect(http_server):
    http_server.redirects["/old"] = "/new%20é.csv.gz".replace("é", "%C3%A9")
    http_server.files["/new é.csv.gz"] = gzip.compress(CSV)
    table = read_table(f"http://me:p%40ss@{http_server.host}/old?signature=a%2Fb+c")
    assert get_all_values(table) == VALUES
    assert http_server.requests == [
        ("/old?signature=a%2Fb+c", f"Basic {base64.b64encode(b'me:p@ss').decode()}"),
        ("/new%20%C3%A9.csv.gz", None),
    ]
    assert get_all_values(read_table(f"http://{http_server.host}/new é.csv.gz")) == VALUES


@pytest.mark.parametrize(
    ("path", "length_error", "options", "message"),
    [
        ("/absent.csv", 0, {}, "answered 404 Not Found"),
        ("/loop", 0, {}, "answered 302"),
        ("/a.csv", 4, {}, "closed before the end"),
        ("/a.csv", 0, {"max_bytes": 5}, "limit"),
        ("/a.csv", None, {"max_bytes": 5}, "limit"),
        ("/a.csv", 0, {"cluster": "unused"}, "only the path"),
    ],
)
def test_http_errors_show_no_secret(http_server, path, length_error, options, message):
    http_server.files["/a.csv"], http_server.length_error = CSV, length_error
    http_server.redirects["/loop"] = "/loop?signature=hunter2"
    url = f"http://me:hunter2@{http_server.host}{path}?signature=hunter2"
    text = get_error_traceback(url, **options)
    assert message in text.splitlines()[-1]
    assert "hunter2" not in text


@pytest.mark.slow
def test_s3_objects_globs_and_prefixes(s3_client, types_parquet):
    for key, body in {
        "types.parquet": types_parquet,
        "logs/a b.csv.gz": gzip.compress(CSV),
        "logs/b[1].csv.gz": gzip.compress(CSV),
        "logs/old/c.csv.gz": gzip.compress(CSV),
        "hive/year=2023/part.parquet": encode_parquet(pa.table({"x": [1]})),
        "hive/year=2024/part.parquet": encode_parquet(pa.table({"x": [2]})),
    }.items():
        s3_client.put_object(Bucket="data", Key=key, Body=body)
    assert_types_survive(read_table("s3://data/types.parquet"))
    assert get_all_values(read_table("s3://data/logs/b[1].csv.gz")) == VALUES
    assert read_table("s3://data/logs/*.gz").n_rows == 4
    assert read_table("s3://data/logs/**/*.gz").n_rows == 6
    assert get_all_values(read_table("s3://data/hive/")) == {"x": [1, 2], "year": [2023, 2024]}
    with pytest.raises(InputError, match="limit"):
        read_table("s3://data/hive", max_bytes=100)
    for url in "s3://data/absent.csv", "s3://absent/a.csv":
        with pytest.raises(InputError, match="no object at"):
            read_table(url)
    for url in "s3://key:hunter2@data/types.parquet", "s3://data/types.parquet?secret=hunter2":
        assert "hunter2" not in get_error_traceback(url)


@pytest.mark.slow
def test_s3_delta_table(s3_client, tmp_path):
    write_deltalake(tmp_path, pa.table({"x": [1, 2, 3], "y": ["a", "b", "c"]}))
    DeltaTable(tmp_path).delete("x = 3")
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        key = f"delta/{path.relative_to(tmp_path)}"
        s3_client.put_object(Bucket="data", Key=key, Body=path.read_bytes())
    assert get_all_values(read_table("s3://data/delta")) == VALUES
