"""Opening an uploaded file, and reading any file again with other options or another sheet."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.dashboard.scheduler import Job
from gainscope.app.state import State
from gainscope.engine import InputError
from gainscope.engine.core.notes import LayoutPreview, get_layout_preview
from gainscope.engine.reading import AmbiguousFormatError, FileOptions

_DEFAULT_OPTIONS = FileOptions()
_ERROR_TOPIC = "open_file.error"


class OpenFilePayload(Payload):
    """`limit` is the largest upload in bytes, or `None` on a read-only server."""

    limit: int | None
    table: str
    options: FileOptions
    sheet: str | None
    sheets: Sequence[str]
    removable: bool
    preview: LayoutPreview | None


class Alternative(Payload):
    """One way to read an ambiguous file."""

    label: str
    options: FileOptions


class ReadErrorPayload(Payload):
    """Why `table`, or `upload` with its `sheets`, cannot be read with `options`."""

    message: str
    options: FileOptions
    alternatives: list[Alternative]
    table: str | None = None
    upload: str | None = None
    sheets: Sequence[str] | None = None


class OpenFileDialog(ViewFeature[OpenFilePayload]):
    """The browser posts a file to the upload route, and then sends the `read` command."""

    name = "open_file"
    watched_fields = ("table", "file_options")

    def compute_payload(self, resolved: ResolvedState) -> OpenFilePayload:
        catalog, table_name = self.context.catalog, resolved.state.table or ""
        is_writable = not self.session.read_only
        return OpenFilePayload(
            limit=catalog.uploads.max_bytes if is_writable else None,
            table=table_name,
            options=resolved.state.file_options,
            sheet=resolved.sheet_name,
            sheets=catalog.list_sheets(table_name) if resolved.sheet_name else [],
            removable=is_writable and catalog.is_uploaded(table_name),
            preview=get_layout_preview(resolved.source_table.typed_notes),
        )

    def on_state_rejected(self, state: State, error: BaseException) -> bool:
        """Show the error in the dialog if other reading options could fix it."""
        resolved = self.store.resolved
        if not (resolved and isinstance(error, InputError)):
            return False
        involves_options = (
            isinstance(error, AmbiguousFormatError) or state.file_options != _DEFAULT_OPTIONS
        )
        if state.source == resolved.state.source or not involves_options:
            return False
        payload = _describe_error(error, state.file_options)
        self.publisher.publish(_ERROR_TOPIC, replace(payload, table=state.table))
        return True

    @command("read")
    def read_upload(self, upload: str, options: FileOptions = _DEFAULT_OPTIONS) -> None:
        """Read an upload in a job, and switch to it only if that succeeds."""
        catalog, user = self.context.catalog, self.session.user

        def import_upload(job: Job) -> str | ReadErrorPayload:
            try:
                return catalog.import_upload(upload, user, options, job.report_progress)
            except InputError as error:
                sheet_names = []
                with suppress(InputError):
                    sheet_names = catalog.list_upload_sheets(upload, user)
                return replace(_describe_error(error, options), upload=upload, sheets=sheet_names)

        def finish_import(result: str | ReadErrorPayload) -> None:
            if isinstance(result, str):
                self.store.switch_table(State(table=result))
            else:
                self.publisher.publish(_ERROR_TOPIC, result)

        self.scheduler.start_job(self.name, import_upload, finish_import)

    @command("discard")
    def discard_upload(self, upload: str) -> None:
        """Stop reading an upload, and delete it unless it has become a table."""
        self.scheduler.cancel_job(self.name)
        uploads = self.context.catalog.uploads
        with suppress(InputError):
            uploads.get_path(upload, self.session.user)  # Raises unless this user owns it.
            uploads.discard_upload(upload)

    @command("reread")
    def reread_table(self, table: str, options: FileOptions) -> None:
        """Other options can give other rows and columns, so the selection is cleared."""
        state, sheet_name = self.store.state, options.sheet
        if (table, sheet_name) != (state.table, state.file_options.sheet):
            previous = self.store.history.get_table_state(table, sheet_name) if sheet_name else None
            default = State(table=table, file_options=replace(options, as_written=()))
            self.store.switch_table(previous or default)
        elif options != state.file_options:
            self.store.set_state(replace(state.reset_analysis(), file_options=options))

    @command("remove")
    def remove_table(self, table: str) -> None:
        catalog = self.context.catalog
        catalog.remove_table(table)
        self.publisher.notify(f"“{table}” has been removed from the server.")
        if table == self.store.state.table and (table_names := catalog.list_names()):
            self.store.open_table(table_names[0])


def _describe_error(error: InputError, options: FileOptions) -> ReadErrorPayload:
    if not isinstance(error, AmbiguousFormatError):
        return ReadErrorPayload(str(error), options, [])
    alternatives = [
        Alternative(label, replace(options, **{error.option: value}))
        for value, label in error.choices.items()
    ]
    return ReadErrorPayload(error.cause, options, alternatives)
