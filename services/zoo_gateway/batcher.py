"""Joins the calls that queue up while a worker is busy, so that one hop carries them all.

A lone call leaves at once, and a burst as soon as it ends. Batches are sized by engine time.
"""

import asyncio
import logging
import math
import sys
from collections import deque
from collections.abc import Awaitable
from time import perf_counter

from zoo_gateway.averages import RecentCost
from zoo_gateway.bursts import Bursts
from zoo_gateway.courier import Courier
from zoo_gateway.joining import Form, Item, group, resolve
from zoo_gateway.metrics.meters import VersionMeter
from zoo_gateway.tracing import ENGINE, QUEUE, current_trace
from zoo_runtime.machine import core_count
from zoo_workers.backend import Call
from zooserve.errors import Internal
from zooserve.tensors import Tensors, join_rows, take_rows

# Queued work that is worth a hop of its own, rather than waiting for the batch in flight.
_WORTH_A_HOP_SECONDS = 0.003
# Work that an idle engine starts on even in mid-burst, so that it runs while the rest is read.
_WORTH_STARTING_SECONDS = 0.000_3
_LONGEST_BATCH_SECONDS = 0.04
_LARGEST_BATCH_BYTES = 16 << 20
_SWEEP_SECONDS = 0.05
_HELD_UP_SECONDS = 0.1

logger = logging.getLogger(__name__)


class Batcher:
    """Feeds one signature of one worker."""

    def __init__(self, courier: Courier, max_rows: int | None = None) -> None:
        self.meter = VersionMeter()
        self.per_call = RecentCost()
        self._per_byte = RecentCost()
        self._max_rows = max_rows or sys.maxsize
        self._courier = courier
        self._loop = asyncio.get_running_loop()
        self._cores = core_count()
        self._queue: deque[Item] = deque()
        self._queued_bytes = 0
        self._in_flight: set[asyncio.Task[None]] = set()
        self._dispatch_due = self._sweep_due = self._second_look_due = False
        self._bursts = Bursts()

    def submit(self, call: Call, form: Form) -> Awaitable[Tensors]:
        if form.rows > 1 and (
            form.rows > self._max_rows or self._cost(form.size) > 2 * _WORTH_A_HOP_SECONDS
        ):
            return self._submit_in_slices(call, form)
        return self._enqueue(call, form)

    def note_abandoned(self) -> None:
        """A caller who gave up no longer counts against the queue's bound, so its inputs must go.

        Behind a stalled worker they would otherwise pile up without end.
        """
        if not self._sweep_due:
            self._sweep_due = True
            self._loop.call_later(_SWEEP_SECONDS, self._sweep)

    def _sweep(self) -> None:
        self._sweep_due = False
        self._queue = deque(item for item in self._queue if not item.answer.done())
        self._queued_bytes = sum(item.form.size for item in self._queue)

    def _cost(self, size: int) -> float:
        """Expected engine time. Until a batch has been timed, each call is taken to be long."""
        return size * self._per_byte.seconds or _LONGEST_BATCH_SECONDS

    async def _submit_in_slices(self, call: Call, form: Form) -> Tensors:
        slices = max(self._cores, math.ceil(self._cost(form.size) / _LONGEST_BATCH_SECONDS))
        step = min(math.ceil(form.rows / slices), self._max_rows)
        answers = [
            self._enqueue(
                call._replace(inputs=take_rows(call.inputs, start, start + step)),
                form.of_rows(min(step, form.rows - start)),
            )
            for start in range(0, form.rows, step)
        ]
        try:
            return join_rows(await asyncio.gather(*answers))
        finally:
            for answer in answers:  # once one slice has failed, the rest need not run
                answer.cancel()

    def _enqueue(self, call: Call, form: Form) -> asyncio.Future[Tensors]:
        answer, now = self._loop.create_future(), perf_counter()
        self._bursts.note_arrival(now, not self._queue)
        self._queue.append(Item(call, form, answer, now, current_trace.get()))
        self._queued_bytes += form.size
        if not self._dispatch_due:
            self._dispatch_soon()
        return answer

    def _dispatch_soon(self) -> None:
        """After the calls that arrived in this turn of the loop have queued too."""
        self._dispatch_due = True
        self._loop.call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._dispatch_due = False
        while self._queue and len(self._in_flight) < self._courier.worker.lanes:
            waiting = self._cost(self._queued_bytes)
            if waiting < _WORTH_A_HOP_SECONDS:
                if self._in_flight and not self._is_held_up():
                    return
                if waiting < _WORTH_STARTING_SECONDS and self._bursts.more_is_coming(
                    len(self._queue)
                ):
                    self._dispatch_soon()
                    return
            share = max(waiting / self._cores, _WORTH_A_HOP_SECONDS)
            if items := self._take(min(share, _LONGEST_BATCH_SECONDS)):
                self._bursts.note_departure(len(items))
                self._in_flight.add(self._loop.create_task(self._fly(items)))

    def _is_held_up(self) -> bool:
        """Whether the batch in flight is so late that it may have hung. If not, look again soon."""
        if perf_counter() - self._queue[0].queued_at > _HELD_UP_SECONDS:
            return True
        if not self._second_look_due:
            self._second_look_due = True
            self._loop.call_later(_HELD_UP_SECONDS, self._look_again)
        return False

    def _look_again(self) -> None:
        self._second_look_due = False
        if not self._dispatch_due:
            self._dispatch()

    def _take(self, seconds: float) -> list[Item]:
        room = min(seconds / self._cost(1), _LARGEST_BATCH_BYTES)
        items = []
        while self._queue and room > 0:
            item = self._queue.popleft()
            self._queued_bytes -= item.form.size
            if not item.answer.done():  # else its caller has given up
                items.append(item)
                room -= item.form.size
        return items

    async def _fly(self, items: list[Item]) -> None:
        try:
            size = sum([item.form.size for item in items])
            seconds = await self._courier.deliver(group(items, self._max_rows), self._cost(size))
            if seconds is not None:
                self._per_byte.learn(seconds / size)
                self.per_call.learn(seconds / len(items))
                self._account(items, seconds)
        except Exception:  # a fault of ours must not leave callers waiting for ever
            logger.exception("A batch failed")
            for item in items:
                resolve(item, Internal("the server failed to run this call"))
        finally:
            self._in_flight.discard(asyncio.current_task())
            if self._queue and not self._dispatch_due:
                self._dispatch_soon()

    def _account(self, items: list[Item], engine_seconds: float) -> None:
        """The hop to the engine and back counts as queueing."""
        ready = perf_counter() - engine_seconds
        self.meter.count_batch([ready - item.queued_at for item in items], engine_seconds)
        for item in items:
            if item.trace is not None:
                item.trace[QUEUE], item.trace[ENGINE] = ready - item.queued_at, engine_seconds
