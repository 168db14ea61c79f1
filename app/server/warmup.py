"""Background compilation of the ranking kernels for tables that have been loaded."""

from __future__ import annotations

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from gainscope.engine.shard import LocalShard
from gainscope.engine.table import Table

logger = logging.getLogger(__name__)


class WarmUpQueue:
    """Runs warm-ups one at a time, in order of submission."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "warm-up")

    def submit_table(self, table: Table) -> None:
        with suppress(RuntimeError):  # The server closed while `table` was being read.
            self._executor.submit(_compile_kernels, table)
            # On a cluster, the other variants would delay the workers' first rankings.
            if all(isinstance(shard, LocalShard) for shard in table.shard_column_indices):
                self._executor.submit(_compile_kernels, table, within=True)
                self._executor.submit(_compile_kernels, table, given_count=1)

    def submit_callback(self, callback: Callable[[], None]) -> None:
        self._executor.submit(callback)

    def close(self) -> None:
        """Cancel the queued warm-ups, without waiting for the running one."""
        self._executor.shutdown(wait=False, cancel_futures=True)


def _compile_kernels(table: Table, *, within: bool = False, given_count: int = 0) -> None:
    try:
        from gainscope.engine.ranking import warm_up

        warm_up(table, within=within, n_given=given_count)
    except Exception:
        # Either the interpreter is exiting, or the first ranking will raise the same error.
        logger.debug("Could not warm up the engine", exc_info=True)
