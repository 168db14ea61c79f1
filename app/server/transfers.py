"""The handlers that stream uploads to disk and downloads from it."""

from __future__ import annotations

import asyncio
import mimetypes
import re
from contextlib import suppress
from urllib.parse import quote

from tornado.iostream import StreamClosedError
from tornado.web import stream_request_body

from gainscope.app.server.handlers import BaseHandler
from gainscope.app.server.tornado_adapter import set_body_limits
from gainscope.app.storage.downloads import CHUNK_BYTES
from gainscope.app.storage.uploads import PendingUpload
from gainscope.engine.core.errors import InputError

# The body timeout releases the disk quota of an upload whose client has stalled.
_BASE_UPLOAD_TIMEOUT_SECONDS = 600
_MIN_UPLOAD_BYTES_PER_SECOND = 50_000


@stream_request_body
class UploadHandler(BaseHandler):
    """`POST upload?name=FILENAME`, with the file as the body. Responds with the upload ID."""

    SUPPORTED_METHODS = ("POST",)
    _pending_upload: PendingUpload | None = None

    def prepare(self) -> None:
        content_length = self.request.headers.get("Content-Length", "")
        if not re.fullmatch(r"[0-9]{1,20}", content_length):
            return self.send_error_message(411, "An upload needs a Content-Length header.")
        filename, size = self.get_query_argument("name", ""), int(content_length)
        try:
            self._pending_upload = self.services.uploads.begin_upload(filename, size)
        except InputError as error:
            status = 403 if self.services.settings.read_only else 413
            return self.send_error_message(status, str(error))
        except OSError as error:
            return self._send_storage_error(error)
        timeout = _BASE_UPLOAD_TIMEOUT_SECONDS + size / _MIN_UPLOAD_BYTES_PER_SECOND
        set_body_limits(self.request, size, timeout)

    async def data_received(self, chunk: bytes) -> None:
        try:
            if self._pending_upload:
                await asyncio.to_thread(self._pending_upload.file.write, chunk)
        except OSError as error:
            self._send_storage_error(error)

    async def post(self) -> None:
        # Detach the upload, so that a disconnect cannot abort it during the commit.
        upload, self._pending_upload = self._pending_upload, None
        try:
            if upload:
                self.finish({"upload": await asyncio.to_thread(upload.commit, self.user)})
        except OSError as error:
            self._pending_upload = upload
            self._send_storage_error(error)

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self.on_finish()

    def on_finish(self) -> None:
        upload, self._pending_upload = self._pending_upload, None
        if upload:
            upload.abort()

    def _send_storage_error(self, error: OSError) -> None:
        self.send_error_message(507, f"The server could not store the file: {error.strerror}.")


class DownloadHandler(BaseHandler):
    """`GET download/DOWNLOAD_ID`, for the user who created the download."""

    async def get(self, download_id: str) -> None:
        download = self.services.downloads.get_download(download_id, self.user)
        if download is None:
            return self.send_error_message(
                404, "This download has expired or is not yours. Export again."
            )
        content_type = mimetypes.guess_type(download.filename)[0] or "application/octet-stream"
        filename = quote(download.filename, safe="")
        self.set_header("Content-Type", content_type)
        self.set_header("Content-Length", download.size)
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{filename}")
        with suppress(StreamClosedError):
            for offset in range(0, download.size, CHUNK_BYTES):
                self.write(await asyncio.to_thread(download.read_chunk, offset))
                await self.flush()
