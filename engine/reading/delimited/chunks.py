"""Divide a delimited file into chunks of complete rows, and scan their bytes."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pyarrow as pa

from gainscope.engine.core.parallel import CORE_COUNT, iter_row_chunks
from gainscope.engine.reading.delimited.sample import FileSample

_SCAN_BYTES = 1 << 18


def split_chunks(sample: FileSample, max_bytes: int) -> list[pa.Buffer]:
    """Memory-map the data rows as chunks of about `max_bytes` at most, equally many per core.

    Chunks end at line breaks. If the sample has multi-line cells, those inside quotes are skipped.
    """
    with pa.memory_map(str(sample.path)) as mapping:
        data = mapping.read_buffer()
    start, byte_count = sample.data_offset, sample.data_bytes
    chunk_count = CORE_COUNT * -(-byte_count // (max_bytes * CORE_COUNT))
    has_multiline_cells = len(sample.rows) < len(sample.lines)
    offsets = [start]
    with sample.path.open("rb") as file:
        for index in range(1, chunk_count):
            file.seek(max(offsets[-1], start + byte_count * index // chunk_count))
            line = file.readline(max_bytes)
            if has_multiline_cells:
                quote_count = count_character(data[offsets[-1] : file.tell()], '"')
                while quote_count % 2 and (line := file.readline(max_bytes)):
                    quote_count += line.count(b'"')
            if line.endswith(b"\n"):
                offsets.append(file.tell())
    return [data[low:high] for low, high in pairwise([*offsets, len(data)]) if low < high]


def count_lines(chunk: pa.Buffer) -> int:
    return count_character(chunk, "\n") + int(chunk[-1] != ord("\n"))


def count_character(chunk: pa.Buffer, character: str) -> int:
    data = np.frombuffer(chunk, np.uint8)
    blocks = iter_row_chunks(len(data), _SCAN_BYTES)
    return sum(int(np.count_nonzero(data[block] == ord(character))) for block in blocks)


def has_inner_quote(chunk: pa.Buffer, separator: str) -> bool:
    """Return True if a quotation mark has text on both sides, so it neither quotes nor escapes."""
    data = np.frombuffer(chunk, np.uint8)
    for start in range(0, len(data), _SCAN_BYTES):
        block = data[start : start + _SCAN_BYTES + 2]
        quote_mask = block == ord('"')
        boundary_mask = block <= ord("\r")
        boundary_mask |= block == ord(separator)
        boundary_mask |= quote_mask
        if (quote_mask[1:-1] > (boundary_mask[:-2] | boundary_mask[2:])).any():
            return True
    return False


def has_zero_padded_cell(chunk: bytes | pa.Buffer, separator: str) -> bool:
    """Return True if a cell may start with 0 and another digit, other than in 08:30 or 01/02."""
    data = np.frombuffer(chunk, np.uint8)
    if data[:1].tobytes() == b"0" and data[1:2].tobytes().isdigit():
        return True
    is_boundary = np.zeros(256, bool)
    is_boundary[list(f'{separator}\r\n" \t'.encode())] = True
    for start in range(0, len(data), _SCAN_BYTES):
        block = data[start : start + _SCAN_BYTES + 2]
        # Cheap range comparisons select the candidates for the exact test.
        boundary_mask = block[:-2] <= ord(",")
        if separator > ",":
            boundary_mask |= block[:-2] == ord(separator)
        candidate_mask = boundary_mask & (block[1:-1] == ord("0")) & (block[2:] >= ord("0"))
        if candidate_mask.any():
            offsets = start + np.flatnonzero(candidate_mask)
            is_padded = is_boundary.take(data.take(offsets)) & (data.take(offsets + 2) <= ord("9"))
            following = data.take(offsets + 3, mode="clip")
            if (is_padded & (following != ord(":")) & (following != ord("/"))).any():
                return True
    return False
