"""A formula's node outputs as derived columns, so that a lasso on its charts is a plain clause.

`TargetSpec` and `Model` are stored formats, and stored clauses contain the column names. `tag`
hashes the JSON of a `Model`, so keep the field order and encoded names of everything it contains.
"""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import Self

import msgspec
import numpy as np
import pandas as pd

from gainscope.engine.core.column import Array, Column
from gainscope.engine.core.parallel import iter_row_chunks
from gainscope.engine.derived import DerivedColumn
from gainscope.engine.formula.model import Formula, Operation
from gainscope.engine.formula.target import (
    SELECTION_CLASSES,
    get_target_values,
    is_regression_column,
)
from gainscope.engine.selection import And, AnySelection
from gainscope.engine.table import Table
from gainscope.engine.target import AnalysisTarget, resolve_target


class TargetSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a formula predicts: the column `target`, or `selection` against `baseline`.

    The scope is the intersection of the clauses in `focus`, without the rows for which a condition
    is unknown if `excludes_unknown` is set.
    """

    target: str | None = None
    selection: AnySelection | None = None
    baseline: AnySelection | None = None
    focus: tuple[AnySelection, ...] = ()
    excludes_unknown: bool = False

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The distinct columns that the clauses use, then `target`."""
        clauses = (self.selection, self.baseline, *self.focus)
        names = [name for clause in clauses if clause for name in clause.columns()]
        return tuple(dict.fromkeys(names if self.target is None else [*names, self.target]))

    def rename_columns(self, new_names: Mapping[str, str]) -> TargetSpec:
        """Return a copy with each column in `new_names` (old name to new) renamed."""
        return TargetSpec(
            None if self.target is None else new_names.get(self.target, self.target),
            self.selection and self.selection.rename_columns(new_names),
            self.baseline and self.baseline.rename_columns(new_names),
            tuple(clause.rename_columns(new_names) for clause in self.focus),
            self.excludes_unknown,
        )

    def resolve_target(self, table: Table) -> AnalysisTarget:
        return resolve_target(
            table,
            self.selection,
            column=self.target,
            numeric=is_regression_column(table, self.target),
            within=And(self.focus) if self.focus else None,
            against=self.baseline,
            include_unknown=not self.excludes_unknown,
        )


class Model(msgspec.Struct, frozen=True):
    """A formula and its target. Its derived columns' names end in `tag`, a digest of both."""

    formula: Formula
    question: TargetSpec

    @property
    def tag(self) -> str:
        return f"[{hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:6]}]"

    @property
    def actual_column(self) -> str:
        """The name of the target column, which is a derived column for a selection."""
        return self.question.target or f"explained rows {self.tag}"

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The distinct columns that the formula and its target use."""
        return tuple(dict.fromkeys([*self.formula.columns, *self.question.source_columns]))

    def rename_columns(self, new_names: Mapping[str, str]) -> Model:
        """Return a copy with each column in `new_names` renamed. That changes `tag`."""
        return Model(
            self.formula.rename_columns(new_names), self.question.rename_columns(new_names)
        )

    def get_column_names(self) -> list[str]:
        """Return the name of each node's derived column. The root's is the prediction."""
        tag = self.tag
        names = [
            f"node {letter}" if letter else f"input {index + 1}"
            for index, letter in enumerate(get_node_letters(self.formula))
        ]
        return [f"{name} {tag}" for name in (*names[:-1], "predicted")]

    def get_derived_columns(self) -> list[DerivedColumn]:
        """Return a definition for each node and, if the target is a selection, for its classes."""
        formula, spec = self.formula, self.question
        definitions: list[DerivedColumn] = [
            NodeOutput(name, formula.columns, formula, index)
            for index, name in enumerate(self.get_column_names())
        ]
        if spec.target is None:
            definitions.append(SelectionClass(self.actual_column, spec.source_columns, spec))
        return definitions

    def compute_columns(self, frame: pd.DataFrame) -> dict[str, Array]:
        """Return the values of each node's derived column for the rows of `frame`."""
        return dict(zip(self.get_column_names(), _compute_values(self.formula, frame), strict=True))


@dataclasses.dataclass(frozen=True)
class NodeOutput(DerivedColumn):
    """The output of `formula.nodes[node_index]`, in the target's units for the root."""

    formula: Formula
    node_index: int

    def compute_column(self, table: Table) -> Column:
        columns = table.get_columns(self.sources)
        values = np.empty(table.n_rows)
        for rows in iter_row_chunks(len(values)):
            frame = pd.DataFrame({column.name: column.to_series(rows) for column in columns})
            values[rows] = _compute_values(self.formula, frame)[self.node_index]
        return Column(self.name, "number", values)

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        formula = self.formula.rename_columns(new_names)
        return dataclasses.replace(super().rename_columns(new_names), formula=formula)


@dataclasses.dataclass(frozen=True)
class SelectionClass(DerivedColumn):
    """Each row's entry of `SELECTION_CLASSES` under `target_spec`; missing if out of scope."""

    target_spec: TargetSpec

    def compute_column(self, table: Table) -> Column:
        target = self.target_spec.resolve_target(table)
        return make_class_column(self.name, get_target_values(target))

    def rename_columns(self, new_names: Mapping[str, str]) -> Self:
        target_spec = self.target_spec.rename_columns(new_names)
        return dataclasses.replace(super().rename_columns(new_names), target_spec=target_spec)


def make_class_column(name: str, target: Array) -> Column:
    """Convert a selection's `target`, which is 0, 1 or NaN, to a column of `SELECTION_CLASSES`."""
    codes = np.nan_to_num(target, nan=-1).astype(np.int32)
    return Column(name, "category", codes, pd.Index(SELECTION_CLASSES))


def get_node_letters(formula: Formula) -> list[str | None]:
    """Return a letter for each operation, in order, and None for each input node."""
    letters = iter(ascii_uppercase)
    return [next(letters) if isinstance(node, Operation) else None for node in formula.nodes]


def get_model_columns(models: Iterable[Model]) -> list[DerivedColumn]:
    """Return the derived columns of `models`, in order."""
    return [definition for model in models for definition in model.get_derived_columns()]


def find_required_models(names: Iterable[str], models: Sequence[Model]) -> tuple[Model, ...]:
    """Return the `models` that define the columns `names`, and transitively their sources.

    A model can use only the derived columns of those before it. The order is preserved.
    """
    required_names = set(names)
    required_models = []
    for model in reversed(models):
        if any(definition.name in required_names for definition in model.get_derived_columns()):
            required_models.append(model)
            required_names.update(model.source_columns)
    return tuple(reversed(required_models))


def rename_models(
    models: Iterable[Model], new_names: Mapping[str, str]
) -> tuple[tuple[Model, ...], dict[str, str]]:
    """Apply `new_names` to `models`, each of which can use the derived columns of earlier ones.

    Renaming changes a model's tag, and so the names of its derived columns. Return the renamed
    models, and `new_names` extended with those changes.
    """
    all_new_names = dict(new_names)
    renamed_models = []
    for model in models:
        renamed = model.rename_columns(all_new_names)
        pairs = zip(model.get_derived_columns(), renamed.get_derived_columns(), strict=True)
        all_new_names |= {old.name: new.name for old, new in pairs}
        renamed_models.append(renamed)
    return tuple(renamed_models), all_new_names


def _compute_values(formula: Formula, frame: pd.DataFrame) -> list[Array]:
    *outputs, root_output = formula.compute_node_outputs(frame)
    return [*outputs, formula.to_target_units(root_output)]
