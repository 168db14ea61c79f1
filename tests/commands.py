"""Helpers that run `gainscope`, in the test process or in a subprocess."""

import os
import subprocess
import sys

from typer.testing import CliRunner

from gainscope.app.cli import app

TOKEN = "a-token-from-the-environment"
MAIN_PROGRAM = "from gainscope.app.cli import main; main()"


def invoke_command(*arguments, **options):
    """Return Typer's `Result`, whatever the exit code. An `InputError` propagates."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def run_command(*arguments):
    """Like `invoke_command`, but assert that the exit code is 0."""
    result = invoke_command(*arguments)
    assert result.exit_code == 0, result.output
    return result


def get_command_output(*arguments):
    return run_command(*arguments).stdout


def run_in_subprocess(*arguments, setup_code=""):
    """Run `setup_code` and then the command in a new interpreter, and capture its output."""
    command = [sys.executable, "-c", f"{setup_code}\n{MAIN_PROGRAM}", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def launch_server(tmp_path, *arguments):
    """Start `gainscope serve` in a subprocess, on a free port and with `TOKEN`."""
    options = ["--no-browser", "--port", "0", "--state", tmp_path / "state"]
    return subprocess.Popen(
        [sys.executable, "-c", MAIN_PROGRAM, "serve", *arguments, *options],
        env=os.environ | {"GAINSCOPE_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
