"""How to reach a gateway: its address, the key to show it, and what to trust."""

import os
import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import grpc

from zooserve.credentials import check_key, load_authority, load_identity
from zooserve.defaults import DEFAULT_ADDRESS
from zooserve.errors import InvalidInput, Unavailable, ZooserveError, error_for_status

File = str | os.PathLike[str]
Options = Sequence[tuple[str, str | int]]

CHANNEL_OPTIONS: Options = (
    ("grpc.max_receive_message_length", -1),
    # Use every address of a name, and ask for them again soon after a server ends a connection.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
)
# How gRPC's own messages begin when it has no connection. Any other comes from a server.
_NO_CONNECTION = ("failed to connect to all", "connections to all backends", "errors resolving")
# Something listens there, but would not talk.
_HUNG_UP = re.compile(r"closed|reset|broken pipe|end of \w+ stream", re.IGNORECASE)


def open_channel(
    half: Any, address: str, credentials: grpc.ChannelCredentials | None, options: Options = ()
) -> Any:
    """`half` is `grpc` or `grpc.aio`."""
    options = (*CHANNEL_OPTIONS, *options)
    if credentials:
        return half.secure_channel(address, credentials, options)
    return half.insecure_channel(address, options)


@dataclass(frozen=True, kw_only=True)
class Tls:
    """PEM files. With no `authority`, the public ones are trusted.

    `certificate` and `key` are the client's own, for a server that asks for them.
    """

    authority: File | None = None
    certificate: File | None = None
    key: File | None = None

    def __post_init__(self) -> None:
        if (self.certificate is None) != (self.key is None):
            raise InvalidInput("a client's TLS certificate and its key must be given together")

    def ssl_context(self) -> ssl.SSLContext:
        """Raises `InvalidInput` for a file that is not what it should be."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if self.authority:
            load_authority(context, Path(self.authority))
        else:
            context.load_default_certs()
        if self.certificate and self.key:
            load_identity(context, Path(self.certificate), Path(self.key))
        return context

    def channel_credentials(self) -> grpc.ChannelCredentials:
        self.ssl_context()  # gRPC would not say what is wrong with a file
        files = (self.authority, self.key, self.certificate)
        return grpc.ssl_channel_credentials(
            *(Path(it).read_bytes() if it else None for it in files)
        )


@dataclass(frozen=True)
class Connection:
    """Holds nothing open: whoever asks for a channel closes it."""

    address: str = DEFAULT_ADDRESS
    key: str | None = field(default=None, repr=False)
    tls: Tls | None = None

    def __post_init__(self) -> None:
        if self.key:
            check_key(self.key, "the key")

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """For every gRPC call; as a `dict`, the headers of every HTTP request."""
        return (("authorization", f"Bearer {self.key}"),) if self.key else ()

    def channel(self, options: Options = ()) -> grpc.Channel:
        return cast(grpc.Channel, self._open(grpc, options))

    def aio_channel(self, options: Options = ()) -> grpc.aio.Channel:
        return cast(grpc.aio.Channel, self._open(grpc.aio, options))

    def _open(self, half: Any, options: Options) -> Any:
        credentials = self.tls.channel_credentials() if self.tls else None
        return open_channel(half, self.address, credentials, options)

    def ssl_context(self) -> ssl.SSLContext | None:
        """For an HTTP client, or `None` if the server speaks plain HTTP."""
        return self.tls.ssl_context() if self.tls else None

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns a failed call within into its `ZooserveError`."""
        try:
            yield
        except grpc.RpcError as error:
            raise self.explain(error) from None

    def explain(self, error: grpc.RpcError) -> ZooserveError:
        """What a failed call on one of these channels means."""
        details = error.details() or ""
        if error.code() is not grpc.StatusCode.UNAVAILABLE or not details.startswith(
            _NO_CONNECTION
        ):
            return error_for_status(error.code().name, details)
        cause = details.rpartition(": ")[2]
        if "handshake" in details.lower():
            return Unavailable(f"TLS with {self.address} failed ({cause})")
        hint = "is `zooserve serve` running?"
        if _HUNG_UP.search(details):
            hint = "does it need a client certificate?" if self.tls else "does it need TLS?"
        return Unavailable(f"no server answers at {self.address} ({cause}); {hint}")
