"""Named datasets that are downloaded on first use."""

from __future__ import annotations

import pyarrow as pa

from gainscope.engine.core.errors import InputError
from gainscope.engine.reading.raw import RawTable


def read_california_housing() -> RawTable:
    """Load the dataset through scikit-learn, which downloads, verifies and caches it."""
    from sklearn.datasets import fetch_california_housing

    try:
        frame = fetch_california_housing(as_frame=True, n_retries=1).frame
    except OSError as error:
        raise InputError(
            "california_housing is downloaded on first use, and that failed: this machine seems "
            f"to be offline ({error}). Connect it and try again."
        ) from None
    columns = {name: pa.array(series) for name, series in frame.items()}
    return RawTable(len(frame), columns, is_typed=True)
