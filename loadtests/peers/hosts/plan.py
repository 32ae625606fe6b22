"""What the benchmark and a peer's program tell each other."""

import json
import os
import socket
import time
from dataclasses import dataclass
from pathlib import Path

from peers.hosts.models import MODELS, Model

READY = "The peer is ready."
PLAN_VARIABLE = "PEER_PLAN"
# In the private home that each peer is given.
PORTS_FILE = "ports.json"
LOOPBACK = "127.0.0.1"
CORES = len(os.sched_getaffinity(0))

# By workload, then by `grpc` or `http`.
Ports = dict[str, dict[str, list[int]]]


@dataclass(frozen=True)
class Hosted:
    """One workload's model, served under the workload's name."""

    name: str
    model: str
    version: str
    workers: int
    compiled: bool

    @property
    def kind(self) -> type[Model]:
        return MODELS[self.model]

    def load(self, threads: int | None = None) -> Model:
        """By default, with one worker's share of the cores."""
        return self.kind(Path(self.version), self.compiled, threads or CORES // self.workers)


def read_plan() -> list[Hosted]:
    return [Hosted(**fields) for fields in json.loads(os.environ[PLAN_VARIABLE])]


def announce(ports: Ports) -> None:
    (Path.home() / PORTS_FILE).write_text(json.dumps(ports))
    print(READY, flush=True)


def wait_for_listener(port: int) -> None:
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, port)) == 0:
                return
        time.sleep(0.1)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])
