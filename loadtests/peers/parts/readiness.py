"""With four starters: the seconds until ready, and the memory once each has been under load."""

from peers import contenders
from peers.load.generator import Pace
from peers.results import Key
from peers.session import Session
from peers.workloads import STARTER_WORKLOADS

PART = "readiness"
_OPTIONS = {"zooserve": (), "edge": ("--edge",)}
_SECONDS = {"zooserve": 10, "edge": 6, "ray": 25}
_BRIEF = Pace(0.1, warm_up_seconds=0)


def key(contender: str) -> Key:
    return Key(PART, contender, "four models")


def run(session: Session) -> None:
    workers = {workload.name: 1 for workload in STARTER_WORKLOADS}
    for name in session.turns(_SECONDS):
        is_ours = name in _OPTIONS
        start = (
            contenders.zooserve(*_OPTIONS[name])
            if is_ours
            else contenders.peer(name).start(workers)
        )
        with session.attempt(PART, name), start as server:
            for workload in workers:
                server.measure(server.target(workload), _BRIEF)
            running = server.running
            found = {"seconds_to_ready": running.seconds_to_ready, "mb": running.megabytes()}
            session.record(key(name), found)


def estimate(session: Session) -> float:
    return sum(_SECONDS[name] for name in session.turns(_SECONDS))
