"""Starts a server on loopback, times it to readiness, and leaves nothing behind."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from zoo_runtime.child import Child
from zooserve.errors import Unavailable

LOOPBACK = "127.0.0.1"
_OWN_PROGRAM = Path(sys.executable).with_name("zooserve")
_POLL_SECONDS = 0.01
_PATIENCE_SECONDS = 600
_STOP_SECONDS = 20
_QUOTED_LINES = 5


class Server(NamedTuple):
    grpc: str
    rest: str
    seconds_to_ready: float
    process: psutil.Process

    def megabytes(self) -> float:
        """The proportional set size of the whole process tree; off Linux, the unique set size."""
        total = 0
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
        return total / 1e6


@contextmanager
def zooserve(
    zoo: Path | str,
    *options: str,
    env: Mapping[str, str] | None = None,
    program: Path = _OWN_PROGRAM,
) -> Iterator[Server]:
    """`zooserve serve`, set up by `options` and `env` alone and not by the user's variables."""
    ports = free_port(), free_port()
    command = [
        str(program),
        "serve",
        "--zoo",
        str(zoo),
        "--port",
        ports[0],
        "--http-port",
        ports[1],
    ]
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "ZOOSERVE_HOME" or not name.startswith("ZOOSERVE_")
    }
    with run_server([*command, *options], ports, "Cache:", {**inherited, **(env or {})}) as server:
        yield server


@contextmanager
def run_server(
    command: list[str], ports: tuple[str, str], ready: str, env: Mapping[str, str] | None = None
) -> Iterator[Server]:
    """Enters once the command has printed `ready`; `ports` are its gRPC and its REST port.

    Raises `Unavailable`, quoting its output, if it ends first or takes ten minutes.
    """
    with Child(f"{__name__}:_Keeper", command, None if env is None else dict(env)) as keeper:
        pid = keeper.call("pid")
        seconds = keeper.call("seconds_until", ready)
        grpc, rest = (f"{LOOPBACK}:{port}" for port in ports)
        yield Server(grpc, rest, seconds, psutil.Process(pid))


def free_port() -> str:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return str(listener.getsockname()[1])


class _Keeper:
    """Owns a server from a `Child`, which closes it even if the caller is killed outright."""

    def __init__(self, command: list[str], env: dict[str, str] | None) -> None:
        self._command = command
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        self._start = time.perf_counter()
        self._process = psutil.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log, env=env
        )

    def pid(self) -> int:
        return self._process.pid

    def seconds_until(self, text: str) -> float:
        while True:
            seconds = time.perf_counter() - self._start
            has_failed = self._process.poll() is not None or seconds > _PATIENCE_SECONDS
            output = Path(self._log.name).read_text(errors="replace")
            if has_failed:
                last = "\n".join(output.splitlines()[-_QUOTED_LINES:])
                raise Unavailable(f"`{' '.join(self._command)}` did not get ready:\n{last}")
            if text in output:
                return seconds
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        with self._log, suppress(psutil.NoSuchProcess):
            family = [self._process, *self._process.children(recursive=True)]
            self._process.terminate()
            with suppress(psutil.TimeoutExpired):
                self._process.wait(_STOP_SECONDS)
            for leftover in family:
                with suppress(psutil.NoSuchProcess):
                    leftover.kill()
