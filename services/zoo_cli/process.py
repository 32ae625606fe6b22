"""Runs a server as this process's whole purpose."""

import asyncio
import os
import signal
import sys
from collections.abc import Coroutine
from typing import NoReturn

import uvloop

from zoo_cli.terminal import structure_log
from zoo_workers.backend import Backend
from zooserve.errors import ZooserveError


def open_backend(use_ray: bool, ray_address: str | None) -> Backend:
    """Call this early: Ray starts in the background while the gateway's modules load."""
    if use_ray:
        from zoo_workers.cluster.backend import RayBackend

        return RayBackend(ray_address)
    from zoo_workers.local import LocalBackend

    return LocalBackend()


def run_until_signalled(server: Coroutine[None, None, None], failure_code: int = 1) -> NoReturn:
    """A first signal cancels `server`, which then drains; a second ends the process at once."""

    async def supervise() -> NoReturn:
        task = asyncio.create_task(server)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: _exit(failure_code) if task.cancelling() else task.cancel()
            )
        try:
            await task
        except asyncio.CancelledError:
            pass
        except (ZooserveError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            _exit(failure_code)
        _exit(0)

    structure_log()
    uvloop.run(supervise())


def _exit(code: int) -> NoReturn:
    """Without waiting for threads that are still loading something; children end with us."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
