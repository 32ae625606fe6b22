"""One endpoint's use of the cache: only where, and while, looking costs less than it saves."""

from collections.abc import Awaitable, Callable
from time import perf_counter

from zoo_gateway import tracing
from zoo_gateway.cache.keys import KeyMaker
from zoo_gateway.cache.tiered import MEMORY, MISS, REDIS, Cache
from zoo_gateway.metrics.meters import VersionMeter
from zooserve.tensors import Tensors

# This many misses in a row, this quickly, show a cheap model whose inputs do not repeat.
_RUN_OF_MISSES = 256
_QUICK_RUN_SECONDS = 0.2
# The cache then rests for a multiple of the time that the run took.
_REST_FACTOR = 15
_LONGEST_REST_SECONDS = 1.0


class Lookups:
    """`cost` says what a call has lately taken to compute, in seconds."""

    def __init__(
        self, cache: Cache, keys: KeyMaker, cost: Callable[[], float], meter: VersionMeter
    ) -> None:
        self._cache = cache
        self._keys = keys
        self._cost = cost
        self._meter = meter
        self._misses = 0
        self._first_miss_at = self._rest_until = 0.0

    @property
    def tiers(self) -> list[str]:
        return [MEMORY, REDIS] if self._cache.redis_beats(self._cost()) else [MEMORY]

    def key(self, inputs: Tensors, outputs: tuple[str, ...], now: float) -> bytes | None:
        """`None` while the cache rests; the call then counts as a miss."""
        if now < self._rest_until:
            self._meter.lookups[MISS] += 1
            return None
        return self._keys.key(inputs, outputs)

    def recall(self, key: bytes, start: float) -> Tensors | None:
        """From memory. `start` is when the key began to be made."""
        outputs = self._cache.recall(key)
        if outputs is not None:
            self._count(MEMORY, start, perf_counter())
        return outputs

    async def fetch(
        self, key: bytes, start: float, compute: Callable[[], Awaitable[Tensors]]
    ) -> tuple[Tensors, str]:
        """What memory lacks: from an identical call in flight, from Redis, or computed."""
        looked_until = 0.0

        def stop_looking() -> Awaitable[Tensors]:
            nonlocal looked_until
            looked_until = perf_counter()
            return compute()

        ask_redis = self._cache.redis_beats(self._cost())
        outputs, source = await self._cache.fetch(key, stop_looking, ask_redis)
        self._count(source, start, looked_until or perf_counter())
        return outputs, source

    def _count(self, source: str, start: float, end: float) -> None:
        self._meter.lookups[source] += 1
        self._meter.count_stage(tracing.CACHE, end - start)
        self._misses = self._misses + 1 if source == MISS else 0
        if self._misses == 1:
            self._first_miss_at = end
        elif self._misses == _RUN_OF_MISSES:
            self._misses = 0
            if (run := end - self._first_miss_at) < _QUICK_RUN_SECONDS:
                self._rest_until = end + min(run * _REST_FACTOR, _LONGEST_REST_SECONDS)
