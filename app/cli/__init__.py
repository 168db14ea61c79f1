"""The `gainscope` command. Subcommands import the engine lazily, so that `--help` is fast."""

import atexit
import gc
import io
import os
import sys

import typer

from gainscope.app.cli import describe, export, findings, formula, rank, serve, tree, values
from gainscope.app.cli.output import print_diagnostic

_GC_GENERATION_0_THRESHOLD = 100_000

app = typer.Typer(
    help="Select rows of a table and see at once what sets them apart.",
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("serve")(serve.run_serve)
app.command("rank")(rank.run_rank)
app.command("describe")(describe.run_describe)
app.command("rule")(findings.run_rule)
app.command("pair")(findings.run_pair)
app.command("values")(values.run_values)
app.command("tree")(tree.run_tree)
app.command("formula")(formula.run_formula)
app.command("export")(export.run_export)
app.command("report")(export.run_report)


def main() -> None:
    """Run the subcommand in `sys.argv`. An `InputError` prints its message and exits with 2."""
    # The imports allocate a million long-lived objects, which each full collection would traverse.
    gc.set_threshold(_GC_GENERATION_0_THRESHOLD)
    atexit.register(gc.freeze)
    # Legacy Keras is not installed, so TensorFlow loads no Keras: a third of its import time.
    os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")
    # Redirected output otherwise has a legacy code page on Windows, which lacks "≤".
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(_add_default_command(sys.argv[1:]))
    except ValueError as error:
        from gainscope.engine import InputError

        if not isinstance(error, InputError):
            raise
        print_diagnostic(*f"Error: {error}".split("\n"))
        sys.exit(2)


def _add_default_command(arguments: list[str]) -> list[str]:
    """Insert "serve" if there are no `arguments`, or if they start with one of its options."""
    has_command = arguments and (arguments[0] == "--help" or not arguments[0].startswith("-"))
    return arguments if has_command else ["serve", *arguments]
