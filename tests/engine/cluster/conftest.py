"""One scheduler and two workers for the package. A test that kills a worker starts its own."""

import gc
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest

from benchmarks.loopback import LoopbackCluster
from benchmarks.tables import make_realistic_frame
from gainscope.engine import read_table
from tests.polling import wait_until

ROW_COUNT = 3000


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    def list_shard_keys(dask_worker):
        handler = dask_worker.handlers.get("gainscope_call")
        return list(handler.__self__.shards) if handler else []

    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as loopback:
        loopback.workers = loopback.add_workers(2, "--no-nanny")
        loopback.get_shard_keys = lambda: {
            key for keys in loopback.client.run(list_shard_keys).values() for key in keys
        }
        yield loopback


@pytest.fixture
def start_extra_worker(cluster):
    """Return a function that starts a worker for one test and returns its address and process."""
    processes = []

    def start_worker(**settings):
        (address,) = cluster.add_workers(1, "--no-nanny", **settings)
        processes.append(cluster.get_worker_process(address))
        return address, processes[-1]

    yield start_worker
    gc.collect()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: set(cluster.client.nthreads()) == set(cluster.workers))


@pytest.fixture(scope="package")
def frame():
    """A frame with every kind of column."""
    rng = np.random.default_rng(1)
    frame = make_realistic_frame(ROW_COUNT, 20)
    days = pd.to_timedelta((frame["c0"] * 30).round(), unit="D")
    return frame.assign(
        when=pd.Timestamp("2024-03-01", tz="Europe/Paris") + days,
        wait=days,
        since=pd.Timestamp("2020-01-01") + days * 1.7,
        until=pd.Timestamp("2030-01-01") - days * 2.3,
        big=pd.array(2**60 + rng.integers(0, 9, ROW_COUNT), "Int64"),
        count=pd.Series(rng.poisson(2, ROW_COUNT), dtype="Int16").mask(frame["c1"] > 1),
        flag=frame["c1"] + rng.normal(size=ROW_COUNT) > 0,
        name=[f"row {i}" for i in range(ROW_COUNT)],
        group=np.array(["a", "b", "c"])[np.digitize(frame["c0"] - frame["c1"], [-0.3, 0.4])],
        empty=np.nan,
    )


@pytest.fixture(scope="package")
def parquet_path(frame, tmp_path_factory):
    parquet_path = tmp_path_factory.mktemp("data") / "events.parquet"
    frame.to_parquet(parquet_path, row_group_size=1000)
    return parquet_path


@pytest.fixture(scope="package")
def local_table(parquet_path):
    return read_table(parquet_path)


@pytest.fixture(scope="package")
def remote_table(cluster, parquet_path):
    return read_table(parquet_path, cluster=cluster.address)
