"""What the gRPC and REST listeners share."""

import os
import socket

from zooserve.addresses import join_address
from zooserve.errors import FailedPrecondition

EVERY_INTERFACE = "0.0.0.0"
# How long calls in flight have to finish when the server stops.
DRAIN_SECONDS = 20


def claim_port(host: str, port: int) -> socket.socket:
    """A listening socket. Raises `FailedPrecondition` with the system's reason."""
    try:
        if host in (EVERY_INTERFACE, "::") and socket.has_dualstack_ipv6():
            return socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        address = join_address((host, port))
        raise FailedPrecondition(f"cannot listen on {address}: {reason}") from None


def require_vacant(socket_path: str) -> None:
    """gRPC would take the place of a server that is listening there."""
    with socket.socket(socket.AF_UNIX) as probe:
        if not probe.connect_ex(socket_path):
            raise FailedPrecondition(f"cannot listen on {socket_path}: another server does")
