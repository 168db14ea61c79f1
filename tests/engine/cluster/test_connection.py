"""Connection errors, version checks and TLS."""

import socket
import subprocess

import dask
import pytest
from distributed import Security

from benchmarks.loopback import LoopbackCluster
from gainscope.engine import read_table
from gainscope.engine.cluster import ClusterError, connection, loader
from tests.polling import get_free_port


@pytest.fixture
def short_timeouts(monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(loader, "FIRST_WORKER_TIMEOUT_SECONDS", 0.1)


def test_unreachable_scheduler_error_has_its_address(parquet_path, short_timeouts):
    address = f"tcp://127.0.0.1:{get_free_port()}"
    with pytest.raises(ClusterError, match=f"No Dask scheduler answers at {address} .*refused"):
        read_table(parquet_path, cluster=address)


def test_refusal_is_reported_when_last_attempt_timed_out(parquet_path, monkeypatch):
    async def raise_timeout(*args, **options):
        raise OSError("Timed out trying to connect") from TimeoutError()

    monkeypatch.setattr("distributed.core.connect", raise_timeout)
    with pytest.raises(ClusterError, match="refused"):
        read_table(parquet_path, cluster=f"127.0.0.1:{get_free_port()}")


def test_unresponsive_port_times_out(parquet_path, short_timeouts):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        pytest.raises(ClusterError, match=r"No Dask scheduler answers .*timed out"),
    ):
        read_table(parquet_path, cluster=f"127.0.0.1:{listener.getsockname()[1]}")


@pytest.mark.parametrize(
    "address", ["", "127.0.0.1", "http://127.0.0.1:0", "127.0.0.1:port", "127.0.0.1:99999"]
)
def test_malformed_address_is_rejected_before_connecting(address):
    with pytest.raises(ClusterError, match="Give tcp://HOST:PORT"):
        connection.Cluster(address)


@pytest.mark.slow
def test_version_mismatch_on_any_worker_is_reported(
    cluster, start_extra_worker, parquet_path, tmp_path
):
    dist_info = tmp_path / "gainscope-99.0.dist-info"
    dist_info.mkdir()
    (dist_info / "METADATA").write_text("Name: gainscope\nVersion: 99.0\n")
    worker, _ = start_extra_worker(environment={"PYTHONPATH": str(tmp_path), "PYTHONSAFEPATH": "1"})
    with pytest.raises(ClusterError, match=f"{worker} has other versions: gainscope 99.0 there"):
        read_table(parquet_path, cluster=cluster.address)


def test_only_gainscope_requires_equal_patch_version():
    local_versions = {
        "gainscope": "1.2.3",
        "numpy": "2.3.1",
        "python": "3.12.1.final.0",
        "pandas": "3.0",
    }
    worker_versions = {"gainscope": "1.2.4", "numpy": "2.3.9", "python": "3.13.1.final.0"}
    assert connection.find_version_mismatches(local_versions, worker_versions) == [
        "python 3.13.1.final.0 there and 3.12.1.final.0 here",
        "gainscope 1.2.4 there and 1.2.3 here",
        "pandas none there and 3.0 here",
    ]


@pytest.mark.slow
def test_tls_settings_come_from_dask_configuration(
    parquet_path, local_table, tmp_path, monkeypatch
):
    key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "certificate.pem")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=dask"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True)
    environment = {
        "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
        "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": certificate,
    }
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        environment[f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY"] = key
        environment[f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT"] = certificate
    settings = {
        "distributed.comm.require-encryption": True,
        "distributed.comm.tls.ca-file": certificate,
        "distributed.comm.tls.client.key": key,
        "distributed.comm.tls.client.cert": certificate,
    }
    with dask.config.set(settings):
        security = Security()
    monkeypatch.setattr(loader, "FIRST_WORKER_TIMEOUT_SECONDS", 0.1)

    with LoopbackCluster(tmp_path, environment, security) as tls_cluster:
        with pytest.raises(ClusterError, match=r"needs distributed\.comm\.tls\.ca-file"):
            read_table(parquet_path, cluster=tls_cluster.address)
        with dask.config.set(settings):
            with pytest.raises(ClusterError, match="require encryption"):
                read_table(parquet_path, cluster=tls_cluster.address.replace("tls:", "tcp:"))
            with pytest.raises(ClusterError, match="has no workers"):
                read_table(parquet_path, cluster=tls_cluster.address)
            tls_cluster.add_workers(1, "--no-nanny")
            assert (
                read_table(parquet_path, cluster=tls_cluster.address)
                .frame()
                .equals(local_table.frame())
            )
