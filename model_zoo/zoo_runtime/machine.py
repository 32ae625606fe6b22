"""The machine on which this process runs."""

import functools
import os
import platform
import re
from pathlib import Path


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@functools.cache
def processor() -> str:
    """Names the kind of processor, to tell whether timings taken elsewhere apply here."""
    details = Path("/proc/cpuinfo")
    text = details.read_text().partition("\n\n")[0] if details.exists() else platform.processor()
    fields = re.findall(r"^(?:model name|cpu family|model|CPU part)\s*: (.+)$", text, re.MULTILINE)
    return " ".join([platform.machine(), *fields])
