"""The result of a formula search. It is a stored format: keep the encoded field names."""

from __future__ import annotations

from collections.abc import Mapping

import msgspec
import pandas as pd
from msgspec.structs import replace

from gainscope.engine.core.column import Array
from gainscope.engine.core.errors import InputError
from gainscope.engine.formula import codegen, printer
from gainscope.engine.formula.model import Formula
from gainscope.engine.formula.shapes import format_shape


class Candidate(msgspec.Struct, frozen=True):
    """A formula and its held-out score, which is None if the held-out target is constant."""

    formula: Formula
    score: float | None


class FormulaSearchResult(msgspec.Struct, frozen=True):
    """Candidate formulas, simplest first. Prediction and export use the one at index `chosen`.

    Attributes:
        linear: the held-out score of a linear model fitted on the same rows.
        tree: the held-out score of a depth-3 tree fitted on the same rows.
        above_chance: whether the last candidate's deviance reduction exceeds its complexity.
        train_row_count: the number of rows that candidates were fitted and selected on.
        test_row_count: the number of rows that they were scored on.
        expression_count: the number of expressions that were fitted.
        left_out: the excluded columns: those that the selection uses, and their near-duplicates.
        started_late: whether initialization took over half of the time budget.
    """

    candidates: tuple[Candidate, ...]
    chosen: int
    linear: float | None
    tree: float | None
    above_chance: bool
    train_row_count: int = msgspec.field(name="n_fitting")
    test_row_count: int = msgspec.field(name="n_held_out")
    n_rounds: int
    expression_count: int = msgspec.field(name="n_graphs")
    left_out: tuple[str, ...] = ()
    started_late: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.chosen < len(self.candidates):
            raise InputError(
                f"The short list has formulas 0 to {len(self.candidates) - 1}, not {self.chosen}."
            )

    def __repr__(self) -> str:
        score = format_score(self.score)
        return f"<Formula {format_shape(self.formula)}, held-out {self.measure} {score}>"

    def __str__(self) -> str:
        return self.to_text()

    @property
    def formula(self) -> Formula:
        return self.candidates[self.chosen].formula

    @property
    def score(self) -> float | None:
        return self.candidates[self.chosen].score

    @property
    def columns(self) -> tuple[str, ...]:
        """The input columns of the chosen formula."""
        return self.formula.columns

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The distinct input columns of all candidates, in order of first use."""
        names = (name for candidate in self.candidates for name in candidate.formula.columns)
        return tuple(dict.fromkeys(names))

    @property
    def measure(self) -> str:
        return "AUC" if self.formula.is_logistic else "R²"

    @property
    def baselines(self) -> dict[str, float | None]:
        """The held-out score of each baseline model, by display name."""
        return {"Linear model": self.linear, "Depth-3 tree": self.tree}

    def choose(self, position: int) -> FormulaSearchResult:
        """Return a copy with the candidate at the zero-based index `position` chosen."""
        return replace(self, chosen=position)

    def rename_columns(self, new_names: Mapping[str, str]) -> FormulaSearchResult:
        """Return a copy with each column in `new_names` (old name to new) renamed."""
        return replace(
            self,
            candidates=tuple(
                Candidate(candidate.formula.rename_columns(new_names), candidate.score)
                for candidate in self.candidates
            ),
            left_out=tuple(new_names.get(name, name) for name in self.left_out),
        )

    def predict(self, frame: pd.DataFrame) -> Array:
        """Return each row's predicted target or, for two classes, probability of the second."""
        return self.formula.predict(frame)

    def to_text(self) -> str:
        """Format the formula in the columns' original units, with rounded numbers."""
        return printer.to_text(self.formula)

    def to_latex(self) -> str:
        return printer.to_latex(self.formula)

    def to_numpy(self) -> str:
        """Return the source of a full-precision function `predict(data)` that needs only NumPy."""
        return codegen.to_numpy(self.formula)

    def to_frame(self) -> pd.DataFrame:
        """Return one row per candidate."""
        return pd.DataFrame(
            {
                "edges": candidate.formula.n_edges,
                "score": candidate.score,
                "chosen": index == self.chosen,
                "shape": format_shape(candidate.formula),
                "formula": printer.to_text(candidate.formula),
            }
            for index, candidate in enumerate(self.candidates)
        )

    def get_notes(self) -> list[str]:
        """Return the sentences that qualify the scores for a reader."""
        notes = [
            f"Fitted and chosen on {self.train_row_count:,} rows; {self.measure} is on "
            f"{self.test_row_count:,} other rows."
        ]
        if self.left_out:
            notes.append(f"Selected on or the same story, so left out: {', '.join(self.left_out)}.")
        if self.started_late:
            notes.append(
                "Getting ready took most of the time budget. A longer search may do better."
            )
        if not self.above_chance:
            notes.append("No better than chance: a formula this good can be found in noise.")
        return notes


def format_score(score: float | None) -> str:
    """Format to three decimals. Only a perfect score is shown as 1.000."""
    if score is None:
        return "–"
    return f"{min(score, 0.999) if score < 1 - 1e-6 else score:.3f}".replace("-", "−")
