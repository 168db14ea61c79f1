"""Convert header labels to column names."""

from __future__ import annotations

import pyarrow as pa

from gainscope.engine.core.convert import deduplicate_names
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.inference.tokens import normalize_text
from gainscope.engine.reading.messages import quote_list


def make_column_names(labels: list[str], notes: list[Note]) -> list[str]:
    """Return unique, normalized, single-line names. Append to `notes` if any label repeats."""
    normalized = normalize_text(pa.array(labels, pa.string())).to_pylist()
    labels = [" ".join(label.splitlines()) for label in normalized]
    names = deduplicate_names(labels)
    renamed = [name for name, label in zip(names, labels, strict=True) if label and name != label]
    if renamed:
        notes.append(Note(f"Repeated column names are numbered: {quote_list(renamed)}."))
    return names
