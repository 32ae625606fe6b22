"""Whether a cluster is there, judged by its listeners.

The kernel accepts a connection however busy the process is, so load is never taken for loss. Ray's
own calls block for a minute when it is gone, and then end the process without a word.
"""

import asyncio
import os
import socket
import time

from zooserve.addresses import split_address
from zooserve.errors import Unavailable

_PROBE_SECONDS = 1
_CONNECT_SECONDS = 3
# A head that was started together with this gateway has this long to open its port.
_OPENING_SECONDS = 10
# What a gateway needs to stop in order, before Ray ends it for having no head.
_STOPPING_SECONDS = 15
_RAYS_PATIENCE = "RAY_gcs_rpc_server_reconnect_timeout_s"


async def wait_for_head(address: str) -> None:
    """Raises `Unavailable` if nothing listens there. `auto` is for Ray to resolve."""
    if address == "auto":
        return
    split_address(address, "a Ray address")
    deadline = time.monotonic() + _OPENING_SECONDS
    while error := await _knock(address):
        if time.monotonic() > deadline:
            raise Unavailable(f"cannot join Ray at {address}: {_describe(error)}")
        await asyncio.sleep(_PROBE_SECONDS)


async def wait_for_loss(head: str, own_node: str, owned: bool) -> str:
    """Returns what is gone. Replicas work without a head, and a joined cluster's may return."""
    rays_patience = float(os.environ.get(_RAYS_PATIENCE, 60))
    patience = max(rays_patience - _STOPPING_SECONDS, rays_patience / 2)
    head_seen = time.monotonic()
    while True:
        await asyncio.sleep(_PROBE_SECONDS)
        if isinstance(await _knock(own_node), ConnectionRefusedError):
            return "its node on this machine has stopped"
        if (error := await _knock(head)) is None:
            head_seen = time.monotonic()
        elif owned and isinstance(error, ConnectionRefusedError):
            return "its head has stopped"
        elif not owned and time.monotonic() - head_seen > patience:
            return f"its head at {head} has not answered for {patience:g} s"


async def _knock(address: str) -> OSError | None:
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            _, writer = await asyncio.open_connection(*split_address(address))
    except OSError as error:
        return error
    writer.close()
    return None


def _describe(error: OSError) -> str:
    if isinstance(error, socket.gaierror):
        return "no such host"
    return os.strerror(error.errno) if error.errno else "nothing answers there"
