"""Bounds the work that waits for one model, so that overload is refused at once."""

import asyncio
import math
from collections import deque
from time import perf_counter

from zoo_gateway.deadlines import is_patient, seconds_left
from zooserve.errors import Overloaded

# With fewer calls than this in hand, their pace says how fast they come and not how fast they go.
_BACKLOG_CALLS = 16
_CALLS_PER_TIMING = 16
# Answers come a batch at a time, so a timing must span several batches.
_SHORTEST_TIMING_SECONDS = 0.1
_TIMINGS = 3
_TIMINGS_LAST_SECONDS = 2.0
# Room for the pace to vary, since a call that just misses its deadline has been run for nothing.
_MARGIN = 1.5


class Admission:
    """Shared by a model's versions and signatures. Every `enter` is paired with a `leave`."""

    def __init__(self, model: str, max_calls: int, max_bytes: int) -> None:
        self.calls = self.bytes = 0
        self._model = model
        self._max_calls = max_calls
        self._max_bytes = max_bytes
        self._pace = _Pace()
        self._line: deque[tuple[asyncio.Future[None], int]] = deque()

    def must_wait(self, size: int) -> bool:
        """Patient callers get half of the queue, so that they never shut the others out."""
        return is_patient.get() and (bool(self._line) or not self._half_has_room(size))

    async def enter_in_turn(self, size: int) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._line.append((turn, size))
        try:
            await turn
        except asyncio.CancelledError:
            if turn.cancelled():
                self._let_in()
            else:  # its turn had just come
                self.leave(size, answered=False)
            raise

    def enter(self, size: int) -> None:
        """Raises `Overloaded`. A call that finds the model idle is taken, whatever its size."""
        if self.calls >= self._max_calls:
            raise self._refusal(f"{self.calls:,} calls are waiting")
        if self.calls and self.bytes + size > self._max_bytes:
            raise self._refusal(f"{self.bytes:,} bytes of input are waiting")
        if self.calls >= _BACKLOG_CALLS and (left := seconds_left()) is not None:
            wait = self.calls * self._pace.seconds_per_call()
            if wait and wait * _MARGIN > left:
                raise self._refusal(f"its queue of {wait:.2g} s is too long for the deadline")
        self.calls += 1
        self.bytes += size

    def leave(self, size: int, answered: bool) -> None:
        self.calls -= 1
        self.bytes -= size
        if self.calls < _BACKLOG_CALLS - 1:
            self._pace.answers = 0
        elif answered:
            self._pace.count()
        if self._line:
            self._let_in()

    def _let_in(self) -> None:
        while self._line and (self._line[0][0].done() or self._half_has_room(self._line[0][1])):
            turn, size = self._line.popleft()
            if not turn.done():
                turn.set_result(None)
                self.calls += 1
                self.bytes += size

    def _half_has_room(self, size: int) -> bool:
        return not self.calls or (
            2 * self.calls < self._max_calls and 2 * (self.bytes + size) <= self._max_bytes
        )

    def _refusal(self, reason: str) -> Overloaded:
        return Overloaded(f"model {self._model!r} is overloaded: {reason}; try again shortly")


class _Pace:
    """How fast a backlog has lately been worked off."""

    def __init__(self) -> None:
        self.answers = 0
        self._since = 0.0
        self._timings: deque[float] = deque(maxlen=_TIMINGS)
        self._timed_at = -math.inf

    def count(self) -> None:
        self.answers += 1
        if self.answers % _CALLS_PER_TIMING != 1:
            return
        now = perf_counter()
        if self.answers == 1:
            self._since = now
        elif now - self._since >= _SHORTEST_TIMING_SECONDS:
            if now - self._timed_at > _TIMINGS_LAST_SECONDS:
                self._timings.clear()
            self._timings.append((now - self._since) / (self.answers - 1))
            self._timed_at = self._since = now
            self.answers = 1

    def seconds_per_call(self) -> float:
        """Zero if unknown. The best of several timings, so that one stall refuses nobody."""
        if len(self._timings) < _TIMINGS or perf_counter() - self._timed_at > _TIMINGS_LAST_SECONDS:
            return 0.0
        return min(self._timings)
