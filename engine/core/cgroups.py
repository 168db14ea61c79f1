"""The limits of this process's Linux control group, as a container or systemd sets them."""

from __future__ import annotations

import math
from contextlib import suppress
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def _read_limit_files(name: str) -> list[str]:
    """Return the file `name` of this process's version 2 group and of each of its ancestors."""
    group = ""
    with suppress(OSError):
        group = _MEMBERSHIP.read_text().partition("0::/")[2].partition("\n")[0]
    texts = []
    for directory in (Path(group), *Path(group).parents):
        with suppress(OSError):
            texts.append((_ROOT / directory / name).read_text())
    return texts


def get_cpu_limit() -> int | None:
    """Return the number of cores that the quota amounts to, rounded up, or `None` without one."""
    quotas = (text.split() for text in _read_limit_files("cpu.max"))
    limits = (math.ceil(int(quota) / int(period)) for quota, period in quotas if quota != "max")
    return min(limits, default=None)


def get_memory_limit() -> int | None:
    """Return the memory limit in bytes, or `None` without one."""
    limits = (int(text) for text in _read_limit_files("memory.max") if text.strip() != "max")
    return min(limits, default=None)
