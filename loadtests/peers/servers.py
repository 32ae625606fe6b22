"""Starts each contender on loopback, times it to readiness, and leaves nothing behind."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from zoo_workers.cluster.launcher import Confinement

ZOOSERVE = str(Path(sys.executable).with_name("zooserve"))


class Server(NamedTuple):
    grpc: str
    rest: str
    seconds_to_ready: float
    process: psutil.Process

    def megabytes(self) -> float:
        """The proportional set size of the whole process tree."""
        tree = (self.process, *self.process.children(recursive=True))
        return float(sum(process.memory_full_info().pss for process in tree)) / 1e6


@contextmanager
def zooserve(zoo: Path, *options: str) -> Iterator[Server]:
    ports = _free_port(), _free_port()
    command = [ZOOSERVE, "serve", "--zoo", str(zoo), "--port", ports[0], "--http-port", ports[1]]
    with _run([*command, *options], ports, "Cache:") as server:
        yield server


@contextmanager
def stock_ray_serve(zoo: Path, replicas: int = 1) -> Iterator[Server]:
    ports = _free_port(), _free_port()
    command = [sys.executable, "-m", "peers.stock_ray_serve", str(zoo), *ports, str(replicas)]
    with Confinement() as home, _run(command, ports, "is ready", home.environment()) as server:
        yield server


@contextmanager
def _run(
    command: list[str], ports: tuple[str, str], ready: str, env: Mapping[str, str] | None = None
) -> Iterator[Server]:
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, env=env
    ) as child:
        process = psutil.Process(child.pid)
        try:
            if not any(ready in line for line in child.stdout or ()):
                raise RuntimeError(f"{' '.join(command)} ended before it was ready")
            grpc, rest = (f"127.0.0.1:{port}" for port in ports)
            yield Server(grpc, rest, time.perf_counter() - start, process)
        finally:
            descendants = process.children(recursive=True)
            child.terminate()
            child.wait()
            for leftover in descendants:
                with suppress(psutil.NoSuchProcess):
                    leftover.kill()


def _free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])
