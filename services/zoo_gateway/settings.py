"""How a gateway is set up. Light enough for the command line to import for its defaults."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from zooserve import defaults
from zooserve.limits import MAX_MESSAGE_BYTES


@dataclass(frozen=True, kw_only=True)
class CacheSettings:
    """With no `redis_url`, a private `redis-server` is used if allowed and on PATH."""

    redis_url: str | None = None
    private_redis: bool = True
    # Even for a model that answers sooner than Redis does.
    always_redis: bool = False
    memory_bytes: int = 64 << 20
    ttl_seconds: float = 3600


@dataclass(frozen=True)
class Key:
    """An admin key may also predict. With no `models`, it is for all."""

    key: str = field(repr=False)
    role: Literal["predict", "admin"] = "predict"
    models: frozenset[str] | None = None


@dataclass(frozen=True, kw_only=True)
class Tls:
    """PEM text. With `verify_clients`, a client needs a certificate that `authority` signed."""

    key: str = field(repr=False)
    certificate: str
    authority: str = ""
    verify_clients: bool = False


@dataclass(frozen=True, kw_only=True)
class GrpcSettings:
    """Port 0 takes any free port, and `None` takes none."""

    port: int | None = defaults.GRPC_PORT
    socket_path: str | None = None
    tls: Tls | None = None
    # Clients are asked to connect anew after this long, and so find gateways added since.
    max_connection_age_seconds: float | None = None
    channel_arguments: Mapping[str, str | int] = field(default_factory=dict)
    # Reply to TensorFlow Serving's Predict in `tensor_content` rather than in typed fields.
    tensor_content: bool = False


@dataclass(frozen=True, kw_only=True)
class RestSettings:
    port: int = defaults.HTTP_PORT
    tls: ssl.SSLContext | None = None
    timeout_seconds: float | None = None
    cors: bool = False
    # Further names that a server on loopback answers to without a key, as from behind a proxy.
    allowed_hosts: tuple[str, ...] = ()
    metrics_path: str | None = "/metrics"


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    tags: tuple[str, ...] = ("serve",)
    compile: bool = True
    warmup_iterations: int = 1
    check_method_names: bool = False
    max_batch_rows: int | None = None
    # For each model: the most calls, and bytes of input, that may wait or run at once.
    max_queued_calls: int = 1024
    max_queued_bytes: int = 256 << 20


@dataclass(frozen=True, kw_only=True)
class CloudSettings:
    """The gateway that an edge server asks when it is unsure. `authority` turns TLS on."""

    address: str
    key: str | None = field(default=None, repr=False)
    authority: Path | None = None
    timeout_seconds: float = 2.0


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = defaults.HOST
    grpc: GrpcSettings = GrpcSettings()
    rest: RestSettings | None = RestSettings()
    cache: CacheSettings | None = CacheSettings()
    models: ModelSettings = ModelSettings()
    cloud: CloudSettings | None = None
    # How long a server that is told to stop still takes calls, while saying that it is not ready.
    drain_delay_seconds: float = 0
    # An engine that spends longer on one batch is taken to hang.
    engine_timeout_seconds: float = 60
    log_calls: bool = False
    max_message_bytes: int = MAX_MESSAGE_BYTES
    admin_key: str | None = field(default=None, repr=False)
    # With any of these, predictions need a key too.
    keys: tuple[Key, ...] = ()
