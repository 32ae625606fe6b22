"""The machine on which this process runs."""

import functools
import math
import os
import platform
import re
from pathlib import Path

_GROUPS = "proc/self/cgroup"
_MOUNTS = "sys/fs/cgroup"

_limits: list[int] = []


def core_count() -> int:
    """The cores that this process may use: by its affinity, its container's quota and its limit."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([visible or 1, *_limits, *map(math.ceil, cpu_quotas())])


def limit_cores(count: int) -> None:
    """Hold the thread pools that this process makes from now on to its share of the machine."""
    _limits.append(count)


@functools.cache
def cpu_quotas(root: Path = Path("/")) -> tuple[float, ...]:
    """In cores: the quotas on this process's control group, and on the groups above it."""
    quotas = []
    for controllers, group in re.findall(r"^\d+:(.*?):/(.*)$", _read(root / _GROUPS), re.MULTILINE):
        if not controllers:
            mount, files = root / _MOUNTS, ["cpu.max"]
        elif "cpu" in controllers.split(","):  # cgroup v1
            mount, files = root / _MOUNTS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may be told its group's full path, yet have that group as the mount's root.
        for folder in (Path(group), *Path(group).parents):
            match " ".join(_read(mount / folder / file) for file in files).split():
                case [quota, period] if quota.isdigit():  # else "max" or -1, for none
                    quotas.append(int(quota) / int(period))
    return tuple(quotas)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


@functools.cache
def processor() -> str:
    """Names the kind of processor, to tell whether timings taken elsewhere apply here."""
    details = Path("/proc/cpuinfo")
    text = details.read_text().partition("\n\n")[0] if details.exists() else platform.processor()
    fields = re.findall(r"^(?:model name|cpu family|model|CPU part)\s*: (.+)$", text, re.MULTILINE)
    return " ".join([platform.machine(), *fields])
