"""Resolve a source to one uncompressed local file, and detect binary formats by magic number."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal

import pyarrow as pa

from gainscope.engine.core import memory
from gainscope.engine.core.errors import InputError, NoRowsError
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.sheets import make_sheet_note

FileFormat = Literal["parquet", "feather", "workbook", "text"]

STDIN = "-"

_MAX_COMPRESSION_DEPTH = 3
_COPY_BLOCK_BYTES = 1 << 20
_CODECS: dict[str, tuple[bytes, Callable[[Path], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
    "zstd": (rb"\x28\xb5\x2f\xfd", lambda path: pa.input_stream(path, "zstd")),
}
_CODEC_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_FORMAT_MAGIC: dict[FileFormat, bytes] = {
    "parquet": rb"PAR1[\x00-\x1f]|PARE[\x00-\xff]{2}\x00\x00",
    "feather": rb"ARROW1\x00|FEA1\x00|\xff\xff\xff\xff[\x00-\xff]{3}\x00",
    "workbook": rb"\xd0\xcf\x11\xe0",
}
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_PICKLE_MAGIC = rb"\x80[\x02-\x05]"
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_HIDDEN_MEMBER = re.compile(r"(^|/)(\.[^./]|__MACOSX)")


@dataclass
class LocalFile:
    """An uncompressed file or a Parquet directory, valid inside `open_decompressed`."""

    path: Path
    temp_directory: Path
    """A directory for intermediate copies, deleted when the context exits."""
    name: str
    """The original file name, without compression suffixes."""
    format: FileFormat = "text"
    member_names: list[str] = field(default_factory=list)
    """The members of the enclosing zip archive, if it has more than one."""
    notes: list[Note] = field(default_factory=list)


@contextmanager
def open_decompressed(
    source: str | Path, member_name: str | None, max_bytes: int | None
) -> Iterator[LocalFile]:
    """Spool standard input or a pipe to disk, and remove every layer of compression.

    From a zip archive, extract `member_name` if it exists and otherwise the largest member.
    Raise InputError as soon as any layer exceeds `max_bytes`.
    """
    with TemporaryDirectory(prefix="gainscope-") as directory_name:
        path, temp_directory = Path(source).expanduser(), Path(directory_name)
        file = LocalFile(path, temp_directory, path.name)
        if source == STDIN:
            file.path = copy_stream(sys.stdin.buffer, temp_directory / "input", max_bytes)
        elif path.is_dir():
            file.format = "parquet"
        elif not path.is_file():
            with path.open("rb") as pipe:
                file.path = copy_stream(pipe, temp_directory / "input", max_bytes)
        for depth in range(_MAX_COMPRESSION_DEPTH + 1):
            output_path = temp_directory / str(depth)
            if file.format != "text" or not _remove_layer(
                file, output_path, member_name, max_bytes
            ):
                break
        else:
            raise InputError(
                f"The file is compressed more than {_MAX_COMPRESSION_DEPTH} times over."
            )
        yield file


def check_size(byte_count: int, max_bytes: int | None) -> None:
    """Raise InputError if `byte_count` exceeds `max_bytes`. None means no limit."""
    if max_bytes is not None and byte_count > max_bytes:
        raise InputError(
            f"Unpacked, the file is larger than the limit of {memory.format_bytes(max_bytes)}."
        )


def _remove_layer(
    file: LocalFile, output_path: Path, member_name: str | None, max_bytes: int | None
) -> bool:
    """Decompress `file` once and return True, or set `file.format` and return False."""
    check_size(file.path.stat().st_size, max_bytes)
    with file.path.open("rb") as stream:
        prefix = stream.read(16)
    if not prefix:
        raise NoRowsError("The file is empty.")
    if re.match(_PICKLE_MAGIC, prefix) or file.name.lower().endswith((".pkl", ".pickle")):
        raise InputError(
            "The file is a pickle, which Gainscope never opens because that can run code. "
            "Save the table as Parquet or CSV."
        )
    if prefix.startswith(_ZIP_MAGIC):
        with _translate_codec_errors(file.name, "zip"):
            return _extract_member(file, output_path, member_name, max_bytes)
    for codec_name, (magic, open_stream) in _CODECS.items():
        if re.match(magic, prefix):
            with _translate_codec_errors(file.name, codec_name), open_stream(file.path) as stream:
                file.path = copy_stream(stream, output_path, max_bytes)
            file.name = re.sub(r"(?i)\.(gz|bz2|xz|zst)$", "", file.name)
            return True
    formats = (name for name, magic in _FORMAT_MAGIC.items() if re.match(magic, prefix))
    file.format = next(formats, "text")
    return False


@contextmanager
def _translate_codec_errors(file_name: str, codec_name: str) -> Iterator[None]:
    """Report corrupt compressed data as InputError. Operating system errors propagate."""
    try:
        yield
    except _CODEC_ERRORS as error:
        if getattr(error, "errno", None):
            raise
        is_workbook = re.search(r"(?i)\.(xls.|ods)$", file_name)
        subject = "workbook" if is_workbook else f"{codec_name} file"
        suffix = " or protected by a password" if codec_name == "zip" else ""
        raise InputError(f"The {subject} is cut off or damaged{suffix}. Copy it again.") from None


def _extract_member(
    file: LocalFile, output_path: Path, member_name: str | None, max_bytes: int | None
) -> bool:
    """Extract one zip member and return True, or return False if the archive is a workbook."""
    with zipfile.ZipFile(file.path) as archive:
        if any(name.replace("\\", "/") in _WORKBOOK_MEMBERS for name in archive.namelist()):
            check_size(sum(member.file_size for member in archive.infolist()), max_bytes)
            file.format = "workbook"
            return False
        sizes = {
            member.filename: member.file_size
            for member in archive.infolist()
            if not member.is_dir() and not _HIDDEN_MEMBER.search(member.filename)
        }
        if not sizes:
            raise InputError("The zip file is empty.")
        selected = member_name if member_name in sizes else max(sizes, key=sizes.__getitem__)
        if len(sizes) > 1:
            file.member_names = list(sizes)
            file.notes.append(make_sheet_note(selected, file.member_names))
        with archive.open(selected) as stream:
            file.path = copy_stream(stream, output_path, max_bytes)
        file.name = PurePosixPath(selected).name
    return True


def copy_stream(stream: IO[bytes], output_path: Path, max_bytes: int | None) -> Path:
    """Copy `stream` to `output_path`. Raise once it exceeds `max_bytes` or available memory."""
    available_bytes = memory.get_available_bytes()
    with output_path.open("wb") as output:
        while block := stream.read(_COPY_BLOCK_BYTES):
            output.write(block)
            check_size(output.tell(), max_bytes)
            if output.tell() > available_bytes:
                size = memory.format_bytes(available_bytes)
                raise InputError(f"The table needs more than the {size} of memory that is free.")
    return output_path
