"""The options that `serve` and `tf-serving` share. Each is also an environment variable."""

from collections.abc import Callable
from typing import Any

import click

from zoo_gateway.settings import CacheSettings, ModelSettings, Settings
from zooserve.limits import MAX_MESSAGE_BYTES

_MEBIBYTE = 1 << 20

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def server_option(flag: str, **attributes: Any) -> Decorator:
    variable = "ZOOSERVE_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **attributes)


_SHARED = (
    server_option(
        "--admin-key", help="Needed to promote, roll back or reload, unless on loopback."
    ),
    server_option("--ray-address", metavar="HOST:PORT", help="Join this Ray cluster."),
    server_option("--redis", metavar="URL", help="Cache in this Redis, after memory."),
    server_option("--no-cache", is_flag=True, help="Compute every answer."),
    server_option(
        "--cache-mb",
        type=click.IntRange(min=1),
        default=CacheSettings.memory_bytes // _MEBIBYTE,
        help="The size of the cache in memory.",
    ),
    server_option(
        "--cache-seconds",
        type=click.FloatRange(0, min_open=True),
        default=CacheSettings.ttl_seconds,
        help="How long an answer is kept.",
    ),
    server_option("--no-compile", is_flag=True, help="Run every model on TensorFlow."),
    server_option(
        "--max-message-mb",
        type=click.IntRange(1, 1024),
        default=MAX_MESSAGE_BYTES // _MEBIBYTE,
        help="The largest request.",
    ),
)


def shared_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SHARED):
        command = option(command)
    return command


def shared_settings(options: dict[str, Any], private_redis: bool) -> Settings:
    cache = CacheSettings(
        redis_url=options["redis"],
        private_redis=private_redis,
        memory_bytes=options["cache_mb"] * _MEBIBYTE,
        ttl_seconds=options["cache_seconds"],
    )
    return Settings(
        host=options["host"],
        cache=None if options["no_cache"] else cache,
        models=ModelSettings(compile=not options["no_compile"]),
        max_message_bytes=options["max_message_mb"] * _MEBIBYTE,
        admin_key=options["admin_key"],
    )
