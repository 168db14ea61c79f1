"""The entry point, run in a subprocess."""

import pytest

from tests.commands import run_in_subprocess


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cars"], "--where"),
        (["cars", "--where", "wieght > 3"], "weight"),
        (["cars", "--where", "year > 0"], "Every row is selected"),
        (["absent.csv", "--where", "x > 0"], "absent.csv"),
    ],
)
def test_invalid_input_exits_with_code_2_and_a_message(arguments, message):
    result = run_in_subprocess("rank", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", [[], ["rank"], ["serve"]])
def test_help_imports_neither_engine_nor_bokeh(command):
    blocked_modules = ["gainscope.engine", "tensorflow", "pandas", "bokeh"]
    setup_code = f"import sys; sys.modules.update(dict.fromkeys({blocked_modules}))"
    result = run_in_subprocess(*command, "--help", setup_code=setup_code)
    assert result.returncode == 0
    assert "Usage" in result.stdout
    assert (command or ["rank"])[0] in result.stdout


@pytest.mark.slow
def test_rank_does_not_import_keras():
    setup_code = "import atexit, sys; atexit.register(lambda: print('keras' in sys.modules))"
    result = run_in_subprocess("rank", "cars", "--where", "year > 80", setup_code=setup_code)
    assert result.stdout.endswith("\nFalse\n")


def test_an_option_without_a_command_goes_to_serve():
    result = run_in_subprocess("--state", "directory", "--help")
    assert (result.returncode, "--upload-limit" in result.stdout) == (0, True)


def test_redirected_output_is_utf_8_under_a_legacy_code_page(tmp_path):
    (path := tmp_path / "signs.csv").write_text("x ≤ 1\n1\n2\n", encoding="utf-8")
    setup_code = "import sys; sys.stdout.reconfigure(encoding='cp1252')"
    assert "x ≤ 1" in run_in_subprocess("describe", str(path), setup_code=setup_code).stdout
