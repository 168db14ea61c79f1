"""The contract with Dask's private API, checked against a real scheduler and workers."""

import pickle
import re
from pathlib import Path

import distributed
import pytest

import gainscope.engine
from gainscope.engine.cluster import dask_adapter
from gainscope.engine.cluster.connection import submit_coroutine
from gainscope.engine.cluster.dask_adapter import (
    RpcClient,
    get_local_versions,
    invoke_handler,
    parse_address,
    wrap_buffers,
)


def run_coroutine(coroutine):
    return submit_coroutine(coroutine).result(60)


@pytest.fixture
def client():
    rpc_client = RpcClient(connect_timeout=30)
    run_coroutine(rpc_client.start())
    yield rpc_client
    run_coroutine(rpc_client.close())


@pytest.fixture
def worker(cluster, client, remote_table):
    """The address of a worker that has the handlers `describe` and `echo`.

    `remote_table` makes the worker set its core count before these handlers import the engine.
    """

    def register_handlers(dask_worker, thread_count):
        async def describe_worker(buffers):
            return [thread_count, dask_adapter.get_memory_limit(dask_worker), bytes(buffers[0])]

        async def echo_message(comm, prefix):
            await comm.write({"text": prefix + (await comm.read())["text"]})
            return dask_adapter.NO_REPLY

        dask_adapter.get_handlers(dask_worker).update(describe=describe_worker, echo=echo_message)

    address = cluster.workers[0]
    assert run_coroutine(client.run_initializer(address, register_handlers)) is None
    return address


def test_parse_address_defaults_to_tcp():
    assert parse_address("127.0.0.1:8786") == ("tcp", "127.0.0.1", 8786)
    assert parse_address("tls://[::1]:1") == ("tls", "::1", 1)


def test_default_configuration_has_no_tls(client):
    assert not client.has_tls_context
    assert not client.requires_encryption


def test_scheduler_lists_workers(cluster, client):
    assert run_coroutine(client.list_workers(cluster.address)) == sorted(cluster.workers)


def test_worker_reports_python_and_requested_versions(cluster, client):
    versions = run_coroutine(client.get_versions(cluster.workers[0], ["distributed", "gainscope"]))
    assert versions == get_local_versions(["distributed", "gainscope"])
    assert versions["distributed"] == distributed.__version__
    assert versions["python"].startswith("3.")


def test_initializer_error_is_returned_as_text(cluster, client):
    error_text = run_coroutine(client.run_initializer(cluster.workers[0], lambda *_: 1 / 0))
    assert "ZeroDivisionError" in error_text


def test_handler_receives_keyword_arguments_and_buffers(cluster, client, worker):
    buffers = wrap_buffers([pickle.PickleBuffer(b"abc")])
    result = run_coroutine(client.call_handler(worker, "describe", buffers=buffers))
    worker_info = cluster.client.scheduler_info()["workers"][worker]
    assert list(result) == [worker_info["nthreads"], worker_info["memory_limit"], b"abc"]


def test_streaming_handler_sends_only_its_own_messages(client, worker):
    async def exchange_messages():
        connection = await client.open_connection(worker)
        replies = []
        for text in "ab":
            await invoke_handler(connection, "echo", prefix=">")
            await connection.write({"text": text})
            replies.append(await connection.read())
        connection.abort()
        with pytest.raises(OSError):
            await connection.read()
        return replies

    assert run_coroutine(exchange_messages()) == [{"text": ">a"}, {"text": ">b"}]


def test_no_other_engine_module_imports_dask():
    pattern = re.compile(r"^\s*(from|import) (distributed|dask)\b", re.MULTILINE)
    paths = Path(gainscope.engine.__file__).parent.rglob("*.py")
    assert [path.name for path in paths if pattern.search(path.read_text("utf-8"))] == [
        "dask_adapter.py"
    ]
