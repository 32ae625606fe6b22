"""The options that `serve` and `tf-serving` share. Each is also an environment variable."""

import functools
from typing import Any

import click

from zoo_cli.option_types import COUNT, POSITIVE, FiniteRange
from zoo_cli.options import EXISTING_FILE, option_group, variable_option
from zoo_gateway.settings import CacheSettings, GrpcSettings, ModelSettings, RestSettings, Settings
from zooserve.limits import MAX_MESSAGE_BYTES

_MEBIBYTE = 1 << 20
_MOST_GRPC_SECONDS = 2**31 // 1000

server_option = functools.partial(variable_option, show_default=True)

shared_options = option_group(
    server_option("--api-key", help="Ask every caller for a key; this one predicts."),
    server_option("--admin-key", help="The key that may promote, roll back and reload."),
    server_option("--keys-file", type=EXISTING_FILE, help="Keys with roles and models, in TOML."),
    server_option(
        "--allow-host",
        metavar="NAME",
        multiple=True,
        help="On loopback with no API key, also answer HTTP under this name, as for a proxy.",
    ),
    server_option("--tls-cert", type=EXISTING_FILE, help="Serve TLS with this certificate chain."),
    server_option("--tls-key", type=EXISTING_FILE, help="That certificate's private key."),
    server_option(
        "--tls-client-ca", type=EXISTING_FILE, help="Take only clients that this authority signed."
    ),
    server_option(
        "--max-connection-age",
        metavar="SECONDS",
        type=FiniteRange(1, _MOST_GRPC_SECONDS),
        help="Have gRPC clients reconnect this often, so that they find new gateways.",
    ),
    server_option("--log-calls", is_flag=True, help="Log a line for every call."),
    server_option("--ray-address", metavar="HOST:PORT", help="Join this Ray cluster."),
    server_option("--redis", metavar="URL", help="Cache in this Redis, after memory."),
    server_option(
        "--always-redis", is_flag=True, help="Ask Redis even for models that are quicker than it."
    ),
    server_option("--no-cache", is_flag=True, help="Compute every answer."),
    server_option(
        "--cache-mb",
        type=COUNT,
        default=CacheSettings.memory_bytes // _MEBIBYTE,
        help="The size of the cache in memory.",
    ),
    server_option(
        "--cache-seconds",
        type=POSITIVE,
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
        type=COUNT,
        default=ModelSettings.max_queued_calls,
        help="The most calls that wait for one model.",
    ),
    server_option(
        "--max-queued-mb",
        type=COUNT,
        default=ModelSettings.max_queued_bytes // _MEBIBYTE,
        help="The most input that waits for one model.",
    ),
    server_option(
        "--engine-timeout",
        metavar="SECONDS",
        type=POSITIVE,
        default=Settings.engine_timeout_seconds,
        help="Restart an engine that spends longer on one batch.",
    ),
    server_option(
        "--drain-delay",
        metavar="SECONDS",
        type=FiniteRange(0),
        default=Settings.drain_delay_seconds,
        help="When told to stop, keep taking calls this long while not ready.",
    ),
)


def shared_settings(options: dict[str, Any], private_redis: bool) -> Settings:
    from zoo_cli.protection import gather_keys, load_tls

    grpc_tls, rest_tls = load_tls(options["tls_cert"], options["tls_key"], options["tls_client_ca"])
    cache = CacheSettings(
        redis_url=options["redis"],
        private_redis=private_redis,
        always_redis=options["always_redis"],
        memory_bytes=options["cache_mb"] * _MEBIBYTE,
        ttl_seconds=options["cache_seconds"],
    )
    return Settings(
        host=options["host"],
        grpc=GrpcSettings(tls=grpc_tls, max_connection_age_seconds=options["max_connection_age"]),
        rest=RestSettings(tls=rest_tls, allowed_hosts=options["allow_host"]),
        cache=None if options["no_cache"] else cache,
        models=ModelSettings(
            compile=not options["no_compile"],
            max_queued_calls=options["max_queued_calls"],
            max_queued_bytes=options["max_queued_mb"] * _MEBIBYTE,
        ),
        drain_delay_seconds=options["drain_delay"],
        engine_timeout_seconds=options["engine_timeout"],
        max_message_bytes=options["max_message_mb"] * _MEBIBYTE,
        log_calls=options["log_calls"],
        admin_key=options["admin_key"],
        keys=gather_keys(options["admin_key"], options["api_key"], options["keys_file"]),
    )
