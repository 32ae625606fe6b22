"""Getting the generators together: this process, local ones, or workers on other machines."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import msgspec
from locust.env import Environment
from locust.runners import STATE_RUNNING, STATE_SPAWNING, MasterRunner

from zoo_load.plan import Listener, Workers
from zoo_load.swarm.director import Director
from zoo_load.swarm.generator import Generator
from zoo_load.swarm.messages import Job
from zoo_load.swarm.users import user_class
from zooserve.connection import Connection
from zooserve.errors import Internal, Unavailable

# A worker that is busy reading its data sends no heartbeats. Locust's own patience is 3 s.
_PATIENCE_SECONDS = 30


class _Master(MasterRunner):
    def handle_message(self, client_id: str, msg: Any) -> None:
        """A worker that comes during a run would be given users but no stage. It asks again."""
        is_running = self.state in (STATE_SPAWNING, STATE_RUNNING)
        if msg.type == "client_ready" and is_running and client_id not in self.clients:
            return
        super().handle_message(client_id, msg)
        if client_id in self.clients:
            self.clients[client_id].heartbeat = _PATIENCE_SECONDS


@contextmanager
def assembled(job: Job, workers: Workers, connection: Connection) -> Iterator[Director]:
    environment = Environment(
        user_classes=list(map(user_class, job.cohorts)), host=job.plan.address
    )
    children: list[subprocess.Popen[bytes]] = []

    def check_children() -> None:
        if any(child.poll() is not None for child in children):
            raise Internal("a generator process ended; ZOOSERVE_DEBUG=1 shows why")

    with ExitStack() as stack:
        if workers == Workers():
            director = Director(environment.create_local_runner(), job)
            Generator(director.runner, connection)
        else:
            listener = workers.master or Listener(port=0)
            bind(listener).close()  # Locust would end the process without a word
            master = environment.runner = _Master(environment, listener.host, listener.port)
            director = Director(master, job)
            if not workers.master:
                here = Listener(port=master.server.port)
                children += [_start_worker(stack, here, connection) for _ in range(workers.count)]
        stack.callback(director.runner.quit)
        director.gather(workers.count, check_children)
        yield director


def bind(listener: Listener) -> socket.socket:
    family = socket.AF_INET6 if ":" in listener.host else socket.AF_INET
    try:
        return socket.create_server((listener.host, listener.port), family=family)
    except OSError as error:
        where = f"{listener.host}:{listener.port}"
        raise Unavailable(f"cannot listen on {where}: {error.strerror}") from None


def _start_worker(
    stack: ExitStack, master: Listener, connection: Connection
) -> "subprocess.Popen[bytes]":
    """The key goes by a pipe, and the worker ends when that closes."""
    command = [sys.executable, "-P", "-m", "zoo_load.swarm.worker"]
    child = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    )
    assert child.stdin
    child.stdin.write(msgspec.json.encode((master, connection), enc_hook=str) + b"\n")
    child.stdin.flush()
    return child
