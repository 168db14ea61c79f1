"""Recovery from lost workers."""

import gc
import os
import shutil

import pandas as pd
import pytest

from gainscope.engine import InputError, rank, read_table
from gainscope.engine.cluster import ClusterError, partition_manager, watch_outages
from tests.polling import wait_until


def record_outages(table):
    outages = []
    watch_outages(table, outages.append)
    return outages


def get_worker_column_names(table, worker):
    (shard,) = (
        shard for shard in table.shard_column_indices if shard.partition_state.worker == worker
    )
    return [info.name for info in shard.infos]


def get_column_lengths(table):
    return table.map_columns(
        lambda columns: [len(column.values) for column in columns], table.names
    )


@pytest.mark.slow
def test_ranking_is_correct_after_worker_dies_during_it(
    cluster, start_extra_worker, parquet_path, local_table
):
    def patch_scoring_to_kill_worker():
        from gainscope.engine.ranking import shard_merge

        shard_merge._score_shard = lambda *args: os.kill(os.getpid(), 9)

    failing_worker, _ = start_extra_worker()
    table = read_table(parquet_path, cluster=cluster.address)
    lost_count, outages = (
        len(get_worker_column_names(table, failing_worker)),
        record_outages(table.rename_columns({name: name.upper() for name in table.names})),
    )
    cluster.client.run(patch_scoring_to_kill_worker, workers=[failing_worker])

    actual = rank(table, "c0 > 0.5").to_frame()

    pd.testing.assert_frame_equal(
        actual, rank(local_table, "c0 > 0.5").to_frame(), check_exact=True
    )
    assert failing_worker not in cluster.client.nthreads()
    assert [outage and outage.lost_column_count for outage in outages] == [lost_count, None]
    assert {shard.partition_state.worker for shard in table.shard_column_indices} == set(
        cluster.workers
    )


@pytest.mark.slow
def test_hung_worker_is_replaced_after_scheduler_removes_it(
    cluster, start_extra_worker, parquet_path, local_table
):
    async def remove_failing_worker(dask_scheduler):
        await dask_scheduler.remove_worker(failing_worker, stimulus_id="test", close=False)

    failing_worker, process = start_extra_worker()
    table = read_table(parquet_path, cluster=cluster.address)
    (shard,) = (
        shard
        for shard in table.shard_column_indices
        if shard.partition_state.worker == failing_worker
    )
    process.suspend()
    future = shard.submit(lambda shard: list(shard.columns))
    cluster.client.run_on_scheduler(remove_failing_worker)
    assert future.result(60) == [info.name for info in shard.infos]


@pytest.mark.slow
def test_ranking_fails_while_partition_cannot_be_rebuilt(
    cluster, start_extra_worker, parquet_path, frame, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(partition_manager, "RECOVERY_TIMEOUT_SECONDS", 0)
    copied_path = shutil.copy(parquet_path, tmp_path / "own.parquet")
    _, process = start_extra_worker()
    table = read_table(copied_path, cluster=cluster.address)
    outages = record_outages(table)
    frame[::-1].to_parquet(copied_path, index=False)
    process.kill()

    with pytest.raises(ClusterError, match="rebuilt yet: the file has changed") as raised:
        rank(table, (frame["c0"] > 0).to_numpy()).top()
    assert str(tmp_path) not in str(raised.value)
    assert f"{copied_path} has changed" in caplog.text
    late_outages = record_outages(table)
    assert wait_until(lambda: late_outages)[0] == outages[-1]

    shutil.copy(parquet_path, copied_path)
    wait_until(lambda: outages[-1] is None)
    assert get_column_lengths(table) == [len(frame)] * len(table.names)


def test_request_fails_after_repeated_worker_losses(cluster, parquet_path, frame):
    def abort_connections(shard):
        from distributed import Worker

        (worker,) = Worker._instances
        for comm, operation in list(worker._comms.items()):
            if operation == "gainscope_call":
                worker.loop.add_callback(comm.abort)

    table = read_table(parquet_path, cluster=cluster.address)
    with pytest.raises(ClusterError, match="3 consecutive workers were lost"):
        next(iter(table.shard_column_indices)).submit(abort_connections).result()
    assert get_column_lengths(table) == [len(frame)] * len(table.names)


@pytest.mark.parametrize("error", [InputError, OSError, ZeroDivisionError])
def test_function_error_propagates_without_outage(cluster, parquet_path, error):
    def raise_error(columns):
        raise error("raised on worker")

    table = read_table(parquet_path, cluster=cluster.address)
    outages = record_outages(table)
    with pytest.raises(error, match="raised on worker"):
        table.map_columns(raise_error, ["c0"])
    assert not outages


def test_workers_free_shards_after_last_view_is_collected(cluster, parquet_path):
    view = read_table(parquet_path, cluster=cluster.address).without(["c0"])
    shard_keys = {shard.partition_state.key for shard in view.shard_column_indices}
    gc.collect()
    assert get_column_lengths(view) and shard_keys <= cluster.get_shard_keys()
    del view
    gc.collect()
    wait_until(lambda: not shard_keys & cluster.get_shard_keys())
