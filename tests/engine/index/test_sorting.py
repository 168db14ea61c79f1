"""Sorting by packed keys, against a stable argsort."""

import numpy as np
import pytest

from gainscope.engine.index.bit_planes import pack_planes
from gainscope.engine.index.sorting import sort_rows


@pytest.mark.parametrize("dtype", ["f4", "f8", "i1", "i4", "i8", "u8"])
@pytest.mark.parametrize("row_count", [1, 7, 2**16, 2**17 + 3])
def test_sort_is_stable_with_missing_rows_last(dtype, row_count):
    rng = np.random.default_rng(row_count)
    distinct_values = np.frombuffer(rng.bytes(8 * row_count), dtype)
    distinct_values = (
        np.nan_to_num(distinct_values) if distinct_values.dtype.kind == "f" else distinct_values
    )
    values, missing_mask = (
        rng.choice(distinct_values, (2, row_count)),
        rng.random((2, row_count)) < [[0], [0.1]],
    )
    order, differs_from_next = sort_rows(values, missing_mask)
    for column in range(2):
        present = np.flatnonzero(~missing_mask[column])
        expected = present[values[column, present].argsort(kind="stable")]
        assert list(order[column]) == [*expected, *np.flatnonzero(missing_mask[column])]
        sorted_values = values[column, expected]
        assert (
            differs_from_next[column, : len(sorted_values[1:])]
            == (sorted_values[1:] != sorted_values[:-1])
        ).all()


def test_bit_planes_encode_the_bins_across_chunks():
    bins = np.random.default_rng(0).integers(257, size=2**19 + 70, dtype=np.uint16)
    planes = np.zeros((9, 2**13 + 2), np.uint64)
    pack_planes(planes, bins)
    bits = np.unpackbits(planes.view(np.uint8), axis=1, count=len(bins), bitorder="little")
    assert (2 ** np.arange(9) @ bits == bins).all()
