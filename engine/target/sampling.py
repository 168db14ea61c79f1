"""Seeded row samples for searches whose results are then measured on all rows."""

from __future__ import annotations

import numpy as np

from gainscope.engine.core.column import Array, Mask


def sample_rows(mask: Mask, size: int, rng: np.random.Generator) -> Array:
    """Return the ascending indices of at most `size` rows of `mask`, drawn without replacement."""
    rows = np.flatnonzero(mask)
    if len(rows) <= size:
        return rows
    return rows[np.sort(rng.choice(len(rows), size, replace=False, shuffle=False))]


def allocate_quotas(sizes: Array, total: int) -> Array:
    """Divide `total` rows among strata as evenly as possible, without exceeding their `sizes`."""
    quotas = np.zeros(len(sizes), int)
    for allocated_count, stratum in enumerate(np.argsort(sizes, kind="stable")):
        even_quota = (total - quotas.sum()) // (len(sizes) - allocated_count)
        quotas[stratum] = min(sizes[stratum], even_quota)
    return quotas
