"""Redis as a cache that can only help: whatever goes wrong with it is a miss."""

import asyncio
import hashlib
import logging
import time
from contextlib import suppress
from urllib.parse import urlsplit

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from zooserve.errors import InvalidInput

_PREFIX = b"zooserve:"
_PROBE_KEY = b"probe"
_SEAL_BYTES = 16
# How much longer than usual a call waits for Redis. While a read is overdue, no call waits at all.
PATIENCE_SECONDS = 0.003
# The loop turns that it takes to notice an answer. They are slow only if the loop is to blame.
_TURNS_TO_READ = 8
_TIMEOUT_SECONDS = 1.0
_PROBE_SECONDS = 0.5
_WRITE_DELAY_SECONDS = 0.01
_UNWRITTEN_BYTES = 16 << 20

logger = logging.getLogger(__name__)

_Lookups = dict[bytes, asyncio.Future[bytes | None]]


class RedisTier:
    """Reads the keys that queue up in one round trip, and writes off the request path."""

    def __init__(self, url: str, ttl_seconds: float, patience: float = PATIENCE_SECONDS) -> None:
        try:
            self._client = Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError as error:
            raise InvalidInput("a Redis URL looks like redis://HOST:6379/0") from error
        parts = urlsplit(url)
        self.location = parts.netloc.rpartition("@")[2] or parts.path  # never the password
        self.responsive = False
        # The quickest since it last connected, which a busy event loop cannot inflate.
        self.round_trip_seconds = 0.0
        self._overdue: asyncio.Handle | None = None
        self._away = False
        self._ttl_ms = max(1, round(ttl_seconds * 1000))
        self._patience = patience
        self._lookups: _Lookups = {}
        self._unwritten: dict[bytes, bytes] = {}
        self._unwritten_bytes = 0
        self._to_read, self._to_write = asyncio.Event(), asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        """Returns after one attempt to connect, and keeps trying in the background."""
        with suppress(RedisError, OSError):
            await self._client.ping()  # connects, which is no part of a round trip
            await self._fetch([_PROBE_KEY])
        self._tasks = [asyncio.create_task(it()) for it in (self._read, self._write, self._probe)]

    async def close(self) -> None:
        # Until they end: the client's `wait_for` swallows a cancellation that meets a result.
        while running := [task for task in self._tasks if task.cancel()]:
            await asyncio.wait(running, timeout=_WRITE_DELAY_SECONDS)
        await self._flush()
        await self._client.aclose()

    async def get(self, key: bytes) -> bytes | None:
        if not self.responsive:
            return None
        if key not in self._lookups or self._lookups[key].done():
            self._lookups[key] = asyncio.get_running_loop().create_future()
        self._to_read.set()
        return await self._lookups[key]

    def put(self, key: bytes, value: bytes) -> None:
        if self._unwritten_bytes < _UNWRITTEN_BYTES:
            self._unwritten[key] = value
            self._unwritten_bytes += len(value)
            self._to_write.set()

    async def _probe(self) -> None:
        """Finds out that Redis has left, returned or changed speed, even if no call asks it."""
        while True:
            await asyncio.sleep(_PROBE_SECONDS)
            self._to_read.set()

    async def _read(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            await self._to_read.wait()
            self._to_read.clear()
            lookups, self._lookups = self._lookups, {}
            wait = self.round_trip_seconds + self._patience
            self._overdue = loop.call_later(wait, self._linger, lookups, _TURNS_TO_READ)
            try:
                values = await self._fetch(list(lookups) or [_PROBE_KEY])
                for (key, lookup), value in zip(lookups.items(), values, strict=False):
                    if not lookup.done():
                        lookup.set_result(_unseal(key, value))
            except (RedisError, OSError, ValueError) as error:
                if not self._away:
                    kind = type(error).__name__
                    logger.warning("Redis at %s is away (%s); carrying on", self.location, kind)
                self._away = True
                self._give_up(lookups)
            finally:
                self._overdue.cancel()

    async def _fetch(self, keys: list[bytes]) -> list[object]:
        start = time.perf_counter()
        values = await self._client.mget([_PREFIX + key for key in keys])
        if not isinstance(values, list) or len(values) != len(keys):
            raise ValueError("not an answer to MGET")
        seconds = time.perf_counter() - start
        if self._away or not 0 < self.round_trip_seconds < seconds:
            self.round_trip_seconds = seconds
        if self._away:
            logger.info("Redis at %s is back", self.location)
        self.responsive, self._away = True, False
        return list(values)

    def _linger(self, lookups: _Lookups, turns: int) -> None:
        if turns:
            self._overdue = asyncio.get_running_loop().call_soon(self._linger, lookups, turns - 1)
        else:
            self._give_up(lookups)

    def _give_up(self, lookups: _Lookups) -> None:
        self.responsive = False
        for lookup in (*lookups.values(), *self._lookups.values()):
            if not lookup.done():
                lookup.set_result(None)
        self._lookups = {}

    async def _write(self) -> None:
        while True:
            await self._to_write.wait()
            await asyncio.sleep(_WRITE_DELAY_SECONDS)
            self._to_write.clear()
            await self._flush()

    async def _flush(self) -> None:
        entries, self._unwritten, self._unwritten_bytes = self._unwritten, {}, 0
        pipeline = self._client.pipeline(transaction=False)
        for key, value in entries.items():
            pipeline.psetex(_PREFIX + key, self._ttl_ms, _seal(key, value) + value)
        with suppress(RedisError, OSError):  # a Redis that is full or away only loses entries
            await pipeline.execute()


def _seal(key: bytes, value: bytes) -> bytes:
    """Ties a value to its key, so that damaged or misplaced data is never taken for an answer."""
    return hashlib.sha256(key + value).digest()[:_SEAL_BYTES]


def _unseal(key: bytes, stored: object) -> bytes | None:
    if not isinstance(stored, bytes):
        return None
    value = stored[_SEAL_BYTES:]
    return value if stored[:_SEAL_BYTES] == _seal(key, value) else None
