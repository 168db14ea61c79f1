"""Download an object, a prefix, a glob or a Delta table from S3, with the AWS SDK's credentials."""

from __future__ import annotations

import glob
import os
import re
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import pyarrow as pa
import pyarrow.fs

from gainscope.engine.core.errors import InputError
from gainscope.engine.core.progress import scale_progress
from gainscope.engine.reading.decompression import check_size
from gainscope.engine.sources import delta
from gainscope.engine.sources.addresses import Address
from gainscope.engine.sources.request import ReadRequest
from gainscope.engine.sources.spooling import make_spool_path, spool_stream

_LITERAL_PREFIX = re.compile(r"([^*\[]*)/")
_BUFFER_BYTES = 1 << 25
"""Each refill of the buffer is one request."""


def download_objects(address: Address, directory: Path, request: ReadRequest) -> str | Path:
    """Download `address` into `directory`. Return the local file, directory or glob."""
    if address.user is not None or address.parameters is not None:
        raise InputError(
            "An s3:// address takes no credentials or parameters. Set AWS_PROFILE, or "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    key = f"{address.host}{address.path}".rstrip("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    try:
        region = None if endpoint else pyarrow.fs.resolve_s3_region(address.host)
        filesystem = pyarrow.fs.S3FileSystem(endpoint_override=endpoint, region=region)
        info = filesystem.get_file_info(key)
        if info.is_file:
            path = make_spool_path(directory, address.name)
            _download_files(filesystem, {path: info}, request)
            return path
        if (
            filesystem.get_file_info(f"{key}/{delta.LOG_DIRECTORY_NAME}").type
            == pyarrow.fs.FileType.Directory
        ):
            options = {"region": filesystem.region}
            options |= {"endpoint": endpoint, "allow_http": "true"} if endpoint else {}
            table = delta.read_delta_table(f"s3://{key}", request, options)
            with pa.ipc.new_file(directory / "table.arrow", table.schema) as writer:
                writer.write_table(table)
            return directory / "table.arrow"
        return _download_matches(filesystem, key, directory, request)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot download s3://{key}: {error}") from None


def _download_matches(
    filesystem: pyarrow.fs.S3FileSystem, key: str, directory: Path, request: ReadRequest
) -> str | Path:
    """Download every object under the prefix `key`, or that matches the glob `key`."""
    match = _LITERAL_PREFIX.match(f"{key}/")
    prefix = match[1] if match else key
    pattern = key[len(prefix) + 1 :]
    selector = pyarrow.fs.FileSelector(prefix, allow_not_found=True, recursive=True)
    files = {}
    for info in filesystem.get_file_info(selector):
        relative_key = info.path[len(prefix) + 1 :]
        path = directory / relative_key
        # `fnmatchcase` accepts a superset of the glob, which is applied again to the local files.
        is_match = fnmatchcase(relative_key, pattern.replace("**/", "*") or "*")
        if info.is_file and is_match and path.resolve().is_relative_to(directory.resolve()):
            files[path] = info
    if not files:
        raise InputError(f"There is no object at s3://{key}.")
    _download_files(filesystem, files, request)
    return f"{glob.escape(str(directory))}/{pattern}" if pattern else directory


def _download_files(
    filesystem: pyarrow.fs.S3FileSystem,
    files: dict[Path, pyarrow.fs.FileInfo],
    request: ReadRequest,
) -> None:
    total_bytes = sum(info.size for info in files.values())
    check_size(total_bytes, request.max_bytes)
    for index, (path, info) in enumerate(files.items()):
        path.parent.mkdir(parents=True, exist_ok=True)
        progress = scale_progress(request.progress, index / len(files), (index + 1) / len(files))
        with filesystem.open_input_stream(info.path, None, _BUFFER_BYTES) as stream:
            spool_stream(stream, path, replace(request, progress=progress), info.size)
