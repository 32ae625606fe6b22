"""What swapping versions costs: in memory, and in a neighbouring model's latency."""

import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers import calls, servers
from peers.load import calls_per_second, p99_milliseconds
from zoo_store.version import Version
from zoo_store.zoo import Zoo
from zooserve import Client

_SWAPS = 10
_TIMED_SWAPS = 7
# About as long as a swap takes from its folder's arrival to the old version's end.
_WINDOW_SECONDS = 4
_EXIT_SECONDS = 3


def measure(starters: Zoo, large: Version, options: tuple[str, ...]) -> dict[str, float]:
    call = calls.mnist(starters)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as threads:
        zoo = Path(scratch)
        (zoo / "mnist").symlink_to(starters.root / "mnist")
        shutil.copytree(large.path, zoo / "large/0")
        with servers.zooserve(zoo, "--no-cache", *options) as server, Client(server.grpc) as client:

            def swap(number: int) -> None:
                (zoo / "large/next").rename(zoo / f"large/{number}")
                while [it.version for it in client.models("large") if it.state == "available"] != [
                    number
                ]:
                    time.sleep(0.25)

            rate = calls_per_second(server.grpc, call, _WINDOW_SECONDS) / 3
            before, calm, loading = server.megabytes(), [], []
            for number in range(1, _SWAPS + 1):
                shutil.copytree(large.path, zoo / "large/next")
                if number <= _TIMED_SWAPS:
                    calm.append(p99_milliseconds(server.grpc, call, _WINDOW_SECONDS, rate))
                swapping = threads.submit(swap, number)
                if number <= _TIMED_SWAPS:
                    loading.append(p99_milliseconds(server.grpc, call, _WINDOW_SECONDS, rate))
                swapping.result()
            time.sleep(_EXIT_SECONDS)
            return {
                "MB at the start": before,
                f"MB after {_SWAPS} swaps": server.megabytes(),
                "mnist calls/s, a third of full load": rate,
                "its p99 in ms": statistics.median(calm),
                "its p99 in ms, while the other model loads": statistics.median(loading),
            }
