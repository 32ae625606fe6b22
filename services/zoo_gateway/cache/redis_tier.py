"""Redis as a cache that can only help: whatever goes wrong with it is a miss."""

import asyncio
import hashlib
import logging
from contextlib import suppress
from urllib.parse import urlsplit

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from zooserve.errors import InvalidInput

_PREFIX = b"zooserve:"
_SEAL_BYTES = 16
# The longest that a call waits for Redis. While a read is overdue, no other call waits at all.
PATIENCE_SECONDS = 0.015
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
        self._ttl_ms = max(1, round(ttl_seconds * 1000))
        self._patience = patience
        self._lookups: _Lookups = {}
        self._unwritten: dict[bytes, bytes] = {}
        self._unwritten_bytes = 0
        self._to_read, self._to_write = asyncio.Event(), asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        """Returns after one attempt to connect, and keeps trying in the background."""
        await self._probe()
        self._tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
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
        try:
            await self._client.ping()
            self.responsive = True
        except (RedisError, OSError):
            self.responsive = False

    async def _read(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            while not self.responsive:
                await asyncio.sleep(_PROBE_SECONDS)
                await self._probe()
            await self._to_read.wait()
            self._to_read.clear()
            lookups, self._lookups = self._lookups, {}
            if not lookups:
                continue
            overdue = loop.call_later(self._patience, self._give_up, lookups)
            try:
                values = await self._client.mget([_PREFIX + key for key in lookups])
            except (RedisError, OSError) as error:
                kind = type(error).__name__
                logger.warning("Redis at %s is away (%s); carrying on", self.location, kind)
                self._give_up(lookups)
            else:
                self.responsive = True
                for (key, lookup), value in zip(lookups.items(), values, strict=True):
                    if not lookup.done():
                        lookup.set_result(_unseal(key, value))
            finally:
                overdue.cancel()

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
