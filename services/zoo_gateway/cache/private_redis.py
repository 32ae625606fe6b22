"""A `redis-server` of our own, reachable only through a socket in a private folder."""

import asyncio
import shutil
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

# Keeps Redis running until the shell's input closes, which happens even if the gateway is killed.
_SUPERVISOR = """
folder=$1; shift
while :; do "$@"; sleep 1; done &
read -r _
rm -rf -- "$folder"
kill -s KILL -- -$$
"""
_SETTINGS = {
    "port": "0",
    "save": "",
    "maxmemory": "256mb",
    "maxmemory-policy": "allkeys-lru",
    "logfile": "/dev/null",
}
_START_SECONDS = 5
_POLL_SECONDS = 0.005


@asynccontextmanager
async def private_redis() -> AsyncIterator[str | None]:
    """Yields its URL, or `None` if `redis-server` is not on PATH or does not start."""
    program = shutil.which("redis-server")
    if program is None:
        yield None
        return
    folder = Path(tempfile.mkdtemp(prefix="zooserve-", dir="/tmp"))  # short enough for a socket
    socket = folder / "redis.sock"
    settings = _SETTINGS | {"unixsocket": str(socket), "dir": str(folder)}
    flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
    command = ["/bin/sh", "-c", _SUPERVISOR, "sh", str(folder), program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):  # noqa: ASYNC220
        for _ in range(round(_START_SECONDS / _POLL_SECONDS)):
            if socket.exists():
                yield f"unix://{socket}"
                return
            await asyncio.sleep(_POLL_SECONDS)
    yield None
