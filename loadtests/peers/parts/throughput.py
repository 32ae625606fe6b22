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
_START_SECONDS = {"zooserve": 7, "edge": 2, "empty": 1}
_PEER_START_SECONDS = 20


class Case(NamedTuple):
    workload: str
    transport: str
    is_lone: bool = False

    def __str__(self) -> str:
        return f"{self.workload}{' alone' * self.is_lone}, {self.transport}"


def run(session: Session) -> None:
    named = [name for name in session.contenders if name.endswith(COMPILED)]
    for name in session.turns((*CONTENDERS, *named)):
        with session.attempt(PART, name):
            _turn(session, _fastest_compiled(session.results) if name == FASTEST_COMPILED else name)


def estimate(session: Session) -> float:
    def seconds(name: str) -> float:
        name = f"mosec{COMPILED}" if name == FASTEST_COMPILED else name
        calls = len(_workloads(name)) + 1.5
        turn = _START_SECONDS.get(name, _PEER_START_SECONDS) + calls * (session.seconds + 1.3)
        is_known = name in _START_SECONDS or session.results.workers(name)
        return turn * (session.repeats + (0 if is_known else len(_WORKER_COUNTS) - 1))

    return sum(map(seconds, session.chosen(CONTENDERS)))


def keys(results: Results, workload: str, is_lone: bool = False) -> list[Key]:
    """Of every contender, over every transport."""
    return [key for key in results.keys(PART) if key.case.startswith(_stem(workload, is_lone))]


def _stem(workload: str, is_lone: bool) -> str:
    return str(Case(workload, "", is_lone))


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
            yield case, server.measure(target, lone if case.is_lone else Pace(session.seconds))


def _workloads(name: str) -> list[str]:
    if name in ("empty", "edge"):
        return ["mnist"]
    return ["mnist", "cat-dog", "text-similarity"] if name.endswith(COMPILED) else list(WORKLOADS)


def _fastest_compiled(results: Results) -> str:
    measured = [key for key in keys(results, "cat-dog") if key.contender in PEERS]
    if not measured:
        raise LookupError("no peer has been measured on cat-dog")
    return max(measured, key=results.median).contender + COMPILED
