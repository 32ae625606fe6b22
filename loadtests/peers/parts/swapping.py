"""What swapping a 50 MB model costs: in memory, and in a neighbouring model's latency."""

import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from peers import contenders, versions
from peers.exports import zoo_of
from peers.load.generator import Pace
from peers.results import Key
from peers.session import Session
from peers.workloads import STARTERS
from zooserve import Client

PART = "swaps"
_SWAPS = 10
# About as long as a swap takes from its folder's arrival to the old version's end.
_WINDOW_SECONDS = 4
_EXIT_SECONDS = 3


def run(session: Session) -> None:
    for name in session.chosen(contenders.OURS):
        with session.attempt(PART, name), tempfile.TemporaryDirectory() as zoo:
            _measure(session, name, Path(zoo))


def estimate(session: Session) -> float:
    seconds = 12 + _SWAPS * 2.5 + session.repeats * (2 * _WINDOW_SECONDS - 2)
    return len(session.chosen(contenders.OURS)) * seconds


def _measure(session: Session, name: str, zoo: Path) -> None:
    large = zoo_of("large").version("large").path
    shutil.copytree(STARTERS.root / "mnist", zoo / "mnist")
    shutil.copytree(large, zoo / "large/1")
    with (
        contenders.zooserve(*contenders.OURS[name], zoo=zoo) as server,
        Client(server.running.grpc) as client,
        ThreadPoolExecutor() as threads,
    ):
        target = server.target("mnist")
        full = server.measure(target, Pace(session.seconds)).rate
        third = Pace(_WINDOW_SECONDS, warm_up_seconds=0, rate=full / 3)
        before = server.running.megabytes()
        for number in range(_SWAPS):
            versions.stage(large, zoo / "large")
            if is_timed := number < session.repeats:
                session.record(Key(PART, name, "mnist, calm"), server.measure(target, third))
            swapping = threads.submit(versions.swap, client, zoo / "large")
            if is_timed:
                session.record(Key(PART, name, "mnist, in a swap"), server.measure(target, third))
            swapping.result()
        time.sleep(_EXIT_SECONDS)
        memory = {"mb_before": before, "mb_after": server.running.megabytes()}
        session.record(Key(PART, name, f"{_SWAPS} swaps"), memory)
