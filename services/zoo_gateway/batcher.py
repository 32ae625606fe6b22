"""Joins the calls that queue up while a worker is busy, so that one hop carries them all.

A lone call leaves at once, and a burst as soon as it ends. Batches are sized by engine time.
"""

import asyncio
import logging
import math
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Hashable

from zoo_gateway.bursts import Bursts
from zoo_gateway.courier import Courier
from zoo_gateway.joining import Item, group, resolve
from zoo_runtime.machine import core_count
from zoo_workers.backend import Call
from zooserve.errors import Internal
from zooserve.tensors import Tensors, join_rows, row_count, take_rows

# Queued work that is worth a hop of its own, rather than waiting for the batch in flight.
_WORTH_A_HOP_SECONDS = 0.003
_LONGEST_BATCH_SECONDS = 0.04
_LARGEST_BATCH_BYTES = 16 << 20
_NEWEST_WEIGHT = 0.3

logger = logging.getLogger(__name__)


class Batcher:
    """Feeds one signature of one worker. `on_run` is told each batch's calls and engine time."""

    def __init__(
        self, courier: Courier, on_run: Callable[[int, float], None], max_rows: int | None = None
    ) -> None:
        self._max_rows = max_rows or sys.maxsize
        self._courier = courier
        self._on_run = on_run
        self._loop = asyncio.get_running_loop()
        self._cores = core_count()
        self._queue: deque[Item] = deque()
        self._queued_bytes = 0
        self._in_flight: set[asyncio.Task[None]] = set()
        self._dispatch_due = False
        self._bursts = Bursts()
        self._seconds_per_byte: float | None = None

    def submit(self, call: Call, joinable: bool) -> Awaitable[Tensors]:
        """`joinable`: the call's rows are independent, so they may be joined or divided."""
        size, kind = 1, []
        for name, tensor in call.inputs.items():
            size += tensor.nbytes
            kind.append((name, tensor.dtype, tensor.shape[1:]))
        if not joinable:
            return self._enqueue(call, None, size)
        rows = row_count(call.inputs)
        if rows > self._max_rows or (rows > 1 and self._cost(size) > 2 * _WORTH_A_HOP_SECONDS):
            return self._submit_in_slices(call, frozenset(kind), size)
        return self._enqueue(call, frozenset(kind), size)

    def _cost(self, size: int) -> float:
        """Expected engine time. Until a batch has been timed, each call is taken to be long."""
        if self._seconds_per_byte is None:
            return _LONGEST_BATCH_SECONDS
        return size * self._seconds_per_byte

    async def _submit_in_slices(self, call: Call, kind: Hashable, size: int) -> Tensors:
        rows = row_count(call.inputs)
        slices = max(self._cores, math.ceil(self._cost(size) / _LONGEST_BATCH_SECONDS))
        step = min(math.ceil(rows / slices), self._max_rows)
        answers = [
            self._enqueue(
                call._replace(inputs=take_rows(call.inputs, start, start + step)),
                kind,
                math.ceil(size * step / rows),
            )
            for start in range(0, rows, step)
        ]
        try:
            return join_rows(await asyncio.gather(*answers))
        finally:
            for answer in answers:  # once one slice has failed, the rest need not run
                answer.cancel()

    def _enqueue(self, call: Call, kind: Hashable | None, size: int) -> asyncio.Future[Tensors]:
        answer = self._loop.create_future()
        self._bursts.note_arrival(opens_batch=not self._queue)
        self._queue.append(Item(call, kind, size, answer))
        self._queued_bytes += size
        self._dispatch_soon()
        return answer

    def _dispatch_soon(self) -> None:
        """After the calls that arrived in this turn of the loop have queued too."""
        if not self._dispatch_due:
            self._dispatch_due = True
            self._loop.call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._dispatch_due = False
        while self._queue and len(self._in_flight) < self._courier.worker.lanes:
            waiting = self._cost(self._queued_bytes)
            if waiting < _WORTH_A_HOP_SECONDS:
                if self._in_flight:
                    return
                if self._bursts.more_is_coming(len(self._queue)):
                    self._dispatch_soon()
                    return
            share = max(waiting / self._cores, _WORTH_A_HOP_SECONDS)
            if items := self._take(min(share, _LONGEST_BATCH_SECONDS)):
                self._bursts.note_departure(len(items))
                self._in_flight.add(asyncio.create_task(self._fly(items)))

    def _take(self, seconds: float) -> list[Item]:
        room = min(seconds / self._cost(1), _LARGEST_BATCH_BYTES)
        items = []
        while self._queue and room > 0:
            item = self._queue.popleft()
            self._queued_bytes -= item.size
            if not item.answer.done():  # else its caller has given up
                items.append(item)
                room -= item.size
        return items

    async def _fly(self, items: list[Item]) -> None:
        try:
            size = sum(item.size for item in items)
            groups = group(items, self._max_rows)
            if (seconds := await self._courier.deliver(groups, self._cost(size))) is not None:
                self._on_run(len(items), seconds)
                self._learn(seconds / size)
        except Exception:  # a fault of ours must not leave callers waiting for ever
            logger.exception("A batch failed")
            for item in items:
                resolve(item, Internal("the server failed to run this call"))
        finally:
            self._in_flight.discard(asyncio.current_task())
            self._dispatch_soon()

    def _learn(self, measured: float) -> None:
        known = self._seconds_per_byte or measured
        # A first run includes setting up, so a much quicker one is believed at once.
        blended = known + _NEWEST_WEIGHT * (measured - known)
        self._seconds_per_byte = max(min(blended, 4 * measured), 1e-15)
