"""The processes of a server, and the processor time that each has used."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from peers.load.generator import CpuSeconds


def titles(root: psutil.Process) -> dict[psutil.Process, str]:
    """Of the whole tree: what `ps` shows, in short."""
    found = {}
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            words = (Path(word).name for word in process.cmdline()[:4] if word[:1] not in "-")
            found[process] = " ".join(it for it in words if not it.startswith("python"))[:70]
    return found


def cpu_reader(root: psutil.Process) -> Callable[[], CpuSeconds]:
    """Lists the processes now, which is slow, so that reading their times is quick."""
    tree = titles(root)

    def read() -> CpuSeconds:
        seconds: dict[str, float] = defaultdict(float)
        for process, title in tree.items():
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                seconds[title] += times.user + times.system
        return seconds

    return read
