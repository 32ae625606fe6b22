"""Builds the cache that the settings ask for."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from zoo_gateway.cache.private_redis import private_redis
from zoo_gateway.cache.redis_tier import RedisTier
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
        redis = RedisTier(url, settings.ttl_seconds) if url else None
        if redis:
            await redis.start()
            stack.push_async_callback(redis.close)
        yield Cache(settings.memory_bytes, settings.ttl_seconds, redis), _describe(settings, redis)


def _describe(settings: CacheSettings, redis: RedisTier | None) -> str:
    if redis is None:
        return "memory alone" + " (no working redis-server on PATH)" * settings.private_redis
    if settings.redis_url is None:
        return "memory, then a private redis-server"
    return f"memory, then Redis at {redis.location}" + " (not answering yet)" * (
        not redis.responsive
    )
