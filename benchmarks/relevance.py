"""Print the top five findings, as the panel shows them, for selections of public tables.

    python -m benchmarks.relevance [part of a file name ...]

GAINSCOPE_TEST_DATA names the directory of the tables. The output is for a reader to judge.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

from gainscope.engine import Table, rank, read_table
from gainscope.engine.conditions import to_words
from gainscope.engine.core.formatting import truncate_text
from gainscope.engine.findings import DuplicateGroup, collect_findings

SHOWN_COUNT = 5
_MAX_TEXT_LENGTH = 150

SELECTIONS: dict[str, list[tuple[str, str | None]]] = {
    "analysis/superstore.csv": [
        ("Profit < 0", None),
        ("\"Ship Mode\" = 'Same Day'", None),
        ("Sales > 1000", None),
        ("\"Order Date\" >= '2022-01-01'", "\"Order Date\" BETWEEN '2021-01-01' AND '2021-12-31'"),
        ("Segment = 'Corporate'", None),
        ("Discount >= 0.5", None),
        ("Region = 'Central'", None),
    ],
    "analysis/nonvoters.csv": [
        ("voter_category = 'rarely/never'", None),
        ("voter_category = 'always'", None),
        ("ppage < 30", None),
        ("race = 'Black'", None),
    ],
    "analysis/thanksgiving.csv": [
        ("\"Do you typically pray before or after the Thanksgiving meal?\" = 'Yes'", None),
        ("\"Will you shop any Black Friday sales on Thanksgiving Day?\" = 'Yes'", None),
        ("Age = '60+'", None),
        ("\"US Region\" = 'New England'", None),
    ],
    "analysis/bgl.csv": [("Label <> '-'", None), ("Component = 'APP'", None)],
    "analysis/openstack.csv": [("Level = 'WARNING'", None), ("EventId = 'E25'", None)],
    "analysis/flights.csv.zip": [
        ("dep_time IS NULL", None),
        ("dep_delay > 60", None),
        ("month = 2 AND day BETWEEN 8 AND 9", None),
        ("carrier = 'EV'", None),
        ("arr_delay < -30", None),
    ],
    "analysis/weather.csv": [
        ("visib < 1", None),
        ("precip > 0", None),
        ("time_hour >= '2013-07-15' AND time_hour < '2013-07-21'", None),
        ("time_hour >= '2013-02-08 12:00' AND time_hour < '2013-02-09 12:00'", None),
        ("wind_speed > 25", None),
    ],
    "analysis/sms_spam.csv": [("type = 'spam'", None)],
    "wild/titanic.csv": [("Survived = 1", None), ("Pclass = 1", None), ("Age < 12", None)],
    "wild/penguins.csv": [("species = 'Gentoo'", None), ("sex = 'male'", None)],
    "wild/AmesHousing.txt": [("SalePrice > 300000", None), ('"Year Built" < 1930', None)],
    "wild/adult.data": [("\"column 15\" = '>50K'", None)],
    "wild/Khan_xtrain.csv": [("V1 >= 0.8", None)],
}
"""For each file, conditions and their baselines."""


def print_findings(table: Table, where: str, against: str | None) -> None:
    ranking = rank(table, where, against=against)
    findings = collect_findings(ranking)
    print(where + (f" against {against}" if against else ""))
    grouping = f", counted as {ranking.grouping.text}" if ranking.grouping else ""
    print(f"  {ranking.n_selected:,} of {ranking.n_rows:,} rows{grouping}")
    if not findings.ranked:
        print("  No findings.")
    for group in findings.ranked[:SHOWN_COUNT]:
        print(_format_group(group, table))
    if failed := findings.failed_shift_test[: max(SHOWN_COUNT - len(findings.ranked), 0)]:
        print("  Other periods show these too:")
        print("\n".join(_format_group(group, table) for group in failed))
    if findings.identifiers:
        print(f"  Identifiers and weights: {', '.join(findings.identifiers)}")
    print()


def _format_group(group: DuplicateGroup, table: Table) -> str:
    attribute = group.representative
    assert attribute.side is not None
    text = truncate_text(to_words(attribute.side, table), _MAX_TEXT_LENGTH)
    if group.is_exact_match:
        text += "  (exact match)"
    if group.duplicates:
        text += f"  (+{len(group.duplicates)}: {truncate_text(', '.join(group.names[1:]), 60)})"
    rates = f"precision {attribute.precision:4.0%} recall {attribute.recall:4.0%}"
    return f"    {attribute.score:.2f} {rates}  {text}"


def main(name_parts: list[str]) -> None:
    if "GAINSCOPE_TEST_DATA" not in os.environ:
        print("Skipped: GAINSCOPE_TEST_DATA is not set.")
        return
    for file_name, selections in SELECTIONS.items():
        if not name_parts or any(part in file_name for part in name_parts):
            print(f"== {file_name}")
            table = read_table(Path(os.environ["GAINSCOPE_TEST_DATA"]) / file_name)
            for where, against in selections:
                print_findings(table, where, against)


if __name__ == "__main__":
    main(sys.argv[1:])
