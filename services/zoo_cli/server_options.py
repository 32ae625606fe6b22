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
    server_option(
        "--always-redis", is_flag=True, help="Ask Redis even for models that are quicker than it."
    ),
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
    server_option(
        "--max-queued-calls",
        type=click.IntRange(min=1),
        default=ModelSettings.max_queued_calls,
        help="The most calls that wait for one model.",
    ),
    server_option(
        "--max-queued-mb",
        type=click.IntRange(min=1),
        default=ModelSettings.max_queued_bytes // _MEBIBYTE,
        help="The most input that waits for one model.",
    ),
    server_option(
        "--engine-timeout",
        metavar="SECONDS",
        type=click.FloatRange(0, min_open=True),
        default=Settings.engine_timeout_seconds,
        help="Restart an engine that spends longer on one batch.",
    ),
    server_option(
        "--drain-delay",
        metavar="SECONDS",
        type=click.FloatRange(0),
        default=Settings.drain_delay_seconds,
        help="When told to stop, keep taking calls this long while not ready.",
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
        always_redis=options["always_redis"],
        memory_bytes=options["cache_mb"] * _MEBIBYTE,
        ttl_seconds=options["cache_seconds"],
    )
    return Settings(
        host=options["host"],
        cache=None if options["no_cache"] else cache,
        models=ModelSettings(
            compile=not options["no_compile"],
            max_queued_calls=options["max_queued_calls"],
            max_queued_bytes=options["max_queued_mb"] * _MEBIBYTE,
        ),
        drain_delay_seconds=options["drain_delay"],
        engine_timeout_seconds=options["engine_timeout"],
        max_message_bytes=options["max_message_mb"] * _MEBIBYTE,
        admin_key=options["admin_key"],
    )
