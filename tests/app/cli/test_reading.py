import json

import pytest
import typer
from typer.main import get_command
from typer.testing import CliRunner

from gainscope.app.cli import app
from gainscope.app.cli.reading import ReadingOptions, with_reading_options
from gainscope.engine import InputError
from tests.commands import invoke_command

SENSOR_CSV = (
    "day;level;id;code\n01/02/2024;-200;9007199254740993;1\n03/02/2024;1,5;1;2\n04/02/2024;NA;2;2\n"
)


def test_typer_parses_options_from_the_replaced_signature():
    calls = []

    def record_call(count: int = 0, *, reading: ReadingOptions):
        calls.append((count, reading))

    test_app = typer.Typer()
    test_app.command()(with_reading_options(record_call))
    CliRunner().invoke(test_app, ["--count=3", "--skip-rows=2", "--ignore=a", "--ignore=b"])
    assert calls == [(3, ReadingOptions(skip_rows=2, ignore=["a", "b"]))]


def test_every_command_has_the_reading_options():
    for command in get_command(app).commands.values():
        assert {"sheet", "dates", "kind", "missing"} <= {option.name for option in command.params}


def test_options_apply_to_stdin_and_notes_go_to_stderr():
    options = (
        "--format json --dates day-first --missing -200 --missing-in id=1 --kind code=category"
    )
    result = invoke_command("describe", "-", *options.split(), input=SENSOR_CSV)
    day, level, key, code = json.loads(result.stdout)["columns"]
    assert (day["min"], level["missing"], code["kind"]) == ("2024-02-01 00:00:00", 2, "category")
    assert (key["missing"], key["max"]) == (1, "9007199254740993")
    assert "Note: 'level': 1 cell ('NA') read as missing." in result.stderr


def test_ambiguous_column_is_an_error_unless_ignored():
    with pytest.raises(InputError, match=r"'day'.*--dates"):
        invoke_command("describe", "-", input=SENSOR_CSV)
    result = invoke_command("describe", "-", "--ignore", "day", input=SENSOR_CSV)
    assert result.stdout.startswith("3 rows, 3 columns")


def test_assignment_without_equals_sign_is_a_usage_error():
    assert invoke_command("describe", "cars", "--kind", "category").exit_code == 2


def test_progress_is_shown_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TTY_INTERACTIVE", "1")
    monkeypatch.setenv("TERM", "xterm")
    ReadingOptions().read_table("iris")
    stdout, stderr = capsys.readouterr()
    assert not stdout and "Reading iris" in stderr and "100%" in stderr


@pytest.mark.parametrize("command", ["describe", "export"])
def test_missing_sentinel_is_reported_until_declared(command):
    csv_text = "a,b,c\n-200,1,2\n3,-200,4\n5,6,-200\n"
    expected = "-200 is the lowest value of 3 columns. If it means missing, add --missing -200."
    assert expected in invoke_command(command, "-", input=csv_text).stderr
    assert "lowest" not in invoke_command(command, "-", "--missing", "-200", input=csv_text).stderr
