"""Sends ready-made requests, in a closed loop or at a fixed rate, and notes what comes back.

Replies are only stored here. They are checked once the clock has stopped.
"""

import itertools
import math
import select
import socket
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

from peers.load.wire import Wire

_PATIENCE_SECONDS = 120
_READ_BYTES = 1 << 16
# Shared by all runs, so that none repeats what an earlier one left in a cache.
_serials = itertools.count(1 << 20)

CpuSeconds = Mapping[str, float]


class Question(NamedTuple):
    """A request with gaps, for a stamp that makes each call unique but leaves its answer alone."""

    pieces: Sequence[bytes]
    stamp: Callable[[int], bytes]
    is_right: Callable[[bytes], bool]


class Target(NamedTuple):
    """Ports on loopback, and how to speak to them."""

    ports: Sequence[int]
    wire: Callable[[], Wire]
    connections: int
    questions: Sequence[Question]


@dataclass(frozen=True)
class Pace:
    seconds: float
    warm_up_seconds: float = 0.5
    in_flight: int = 64
    # Calls a second, however slowly the replies come. With none, each reply frees the next call.
    rate: float | None = None
    # At a fixed rate, sleep this long between writes. A flood then costs far fewer system calls.
    tick_seconds: float = 0
    # Go round this many stamps, for a cache to answer. With none, no call is ever repeated.
    stamps: int | None = None


class Edge(NamedTuple):
    """The start or the end of the time that counts."""

    time: float
    cpu: CpuSeconds


@dataclass
class Record:
    """Each list has a place for every call, which is the call's ticket."""

    started: list[float] = field(default_factory=list)
    ended: list[float] = field(default_factory=list)
    replies: list[bytes | None] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)


def generate(target: Target, pace: Pace, cpu: Callable[[], CpuSeconds] = dict) -> Record:
    """Call number `n` asks question `n`, going round. `cpu` is read at both edges."""
    with ExitStack() as stack:
        ports = itertools.islice(
            itertools.cycle(target.ports), min(target.connections, pace.in_flight)
        )
        links = [
            _Link(stack.enter_context(socket.create_connection(("127.0.0.1", port))), target.wire())
            for port in ports
        ]
        run = _Run(links, target.questions, pace, cpu)
        if pace.rate is None:
            run.closed_loop()
        else:
            run.fixed_rate(pace.rate)
        run.drain()
    if None in run.record.replies:
        run.record.failures = sum((link.wire.failures() for link in links), Counter())
    return run.record


class _Link:
    def __init__(self, connection: socket.socket, wire: Wire) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        connection.setblocking(False)
        self.socket, self.wire = connection, wire
        self._unsent = memoryview(b"")

    def flush(self) -> bool:
        """Whether everything has gone."""
        while self._unsent or self.wire.outgoing:
            if not self._unsent:
                self._unsent = memoryview(b"".join(self.wire.outgoing))
                self.wire.outgoing.clear()
            try:
                self._unsent = self._unsent[self.socket.send(self._unsent) :]
            except BlockingIOError:
                return False
        return True


class _Run:
    def __init__(
        self,
        links: list[_Link],
        questions: Sequence[Question],
        pace: Pace,
        cpu: Callable[[], CpuSeconds],
    ) -> None:
        self.record = Record()
        self._links = {link.socket.fileno(): link for link in links}
        self._turns = itertools.cycle(links)
        self._to_flush = set(links)
        self._questions = itertools.cycle(questions)
        self._serials = itertools.cycle(range(pace.stamps)) if pace.stamps else _serials
        self._pace, self._cpu = pace, cpu
        self._answered = 0
        self._last_reply = time.perf_counter()

    def closed_loop(self) -> None:
        """Both edges fall on a reply, so a server that answers in batches is counted fairly."""
        pace = self._pace
        for _ in range(pace.in_flight):
            self._ask(next(self._turns), time.perf_counter())
        # However slow the server, each spell sees a full round, and the warm-up every stamp.
        spells = (pace.warm_up_seconds, pace.stamps or 0), (pace.seconds, 0)
        for seconds, stamps in spells:
            deadline = time.perf_counter() + seconds
            enough = self._answered + stamps + pace.in_flight
            while self._last_reply < deadline or self._answered < enough:
                self._exchange(1, ask_again=True)
            self.record.edges.append(Edge(self._last_reply, self._cpu()))

    def fixed_rate(self, rate: float) -> None:
        """A call's time runs from when it was due, so a stall on either side is not hidden."""
        due = deadline = time.perf_counter()
        for seconds in (self._pace.warm_up_seconds, self._pace.seconds):
            deadline += seconds
            while (now := time.perf_counter()) < deadline or due < deadline:
                while due <= now:
                    self._ask(next(self._turns), due)
                    due += 1 / rate
                self._exchange(max(due - time.perf_counter(), 0), ask_again=False)
                if self._pace.tick_seconds:
                    time.sleep(self._pace.tick_seconds)
            self.record.edges.append(Edge(deadline, self._cpu()))

    def drain(self) -> None:
        while self._answered < len(self.record.started):
            self._exchange(1, ask_again=False)

    def _ask(self, link: _Link, now: float) -> None:
        record = self.record
        pieces, stamp, _ = next(self._questions)
        link.wire.send(len(record.started), stamp(next(self._serials)).join(pieces))
        self._to_flush.add(link)
        record.started.append(now)
        record.ended.append(math.inf)
        record.replies.append(None)

    def _exchange(self, timeout: float, ask_again: bool) -> None:
        self._to_flush = {link for link in self._to_flush if not link.flush()}
        # Unlike poll and epoll, select can wait for less than a millisecond.
        readable, _, _ = select.select(
            self._links, [link.socket for link in self._to_flush], (), timeout
        )
        ended, replies = self.record.ended, self.record.replies
        for descriptor in readable:
            link = self._links[descriptor]
            if not (data := link.socket.recv(_READ_BYTES)):
                raise ConnectionError("the server closed the connection")
            now = time.perf_counter()
            for ticket, reply in link.wire.receive(data):
                ended[ticket], replies[ticket] = now, reply
                self._answered += 1
                self._last_reply = now
                if ask_again:
                    self._ask(link, now)
            if not link.flush():
                self._to_flush.add(link)
        if time.perf_counter() - self._last_reply > _PATIENCE_SECONDS:
            raise TimeoutError(f"the server has not answered for {_PATIENCE_SECONDS} s")
