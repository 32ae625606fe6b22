"""Looks in memory, then among the calls in flight, then in Redis, and only then computes."""

import asyncio
from collections.abc import Awaitable, Callable

from cachetools import TTLCache

from zoo_gateway.cache.redis_tier import RedisTier
from zoo_runtime.packing import pack, unpack
from zooserve.errors import ZooserveError
from zooserve.tensors import Tensors

MEMORY, SHARED, REDIS, MISS = "memory", "shared", "redis", "miss"
# What Python spends on an entry besides its value.
_ENTRY_OVERHEAD_BYTES = 400
# One answer may not push more than this share of the others out.
_LARGEST_SHARE = 1 / 16

# What a leading call leaves its followers: its answer, its error, or nothing if it was cancelled.
_Outcome = bytes | ZooserveError | None


class Cache:
    def __init__(self, max_bytes: int, ttl_seconds: float, redis: RedisTier | None) -> None:
        self._memory: TTLCache[bytes, bytes] = TTLCache(
            max_bytes, ttl_seconds, getsizeof=lambda value: len(value) + _ENTRY_OVERHEAD_BYTES
        )
        self._largest_bytes = max_bytes * _LARGEST_SHARE - _ENTRY_OVERHEAD_BYTES
        self._redis = redis
        self._followers: dict[bytes, list[asyncio.Future[_Outcome]]] = {}

    async def answer(
        self, key: bytes, compute: Callable[[], Awaitable[Tensors]]
    ) -> tuple[Tensors, str]:
        """The outputs, and where they came from. Errors are shared but never stored."""
        while True:
            if (stored := self._memory.get(key)) is not None:
                return unpack(stored), MEMORY
            if key not in self._followers:
                return await self._lead(key, compute)
            waiting: asyncio.Future[_Outcome] = asyncio.get_running_loop().create_future()
            self._followers[key].append(waiting)
            if isinstance(outcome := await waiting, ZooserveError):
                raise outcome
            if outcome is not None:
                return unpack(outcome), SHARED

    async def _lead(
        self, key: bytes, compute: Callable[[], Awaitable[Tensors]]
    ) -> tuple[Tensors, str]:
        followers = self._followers[key] = []
        outcome: _Outcome = None
        try:
            if self._redis and (outcome := await self._redis.get(key)) is not None:
                self._remember(key, outcome)
                return unpack(outcome), REDIS
            outputs = await compute()
            outcome = pack(outputs)
            if self._remember(key, outcome) and self._redis:
                self._redis.put(key, outcome)
            return outputs, MISS
        except ZooserveError as error:
            outcome = error
            raise
        finally:
            del self._followers[key]
            for follower in followers:
                if not follower.done():
                    follower.set_result(outcome)

    def _remember(self, key: bytes, value: bytes) -> bool:
        if fits := len(value) <= self._largest_bytes:
            self._memory[key] = value
        return fits
