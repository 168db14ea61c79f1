"""Each feature as a command, which reads the table and compiles its kernels every time."""

from __future__ import annotations

import io
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from benchmarks.features import orders
from benchmarks.timing import time_call
from gainscope.app.cli import main

_WHERE = ("--where", orders.SELECTIONS[0])
_TOP = ("--top", 20)

COMMANDS = {
    "open": ("describe",),
    "rank": ("rank", *_WHERE, *_TOP, "--same-story"),
    "rank every column": ("rank", *_WHERE),
    "rank by 12 classes": ("rank", "--target", orders.TARGET, *_TOP),
    "focus and baseline": (
        *("rank", *_WHERE, *_TOP),
        *("--within", orders.FOCUS, "--against", orders.BASELINE),
    ),
    "what else": ("rank", *_WHERE, *_TOP, "--given", orders.TOP_COLUMN),
    "rule": ("rule", *_WHERE),
    "best pair": ("pair", *_WHERE),
    "tree": ("tree", *_WHERE),
    "tree of 12 classes": ("tree", "--target", orders.TARGET),
    "formula": ("formula", *_WHERE, "--rounds", orders.FORMULA_ROUNDS),
    "export CSV": ("export", *_WHERE),
    "export Parquet": ("export", *_WHERE, "--format", "parquet"),
    "report": ("report", *_WHERE),
}


def time_feature(path: Path, clock: Callable[[], float], feature: str) -> float:
    """Return the seconds that the command for `feature` takes. Call it once per process."""
    command, *options = COMMANDS[feature]
    sys.argv = ["gainscope", command, str(path), *map(str, options)]
    output_path = path.with_name("stdout")
    with (
        output_path.open("w") as file,
        redirect_stdout(file),
        redirect_stderr(io.StringIO()) as stderr,
    ):
        start_time = clock()
        try:
            main()
        except SystemExit as system_exit:
            assert not system_exit.code, stderr.getvalue()
        seconds = clock() - start_time
    assert output_path.stat().st_size
    return seconds


def time_subprocess(*arguments: str) -> float:
    """Return the seconds that a command takes, including interpreter startup and imports."""
    command = [sys.executable, "-c", "from gainscope.app.cli import main; main()", *arguments]
    return time_call(subprocess.run, command, capture_output=True, check=True)[1]
