"""The examples and tables in the manual match the product.

A page's `python` blocks run in order, in an empty directory. Each `$ gainscope` line of a `console`
block runs, and must print what follows it; a line of `…` stands for any lines. Commands in `sh`
blocks name the reader's own files or start servers, so they are parsed but not run.
"""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from gainscope import engine
from gainscope.app.cli import app
from tests.commands import get_command_output

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
COMMANDS = get_command(app).commands

# A Python block with one of these needs a cluster or a browser, so it is only compiled here.
COVERED_ELSEWHERE = {
    "cluster=": "tests/engine/cluster/test_loader.py",
    "explore(": "tests/browser/test_notebook.py",
}

DECIMAL = re.compile(r"\d+\.\d+")
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def get_code_blocks(page, language):
    matches = FENCE.findall(page.read_text(encoding="utf-8"))
    return [body for block_language, body in matches if block_language == language]


def get_prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def parametrize_pages(language):
    pages = [page for page in PAGES if get_code_blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def parse_arguments(line):
    """The words after `gainscope`, or None if the line runs something else."""
    matches = re.search(r"(?:^|\| |&& )(?:uv run (?:--\S+ )*)?gainscope(?: (.*)|$)", line)
    return matches and (shlex.split(matches[1] or "", comments=True) or ["serve"])


def split_lines(text):
    """The rule under a table's headings need not be shown."""
    return [line.rstrip() + "\n" for line in text.strip("\n").split("\n") if set(line) != {"─"}]


def assert_same_formula(expected, output):
    """The last digit of a fitted weight varies with the processor's instruction set."""
    expected_weights = [float(weight) for weight in DECIMAL.findall(expected)]
    weights = [float(weight) for weight in DECIMAL.findall(output)]
    assert weights == pytest.approx(expected_weights, rel=2e-3)
    assert matches_output(DECIMAL.sub("0", expected), DECIMAL.sub("0", output))


def matches_output(expected, output):
    parts = ("(?:.*\n)*?" if line == "…\n" else re.escape(line) for line in split_lines(expected))
    return re.fullmatch("".join(parts), "".join(split_lines(output)))


@pytest.fixture
def empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@parametrize_pages("python")
def test_python_examples_run(page, empty_directory):
    names = {}
    for block in get_code_blocks(page, "python"):
        code = compile(block, page.name, "exec")
        if not any(marker in block for marker in COVERED_ELSEWHERE):
            exec(code, names)


@pytest.mark.parametrize(("marker", "test"), COVERED_ELSEWHERE.items())
def test_an_example_that_is_not_run_has_a_test_of_its_own(marker, test):
    assert marker in (ROOT / test).read_text(encoding="utf-8")


@parametrize_pages("console")
def test_commands_print_the_documented_output(page, empty_directory):
    for block in get_code_blocks(page, "console"):
        for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            line, _, expected = example.partition("\n")
            arguments = parse_arguments(line)
            assert arguments and arguments[0] != "serve", f"Put this in an sh block: {line}"
            output = get_command_output(*arguments)
            if arguments[0] == "formula":
                assert_same_formula(expected, output)
            else:
                assert matches_output(expected, output), f"$ {line}\n{output}"


def test_output_comparison_detects_differences():
    assert matches_output("a\n…\nd\n", "a  \nb\nc\nd\n")
    assert not matches_output("a\n…\nc\n", "a\nb\nc\nd\n")
    assert not matches_output("a\nc\n", "a\nb\nc\n")


@parametrize_pages("sh")
def test_commands_that_are_not_run_are_well_formed(page):
    for line in "".join(get_code_blocks(page, "sh")).replace("\\\n", "").split("\n"):
        if arguments := parse_arguments(line):
            name, *rest = arguments
            COMMANDS[name].make_context(name, rest)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", get_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", get_prose(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


def get_code_words(cell):
    return set(re.findall(r"`([-\w]+)", cell))


def get_reference_rows(section):
    """The cells of the tables under a heading of the reference."""
    text = REFERENCE.partition(f"# {section}\n")[2].partition("\n#")[0]
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in text.split("\n") if line[:3] == "| `"]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_gives_a_command_its_options(name):
    (formats,) = (
        row[2] for row in get_reference_rows("Commands") if name in get_code_words(row[0])
    )
    listed = {"--cluster", *["--format"] * bool(get_code_words(formats))}
    listed |= get_code_words(get_prose(ROOT / "docs" / "files.md").partition("## Options")[2])
    for option, _, commands in get_reference_rows("Asking a question"):
        if (name in get_code_words(commands)) != ("all but" in commands):
            listed |= get_code_words(option)
    for command, options in get_reference_rows("Each command's own options"):
        if name in get_code_words(command):
            listed |= get_code_words(options)
    listed = {option for option in listed if option.startswith("--")}

    options = [p for p in COMMANDS[name].params if p.opts[0].startswith("--")]
    spellings = [{*option.opts, *option.secondary_opts} for option in options]
    assert [names for names in spellings if not names & listed] == []
    assert listed <= set().union(*spellings)
    kinds = [repr(o.type_descriptor.annotation) for o in options if o.name == "format"]
    assert get_code_words(formats) == {c for kind in kinds for c in re.findall(r"'(\w+)'", kind)}


@pytest.mark.parametrize("row", get_reference_rows("Output"), ids=lambda row: row[0].strip("` "))
def test_the_reference_gives_the_keys_of_the_json(row):
    (name,), keys, fields = map(get_code_words, row)
    where_option = [] if name == "describe" else ["--where", "origin = 'USA'"]
    shape_option = ["--shape", "tanh(weight)"] if name == "formula" else []
    arguments = ["cars", "cylinders"] if name == "values" else ["cars"]
    result = json.loads(
        get_command_output(name, *arguments, *where_option, *shape_option, "--format", "json")
    )
    assert set(result) == keys
    lists = [value for value in result.values() if isinstance(value, list)]
    assert {key for items in lists if isinstance(items[0], dict) for key in items[0]} == fields


def test_the_reference_lists_the_public_names():
    assert {name for row in get_reference_rows("Python") for name in get_code_words(row[0])} == {
        *engine.__all__
    }
