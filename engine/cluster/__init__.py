"""Tables whose columns are distributed over Dask workers.

Importing this package does not import Dask; only `loader` does.
"""

from __future__ import annotations

from collections.abc import Callable

from gainscope.engine.cluster.errors import ClusterError, Outage
from gainscope.engine.cluster.shard import RemoteShard
from gainscope.engine.shard import get_base_shard
from gainscope.engine.table import Table

__all__ = ["ClusterError", "Outage", "watch_outages"]


def watch_outages(table: Table, listener: Callable[[Outage | None], None]) -> Callable[[], None]:
    """Call `listener` with an `Outage` when columns of `table` are lost, and `None` on recovery.

    It is called on the cluster's event loop thread and must not block. An outage in progress is
    reported at once, and a local table has none. Return a function that removes the listener.
    """
    shards = map(get_base_shard, table.shard_column_indices)
    managers = {shard.manager for shard in shards if isinstance(shard, RemoteShard)}
    for manager in managers:
        manager.add_listener(listener)

    def remove_listener() -> None:
        for manager in managers:
            manager.listeners.discard(listener)

    return remove_listener
