"""A table read on workers equals the same table read in this process."""

import pandas as pd
import pytest

from gainscope.engine import InputError, read_table
from gainscope.engine.cluster import ClusterError


def assert_tables_equal(remote_table, local_table):
    assert (remote_table.n_rows, remote_table.infos, remote_table.notes) == (
        local_table.n_rows,
        local_table.infos,
        local_table.notes,
    )
    pd.testing.assert_frame_equal(remote_table.frame(), local_table.frame(), check_exact=True)


def test_each_worker_stores_one_disjoint_partition(cluster, remote_table, local_table):
    assert_tables_equal(remote_table, local_table)
    assert sorted(
        shard.partition_state.worker for shard in remote_table.shard_column_indices
    ) == sorted(cluster.workers)
    assert sum(len(shard.infos) for shard in remote_table.shard_column_indices) == len(
        local_table.names
    )


def test_overrides_are_applied_on_workers(cluster, parquet_path):
    overrides = {"kinds": {"count": "category"}, "ignore": ["c3", "name"], "missing": [0, "b"]}
    fractions = []
    table = read_table(
        parquet_path, cluster=cluster.address, progress=fractions.append, **overrides
    )
    assert_tables_equal(table, read_table(parquet_path, **overrides))
    assert len(table.shard_column_indices) == 2
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_partitioned_directory_is_read_by_relative_path(cluster, frame, tmp_path, monkeypatch):
    frame[["c0", "when", "name", "group"]].to_parquet(tmp_path / "days", partition_cols=["group"])
    monkeypatch.chdir(tmp_path)
    assert_tables_equal(read_table("days", cluster=cluster.address), read_table("days"))


def test_unreadable_file_raises_cluster_error(cluster, tmp_path):
    with pytest.raises(ClusterError, match=r"cannot read .*absent\.parquet: No such file"):
        read_table(tmp_path / "absent.parquet", cluster=cluster.address)


def test_truncated_file_raises_input_error(cluster, parquet_path, tmp_path):
    (tmp_path / "cut.parquet").write_bytes(parquet_path.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut off or damaged"):
        read_table(tmp_path / "cut.parquet", cluster=cluster.address)


def test_non_parquet_source_is_rejected(cluster, tmp_path):
    (tmp_path / "a.csv").write_text("a\n1\n")
    for source in (tmp_path / "a.csv", "cars", "-"):
        with pytest.raises(InputError, match="A cluster reads a Parquet file or a directory"):
            read_table(source, cluster=cluster.address)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [({"ignore": "absent"}, "no column 'absent'"), ({"kinds": {"group": "number"}}, "No value of")],
)
def test_invalid_override_raises_as_it_does_locally(cluster, parquet_path, overrides, message):
    with pytest.raises(InputError, match=message):
        read_table(parquet_path, cluster=cluster.address, **overrides)


@pytest.mark.slow
def test_worker_without_enough_memory_gets_no_columns(cluster, start_extra_worker, parquet_path):
    start_extra_worker(memory="500MB")
    table = read_table(parquet_path, cluster=cluster.address)
    assert {shard.partition_state.worker for shard in table.shard_column_indices} == set(
        cluster.workers
    )


def test_worker_core_count_equals_its_thread_count(remote_table):
    def get_core_count(shard):
        from gainscope.engine.core.parallel import CORE_COUNT

        return CORE_COUNT

    assert [
        shard.submit(get_core_count).result() for shard in remote_table.shard_column_indices
    ] == [1, 1]
