"""Score the candidate layouts of a grid's first rows.

A candidate divides the rows into a preamble, a header and data. Its cost is the sum of each row's
cost in its role, where 1 is the cost of one cell that does not have its column's type.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import NamedTuple

from gainscope.engine.reading.layout.cells import (
    CENSORED_VALUE,
    SAMPLE_COLUMN_COUNT,
    Row,
    SampleProfile,
    classify_cell,
    count_filled,
)
from gainscope.engine.reading.layout.labels import (
    has_duplicates,
    is_group_row,
    is_header_decoration,
    is_index_name_row,
    join_header_rows,
)

_MAX_HEADER_ROWS = 5
_REGULAR_RUN_LENGTH = 8
"""No table starts after this many consecutive rows that fit the columns."""

# The costs of a row in the preamble.
_COMMENT_COST = 0.05
_TITLE_COST = 0.15
_METADATA_COST = 0.35
_OTHER_WIDTH_COST = 0.6
_SKIPPED_NAMES_COST = 1.5
_SKIPPED_DATA_COST = 3.0
_BLANK_SEPARATOR_BONUS = 0.5

# The costs of a header, and of each row after its first.
_NO_HEADER_COST = 1.0
_NUMERIC_LABELS_COST = 0.5
_DUPLICATE_LABELS_COST = 1.3
_UNLABELED_DATA_COST = 2.5
_WIDTH_MISMATCH_COST = 0.4
_EXPECTED_JOIN_COST = 0.1
_JOIN_COST = 0.7
_UNNEEDED_JOIN_COST = 1.2
_UNLIKELY_JOIN_COST = 1.3
_NUMERIC_JOIN_COST = 1.5
_DATA_AS_HEADER_COST = 4.0

_MAX_MISMATCH_COST = 6
_UNIT = re.compile(
    r"[(\[].*[)\]]|\S*[/%°²³]\S*|[-–]|[kcmµμn]?[gmlsLWVANJK]|[hkM]?Pa|m?bar|kWh|ppm|deg|min|days?"
)
_TYPE_NAME = re.compile(
    r"(?i)continuous|discrete|string|numeric|integer|int(32|64)?|float(32|64)?|double|datetime"
    r"|bool(ean)?|categorical|<\w{3,4}>|\d+[snd]|[cdst]|time|date|text"
)
_COMMON_LABEL = re.compile(r"(?i)name|value|score|count|amount|price|quantity|label|category")
_ROLE_NAME = re.compile(r"class|meta|ignore|weight|[cmiw]")


class Candidate(NamedTuple):
    """`rows[header_start:data_start]` are the header. Equal costs favor skipping fewer rows."""

    cost: float
    header_start: int
    data_start: int


@dataclass(frozen=True)
class _RowFeatures:
    cells: Row
    filled_count: int
    match_count: int
    """The cells in number and time columns that have their column's type."""
    mismatch_count: int
    distinct_mismatch_count: int
    has_levels: bool
    """Whether a text cell occurs again in its column."""
    fills_text_column: bool
    resembles_names: bool
    is_comment: bool
    is_annotation: bool
    """Whether the row belongs to a header without adding to its labels."""

    @property
    def resembles_data(self) -> bool:
        return (self.match_count > 0 or self.has_levels) and not self.mismatch_count


class LayoutScorer:
    """Score layouts of `rows`, whose first `comment_count` rows are comments."""

    def __init__(self, rows: Sequence[Row], comment_count: int) -> None:
        self._comment_count = comment_count
        rows = [row[:SAMPLE_COLUMN_COUNT] for row in rows]
        body = [row for row in rows[comment_count:] if any(row)]
        self._profile = SampleProfile(body)
        reference = body[len(body) // 2 :]
        self._data_length = Counter(map(len, reference)).most_common(1)[0][0]
        self._median_filled = sorted(map(count_filled, reference))[len(reference) // 2]
        self._fill_counts = list(map(count_filled, zip_longest(*reference, fillvalue="")))
        self._row_counts = Counter(map(tuple, body))
        self.rows: list[_RowFeatures] = []
        run_length = 0
        for row in rows:
            self.rows.append(features := self._describe_row(row))
            if features.filled_count:
                is_regular = not (features.mismatch_count or self._is_title(features))
                run_length = run_length + 1 if is_regular and not features.is_comment else 0
            if run_length == _REGULAR_RUN_LENGTH + _MAX_HEADER_ROWS:
                break

    def score_candidates(self, can_skip: bool, header_count: int | None) -> list[Candidate]:
        """Return the candidates that have `header_count` header rows, if given, best first."""
        data_costs = [0.0] * (len(self.rows) + 1)
        for index in reversed(range(len(self.rows))):
            data_costs[index] = data_costs[index + 1] + self._get_data_cost(self.rows[index])
        starts = [index for index, row in enumerate(self.rows) if row.filled_count]
        if not can_skip:
            starts = starts[:1] if header_count is None else [0]
        candidates = []
        for start in starts:
            if start < self._comment_count - _MAX_HEADER_ROWS and can_skip:
                continue
            for stop, header_cost in self._iter_headers(start, header_count):
                cost = self._get_preamble_cost(start, stop) + header_cost
                cost += data_costs[min(stop, len(self.rows))]
                candidates.append(Candidate(round(cost, 6), start, stop))
        return sorted(candidates)

    def get_label_rows(self, start: int, stop: int) -> list[int]:
        """Return the indices of the rows from `start` to `stop` that contribute to the labels."""
        return [i for i in range(start, stop) if i == start or not self.rows[i].is_annotation]

    def _describe_row(self, row: Row) -> _RowFeatures:
        profile, is_comment = self._profile, len(self.rows) < self._comment_count
        uncensored = ["" if CENSORED_VALUE.match(cell) else cell for cell in row]
        match_count, mismatch_count = profile.count_type_matches(uncensored)
        typed_cells = [
            (cell, column_type)
            for cell, column_type in zip(uncensored, profile.types, strict=False)
            if cell
        ]
        mismatches = {
            cell
            for cell, column_type in (typed_cells if mismatch_count else ())
            if column_type in ("number", "time")
            and classify_cell(cell) not in (column_type, "missing")
        }
        # A header that is repeated further down has no levels, although its cells occur again.
        is_repeated_header = mismatch_count and not match_count and self._row_counts[tuple(row)] > 1
        has_levels = profile.has_repeated_text(row) and not is_repeated_header
        return _RowFeatures(
            row,
            count_filled(row),
            match_count,
            mismatch_count,
            len(mismatches),
            has_levels,
            any(column_type == "text" for _, column_type in typed_cells),
            profile.is_header(row),
            is_comment,
            self._is_annotation(row, mismatch_count),
        )

    def _is_annotation(self, row: Row, mismatch_count: int) -> bool:
        """Return True for a rule, placeholders for units, or Orange's and R's type declarations."""
        cells = list(filter(None, row))
        if not cells or not self.rows:
            return False
        if is_header_decoration(row) or (len(row) > 1 and set(cells) <= {"-", "–", "[-]", "(-)"}):
            return True
        if self.rows[-1].is_annotation and all(map(_ROLE_NAME.fullmatch, cells)):
            return True
        is_distinctive = mismatch_count > 0 or "discrete" in cells
        return is_distinctive and len(cells) > 1 and all(map(_TYPE_NAME.fullmatch, cells))

    def _is_title(self, row: _RowFeatures) -> bool:
        """Return True if `row` is sparse and starts with text that is not a level."""
        if 2 * row.filled_count > self._median_filled or row.has_levels:
            return False
        return not row.match_count or classify_cell(row.cells[0]) == "text"

    def _get_data_cost(self, row: _RowFeatures) -> float:
        if not row.filled_count:
            return 0
        cost = float(min(row.distinct_mismatch_count, _MAX_MISMATCH_COST))
        if row.match_count or row.has_levels:
            cost *= 0.4
        if self._is_title(row) or len(row.cells) != self._data_length:
            cost += _TITLE_COST
        return cost + row.is_annotation + row.is_comment

    def _get_preamble_cost(self, start: int, data_start: int) -> float:
        """Return the cost of skipping the rows before `start`."""
        first, has_header = self.rows[start], data_start > start
        # Without a header whose cells contrast with the data, a skipped row may be the real one.
        is_contrasting = first.mismatch_count > (1 if first.fills_text_column else 0)
        doubt_factor = 1 if has_header and is_contrasting else 2
        cost = 0.0
        for row, next_row in pairwise(self.rows[: start + 1]):
            if not row.filled_count:
                continue
            is_key = not row.has_levels and classify_cell(row.cells[0]) == "text"
            if row.is_comment or row.is_annotation:
                cost += _COMMENT_COST
            elif (
                self._is_title(row)
                or (is_key and row.filled_count == 1 and not next_row.filled_count)
                or (is_key and doubt_factor == 1 and row.filled_count == 2 < first.filled_count)
            ):
                cost += _TITLE_COST
            elif has_header and len(row.cells) != len(first.cells):
                cost += _TITLE_COST if first.mismatch_count else _OTHER_WIDTH_COST
            elif row.resembles_data and not row.cells[0].endswith(":"):
                cost += _SKIPPED_DATA_COST
            elif _is_metadata(row.cells):
                cost += _METADATA_COST * doubt_factor**2
            elif has_header:
                filled_fraction = min(1, row.filled_count / self._median_filled)
                cost += _SKIPPED_NAMES_COST * filled_fraction * doubt_factor
            else:
                return math.inf
        if cost and not self.rows[start - 1].filled_count:
            cost -= min(cost, _BLANK_SEPARATOR_BONUS)
        return cost

    def _iter_headers(self, start: int, header_count: int | None) -> Iterator[tuple[int, float]]:
        """Yield the end and the cost of each header that begins at `start`."""
        first = self.rows[start]
        if header_count is not None:
            stop = start + header_count
            header = [row.cells for row in self.rows[start:stop]]
            yield stop, self._get_label_cost(header, first.is_comment) if header else 0
            return
        yield start, _NO_HEADER_COST * (1 + first.resembles_names)
        if not first.resembles_names or is_header_decoration(first.cells):
            return
        cost = _NUMERIC_LABELS_COST * bool(first.match_count) + _is_unit_row(first.cells)
        for stop in range(start + 1, min(start + _MAX_HEADER_ROWS, len(self.rows)) + 1):
            if stop > start + 1:
                if stop == len(self.rows) or not self.rows[stop - 1].filled_count:
                    return
                cost += self._get_join_cost(start, stop - 1)
            header = [self.rows[index].cells for index in self.get_label_rows(start, stop)]
            yield stop, cost + self._get_label_cost(header, first.is_comment)

    def _get_join_cost(self, start: int, index: int) -> float:
        """Return the cost of adding row `index` to the header that begins at `start`."""
        upper, row = self.rows[index - 1], self.rows[index]
        if row.is_annotation:
            return 0
        if row.is_comment != upper.is_comment or upper.is_annotation:
            return _DATA_AS_HEADER_COST
        precedes_keys = '{"' in "".join(self.rows[index + 1].cells[:1])
        if row.resembles_names and (
            is_group_row(upper.cells, row.cells)
            or (precedes_keys and self.rows[index + 1].is_annotation)
            or (_is_unit_row(row.cells) and row.mismatch_count)
            or (index > start + 1 and is_index_name_row(row.cells, upper.cells))
        ):
            return _EXPECTED_JOIN_COST
        if row.has_levels or not (row.mismatch_count or row.resembles_names):
            return _DATA_AS_HEADER_COST
        may_be_data = row.distinct_mismatch_count < 2 and (
            row.fills_text_column or len(row.cells) == 1
        )
        if row.match_count:
            return _NUMERIC_JOIN_COST
        if any(map(_COMMON_LABEL.fullmatch, row.cells)):
            return _JOIN_COST
        if may_be_data:
            return _UNLIKELY_JOIN_COST
        is_complete = all(upper.cells) and all(row.cells) and not has_duplicates(upper.cells)
        return _UNNEEDED_JOIN_COST if is_complete and index == start + 1 else _JOIN_COST

    def _get_label_cost(self, header: Sequence[Row], is_comment: bool) -> float:
        """Return the cost of labels that repeat, or that are absent above data."""
        labels = join_header_rows(header)
        cost = _DUPLICATE_LABELS_COST * has_duplicates(labels)
        if labels[0] == "#" and len(labels) == self._data_length + 1:
            labels = labels[1:]
        if is_comment and len(labels) != self._data_length:
            return cost + _DATA_AS_HEADER_COST
        if any(labels[len(self._fill_counts) :]):
            cost += _WIDTH_MISMATCH_COST
        if len(labels) == self._data_length - 1 and all(labels):
            return cost + _WIDTH_MISMATCH_COST
        if all(labels[1:]) and len(labels) > 1:
            labels[0] = labels[0] or "index"
        pairs = zip_longest(self._fill_counts, labels[: len(self._fill_counts)])
        unlabeled_count = sum(count for count, label in pairs if not label)
        return cost + _UNLABELED_DATA_COST * unlabeled_count / sum(self._fill_counts)


def _is_metadata(row: Row) -> bool:
    """Return True if `row` has a key such as "Account:", or a value that is a number or a time."""
    return row[0].endswith(":") or any(classify_cell(cell) in ("number", "time") for cell in row)


def _is_unit_row(row: Row) -> bool:
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in row) > count_filled(row)
