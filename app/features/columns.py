"""The Columns dialog: how each column was read, and this user's overrides."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from gainscope.app.dashboard.column_search import SearchText, find_matching_names
from gainscope.app.dashboard.commands import run_on_worker
from gainscope.app.dashboard.feature import ViewFeature
from gainscope.app.dashboard.handlers import command, query
from gainscope.app.dashboard.messages import Payload
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import State, get_field_values
from gainscope.app.state.column_roles import ColumnRole, get_overridden_names, set_column_roles
from gainscope.app.state.renaming import rename_column, reset_column_names
from gainscope.engine import InputError, Table
from gainscope.engine.conditions.text_writer import format_value
from gainscope.engine.core.column import Column, ColumnInfo, Kind, Value, to_json_scalar
from gainscope.engine.core.formatting import truncate_text
from gainscope.engine.core.notes import group_notes
from gainscope.engine.reading import (
    AmbiguousFormatError,
    ColumnOverrides,
    FileOptions,
    detect_missing_sentinel,
)
from gainscope.engine.target.identifiers import find_identifiers

PAGE_SIZE = 50

_MAX_LISTED_LEVELS = 6
_MAX_LEVEL_LENGTH = 40
_ERROR_TOPIC = "columns.error"
_READING_FIELDS = ("choices", "names")

ShortText = Annotated[str, Meta(max_length=200)]


class ColumnsPayload(Payload):
    """`placeholder` is a value that probably means missing; `missing` lists the declared ones."""

    source: tuple[str | None, FileOptions]
    notes: list[str]
    first_note: str | None
    n_notes: int
    placeholder: tuple[int, int] | None
    missing: tuple[str, ...]
    changed: bool


class ColumnRow(Payload):
    """`name` is the source name, `shown` the alias, and `declared` its own missing values."""

    name: str
    shown: str
    kind: Kind
    role: ColumnRole
    used: bool
    missing: int
    distinct: int
    bounds: list[str] | None
    levels: str
    declared: list[str]
    note: str


class ColumnPage(Payload):
    start: int
    size: int
    total: int
    rows: list[ColumnRow]


class ColumnsDialog(ViewFeature[ColumnsPayload]):
    """The `column` argument of each command is a source name, never an alias."""

    name = "columns"
    watched_fields = (*_READING_FIELDS, "left_out", "identifiers", "non_identifiers")

    def compute_payload(self, resolved: ResolvedState) -> ColumnsPayload:
        state, source_table = resolved.state, resolved.source_table
        file_notes, _ = group_notes(source_table.typed_notes)
        return ColumnsPayload(
            source=state.source,
            notes=file_notes,
            first_note=next(iter(source_table.notes), None),
            n_notes=len(source_table.notes),
            placeholder=detect_missing_sentinel(resolved.user_table),
            missing=state.choices.missing,
            changed=state.choices != ColumnOverrides()
            or bool(state.names or get_overridden_names(state)),
        )

    def on_state_rejected(self, state: State, error: BaseException) -> bool:
        """Show the error in the dialog if a column override caused it."""
        resolved, fields = self.store.resolved, _READING_FIELDS
        if not (resolved and isinstance(error, InputError)):
            return False
        is_unchanged = get_field_values(state, fields) == get_field_values(resolved.state, fields)
        if is_unchanged or state.source != resolved.state.source:
            return False
        message = str(error)
        if isinstance(error, AmbiguousFormatError):
            message = f"{error.cause} Say which under Reading options."
        self.publisher.publish(_ERROR_TOPIC, message)
        return True

    @query("find")
    def find_columns(
        self,
        resolved: ResolvedState,
        text: SearchText,
        noted: bool,
        start: Annotated[int, Meta(ge=0)],
    ) -> ColumnPage:
        """Return a page of matches. With `noted`, only columns with a note or an override."""
        matches = _find_source_names(resolved, text, noted)
        start = min(start, max(0, len(matches) - 1) // PAGE_SIZE * PAGE_SIZE)
        rows = _describe_columns(resolved, matches[start : start + PAGE_SIZE])
        return ColumnPage(start, PAGE_SIZE, len(matches), rows)

    @command("kind")
    def set_kind(self, resolved: ResolvedState, column: str, kind: Kind) -> None:
        state, source_table = self.store.state, resolved.source_table
        info = source_table.info(column)
        kinds = {name: override for name, override in state.choices.kinds if name != column}
        verbatim_names = set(state.file_options.as_written)
        if info.kind != kind or column in verbatim_names:
            kinds[column] = kind
        if kind in ("number", "time"):
            verbatim_names.discard(column)
        elif source_table.is_from_text and _may_differ_from_text(source_table, info):
            verbatim_names.add(column)  # Only the file distinguishes 3.10 from 3.1: read it again.
        options = replace(state.file_options, as_written=tuple(sorted(verbatim_names)))
        overrides = replace(state.choices, kinds=tuple(kinds.items()))
        self._set_overrides(resolved, replace(state, file_options=options), overrides)

    @command("role")
    async def set_role(self, resolved: ResolvedState, column: str, role: ColumnRole) -> None:
        await self._set_roles(resolved, [resolved.source_table.info(column).name], role)

    @command("role_of_matches")
    async def set_role_of_matches(
        self, resolved: ResolvedState, text: SearchText, noted: bool, role: ColumnRole | None
    ) -> None:
        """Set the role of the matches of `find_columns`, on all pages. None restores detection."""
        await self._set_roles(resolved, _find_source_names(resolved, text, noted), role)

    @command("use")
    def set_used(self, resolved: ResolvedState, column: str, used: bool) -> None:
        state = self.store.state
        others = tuple(name for name in state.choices.ignore if name != column)
        overrides = replace(state.choices, ignore=others if used else (*others, column))
        self._set_overrides(resolved, state, overrides)

    @command("missing")
    def set_missing_values(
        self,
        resolved: ResolvedState,
        values: Annotated[tuple[ShortText, ...], Meta(max_length=50)],
        column: str | None = None,
    ) -> None:
        """Declare the values that mean missing in `column`, or by default in all columns."""
        state = self.store.state
        if column is None:
            overrides = replace(state.choices, missing=values)
        else:
            pairs = [pair for pair in state.choices.missing_in if pair[0] != column]
            pairs += [(column, value) for value in values]
            overrides = replace(state.choices, missing_in=tuple(pairs))
        self._set_overrides(resolved, state, overrides)

    @command("rename")
    def set_alias(self, resolved: ResolvedState, column: str, name: ShortText) -> None:
        """An empty `name` restores the source name."""
        try:
            state = rename_column(self.store.state, resolved.source_table, column, name)
        except InputError as error:
            self.publisher.publish(_ERROR_TOPIC, str(error))
        else:
            self.store.set_state(state)

    @command("reset")
    def reset_overrides(self, resolved: ResolvedState) -> None:
        state = reset_column_names(self.store.state, resolved.source_table)
        state = set_column_roles(state, get_overridden_names(state), None, ())
        state = replace(state, file_options=replace(state.file_options, as_written=()))
        self._set_overrides(resolved, state, ColumnOverrides())

    async def _set_roles(
        self, resolved: ResolvedState, source_names: list[str], role: ColumnRole | None
    ) -> None:
        table, aliases = resolved.user_table, dict(resolved.state.names)
        names = [alias for name in source_names if (alias := aliases.get(name, name)) in table]
        detected_names = set(await run_on_worker(find_identifiers, table))
        self.store.set_state(set_column_roles(self.store.state, names, role, detected_names))

    def _set_overrides(
        self, resolved: ResolvedState, state: State, overrides: ColumnOverrides
    ) -> None:
        """Set `overrides` on `state`, pruning what depends on a dropped or converted column."""
        source_names = {name for name, _ in set(overrides.kinds) ^ set(state.choices.kinds)}
        source_names |= set(overrides.ignore) - set(state.choices.ignore)
        aliases = dict(state.names)
        removed_names = {aliases.get(name, name) for name in source_names}
        state = replace(state, choices=overrides)
        self.context.set_pruned_state(state, resolved.user_table, removed_names)


def _find_source_names(resolved: ResolvedState, text: str, is_noted_only: bool) -> list[str]:
    """Return the source names of the columns whose aliases match `text`."""
    state, source_table = resolved.state, resolved.source_table
    aliases = dict(state.names)
    source_names = {aliases.get(name, name): name for name in source_table.names}
    matches = [source_names[alias] for alias in find_matching_names(source_names, text)]
    if not is_noted_only:
        return matches
    _, notes = group_notes(source_table.typed_notes)
    noted_names = {*notes, *state.choices.get_column_names(), *aliases}
    noted_names |= get_overridden_names(state)
    return [name for name in matches if name in noted_names]


def _describe_columns(resolved: ResolvedState, source_names: list[str]) -> list[ColumnRow]:
    overrides, aliases = resolved.state.choices, dict(resolved.state.names)
    _, notes = group_notes(resolved.source_table.typed_notes)
    roles: dict[str, ColumnRole] = dict.fromkeys(resolved.identifier_names, "identifier")
    roles.update(dict.fromkeys(resolved.state.left_out, "left_out"))
    used_aliases = [
        aliases.get(name, name) for name in source_names if name not in overrides.ignore
    ]
    first_levels = resolved.user_table.map_columns(_get_first_levels, used_aliases)
    levels_by_alias = dict(zip(used_aliases, first_levels, strict=True))
    rows = []
    for name in source_names:
        alias, is_used = aliases.get(name, name), name not in overrides.ignore
        info = resolved.user_table.info(alias) if is_used else resolved.source_table.info(name)
        row = ColumnRow(
            name=name,
            shown=alias,
            kind=info.kind,
            role=roles.get(alias, "ranked"),
            used=is_used,
            missing=info.missing,
            distinct=info.distinct,
            bounds=_format_bounds(info),
            levels=_format_levels(info, levels_by_alias[alias] if is_used else ()),
            declared=[value for column, value in overrides.missing_in if column == name],
            note=notes.get(name, ""),
        )
        rows.append(row)
    return rows


def _may_differ_from_text(table: Table, info: ColumnInfo) -> bool:
    """Return True if parsing may have lost the spelling. An integer with no note keeps it."""
    has_note = info.kind == "number" and info.name in group_notes(table.typed_notes)[1]
    return has_note or info.dtype.kind in "fM"


def _get_first_levels(columns: list[Column]) -> list[tuple[Value, ...]]:
    return [
        ()
        if column.levels is None
        else tuple(map(to_json_scalar, column.levels[:_MAX_LISTED_LEVELS]))
        for column in columns
    ]


def _format_bounds(info: ColumnInfo) -> list[str] | None:
    if info.min is None or info.max is None:
        return None
    return [format_value(bound, info) for bound in dict.fromkeys((info.min, info.max))]


def _format_levels(info: ColumnInfo, levels: tuple[Value, ...]) -> str:
    texts = [truncate_text(str(level), _MAX_LEVEL_LENGTH) for level in levels]
    return ", ".join([*texts, "…"] if 0 < len(texts) < info.distinct else texts)
