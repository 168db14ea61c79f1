"""The options for groups, unknown rows and column roles, in every command that has them."""

import io
import json

import pandas as pd
import pytest

from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.features.panel.payloads import build_panel_payload
from gainscope.app.state import State
from gainscope.engine import InputError, read_table
from gainscope.engine.conditions import parse_condition
from tests.app.generated_tables import (
    INCIDENT,
    UNANSWERED_COUNT,
    make_incident_series,
    make_order_lines,
)
from tests.commands import get_command_output, invoke_command, run_command

RUSH, LATE, LIKED = (["--where", f"{name} = 'yes'"] for name in ("rush", "late", "liked"))


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / "orders.parquet"
    make_order_lines().to_parquet(path)
    return path


def get_json(*arguments):
    return json.loads(get_command_output(*arguments, "--format", "json"))


@pytest.mark.parametrize(
    "command",
    [["rank"], ["rule"], ["pair"], ["tree"], ["report"], ["formula", "--shape", "tanh(fee)"]],
    ids=lambda command: command[0],
)
@pytest.mark.slow
def test_every_command_states_its_groups(orders, command):
    assert "Counted as 400 orders." in run_command(*command, orders, *RUSH).output
    assert "Counted as" not in run_command(*command, orders, *RUSH, "--no-groups").output


def test_a_group_column_and_its_period_can_be_chosen(orders, tmp_path):
    assert get_json("rank", orders, *RUSH, "--group-by", "fee")["group_column"] == "fee"
    make_incident_series().to_parquet(path := tmp_path / "series.parquet")
    options = ["--where", "errors > 2", "--group-by", "when", "--group-period", "day"]
    result = get_json("rank", path, *options)
    assert (result["group_column"], result["group_period"], result["groups"]) == ("when", "day", 84)


def test_contradictory_options_and_unmatched_patterns_are_rejected(orders):
    assert invoke_command("rank", orders, *RUSH, "--no-groups", "--group-by", "fee").exit_code == 2
    assert invoke_command("rank", orders, *RUSH, "--group-period", "day").exit_code == 2
    with pytest.raises(InputError, match="nothing_"):
        invoke_command("rank", orders, *RUSH, "--leave-out", "nothing_*")


@pytest.mark.parametrize(
    ("options", "row_count"), [([], 1200 - UNANSWERED_COUNT), (["--include-unknown"], 1200)]
)
def test_the_ranking_the_rule_and_the_report_count_the_same_rows(orders, options, row_count):
    for command in ("rank", "rule"):
        assert get_json(command, orders, *LIKED, *options)["rows"] == row_count
    assert f" of {row_count:,} rows selected" in get_command_output(
        "report", orders, *LIKED, *options
    )


def test_patterns_set_the_role_of_many_columns(orders):
    options = ["--leave-out", "complaint_*", "--identifier", "d*", "--not-identifier", "*_id"]
    not_ranked = get_json("rank", orders, *LATE, *options)["not_ranked"]
    assert not_ranked["left_out"] == [f"complaint_{number}" for number in range(1, 7)]
    assert not_ranked["identifier"] == ["delay", "distance"]


def test_every_format_lists_the_findings_of_the_page(orders):
    table = read_table(orders)
    resolved = ResolvedState(State(selection=parse_condition(LATE[1], table)), table)
    panel = build_panel_payload(resolved)
    expected = [row.name for row in panel.ranked]
    assert expected[:2] == ["delay", "complaint_1"]
    assert panel.n_columns + sum(line.count for line in panel.unranked) == len(table.names)

    result = get_json("rank", orders, *LATE, "--top", 3)
    assert [record["attribute"] for record in result["attributes"]] == expected[:3]
    csv_text = get_command_output("rank", orders, *LATE, "--format", "csv")
    frame = pd.read_csv(io.StringIO(csv_text), index_col="attribute")
    assert frame.same_story_as["complaint_6"] == "complaint_1"
    assert frame.is_identifier["line_id"] and frame.is_exact_match["delay"]

    text = get_command_output("rank", orders, *LATE)
    numbered = [line.split()[1] for line in text.split("\n")[2:] if line[:2].strip().isdigit()]
    assert numbered[: len(expected)] == expected
    assert "exact match" in text and "same story: complaint_2, complaint_3 and 3 more" in text
    report = get_command_output("report", orders, *LATE)
    for line in panel.unranked[1:]:
        statement = f"{line.label}: {', '.join(line.names)}"
        assert statement in text and statement in report


def test_shift_test_failures_follow_their_heading(tmp_path):
    make_incident_series().to_parquet(path := tmp_path / "series.parquet")
    for command in ("rank", "report"):
        output = get_command_output(command, path, "--where", INCIDENT)
        before, after = output.split("True of these rows, but any period shows as much")
        assert "errors" in before and "tide" not in before and "tide" in after
    records = get_json("rank", path, "--where", INCIDENT, "--top", 2)["attributes"]
    assert [record["passes_shift_test"] for record in records] == [True, False]
