import numpy as np
import pytest

from gainscope.engine.core.parallel import memoize_once, parallel_map, split_batches


@pytest.mark.parametrize("parallel", [False, True])
def test_results_are_ordered_and_progress_increases_to_one(parallel):
    fractions = []
    assert parallel_map(str, range(500), parallel=parallel, progress=fractions.append) == [
        *map(str, range(500))
    ]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_exception_stops_remaining_items():
    started = []

    def raise_error(item):
        started.append(item)
        raise KeyError(item)

    with pytest.raises(KeyError):
        parallel_map(raise_error, range(10_000))
    assert len(started) < 10_000


@pytest.mark.parametrize("count", [0, 1, 19, 20, 101, 1000])
def test_batches_contain_every_item_in_order(count):
    batches = split_batches(np.arange(count), 10, 50)
    assert [item for batch in batches for item in batch] == list(range(count))
    assert all(0 < len(batch) <= 50 for batch in batches)


def test_concurrent_calls_compute_once():
    calls = []
    get_result = memoize_once(lambda: calls.append(np.sort(np.arange(200_000)[::-1])) or len(calls))
    assert parallel_map(lambda _: get_result(), range(8)) == [1] * 8
