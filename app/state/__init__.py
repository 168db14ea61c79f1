"""The stored formats, the undo history and pure edits of the state.

`State` is everything that one user sees, as one value: the unit of undo, links and saved views.
"""

from __future__ import annotations

from typing import Literal

import msgspec

from gainscope.app.state.formula import FormulaState
from gainscope.app.state.histograms import DetailView, HistogramsView
from gainscope.app.state.rows import RowsView
from gainscope.app.state.tree import TreeOptions
from gainscope.engine.core.geometry import Axis
from gainscope.engine.reading import ColumnOverrides, FileOptions
from gainscope.engine.selection import AnySelection, Selection
from gainscope.engine.target import GroupKey


class State(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A stored format: keys and defaults never change, and every field is hashable."""

    table: str | None = None
    file_options: FileOptions = FileOptions()
    choices: ColumnOverrides = ColumnOverrides()
    """This user's column kinds, ignored columns and declared missing values."""
    names: tuple[tuple[str, str], ...] = ()
    """Pairs of source name and alias. `choices` uses source names; all other fields use aliases."""
    selection: AnySelection | None = None
    focus: tuple[AnySelection, ...] = ()
    """The scope is the intersection of these selections."""
    baseline: AnySelection | None = None
    """The rows to compare with, in place of all unselected rows."""
    include_unknown: bool = False
    """Whether rows for which the selection's condition is unknown count as unselected."""
    accepted: tuple[AnySelection, ...] = ()
    """Splits that the ranking is conditioned on."""
    left_out: tuple[str, ...] = ()
    """Columns that are plotted but not ranked."""
    identifiers: tuple[str, ...] = ()
    """Columns that are identifiers, whatever the detection says."""
    non_identifiers: tuple[str, ...] = ()
    """Columns that are not identifiers, whatever the detection says."""
    use_groups: bool = True
    """Whether rows of one group count as dependent evidence."""
    group_key: GroupKey | None = None
    """What defines the groups, or `None` to detect it."""
    time_parts: bool = False
    """Whether the hour, weekday and month of each time column are added as columns."""
    measure: Literal["gain_ratio", "information_gain"] = "gain_ratio"
    fold: bool = True
    """Whether near-duplicate columns are grouped in the ranking."""
    pair: Literal["top_two", "best_pair"] = "top_two"
    x: Axis | None = None
    y: Axis | None = None
    color: str | None = None
    """The column that colors the main scatterplot."""
    tab: str = "explore"
    row: int | None = None
    """The index of the picked row."""
    rule: bool = False
    """Whether the panel shows a rule."""
    histograms: HistogramsView = HistogramsView()
    detail: DetailView = DetailView()
    rows: RowsView = RowsView()
    tree: TreeOptions = TreeOptions()
    formula: FormulaState = FormulaState()

    @property
    def source(self) -> tuple[str | None, FileOptions]:
        """The fields that determine the source table."""
        return self.table, self.file_options

    def reset_analysis(self) -> State:
        """Return a state with the same table and column settings, and no selection or model."""
        return State(**{name: getattr(self, name) for name in _TABLE_FIELDS})

    def get_displayed_columns(self) -> list[str]:
        """Return the sorted names of the columns that the masks and the axes need."""
        names = _get_clause_columns(self.selection, self.baseline, *self.focus, *self.accepted)
        return sorted({*names, *(axis.column for axis in (self.x, self.y) if axis)})

    def get_referenced_columns(self) -> list[str]:
        """Return the displayed columns, and those that the tree's and the formula's targets use."""
        search = self.formula.found
        return [
            *self.get_displayed_columns(),
            *_get_clause_columns(self.tree.clicked, self.tree.explained),
            *(search.question.source_columns if search else ()),
        ]


_TABLE_FIELDS = (
    "table",
    "file_options",
    "choices",
    "names",
    "left_out",
    "identifiers",
    "non_identifiers",
    "use_groups",
    "group_key",
    "time_parts",
    "measure",
    "tab",
)

SELECTION_FIELDS = ("selection", "focus", "baseline", "include_unknown")
"""The fields that determine the selected rows, the compared rows and the scope."""

COLUMN_ROLE_FIELDS = ("left_out", "identifiers", "non_identifiers", "use_groups", "group_key")
"""The fields that determine which columns every analysis may use, and how rows are grouped."""

RANKING_FIELDS = (*SELECTION_FIELDS, *COLUMN_ROLE_FIELDS, "accepted", "measure")
"""The fields that the ranking depends on, besides the table."""


def get_field_values(state: State, field_names: tuple[str, ...]) -> tuple[object, ...]:
    return tuple(getattr(state, name) for name in field_names)


def _get_clause_columns(*clauses: Selection | None) -> list[str]:
    return [name for clause in clauses if clause for name in clause.columns()]
