"""Dictionary-encoded text, so that inference examines each distinct value once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gainscope.engine.core.column import Array, Mask
from gainscope.engine.core.convert import remap_codes, to_numpy
from gainscope.engine.core.formatting import format_count
from gainscope.engine.reading.inference.tokens import normalize_text
from gainscope.engine.reading.messages import quote_list
from gainscope.engine.reading.raw import ArrowArray

_MISSING_CODE = pa.scalar(-1, pa.int32())


@dataclass(frozen=True)
class DictionaryEncodedText:
    levels: pa.Array
    """The distinct, normalized, non-empty strings."""
    codes: Array
    """Shape (row_count,): indices into `levels`, or -1 for missing."""
    counts: Array
    """Shape (len(levels),): the number of rows with each level."""

    @classmethod
    def from_text(cls, text: ArrowArray) -> DictionaryEncodedText:
        return cls.from_codes(*encode_dictionary(text))

    @classmethod
    def from_codes(cls, levels: pa.Array, codes: Array) -> DictionaryEncodedText:
        """Merge `levels` that are equal after normalization. Blank levels become missing."""
        normalized = normalize_text(levels)
        if not normalized.equals(levels):
            levels, new_codes = encode_dictionary(normalized)
            codes = remap_codes(codes, new_codes)
        encoded = cls(levels, codes, np.bincount(codes + 1, minlength=len(levels) + 1)[1:])
        return encoded.drop_levels(to_numpy(pc.equal(levels, "")))

    def drop_levels(self, level_mask: Mask) -> DictionaryEncodedText:
        """Return a copy in which the rows with a level in `level_mask` are missing."""
        if not level_mask.any():
            return self
        new_codes = np.where(level_mask, -1, np.cumsum(~level_mask) - 1)
        codes = remap_codes(self.codes, new_codes)
        return DictionaryEncodedText(
            self.levels.filter(~level_mask), codes, self.counts[~level_mask]
        )

    def format_cells(self, level_mask: Mask) -> str:
        """Describe the rows with a level in `level_mask`, as in "3 cells ('x', 'y')"."""
        cell_count = format_count(int(self.counts[level_mask].sum()), "cell")
        return f"{cell_count} ({quote_list(self.levels.filter(level_mask).to_pylist())})"


def encode_dictionary(text: ArrowArray) -> tuple[pa.Array, Array]:
    """Return the distinct strings of `text` and each row's index into them, with -1 for null."""
    encoded = text.dictionary_encode()
    # The chunks share one dictionary, which combine_chunks would compare once per chunk.
    chunks = encoded.chunks if isinstance(encoded, pa.ChunkedArray) else [encoded]
    chunks = chunks or [encoded.combine_chunks()]
    codes = pa.concat_arrays([chunk.indices for chunk in chunks])
    if codes.null_count:
        codes = codes.fill_null(_MISSING_CODE)
    return chunks[-1].dictionary, to_numpy(codes)
