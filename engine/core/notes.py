"""Typed notes about what was skipped, inferred or lost when a table was read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class LayoutPreview:
    """The first rows of a file as they were parsed, and which of them became the header."""

    rows: tuple[tuple[int, tuple[str, ...]], ...]
    """For each row, the `skip_rows` value that makes it the first, and its leading cells."""
    header_start: int
    data_start: int
    """`rows[header_start:data_start]` are the header, and the rows before them were skipped."""
    is_uncertain: bool
    """Whether another layout scored almost as well."""


@dataclass(frozen=True)
class Note:
    """One message about a table. `str(note)` is its display text, which no code may parse."""

    text: str
    column_name: str | None = None
    """The column that the note describes, or None if it describes the whole file."""
    sheet_name: str | None = None
    """The sheet that was read, on the note that reports a choice among several."""
    layout_preview: LayoutPreview | None = None
    """Set on the note that reports an inferred header position."""
    reader_version: Literal[1] | None = None
    """Set on the note that reports that an earlier release's inference was used."""

    def __str__(self) -> str:
        return self.text if self.column_name is None else f"{self.column_name!r}: {self.text}"


def get_sheet_name(notes: Iterable[Note]) -> str | None:
    """Return the name of the sheet that was read, or None unless the file has several."""
    return next((note.sheet_name for note in notes if note.sheet_name is not None), None)


def get_layout_preview(notes: Iterable[Note]) -> LayoutPreview | None:
    return next((note.layout_preview for note in notes if note.layout_preview), None)


def get_reader_version(notes: Iterable[Note]) -> Literal[1] | None:
    return next((note.reader_version for note in notes if note.reader_version), None)


def group_notes(notes: Iterable[Note]) -> tuple[list[str], dict[str, str]]:
    """Return the texts of the file-level notes, and one paragraph for each column with notes."""
    file_texts: list[str] = []
    sentences: dict[str, list[str]] = {}
    for note in notes:
        if note.column_name is None:
            file_texts.append(note.text)
        else:
            sentences.setdefault(note.column_name, []).append(note.text[:1].upper() + note.text[1:])
    return file_texts, {name: " ".join(texts) for name, texts in sentences.items()}
