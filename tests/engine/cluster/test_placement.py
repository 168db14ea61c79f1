import pytest
from hypothesis import given
from hypothesis import strategies as st

from gainscope.engine.cluster import ClusterError
from gainscope.engine.cluster.placement import WorkerCapacity, plan_partitions, select_worker


def make_column_sizes(count, size=10):
    return {f"c{i}": size for i in range(count)}


def get_worker_loads(partitions):
    addresses = {partition.initial_worker for partition in partitions}
    return {
        address: sum(
            partition.n_bytes for partition in partitions if partition.initial_worker == address
        )
        for address in addresses
    }


def test_adjacent_columns_go_to_different_workers():
    partitions = plan_partitions(
        make_column_sizes(5), [WorkerCapacity("a", 1, 1000), WorkerCapacity("b", 1, 1000)]
    )
    assert [partition.names for partition in partitions] == [("c0", "c2", "c4"), ("c1", "c3")]


def test_load_is_proportional_to_cores_within_memory_limits():
    assert get_worker_loads(
        plan_partitions(
            make_column_sizes(40), [WorkerCapacity("a", 3, 999), WorkerCapacity("b", 1, 999)]
        )
    ) == {
        "a": 300,
        "b": 100,
    }
    assert get_worker_loads(
        plan_partitions(
            make_column_sizes(40), [WorkerCapacity("a", 3, 155), WorkerCapacity("b", 1, 999)]
        )
    ) == {
        "a": 150,
        "b": 250,
    }


def test_partitions_are_small_enough_for_other_workers():
    partitions = plan_partitions(
        make_column_sizes(48), [WorkerCapacity(name, 1, 160) for name in "abcd"]
    )
    assert [partition.n_bytes for partition in partitions] == [40] * 12


def test_surplus_workers_get_no_partition():
    assert (
        len(
            plan_partitions(make_column_sizes(2), [WorkerCapacity(name, 1, 100) for name in "abcd"])
        )
        == 2
    )


def test_capacity_error_reports_required_and_available_bytes():
    with pytest.raises(ClusterError, match=r"need about 5 GB.*have 4 GB available.*Add workers"):
        plan_partitions(
            make_column_sizes(5, 10**9), [WorkerCapacity(name, 1, 2 * 10**9) for name in "ab"]
        )


def test_select_worker_picks_least_loaded_with_enough_memory():
    workers = [
        WorkerCapacity("full", 1, 5),
        WorkerCapacity("busy", 1, 99),
        WorkerCapacity("idle", 1, 99),
    ]
    assert select_worker(10, workers, {"busy": 30, "idle": 20}) == "idle"
    with pytest.raises(ClusterError):
        select_worker(100, workers, {})


@given(
    st.lists(st.integers(1, 50), min_size=1, max_size=40),
    st.lists(st.tuples(st.integers(1, 4), st.integers(-50, 900)), min_size=1, max_size=5),
)
def test_every_column_is_placed_once_within_capacity(sizes, worker_specs):
    sizes = {f"c{i}": size for i, size in enumerate(sizes)}
    workers = [WorkerCapacity(f"w{i}", *spec) for i, spec in enumerate(worker_specs)]
    try:
        partitions = plan_partitions(sizes, workers)
    except ClusterError:
        assert sum(
            max(worker.available_bytes - max(sizes.values()), 0) for worker in workers
        ) < sum(sizes.values())
        return
    assert sorted(name for partition in partitions for name in partition.names) == sorted(sizes)
    capacities = {worker.address: worker.available_bytes for worker in workers}
    assert all(
        load <= capacities[address] for address, load in get_worker_loads(partitions).items()
    )
