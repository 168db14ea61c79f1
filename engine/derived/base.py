"""The base class of derived columns, and their evaluation in dependency order."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gainscope.engine.core.column import Column, Derivation
from gainscope.engine.shard import LocalShard
from gainscope.engine.table import Table


@dataclass(frozen=True)
class DerivedColumn(Derivation, ABC):
    """The definition of the column `name`, which is computed from the columns `sources`.

    Subclasses are frozen dataclasses whose fields are hashable and can be pickled.
    """

    @abstractmethod
    def compute_column(self, table: Table) -> Column:
        """Compute the column `name` from `table`, which has all of `sources`."""


def find_dependencies[D: Derivation](names: Iterable[str], definitions: Sequence[D]) -> list[D]:
    """Return the `definitions` of `names` and, transitively, of their sources, in the given order.

    A definition can depend only on those before it, so there are no cycles.
    """
    required_names = set(names)
    dependencies = []
    for definition in reversed(definitions):
        if definition.name in required_names:
            dependencies.append(definition)
            required_names.update(definition.sources)
    return dependencies[::-1]


def add_derived_columns(
    table: Table, names: Iterable[str], definitions: Sequence[DerivedColumn]
) -> Table:
    """Return `table` with the derived columns among `names`, and those that they depend on.

    A name that `table` already has, or that has no definition, is skipped. A definition can depend
    only on those before it.
    """
    absent = [definition for definition in definitions if definition.name not in table]
    for definition in find_dependencies(names, absent):
        if definition.name not in table:
            column = definition.compute_column(table)
            table = table.with_shard(LocalShard([column], derivations=[definition]))
    return table
