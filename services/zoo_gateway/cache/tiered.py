"""Looks in memory, then among the calls in flight, then in Redis, and only then computes."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cachetools import TTLCache

from zoo_runtime.packing import pack, unpack
from zooserve.tensors import Tensors

if TYPE_CHECKING:
    from zoo_gateway.cache.redis_tier import RedisTier

MEMORY, SHARED, REDIS, MISS = "memory", "shared", "redis", "miss"
# What Python spends on an entry besides its value.
_ENTRY_OVERHEAD_BYTES = 400
# One answer may not push more than this share of the others out.
_LARGEST_SHARE = 1 / 16
# What a lookup and a write cost the gateway and Redis between them, however near Redis is.
_REDIS_WORK_SECONDS = 0.000_4


@dataclass
class _Flight:
    """The work for one key. It goes on for as long as anybody waits for it."""

    task: asyncio.Task[tuple[Tensors, bytes, str]]
    waiting: int = 0


class Cache:
    def __init__(
        self,
        max_bytes: int,
        ttl_seconds: float,
        redis: "RedisTier | None",
        always_redis: bool = False,
    ) -> None:
        self._memory: TTLCache[bytes, bytes] = TTLCache(
            max_bytes, ttl_seconds, getsizeof=lambda value: len(value) + _ENTRY_OVERHEAD_BYTES
        )
        self._largest_bytes = max_bytes * _LARGEST_SHARE - _ENTRY_OVERHEAD_BYTES
        self._redis = redis
        self._always_redis = always_redis
        self._flights: dict[bytes, _Flight] = {}

    def redis_beats(self, seconds: float) -> bool:
        """Whether a lookup in Redis is cheaper than a computation that takes this long."""
        return self._redis is not None and (
            self._always_redis or seconds > max(_REDIS_WORK_SECONDS, self._redis.round_trip_seconds)
        )

    def recall(self, key: bytes) -> Tensors | None:
        stored = self._memory.get(key)
        return None if stored is None else unpack(stored)

    async def fetch(
        self, key: bytes, compute: Callable[[], Awaitable[Tensors]], ask_redis: bool
    ) -> tuple[Tensors, str]:
        """What memory lacks, and where it came from. Errors are shared but never stored."""
        if is_first := key not in self._flights:
            finding = self._find(key, compute, self._redis if ask_redis else None)
            self._flights[key] = _Flight(asyncio.create_task(finding))
        flight = self._flights[key]
        flight.waiting += 1
        try:
            outputs, packed, source = await asyncio.shield(flight.task)
        finally:
            flight.waiting -= 1
            if not flight.waiting:
                self._flights.pop(key).task.cancel()
        return (outputs, source) if is_first else (unpack(packed), SHARED)

    async def _find(
        self, key: bytes, compute: Callable[[], Awaitable[Tensors]], redis: "RedisTier | None"
    ) -> tuple[Tensors, bytes, str]:
        if redis and (packed := await redis.get(key)) is not None:
            self._remember(key, packed)
            return unpack(packed), packed, REDIS
        outputs = await compute()
        if self._remember(key, packed := pack(outputs)) and redis:
            redis.put(key, packed)
        return outputs, packed, MISS

    def _remember(self, key: bytes, value: bytes) -> bool:
        if fits := len(value) <= self._largest_bytes:
            self._memory[key] = value
        return fits
