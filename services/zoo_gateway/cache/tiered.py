"""Looks in memory, then among the calls in flight, then in Redis, and only then computes."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from cachetools import TTLCache

from zoo_runtime.packing import pack, unpack
from zooserve.errors import ZooserveError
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

# What a leading call leaves its followers: its answer, its error, or nothing if it was cancelled.
_Outcome = bytes | ZooserveError | None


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
        self._followers: dict[bytes, list[asyncio.Future[_Outcome]]] = {}

    def redis_beats(self, seconds: float) -> bool:
        """Whether a lookup in Redis is cheaper than a computation that takes this long."""
        return self._redis is not None and (
            self._always_redis or seconds > max(_REDIS_WORK_SECONDS, self._redis.round_trip_seconds)
        )

    def recall(self, key: bytes) -> Tensors | None:
        stored = self._memory.get(key)
        return None if stored is None else unpack(stored)

    async def answer(
        self, key: bytes, compute: Callable[[], Awaitable[Tensors]], ask_redis: bool = True
    ) -> tuple[Tensors, str]:
        """The outputs, and where they came from. Errors are shared but never stored."""
        while True:
            if (outputs := self.recall(key)) is not None:
                return outputs, MEMORY
            if key not in self._followers:
                return await self._lead(key, compute, self._redis if ask_redis else None)
            waiting: asyncio.Future[_Outcome] = asyncio.get_running_loop().create_future()
            self._followers[key].append(waiting)
            if isinstance(outcome := await waiting, ZooserveError):
                raise outcome
            if outcome is not None:
                return unpack(outcome), SHARED

    async def _lead(
        self, key: bytes, compute: Callable[[], Awaitable[Tensors]], redis: "RedisTier | None"
    ) -> tuple[Tensors, str]:
        followers = self._followers[key] = []
        outcome: _Outcome = None
        try:
            if redis and (outcome := await redis.get(key)) is not None:
                self._remember(key, outcome)
                return unpack(outcome), REDIS
            outputs = await compute()
            outcome = pack(outputs)
            if self._remember(key, outcome) and redis:
                redis.put(key, outcome)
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
