import numpy as np
import pytest
from distributed import protocol

from gainscope.engine.cluster.serialization import deserialize, serialize


def round_trip(value):
    """Return `value` after a pass through Dask's protocol, and the message size in bytes."""
    frames = protocol.dumps({"field": serialize(value)})
    return deserialize(protocol.loads(frames)["field"]), sum(memoryview(f).nbytes for f in frames)


@pytest.mark.parametrize("length", [0, 1, 9, 1_000_003])
def test_nested_mask_is_packed_as_bits(length):
    mask = np.random.default_rng(0).random(length) < 0.3
    actual, n_bytes = round_trip({"rows": [mask]})
    np.testing.assert_array_equal(actual["rows"][0], mask, strict=True)
    assert n_bytes < length / 8 + 600


def test_other_arrays_round_trip_aligned():
    arrays = [
        np.arange(3, dtype=np.uint8),
        np.arange(300_000),
        np.arange(20).astype("datetime64[ns]")[::2],
        np.eye(3, dtype=bool),
    ]
    for actual, array in zip(round_trip(arrays)[0], arrays, strict=True):
        np.testing.assert_array_equal(actual, array, strict=True)
        assert actual.flags.aligned
