import csv
import io
import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from gainscope.engine import InputError
from tests.commands import run_command

EXAMPLE = "iris --target species --hold-out 0,50,100 --measure information_gain --no-chance"
EXPECTED_PATH = """\
1. petal length ≤ 2.45? no (4.7)
2. petal width ≤ 1.75? yes (1.4)
3. petal length ≤ 4.95? yes (4.7)
4. petal width ≤ 1.65? yes (1.4)
Verdict: versicolor (100% of 46 rows)
"""


def run_tree(command_line, *arguments):
    return run_command("tree", *command_line.split(), *arguments)


def test_documented_example_prints_outline_accuracy_and_path():
    stdout = run_tree(EXAMPLE, "--row", "50").stdout
    assert stdout.startswith("petal length ≤ 2.45?  [147 rows")
    assert "Held-out accuracy 100%, against 33.3% for the majority class" in stdout
    assert EXPECTED_PATH in stdout


@pytest.mark.parametrize(
    ("row", "species"), [(0, "setosa"), (50, "versicolor"), (100, "virginica")]
)
def test_json_has_nodes_evaluation_and_path(row, species):
    result = json.loads(run_tree(EXAMPLE, "--format=json", f"--row={row}").stdout)
    assert result["path"]["prediction"] == species
    assert list(result["path"]) == ["steps", "leaf", "prediction", "verdict", "actual"]
    assert list(result["path"]["steps"][0]) == [
        "question",
        "column",
        "value",
        "value_words",
        "answer",
    ]
    assert result["held_out"]["confusion"] == [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert result["nodes"][0]["split_point"] == 2.45


def test_value_options_define_the_traced_row():
    assert (
        EXPECTED_PATH
        in run_tree(EXAMPLE, "--value=petal length=4.7", "--value=petal width=1.4").stdout
    )


def test_export_formats_print_diagnostics_to_stderr():
    dot = run_tree(EXAMPLE, "--format=dot", "--row=50")
    assert dot.stdout.startswith("digraph") and dot.stdout.endswith("}\n")
    assert EXPECTED_PATH in dot.stderr
    assert ElementTree.fromstring(run_tree(EXAMPLE, "--format=svg").stdout).tag.endswith("svg")
    assert run_tree(EXAMPLE, "--format=sql").stdout.count("WHEN") == 9
    assert len(list(csv.DictReader(io.StringIO(run_tree(EXAMPLE, "--format=csv").stdout)))) == 17


def test_selected_on_columns_are_excluded():
    stdout = run_tree("cars --depth 1", "--where", "origin = 'USA'").stdout
    assert stdout.startswith("displacement ≤ 190.5?")
    assert "Left out, as selected on: origin." in stdout


@pytest.fixture
def control_character_file(tmp_path):
    path = tmp_path / "table.parquet"
    pd.DataFrame({"a=\x1b[2J": [1, 2] * 9, "y": ["no\x1b[2J", "yes"] * 9}).to_parquet(path)
    return str(path)


@pytest.mark.parametrize("output_format", ["table", "dot", "svg"])
def test_control_characters_are_escaped(control_character_file, output_format):
    result = run_tree(
        "--target y", control_character_file, "--value", "a=\x1b[2J=1", "--format", output_format
    )
    assert r"Verdict: no\x1b[2J" in result.output
    assert "\x1b" not in result.output


def test_piped_sql_is_not_escaped(control_character_file):
    assert "THEN 'no\x1b[2J'" in run_tree("--target y --format sql", control_character_file).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("iris", "--where COND or --target"),
        ("iris --target species --row 150", "0 to 149"),
        ("iris --target species --value specis=1", "Did you mean 'species'"),
        ("iris --target species --depth 0", "from 1 to 64"),
    ],
)
def test_invalid_arguments_raise_input_error(arguments, message):
    with pytest.raises(InputError, match=message):
        run_tree(arguments)
