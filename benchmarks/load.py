"""A server under load, on loopback.

`python -m benchmarks.load [PART...]` runs some of: team, neighbours, tabs.

The clients draw nothing. A latency runs from sending a gesture until the server reports that every
view is up to date.
"""

from __future__ import annotations

import asyncio
import sys
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import psutil

from benchmarks.servers import serve_in_subprocess
from benchmarks.session_client import SessionClient
from benchmarks.tables import make_realistic_frame

ROW_COUNT = 1_000_000
COLUMN_COUNT = 100
CLIENT_COUNT = 20
GESTURES_PER_CLIENT = 8
GESTURE_INTERVAL_SECONDS = 5
SESSION_COUNT = 200
SESSION_BATCH_SIZE = 20


class SimulatedUser(SessionClient):
    """A session that makes random selections."""

    def __init__(self, url: str, seed: int) -> None:
        super().__init__(url)
        self.rng = np.random.default_rng(seed)
        self._last_lasso: tuple[Any, int] | None = None
        """The JSON of the last lasso's polygon, and the row count that the server reported."""

    async def connect(self) -> Self:
        """Also plot the two standard normal columns, for which the lassos are sized."""
        await super().connect()
        for side, column in (("x", "c0"), ("y", "c1")):
            await self.send_command("scatter.plot", column=column, side=side)
        return self

    @property
    def selected_count(self) -> int:
        return self.payloads["selection"]["selected"]

    async def perform_gesture(self) -> float:
        """Draw a lasso or drag over histogram bars, with equal probability. Return the latency."""
        seconds = await (self._draw_lasso() if self.rng.random() < 0.5 else self._select_bars())
        assert 0 < self.selected_count < ROW_COUNT
        return seconds

    def check_last_lasso(self, frame: pd.DataFrame) -> None:
        """Recount the rows in the last lasso, which is convex, by intersecting half-planes."""
        if self._last_lasso is None:
            return
        polygon, reported_count = self._last_lasso
        x, y = (frame[polygon[axis]["column"]].to_numpy(float) for axis in "xy")
        xs, ys = polygon["xs"], polygon["ys"]
        mask = np.ones(len(frame), bool)
        for i in range(len(xs)):
            mask &= (xs[i] - xs[i - 1]) * (y - ys[i]) >= (ys[i] - ys[i - 1]) * (x - xs[i])
        assert mask.sum() == reported_count, (mask.sum(), reported_count)

    async def _draw_lasso(self) -> float:
        angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
        center, radii = self.rng.uniform(-1, 1, 2), self.rng.uniform(0.4, 1.4, 2)
        seconds = await self.send_command(
            "scatter.lasso",
            frame=self.payloads["scatter"]["frame"],
            mode="replace",
            xs=(center[0] + radii[0] * np.cos(angles)).tolist(),
            ys=(center[1] + radii[1] * np.sin(angles)).tolist(),
        )
        self._last_lasso = self.payloads["state"]["selection"], self.selected_count
        return seconds

    async def _select_bars(self) -> float:
        histogram = self.payloads["histograms"]["cards"][self.rng.integers(3)]
        first = int(len(histogram["labels"]) * self.rng.uniform(0.25, 0.6))
        last = first + int(self.rng.integers(1, 6))
        return await self.send_command(
            "histograms.select", column=histogram["name"], mode="replace", first=first, last=last
        )


def print_latencies(
    title: str, latencies: list[float], baseline_latencies: list[float] | None = None
) -> None:
    median, p95 = np.percentile(latencies, [50, 95])
    text = (
        f"{title}: {len(latencies)} gestures, median {1000 * median:.0f} ms, "
        f"95th percentile {1000 * p95:.0f} ms"
    )
    if baseline_latencies:
        text += f", {p95 / np.percentile(baseline_latencies, 95):.1f}× one client's"
    print(text, flush=True)


async def benchmark_single_client(
    url: str, server: psutil.Process, frame: pd.DataFrame
) -> list[float]:
    """Return the latencies on an otherwise idle server: the baseline for the other parts."""
    user = await SimulatedUser(url, 0).connect()
    for _ in range(20):  # Cold caches would inflate the baseline, and so lower the ratios.
        await user.perform_gesture()
    while server.cpu_percent(1) > 10:  # The engine is still warming up.
        pass
    latencies = []
    for _ in range(60):
        latencies.append(await user.perform_gesture())
        await asyncio.sleep(0.1)
    print_latencies("one client", latencies)
    user.check_last_lasso(frame)
    user.close()
    return latencies


async def benchmark_concurrent_clients(
    url: str, frame: pd.DataFrame, baseline_latencies: list[float]
) -> None:
    """Each client makes one gesture at a random time in every `GESTURE_INTERVAL_SECONDS`."""
    users = [await SimulatedUser(url, seed).connect() for seed in range(1, CLIENT_COUNT + 1)]
    start_time, latencies = time.perf_counter(), []

    async def perform_gestures(user: SimulatedUser) -> None:
        for index in range(GESTURES_PER_CLIENT):
            due_time = start_time + GESTURE_INTERVAL_SECONDS * (index + user.rng.random())
            await asyncio.sleep(due_time - time.perf_counter())
            latencies.append(await user.perform_gesture())

    await asyncio.gather(*map(perform_gestures, users))
    print_latencies(f"{CLIENT_COUNT} clients", latencies, baseline_latencies)
    for user in users:
        user.check_last_lasso(frame)
        user.close()


async def benchmark_background_jobs(
    url: str, frame: pd.DataFrame, baseline_latencies: list[float]
) -> None:
    """Time one user's gestures while another user runs a formula search, and then an upload."""
    timed_user, other_user = [await SimulatedUser(url, seed).connect() for seed in (0, 1)]
    header, _, rows = frame.iloc[:20_000].to_csv(index=False).encode().partition(b"\n")
    csv = b"".join([header, b"\n", *[rows] * 20])

    async def upload_table() -> None:
        upload_id = await other_user.upload_file("part.csv", csv)
        await other_user.send_command("open_file.read", upload=upload_id)
        await other_user.wait_until(lambda: other_user.payloads["state"]["table"] == "part.csv")

    async def search_formula() -> None:
        await other_user.perform_gesture()
        await other_user.send_command("formula.search")
        assert other_user.payloads["status"]["jobs"]
        await other_user.wait_until(lambda: not other_user.payloads["status"]["jobs"])

    async def time_gestures_during(title: str, job: Awaitable[None]) -> None:
        task, latencies = asyncio.ensure_future(job), []
        while not task.done():
            latencies.append(await timed_user.perform_gesture())
            await asyncio.sleep(0.2)
        await task
        print_latencies(title, latencies, baseline_latencies)

    await time_gestures_during("during a formula search", search_formula())
    await time_gestures_during(f"during an upload of {len(csv) / 1e6:.0f} MB", upload_table())
    timed_user.close()
    other_user.close()


async def benchmark_session_memory(url: str, server: psutil.Process) -> None:
    """Open and close sessions that select once each. An extra first batch fills shared caches."""
    megabytes = []
    for first_seed in range(0, SESSION_COUNT + SESSION_BATCH_SIZE, SESSION_BATCH_SIZE):
        for seed in range(first_seed, first_seed + SESSION_BATCH_SIZE):
            user = await SimulatedUser(url, seed).connect()
            await user.perform_gesture()
            user.close()
        await asyncio.sleep(3)
        megabytes.append(server.memory_info().rss / 1e6)
    print(f"memory after every {SESSION_BATCH_SIZE} tabs, MB:", *map(round, megabytes))
    growth = megabytes[-1] / megabytes[0]
    print(f"{SESSION_COUNT} tabs opened and closed: {growth:.2f}× the memory before")


async def run_parts(
    parts: list[str], url: str, server: psutil.Process, frame: pd.DataFrame
) -> None:
    baseline_latencies = await benchmark_single_client(url, server, frame)
    if "team" in parts:
        await benchmark_concurrent_clients(url, frame, baseline_latencies)
    if "tabs" in parts:
        await benchmark_session_memory(url, server)
    if "neighbours" in parts:
        await benchmark_background_jobs(url, frame, baseline_latencies)


def main() -> None:
    parts = sys.argv[1:] or ["team", "neighbours", "tabs"]
    frame = make_realistic_frame(ROW_COUNT, COLUMN_COUNT)
    print(
        f"{ROW_COUNT:,} × {COLUMN_COUNT}, {psutil.cpu_count()} cores shared by server and clients"
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.parquet"
        frame.to_parquet(path, compression=None, use_dictionary=False)
        with serve_in_subprocess(path) as (url, pid):
            asyncio.run(run_parts(parts, url, psutil.Process(pid), frame))


if __name__ == "__main__":
    main()
