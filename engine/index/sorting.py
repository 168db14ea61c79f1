"""Sorting a batch of columns exactly, in their own dtype."""

from __future__ import annotations

import numpy as np

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.parallel import iter_row_chunks


def sort_rows(values: Array, missing_mask: Mask) -> tuple[Array, Mask]:
    """Sort the rows of each column of `values[column, row]`, stably, with missing rows last.

    This sorts 64-bit integers that hold a key above the row index, which is several times faster
    than `argsort`. If keys have to be truncated to fit, columns left out of order are sorted again.

    Returns:
        `[column, sorted index]`, the row at each index; and `[column, sorted index - 1]`, whether
        the next value differs, which is defined only between present rows.
    """
    column_count, row_count = values.shape
    row_bits = max(row_count - 1, 1).bit_length()
    truncated_bits = max(0, 8 * values.itemsize + 1 + row_bits - 64)
    packed = np.empty(values.shape, np.uint64)
    keys = _make_keys(values, missing_mask) if truncated_bits else None
    for rows in iter_row_chunks(row_count):
        chunk = packed[:, rows]
        if keys is None:
            chunk[:] = _make_keys(values[:, rows], missing_mask[:, rows])
        else:
            np.right_shift(keys[:, rows], truncated_bits, out=chunk)
        if values.dtype.kind != "f":
            # The largest integer's key is all ones too, so missing rows need a larger one.
            chunk += missing_mask[:, rows]
        chunk <<= row_bits
        chunk |= np.arange(*rows.indices(row_count), dtype=np.uint64)
    packed.sort(axis=1)
    differs_from_next = np.empty((column_count, max(row_count - 1, 0)), bool)
    for rows in iter_row_chunks(row_count):
        if keys is None:
            sorted_keys = packed[:, rows.start : rows.stop + 1] >> row_bits
            np.not_equal(sorted_keys[:, 1:], sorted_keys[:, :-1], out=differs_from_next[:, rows])
        packed[:, rows] &= (1 << row_bits) - 1
    order = packed.view(np.int64)
    if keys is None:
        return order, differs_from_next
    keys = keys.take(to_flat_indices(order))
    for column in np.flatnonzero((keys[:, 1:] < keys[:, :-1]).any(axis=1)):
        permutation = keys[column].argsort(kind="stable")
        order[column], keys[column] = order[column, permutation], keys[column, permutation]
    return order, keys[:, 1:] != keys[:, :-1]


def to_flat_indices(order: Array) -> Array:
    """Convert the row indices `order[column, i]` to indices into a flattened `[column, row]`."""
    column_count, row_count = order.shape
    return order if column_count == 1 else order + row_count * np.arange(column_count)[:, None]


def _make_keys(values: Array, missing_mask: Mask) -> Array:
    """Return new unsigned integers that sort as `values` do, all ones where a value is missing."""
    signed, unsigned = f"i{values.itemsize}", f"u{values.itemsize}"
    sign_bit = 8 * values.itemsize - 1
    if values.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            keys = (values + 0).view(unsigned)  # Adding zero turns -0.0 into 0.0.
        flipped_bits = (keys.view(signed) >> sign_bit).view(unsigned)
        flipped_bits |= 1 << sign_bit
        keys ^= flipped_bits
    else:
        keys = values.view(unsigned) ^ (0 if values.dtype.kind == "u" else 1 << sign_bit)
    if values.dtype.kind != "f" and values.itemsize == 8:
        # Scale the actual range into the high bits, which are not truncated.
        keys -= keys.min(axis=1, keepdims=True)
        keys <<= 64 - max(int(keys.max()), 1).bit_length()
    if missing_mask.any():
        keys |= -missing_mask.astype(unsigned)
    return np.asarray(keys)
