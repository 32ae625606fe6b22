"""When calls fall due at a fixed rate, whatever became of the earlier ones."""

import math
import random
import time
from collections.abc import Callable, Iterator

from gevent.lock import Semaphore

from zoo_load.swarm.stage import Stage

# Timers fire up to this late, which would swamp a quick call, so they are set this early.
_TIMER_SECONDS = 0.001
_LATE_SECONDS = 0.005
_MOST_OVERDUE_GROUPS = 1000


class Schedule:
    """Shared by one kind of user: whichever is free takes the next call."""

    def __init__(self, stage: Stage, rate: Callable[[], float]) -> None:
        self._stage = stage
        self._rate = rate
        self._turn = Semaphore()
        self._due: float | None = None

    def wait(self) -> float | None:
        """The time at which the caller's call is due, once that has come; `None` at the end."""
        stage, free_since = self._stage, time.perf_counter()
        with self._turn:
            # A random phase keeps the workers from all calling at the same moments.
            self._due = due = self._due or free_since + random.random() / self._rate()
            if (spare := due - _TIMER_SECONDS - time.perf_counter()) > 0:
                stage.over.wait(spare)
            if stage.over.is_set():
                return None
            self._due = due + 1 / self._rate()
        if (now := time.perf_counter()) >= stage.start:
            stage.effort.scheduled += 1
            if free_since > due + _LATE_SECONDS:
                stage.effort.starved += 1
            elif now > due + _LATE_SECONDS:
                stage.effort.delayed += 1
        return due

    def overdue(self) -> Iterator[tuple[float, int]]:
        """After the end: how many seconds the calls that were never sent had waited, in groups."""
        if self._due is None:
            return
        rate, longest = self._rate(), self._stage.end - self._due
        calls = math.floor(longest * rate)
        size = max(1, calls // _MOST_OVERDUE_GROUPS)
        for first in range(0, calls, size):
            yield longest - first / rate, min(size, calls - first)
