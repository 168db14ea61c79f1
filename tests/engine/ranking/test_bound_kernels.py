"""The band bound, against scoring every band."""

import numpy as np
import pytest
from scipy.special import xlogy

from gainscope.engine.index.shape import GRID_BIN_COUNT
from gainscope.engine.ranking.bound_kernels import BAND_EDGES, bound_bands


def sum_entropy(counts):
    """Return the row count times the conditional entropy of `counts[stratum, class, ...]`."""
    sizes = counts.sum(axis=1)
    return (xlogy(sizes, sizes) - xlogy(counts, counts).sum(axis=1)).sum(axis=0) / np.log(2)


@pytest.mark.parametrize(("shape", "row_count"), [((1, 2), 40), ((1, 2), 10**7), ((2, 3), 3000)])
def test_no_band_exceeds_the_upper_bound(shape, row_count):
    rng, column_count = np.random.default_rng(row_count), 64
    totals = rng.integers(row_count // 10, row_count, shape, np.int32)
    weights = np.ones((*shape, column_count, GRID_BIN_COUNT + 1))
    for column in range(8, column_count):
        low, high = np.sort(rng.integers(GRID_BIN_COUNT, size=2))
        weights[:, 0, column, low:high] = rng.choice([0, 0.5, 1.01, 5])
    bins = rng.multinomial(totals[..., None], weights / weights.sum(-1, keepdims=True))
    bins = bins.swapaxes(2, 3)
    edges = np.cumulative_sum(bins[:, :, :-1], axis=2, include_initial=True)
    inside, root = edges[:, :, BAND_EDGES[1]] - edges[:, :, BAND_EDGES[0]], totals[..., None, None]
    best = (sum_entropy(root) - sum_entropy(inside) - sum_entropy(root - inside)).max(axis=0)

    upper_bounds = bound_bands(np.concatenate([edges, bins[:, :, -1:]], 2, dtype=np.int32), totals)[
        0
    ]
    assert (upper_bounds >= best).all()
    all_bins_gain = sum_entropy(root)[0] - sum_entropy(bins).sum(axis=0)
    assert upper_bounds[:8].sum() < 0.8 * all_bins_gain[:8].sum()
