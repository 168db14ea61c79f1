"""The options of a formula search."""

from __future__ import annotations

import math
from dataclasses import dataclass

from gainscope.engine.core.errors import InputError
from gainscope.engine.formula.model import DEFAULT_EDGES, MAX_EDGES

DEFAULT_SECONDS = 10
MAX_SECONDS = 3600
MAX_ROUNDS = 20_000


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The arguments of `fit_formula` that have the same names."""

    seconds: float | None = None
    rounds: int | None = None
    seed: int = 0
    max_edges: int = DEFAULT_EDGES
    max_columns: int | None = None
    shape: str | None = None

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds <= MAX_SECONDS:
            raise InputError(
                f"The time budget must be above 0 and at most {MAX_SECONDS:,} seconds, "
                f"not {self.seconds}."
            )
        for description, value, minimum, maximum in (
            ("number of rounds", self.rounds, 1, MAX_ROUNDS),
            ("seed", self.seed, 0, 2**63 - 1),
            ("maximum number of edges", self.max_edges, 2, MAX_EDGES),
            ("maximum number of columns", self.max_columns, 1, MAX_EDGES),
        ):
            if value is not None and not (minimum <= value <= maximum and value == int(value)):
                raise InputError(
                    f"The {description} must be an integer from {minimum} to {maximum:,}, "
                    f"not {value}."
                )

    @property
    def time_budget(self) -> float:
        """The budget in seconds, which is infinite if only `rounds` is given."""
        return self.seconds or (math.inf if self.rounds else DEFAULT_SECONDS)
