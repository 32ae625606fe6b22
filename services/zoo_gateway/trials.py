"""Canaries and shadows: a candidate version tried on the live one's calls."""

import asyncio
import functools
import random
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence

from zoo_gateway.answerer import NOT_CACHED, Front, Reply
from zoo_gateway.cache.tiered import MISS
from zoo_gateway.endpoint import Endpoint
from zoo_gateway.evidence import Evidence
from zoo_gateway.loaded import LoadedVersion
from zoo_runtime.machine import core_count
from zoo_store.routing import Trial
from zooserve.errors import Overloaded, ZooserveError
from zooserve.tensors import Tensors

_JUDGE_EVERY = 20
# The most of the time for which a shadow may have a call running.
_SHADOW_DUTY = 0.2


class TrialRun:
    """Calls that name no version go to `facade`. `on_failure` is told why a canary was stopped.

    A signature with side effects or random answers stays with the live version alone.
    """

    def __init__(
        self,
        trial: Trial,
        live: LoadedVersion,
        candidate: LoadedVersion,
        on_failure: Callable[[str], None],
    ) -> None:
        self.versions = trial, live, candidate
        self.evidence = Evidence()
        self._share = (trial.percent or 0) / 100
        self._on_failure = on_failure
        self._shadowing: asyncio.Task[None] | None = None
        self._busy_calls = core_count()
        predict = self._split if trial.percent else self._shadow
        self.facade = live.behind(
            {
                name: _Pair(endpoint, other, predict)
                for name, endpoint in live.own_endpoints.items()
                if (other := candidate.own_endpoints.get(name)) and endpoint.pure and other.pure
            }
        )

    async def _split(
        self, live: Endpoint, candidate: Endpoint, inputs: Tensors, wanted: Sequence[str]
    ) -> Reply:
        """A call that the canary fails goes to the live version, so the caller never sees it."""
        if random.random() >= self._share:
            return await _timed(live, inputs, wanted, self.evidence.live_seconds)
        try:
            reply = await _timed(candidate, inputs, wanted, self.evidence.candidate_seconds)
        except asyncio.CancelledError:  # a canary that outlasts every deadline never answers
            self._judge()
            raise
        except Overloaded:  # the queue is the model's, so this says nothing of the canary
            raise
        except ZooserveError:
            reply = await live.predict(inputs, wanted)  # if this fails too, the call is at fault
        failed = reply.answerer is not candidate
        self.evidence.count(failed)
        if failed or not self.evidence.calls % _JUDGE_EVERY:
            self._judge()
        return reply

    def _judge(self) -> None:
        if self._share and (reason := self.evidence.verdict()):
            self._share = 0
            self._on_failure(reason)

    async def _shadow(
        self, live: Endpoint, candidate: Endpoint, inputs: Tensors, wanted: Sequence[str]
    ) -> Reply:
        reply = await _timed(live, inputs, wanted, self.evidence.live_seconds)
        if live.calls_in_flight >= self._busy_calls or (
            self._shadowing and not self._shadowing.done()
        ):
            self.evidence.shed += 1
        else:
            # A copy, since the protocol is about to take the reply apart.
            repeat = self._repeat(candidate, inputs, tuple(wanted), dict(reply.outputs))
            self._shadowing = asyncio.create_task(repeat)
        return reply

    async def _repeat(
        self, candidate: Endpoint, inputs: Tensors, wanted: Sequence[str], answered: Tensors
    ) -> None:
        start = time.perf_counter()
        try:
            reply = await _timed(candidate, inputs, wanted, self.evidence.candidate_seconds)
        except Overloaded:
            self.evidence.shed += 1
        except ZooserveError:
            self.evidence.count(failed=True)
        else:
            self.evidence.count(failed=False)
            self.evidence.compare(answered, reply.outputs)
        await asyncio.sleep((time.perf_counter() - start) * (1 / _SHADOW_DUTY - 1))


class _Pair(Front):
    def __init__(
        self,
        live: Endpoint,
        candidate: Endpoint,
        predict: Callable[[Endpoint, Endpoint, Tensors, Sequence[str]], Awaitable[Reply]],
    ) -> None:
        super().__init__(live)
        self._predict = functools.partial(predict, live, candidate)

    def predict(self, inputs: Tensors, wanted: Sequence[str] = ()) -> Awaitable[Reply]:
        return self._predict(inputs, wanted)


async def _timed(
    endpoint: Endpoint, inputs: Tensors, wanted: Sequence[str], seconds: deque[float]
) -> Reply:
    """Cache hits say nothing about a version's speed, but a caller who gave up waiting does."""
    start = time.perf_counter()
    try:
        reply = await endpoint.predict(inputs, wanted)
    except asyncio.CancelledError:
        seconds.append(time.perf_counter() - start)
        raise
    if reply.cache in (NOT_CACHED, MISS):
        seconds.append(time.perf_counter() - start)
    return reply
