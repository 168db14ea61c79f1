"""The Formula tab's part of the state."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec.structs import replace

from gainscope.engine import Table
from gainscope.engine.fingerprint import compute_checksums
from gainscope.engine.formula import FormulaSearchResult
from gainscope.engine.formula.derived import Model, TargetSpec
from gainscope.engine.formula.model import DEFAULT_EDGES

MAX_SECONDS = 300
MAX_LASSOED_MODELS = 32


class FormulaOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The `fit_formula` arguments of the next search."""

    target: str | None = None
    seconds: Annotated[float, msgspec.Meta(gt=0, le=MAX_SECONDS)] = 5
    rounds: int | None = None
    seed: int = 0
    max_edges: int = DEFAULT_EDGES
    max_columns: int | None = None
    shape: Annotated[str, msgspec.Meta(max_length=10_000)] = ""
    use_selected_on: bool = False


class StoredSearch(msgspec.Struct, frozen=True, omit_defaults=True):
    """A search result, with the target that it was fitted to."""

    search: FormulaSearchResult
    question: TargetSpec
    fitted_on: tuple[int, ...] = ()
    """Checksums of the columns that the scores were computed from."""
    role_digest: str | None = None
    """`compute_role_digest` of the state that was searched, or None if it is unknown."""

    @classmethod
    def from_result(
        cls,
        result: FormulaSearchResult,
        target_spec: TargetSpec,
        table: Table,
        role_digest: str | None,
    ) -> StoredSearch:
        names = dict.fromkeys([*result.source_columns, *target_spec.source_columns])
        checksums = compute_checksums(table, [name for name in names if name in table])
        return cls(result, target_spec, checksums, role_digest)

    @property
    def model(self) -> Model:
        return Model(self.search.formula, self.question)

    def rename_columns(self, new_names: Mapping[str, str]) -> StoredSearch:
        result, target_spec = self.search, self.question
        return replace(
            self,
            search=result.rename_columns(new_names),
            question=target_spec.rename_columns(new_names),
        )

    def drop_stale_scores(self, table: Table) -> StoredSearch:
        """Return `self` if the checksums match `table`, and otherwise a copy without scores."""
        if not self.fitted_on:
            return self
        if self == self.from_result(self.search, self.question, table, self.role_digest):
            return self
        unscored = tuple(replace(candidate, score=None) for candidate in self.search.candidates)
        result = replace(self.search, candidates=unscored, linear=None, tree=None)
        return replace(self, search=result)


class FormulaState(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Fitted weights are stored, because a search with a time budget is not reproducible."""

    options: FormulaOptions = FormulaOptions()
    found: StoredSearch | None = None
    lassoed: Annotated[tuple[Model, ...], msgspec.Meta(max_length=MAX_LASSOED_MODELS)] = ()
    """The models whose derived columns the state refers to, oldest first."""
