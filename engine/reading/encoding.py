"""Detect a text file's encoding and transcode it to UTF-8."""

from __future__ import annotations

import codecs
import shutil
from pathlib import Path

import chardet

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note

_SAMPLE_BLOCK_BYTES = 1 << 16


def transcode_to_utf8(
    path: Path, encoding: str | None, temp_directory: Path, notes: list[Note]
) -> Path:
    """Return `path` if it is UTF-8, and otherwise a UTF-8 copy in `temp_directory`.

    If `encoding` is None it is detected, and a non-Unicode result is appended to `notes`.
    """
    source_encoding = encoding or chardet.detect(_read_sample(path))["encoding"]
    if source_encoding is None:
        raise InputError(
            "The file is binary, and not in a format that Gainscope reads. "
            "Save it as CSV, Parquet, Feather, Excel, ODS, JSON or ARFF. "
            "If it is text with control characters, set --encoding."
        )
    try:
        codec_name = codecs.lookup(source_encoding).name
        if codec_name in ("ascii", "utf-8", "utf-8-sig"):
            return path
        output_path = temp_directory / "utf-8"
        with (
            path.open(encoding=codec_name, newline="") as source,
            output_path.open("w", encoding="utf-8", newline="") as output,
        ):
            shutil.copyfileobj(source, output)
    except LookupError:
        raise InputError(
            f"There is no text encoding {source_encoding!r}. Try utf-8 or cp1252."
        ) from None
    except UnicodeError:
        raise make_decode_error(source_encoding) from None
    if not encoding and not codec_name.startswith("utf"):
        notes.append(Note(f"The text was read as {source_encoding} (--encoding)."))
    return output_path


def make_decode_error(encoding: str = "UTF-8") -> InputError:
    return InputError(
        f"The file is not all {encoding} text: it is damaged, cut off or in another encoding. "
        "Name that with --encoding, such as cp1252."
    )


def _read_sample(path: Path) -> bytes:
    """Return the first non-ASCII block and its successor, or the first block if all are ASCII."""
    with path.open("rb") as file:
        first_block = block = file.read(_SAMPLE_BLOCK_BYTES)
        while block and block.isascii():
            block = file.read(_SAMPLE_BLOCK_BYTES)
        return block + file.read(_SAMPLE_BLOCK_BYTES) if block else first_block
