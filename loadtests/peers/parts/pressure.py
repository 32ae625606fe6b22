"""zooserve at fixed rates: half of what it can do, and three times that."""

from peers import contenders
from peers.load.generator import Pace
from peers.results import Key
from peers.session import Session
from zoo_gateway.settings import ModelSettings

PART = "pressure"
HALVED = ("mnist", "salary", "cat-dog", "text-similarity")
FLOODED = ("cat-dog", "text-similarity", "mnist")
_FLOOD_TICK_SECONDS = 0.002


def key(workload: str, load: str) -> Key:
    """`load` is `full`, `half` or `triple`."""
    return Key(PART, "zooserve", f"{workload}, {load} load")


def run(session: Session) -> None:
    for name in session.chosen(["zooserve"]):
        with session.attempt(PART, name), contenders.zooserve(*contenders.OURS[name]) as server:
            for workload in HALVED * session.repeats:
                with session.attempt(PART, name, workload):
                    _measure(session, server, workload)


def estimate(session: Session) -> float:
    turn = len(HALVED) * (1.5 * session.seconds + 1.3) + len(FLOODED) * (session.seconds + 3)
    return len(session.turns(["zooserve"])) * turn


def _measure(session: Session, server: contenders.Server, workload: str) -> None:
    target = server.target(workload)
    full = server.measure(target, Pace(session.seconds / 2))
    session.record(key(workload, "full"), full)
    half = Pace(session.seconds, rate=full.rate / 2)
    session.record(key(workload, "half"), server.measure(target, half))
    if workload in FLOODED:
        until_queue_is_full = Pace.warm_up_seconds + ModelSettings.max_queued_calls / full.rate / 2
        triple = Pace(
            session.seconds,
            until_queue_is_full,
            rate=full.rate * 3,
            tick_seconds=_FLOOD_TICK_SECONDS,
        )
        session.record(key(workload, "triple"), server.measure(target, triple))
