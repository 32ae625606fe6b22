"""One stretch of load in one process: a warm-up, then the calls that count."""

import itertools
import math
import time
from collections.abc import Iterable

import gevent
import psutil
from gevent.event import Event

from zoo_load.swarm.messages import Begin
from zoo_load.tallies import Effort, Tally

WARM_UP_SECONDS = 0.5


class Stage:
    def __init__(self, begin: Begin, models: Iterable[str]) -> None:
        self.serials = {name: itertools.count(begin.first_serial, begin.stride) for name in models}
        self.tallies = {name: Tally() for name in self.serials}
        self.effort = Effort()
        self.in_flight = 0
        self.over = Event()
        self.start = time.perf_counter() + WARM_UP_SECONDS
        self.end = math.inf
        self._read_clocks()
        gevent.spawn_later(WARM_UP_SECONDS, self._read_clocks)

    def _read_clocks(self) -> None:
        self._cpu_then, self._then = time.process_time(), time.perf_counter()
        psutil.cpu_percent()  # the next reading counts from this one

    @property
    def seconds(self) -> float:
        return max(self.end - self.start, 1e-9)

    def second_of(self, moment: float) -> int | None:
        return int(moment - self.start) if moment < self.end else None

    def finish(self) -> None:
        """Calls in flight are waited for, or a stall at the end would go unseen."""
        self.end = time.perf_counter()
        self.effort.cpu = (time.process_time() - self._cpu_then) / (self.end - self._then)
        self.effort.machine_cpu = psutil.cpu_percent() / 100
        self.over.set()
        while self.in_flight:
            gevent.sleep(0.01)
