"""Every contender on every workload, with 64 calls in flight and with one."""

from collections.abc import Iterator
from typing import NamedTuple

from peers import contenders
from peers.contenders import COMPILED, OURS, PEERS, Server
from peers.hosts.plan import CORES
from peers.load.figures import Figures
from peers.load.generator import Pace
from peers.results import Key, Results
from peers.session import Session
from peers.workloads import WORKLOADS

PART = "throughput"
# Stands for the peer that is fastest on cat-dog, given our compiled copies.
FASTEST_COMPILED = "compiled"
CONTENDERS = ("zooserve", "edge", "empty", *PEERS, FASTEST_COMPILED)

_WORKER_COUNTS = sorted({1, max(CORES // 2, 1), CORES})
# What a turn takes besides its timed calls: to start, to warm up, and to wait for slow answers.
_EXTRA_SECONDS = {"zooserve": 12, "edge": 4, "empty": 2, "ray": 35, "ray-tuned": 35, "compiled": 6}
_USUAL_EXTRA_SECONDS = 23


class Case(NamedTuple):
    workload: str
    transport: str
    is_lone: bool = False

    def __str__(self) -> str:
        return f"{self.workload}{' alone' * self.is_lone}, {self.transport}"


def run(session: Session) -> None:
    named = [name for name in session.contenders if name.endswith(COMPILED)]
    for choice in session.turns((*CONTENDERS, *named)):
        if name := _fastest_compiled(session.results) if choice == FASTEST_COMPILED else choice:
            with session.attempt(PART, name):
                _turn(session, name)


def estimate(session: Session) -> float:
    def seconds(name: str) -> float:
        timed = (len(_workloads(name)) + 1) * session.seconds
        is_untried = name in PEERS and not session.results.workers(name)
        turns = session.repeats + is_untried * (len(_WORKER_COUNTS) - 1)
        return turns * (timed + _EXTRA_SECONDS.get(name, _USUAL_EXTRA_SECONDS))

    return sum(map(seconds, session.chosen(CONTENDERS)))


def keys(results: Results, workload: str, is_lone: bool = False) -> list[Key]:
    """Of every contender, over every transport."""
    stem = str(Case(workload, "", is_lone))
    return [key for key in results.keys(PART) if key.case.startswith(stem)]


def _turn(session: Session, name: str) -> None:
    if name in OURS:
        with contenders.zooserve(*OURS[name]) as server:
            for case, found in _measure(session, name, server):
                session.record(Key(PART, name, str(case)), found)
    elif workers := {"mnist": 1} if name == "empty" else session.results.workers(name):
        with contenders.peer(name).start(workers) as server:
            for case, found in _measure(session, name, server):
                session.record(Key(PART, name, str(case)), found, workers=workers[case.workload])
    else:
        _trial(session, name)


def _trial(session: Session, name: str) -> None:
    """Finds the best number of workers for each workload. The winners count as a first turn."""
    tried: dict[tuple[int, Case], Figures] = {}
    for count in _WORKER_COUNTS:
        with contenders.peer(name).start(dict.fromkeys(_workloads(name), count)) as server:
            for case, found in _measure(session, name, server):
                session.record(Key("trial", name, f"{case}, workers: {count}"), found)
                tried[count, case] = found
    slowest_first = sorted(tried, key=lambda it: tried[it].rate)
    best = {case.workload: count for count, case in slowest_first if not case.is_lone}
    if best.keys() == set(_workloads(name)):
        session.results.remember_workers(name, best)
    for (count, case), found in tried.items():
        if count == best.get(case.workload):
            session.record(Key(PART, name, str(case)), found, workers=count)


def _measure(session: Session, name: str, server: Server) -> Iterator[tuple[Case, Figures]]:
    transports = list(server.dialects)
    cases = [Case("mnist", transport) for transport in transports]
    cases += [Case("mnist", it, is_lone=True) for it in transports if it != contenders.STREAM]
    cases += [Case(it, transports[0]) for it in _workloads(name) if it != "mnist"]
    lone = Pace(session.seconds / 3, warm_up_seconds=0.2, in_flight=1)
    for case in cases:
        with session.attempt(PART, name, str(case)):
            target = server.target(case.workload, case.transport)
            found = server.measure(target, lone if case.is_lone else Pace(session.seconds))
            if found.failures:  # a server that fails calls is set up wrongly, and its rate is low
                raise RuntimeError(f"calls failed: {found.failures}")
            yield case, found


def _workloads(name: str) -> list[str]:
    if name in ("empty", "edge"):
        return ["mnist"]
    return (
        ["mnist", "cat-dog", "text-similarity"]
        if name.endswith(FASTEST_COMPILED)
        else list(WORKLOADS)
    )


def _fastest_compiled(results: Results) -> str | None:
    measured = [key for key in keys(results, "cat-dog") if key.contender in PEERS]
    return max(measured, key=results.median).contender + COMPILED if measured else None
