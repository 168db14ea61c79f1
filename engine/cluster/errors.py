"""Cluster errors and outages."""

from __future__ import annotations

from dataclasses import dataclass

from gainscope.engine.core.errors import InputError


class ClusterError(InputError):
    """The cluster cannot load or reach a table.

    The message is for the cluster's operator. `public_message` is for any user, so it has no
    address or path.
    """

    def __init__(self, message: str, public_message: str = "no worker is available") -> None:
        super().__init__(message)
        self.public_message = public_message


@dataclass(frozen=True)
class Outage:
    """Some columns are on no worker. `reason` is set while they cannot be rebuilt."""

    lost_column_count: int
    column_count: int
    reason: str | None = None

    def __str__(self) -> str:
        lost = f"{self.lost_column_count:,} of {self.column_count:,} columns"
        if self.reason:
            return (
                f"A worker was lost, and {lost} cannot be rebuilt yet: {self.reason}. "
                "Nothing can be ranked without them. The log has the details."
            )
        return f"A worker was lost. Rebuilding {lost}: answers will follow when all are back."
