"""The Parquet source of a cluster table. Each worker reads its columns with the usual reader."""

from __future__ import annotations

import hashlib
import socket
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gainscope.engine.cluster.errors import ClusterError
from gainscope.engine.core.column import Column, ColumnInfo
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.memory import INDEX_BYTES_PER_CELL
from gainscope.engine.core.notes import Note
from gainscope.engine.core.progress import Progress, scale_progress
from gainscope.engine.reading import (
    ColumnarFile,
    ColumnOverrides,
    FileOptions,
    is_parquet,
    read_columns,
)
from gainscope.engine.shard import LocalShard

# With this many batches, Arrow's copy of one is smaller than the index that is allocated later.
_READ_BATCH_COUNT = 8
_READ_PROGRESS_FRACTION = 0.4
_FOOTER_BYTES = 1 << 16


@dataclass(frozen=True)
class PartitionSummary:
    """The metadata that a worker returns after it builds a partition."""

    infos: Sequence[ColumnInfo]
    notes: list[Note]
    checksum: int


@dataclass(frozen=True)
class ParquetSource:
    """A path and its reading options. The methods run on workers; the server never opens `path`."""

    posix_path: str
    """Text, because a `WindowsPath` cannot be unpickled on a Linux worker."""
    options: FileOptions
    overrides: ColumnOverrides
    n_rows: int = 0
    fingerprint: str = ""

    @property
    def path(self) -> Path:
        return Path(self.posix_path)

    def inspect_columns(self) -> tuple[ParquetSource, dict[str, int]]:
        """Return a copy with `n_rows` and `fingerprint` set, and each column's size in bytes."""
        columnar = self._read_metadata()
        self.overrides.require_columns(set(columnar.column_names), ())
        ignored = set(self.overrides.ignore)
        # One more byte per row is for the cached `missing_mask`.
        overhead = (INDEX_BYTES_PER_CELL + 1) * columnar.row_count
        sizes = {
            name: value_bytes + overhead
            for name, value_bytes in columnar.estimate_column_bytes().items()
            if name not in ignored
        }
        if not sizes or not columnar.row_count:
            raise InputError("The file has no rows, or no columns that are not ignored.")
        fingerprint = self._compute_digest(columnar)
        return replace(self, n_rows=columnar.row_count, fingerprint=fingerprint), sizes

    def build_shard(
        self, names: Sequence[str], progress: Progress
    ) -> tuple[LocalShard, PartitionSummary]:
        """Read and index the columns `names`. Raise if the files do not match `fingerprint`."""
        self._check_unchanged()
        columns: list[Column] = []
        notes: list[Note] = []
        batch_size = -(-len(names) // _READ_BATCH_COUNT)
        for start in range(0, len(names), batch_size):
            batch_names = names[start : start + batch_size]
            contents = read_columns(
                self.path, self.options, overrides=self.overrides, column_names=batch_names
            )
            columns += contents.columns
            notes += contents.notes
            progress(_READ_PROGRESS_FRACTION * len(columns) / len(names))
        self._check_unchanged()
        shard = LocalShard(columns, scale_progress(progress, _READ_PROGRESS_FRACTION, 1))
        return shard, PartitionSummary(shard.infos, notes, _compute_checksum(columns))

    def make_changed_error(self) -> ClusterError:
        return ClusterError(
            f"{self.path} has changed since it was opened, or differs between workers. "
            "Give every worker the same data, and open it again.",
            "the file has changed since it was opened",
        )

    def _check_unchanged(self) -> None:
        if self._compute_digest(self._read_metadata()) != self.fingerprint:
            raise self.make_changed_error()

    def _read_metadata(self) -> ColumnarFile:
        with self._translate_os_errors():
            if not self.path.is_dir() and not is_parquet(self.path):
                raise make_format_error(self.path.name)
            return ColumnarFile(self.path, "parquet")

    def _compute_digest(self, columnar: ColumnarFile) -> str:
        """Hash the files' relative paths, sizes and footers, so that identical copies match."""
        digest = hashlib.sha256()
        with self._translate_os_errors():
            for path in columnar.paths:
                size = path.stat().st_size
                digest.update(repr((path.relative_to(self.path).parts, size)).encode())
                with path.open("rb") as file:
                    file.seek(max(size - _FOOTER_BYTES, 0))
                    digest.update(file.read())
        return digest.hexdigest()

    @contextmanager
    def _translate_os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ClusterError(
                f"A worker on {socket.gethostname()} cannot read {self.path}: {error.strerror}. "
                "Every worker needs the data at that same path, such as on a shared drive.",
                "a worker cannot read the file",
            ) from None


def make_format_error(name: str) -> InputError:
    return InputError(
        f"A cluster reads a Parquet file or a directory of them, and {name!r} is neither. "
        "Convert it, or open it without a cluster."
    )


def _compute_checksum(columns: Sequence[Column]) -> int:
    checksum = 0
    for column in columns:
        checksum = zlib.crc32(np.ascontiguousarray(column.values).view(np.uint8).data, checksum)
    return checksum
