"""Page latency: from pointer release to repaint, and from the command to the first ranking.

`python -m benchmarks.page [PART...]` runs some of: start, cars, long, wide, longest. Each time is
compared with that of `bare_page`, measured just before and just after in the same browser.
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from statistics import median
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks import bare_page
from benchmarks.servers import serve_in_subprocess, serve_in_thread, wait_for_warm_up
from benchmarks.tables import make_realistic_frame
from gainscope.app.dashboard.resolved_state import ResolvedState
from gainscope.app.state import State
from gainscope.engine import Table, read_table
from tests.browser.page_object import Page, start_chromium

REPEAT_COUNT = 11


class Case(NamedTuple):
    title: str
    create_table: Callable[[], Table]
    target_ratio: float
    """The highest acceptable latency, as a multiple of the bare page's."""


CASES = {
    "cars": Case("cars", lambda: read_table("cars"), 1),
    "long": Case("1M × 100", lambda: Table(make_realistic_frame(1_000_000, 100)), 1.7),
    "wide": Case("2,000 × 20,000", lambda: Table(make_realistic_frame(2_000, 20_000)), 1.7),
    "longest": Case("10M × 20", lambda: Table(make_realistic_frame(10_000_000, 20)), 3),
}

# The timer ends after the last frame that painted a figure or handled a server message.
INSTALL_TIMER_SCRIPT = """
const timer = (window.timer = {});
const recordEnd = () => setTimeout(() => (timer.end = performance.now()));
addEventListener("pointerup", (event) => Object.assign(timer, {start: event.timeStamp}), true);
addEventListener("pointerdown", () => Object.assign(timer, {start: null, hasReply: false}), true);
for (const view of Bokeh.index.all_views()) view.repainted?.connect(recordEnd);
const handleReply = () => ((timer.hasReply = true), requestAnimationFrame(recordEnd));
Bokeh.documents[0].on_message("gainscope", handleReply);
Bokeh.documents[0].on_change(({attr}) => attr === "data" && handleReply());
"""

READ_TIMER_SCRIPT = """
const resolve = arguments[0];
const interval = setInterval(() => {
  const isIdle = timer.hasReply && document.body.dataset.settled !== "false";
  if (!isIdle || !(timer.end > timer.start) || performance.now() - timer.end < 300) return;
  clearInterval(interval);
  resolve(timer.end - timer.start);
}, 100);
"""

READ_STATE_SCRIPT = """
const resolve = arguments[0];
import("./assets/core/transport.js").then(
  ({getPayload}) => resolve(JSON.stringify(getPayload("state"))));
"""

FIND_TALL_BARS_SCRIPT = """
return [...document.querySelectorAll(".across .bar")].filter(
  (bar) => 2 * bar.querySelector("i").offsetHeight > bar.offsetHeight);
"""


class TimedPage(Page):
    """A page that is not polled through WebDriver, because polling would take a core from it."""

    def wait_until_idle(self) -> TimedPage:
        return self

    def read_latency_ms(self) -> float:
        """Wait for the last gesture's repaint, and return its latency."""
        return float(self.driver.execute_async_script(READ_TIMER_SCRIPT))


def time_lassos(page: TimedPage, rng: np.random.Generator) -> Iterator[float]:
    """Yield the latencies of random lassos near the center of the left plot, indefinitely."""
    left, right, bottom, top = page.get_plot_window("scatter")
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    while True:
        radii = rng.uniform(0.08, 0.22) * rng.uniform(0.85, 1.15, len(angles))
        x, y = rng.uniform(0.35, 0.65, (2, 1)) + radii * [np.cos(angles), np.sin(angles)]
        points = np.column_stack([left + x * (right - left), bottom + y * (top - bottom)])
        page.drag_lasso("scatter", points.tolist())
        yield page.read_latency_ms()


def time_bar_clicks(page: TimedPage, rng: np.random.Generator) -> Iterator[float]:
    """Yield the latency of one click on each bar that is over half its histogram's height."""
    bars = page.run_script(FIND_TALL_BARS_SCRIPT)
    for index in rng.permutation(len(bars)):
        page.click(bars[index])
        yield page.read_latency_ms()


def check_page(page: Page, table: Table) -> None:
    """Assert that the page shows what the engine computes from scratch for the page's state."""
    state = msgspec.json.decode(page.driver.execute_async_script(READ_STATE_SCRIPT), type=State)
    resolved = ResolvedState(state, table)
    assert resolved.selected and page.selected_count == resolved.selected.count
    if resolved.selected.count:
        names = [group.representative.name for group in resolved.grouped_ranking.ranked]
        assert page.ranking[: len(names)] == names
        assert len(names) < 2 or page.get_text("#top-two-title") == " × ".join(names[:2])


def load_bare_page(page: Page, url: str) -> float:
    """Load the bare page, and return the seconds until it is drawn."""
    start_time = time.perf_counter()
    page.driver.get(url)
    page.wait_until(lambda: page.run_script("return window.Bokeh?.documents[0]?.is_idle"))
    return time.perf_counter() - start_time


def time_bare_page(page: TimedPage, url: str, rng: np.random.Generator) -> list[float]:
    """Return the latencies of lassos on the bare page, excluding the first."""
    load_bare_page(page, url)
    page.run_script(INSTALL_TIMER_SCRIPT)
    return list(islice(time_lassos(page, rng), 1, 1 + REPEAT_COUNT))


def benchmark_repaint(page: TimedPage, bare_url: str, case: Case) -> None:
    table, rng = case.create_table(), np.random.default_rng(0)
    latencies = defaultdict(list)
    with serve_in_thread({"table": table}) as server:
        wait_for_warm_up(server)
        bare_latencies = time_bare_page(page, bare_url, rng)
        setup_page = Page(page.driver).open_url(server.url)
        # The workload must not depend on which pair the page opens on.
        names = [info.name for info in table.infos if info.kind == "number" and info.distinct > 24]
        for side, name in zip("xy", names, strict=False):
            setup_page.choose_axis(side, name)
        page.run_script(INSTALL_TIMER_SCRIPT)
        for gesture, time_gestures in (("lasso", time_lassos), ("click on a bar", time_bar_clicks)):
            for latency in islice(time_gestures(page, rng), REPEAT_COUNT):
                latencies[gesture].append(latency)
                check_page(page, table)
        page.open_blank()
        bare_ms = median(bare_latencies + time_bare_page(page, bare_url, rng))
    print(
        f"\n{case.title}: the bare page takes {bare_ms:.0f} ms; "
        f"the target is {case.target_ratio}× that"
    )
    for gesture, samples in latencies.items():
        median_ms = median(samples)
        print(
            f"  {gesture}: {median_ms:.0f} ms, {median_ms / bare_ms:.2f}× "
            f"(slowest {max(samples):.0f} ms)"
        )


def benchmark_startup(page: Page, bare_url: str) -> None:
    """Time `gainscope serve` until the page is drawn, and until a click has been ranked."""
    import_times, bare_load_times, drawn_times, ranked_times = [], [], [], []
    for _ in range(3):
        start_time = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import tensorflow"], capture_output=True, check=True)
        import_times.append(time.perf_counter() - start_time)
        bare_load_times.append(load_bare_page(page, bare_url))
        start_time = time.perf_counter()
        with serve_in_subprocess() as (url, _):
            page.open_url(url)
            drawn_times.append(time.perf_counter() - start_time)
            page.click(page.find_bar("origin", "USA"))
            ranked_times.append(time.perf_counter() - start_time)
            assert page.ranking[:2] == ["displacement", "cylinders"]
            page.open_blank()
    import_seconds, load_seconds = median(import_times), median(bare_load_times)
    print(f"import tensorflow: {import_seconds:.2f} s; loading the bare page: {load_seconds:.2f} s")
    for event, samples in (("page drawn", drawn_times), ("first ranking", ranked_times)):
        seconds = median(samples)
        ratio = seconds / (import_seconds + load_seconds)
        print(f"  command to {event}: {seconds:.2f} s, {ratio:.2f}× their sum (the target is 2×)")


def main() -> None:
    with (
        start_chromium() as driver,
        serve_in_thread({"table": read_table("iris")}, bare_page.build_page) as bare_server,
    ):
        wait_for_warm_up(bare_server)
        driver.set_script_timeout(300)
        for part in sys.argv[1:] or ("start", *CASES):
            if part == "start":
                benchmark_startup(Page(driver), bare_server.url)
            else:
                benchmark_repaint(TimedPage(driver), bare_server.url, CASES[part])


if __name__ == "__main__":
    main()
