"""A Dask scheduler and worker processes on loopback, for benchmarks and tests."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
from distributed import Client, Security

# By default Dask listens on every interface, and determines its address by routing to a public
# host. Each process also serves HTTP, even without a dashboard.
_LOOPBACK_OPTIONS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_STARTUP_TIMEOUT_SECONDS = 120


class LoopbackCluster:
    """A context manager that kills every process it started on exit."""

    def __init__(
        self,
        log_directory: Path,
        environment: Mapping[str, str] | None = None,
        security: Security | None = None,
    ) -> None:
        """Start the scheduler. With `security`, `environment` must configure Dask to match it."""
        self._log_directory = log_directory
        self._environment = {"DASK_TEMPORARY_DIRECTORY": str(log_directory), **(environment or {})}
        self._processes: list[psutil.Popen] = []
        self._worker_count = 0
        scheduler_file = log_directory / "scheduler.json"
        protocol_option = ("--protocol", "tls" if security else "tcp")
        self.scheduler = self._start_process(
            ["scheduler", "--port", "0", "--scheduler-file", str(scheduler_file), *protocol_option]
        )
        try:
            self._wait_until(
                lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}")
            )
            self.address: str = json.loads(scheduler_file.read_text())["address"]
            self.client = Client(self.address, security=security, set_as_default=False)
        except BaseException:
            self.scheduler.kill()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.client.close()
        for parent in reversed(self._processes):
            with suppress(psutil.NoSuchProcess):
                for process in (parent, *parent.children(recursive=True)):
                    process.kill()
                parent.wait()

    def add_workers(
        self,
        worker_count: int,
        *options: str,
        memory: str = "4GB",
        cores: Sequence[int] = (),
        environment: Mapping[str, str] | None = None,
    ) -> list[str]:
        """Start single-threaded workers, pinned round-robin to `cores`. Return their addresses."""
        names = [f"worker {self._worker_count + index}" for index in range(worker_count)]
        self._worker_count += worker_count
        for index, name in enumerate(names):
            arguments = ["--name", name, "--nthreads", "1", "--memory-limit", memory, *options]
            process = self._start_process(["worker", self.address, *arguments], environment)
            if cores:
                process.cpu_affinity([cores[index % len(cores)]])
        self._wait_until(lambda: set(names) <= set(self._get_addresses_by_name()))
        addresses = self._get_addresses_by_name()
        return [addresses[name] for name in names]

    def get_worker_process(self, address: str) -> psutil.Process:
        return psutil.Process(self.client.run(os.getpid, workers=[address])[address])

    def _get_addresses_by_name(self) -> dict[str, str]:
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return {worker["name"]: address for address, worker in workers.items()}

    def _start_process(
        self, arguments: Sequence[str], environment: Mapping[str, str] | None = None
    ) -> psutil.Popen:
        with (self._log_directory / f"process {len(self._processes)}.log").open("w") as log_file:
            process = psutil.Popen(
                [sys.executable, "-m", "dask", *arguments, *_LOOPBACK_OPTIONS],
                env={**os.environ, **self._environment, **(environment or {})},
                stdout=log_file,
                stderr=subprocess.STDOUT,
            )
        self._processes.append(process)
        return process

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"Dask did not start within {_STARTUP_TIMEOUT_SECONDS} s. "
                    f"Its logs are in {self._log_directory}."
                )
            time.sleep(0.05)
