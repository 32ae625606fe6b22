"""Builds the cache that the settings ask for."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from zoo_gateway.cache.private_redis import private_redis
from zoo_gateway.cache.tiered import Cache
from zoo_gateway.settings import CacheSettings


@asynccontextmanager
async def open_cache(settings: CacheSettings | None) -> AsyncIterator[tuple[Cache | None, str]]:
    """Yields the cache, and a description of its tiers for the banner."""
    if settings is None:
        yield None, "off"
        return
    async with AsyncExitStack() as stack:
        url = settings.redis_url
        if url is None and settings.private_redis:
            url = await stack.enter_async_context(private_redis())
        redis = None
        tiers = "memory alone" + " (no working redis-server on PATH)" * settings.private_redis
        if url:
            # A tenth of a second that a device without Redis need not spend.
            from zoo_gateway.cache.redis_tier import RedisTier

            redis = RedisTier(url, settings.ttl_seconds)
            await redis.start()
            stack.push_async_callback(redis.close)
            place = f"Redis at {redis.location}" if settings.redis_url else "a private redis-server"
            tiers = f"memory, then {place}" + " (not answering yet)" * (not redis.responsive)
        cache = Cache(settings.memory_bytes, settings.ttl_seconds, redis, settings.always_redis)
        yield cache, tiers
