"""`python -m benchmarks.features [PART...]`: every feature on generated orders, at two sizes.

The parts select tables (small, long, wide), sizes (1x, 10x) or interfaces (python, command, page).
The part `cpu` reports the Python process's CPU time instead of wall-clock time.

Each measurement runs in a new process, forked from one that has only imported the libraries.
"""

from __future__ import annotations

import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable, Collection
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.features import commands, page, python
from benchmarks.features.orders import make_orders_frame

TABLE_SHAPES = {
    "small": {"1x": (500, 16), "10x": (5_000, 16)},
    "long": {"1x": (50_000, 21), "10x": (500_000, 21)},
    "wide": {"1x": (1_000, 300), "10x": (1_000, 3_000)},
}
SIZES = ("1x", "10x")
INTERFACES = ("python", "command", "page")
PRELOADED_MODULES = ["gainscope.app.cli", "gainscope.engine", "gainscope.engine.kernels.runtime"]

_FORK_CONTEXT = multiprocessing.get_context("forkserver")
_COLUMN_WIDTH = 23

type Timings = dict[str, dict[str, float]]
"""Seconds, by column heading and then by feature."""


def call_in_new_process[T](function: Callable[..., T], *args: object) -> T:
    with ProcessPoolExecutor(1, _FORK_CONTEXT) as executor:
        return executor.submit(function, *args).result()


def time_interfaces(path: Path, interfaces: Collection[str], clock: Callable[[], float]) -> Timings:
    timings: Timings = {}
    if "python" in interfaces:
        timings["Python, again"] = call_in_new_process(python.time_features, path, clock)
    if "command" in interfaces:
        timings["command"] = {
            feature: call_in_new_process(commands.time_feature, path, clock, feature)
            for feature in commands.COMMANDS
        }
    if "page" in interfaces:
        first_use, second_use = call_in_new_process(page.time_features, path, clock)
        timings["page, first"], timings["page, again"] = first_use, second_use
    return timings


def print_timings(title: str, timings_by_size: list[Timings]) -> None:
    def format_cell(heading: str, feature: str) -> str:
        times = [
            timings[heading][feature] for timings in timings_by_size if feature in timings[heading]
        ]
        growth = f"{times[1] / times[0]:5.1f}×" if len(times) == 2 else ""
        return "".join(f"{seconds:7.3f}" for seconds in times) + growth

    columns = timings_by_size[0]
    print(f"\n{title}\n{'':18}", *(heading.rjust(_COLUMN_WIDTH) for heading in columns), sep="")
    for feature in dict.fromkeys(feature for column in columns.values() for feature in column):
        cells = (format_cell(heading, feature).rjust(_COLUMN_WIDTH) for heading in columns)
        print(f"{feature:18}", *cells, sep="", flush=True)


def main(parts: set[str]) -> None:
    if unknown_parts := parts - {*TABLE_SHAPES, *SIZES, *INTERFACES, "cpu"}:
        sys.exit(f"There is no part {min(unknown_parts)!r}.\n{__doc__}")
    table_names, sizes, interfaces = (
        [choice for choice in choices if choice in parts] or choices
        for choices in (TABLE_SHAPES, SIZES, INTERFACES)
    )
    clock = time.process_time if "cpu" in parts else time.perf_counter
    _FORK_CONTEXT.set_forkserver_preload(PRELOADED_MODULES)
    print("Seconds at each size, and their ratio, excluding the libraries' import time.")
    if "command" in interfaces:
        describe_seconds = commands.time_subprocess("describe", "cars")
        rank_seconds = commands.time_subprocess("rank", "cars", "--where", "origin = 'USA'")
        print(
            f"With their imports, describe takes {describe_seconds:.1f} s on cars, "
            f"and rank {rank_seconds:.1f} s."
        )
    for name in table_names:
        shapes, timings_by_size = [TABLE_SHAPES[name][size] for size in sizes], []
        for shape in shapes:
            with tempfile.TemporaryDirectory() as directory:
                path = Path(directory) / "orders.csv"
                make_orders_frame(*shape).to_csv(path, index=False)
                timings_by_size.append(time_interfaces(path, interfaces, clock))
        shapes_text = " and ".join("{:,} × {:,}".format(*shape) for shape in shapes)
        print_timings(f"{name}: {shapes_text}", timings_by_size)


if __name__ == "__main__":
    main(set(sys.argv[1:]))
