"""A Locust worker, which generates load until its master ends."""

import os
import sys
import time

import gevent
import gevent.socket
import msgspec
from locust.env import Environment
from locust.runners import MASTER_HEARTBEAT_TIMEOUT

from zoo_load.plan import Listener
from zoo_load.swarm.generator import Generator
from zoo_load.swarm.signals import interruptible
from zooserve.connection import Connection, Tls
from zooserve.errors import InvalidInput, Unavailable


def work(master: Listener, credentials: Connection) -> None:
    environment, where = Environment(), f"{master.host}:{master.port}"
    with interruptible():
        try:
            runner = environment.create_worker_runner(master.host, master.port)
        except ConnectionError:
            raise Unavailable(f"no master took this worker on at {where}") from None
        generator = Generator(runner, credentials)
        try:
            while runner.greenlet and not generator.error:
                gevent.sleep(0.1)
        finally:
            runner.send_message("quit")
            runner.client.socket.close(linger=1000)
            runner.client.socket.context.term()  # waits for the last messages to leave
    if generator.error:
        raise InvalidInput(generator.error)
    if time.time() - (runner.last_heartbeat_timestamp or time.time()) > MASTER_HEARTBEAT_TIMEOUT:
        raise Unavailable(f"the master at {where} was lost")


def _work_for_parent() -> None:
    master, connection = msgspec.json.decode(sys.stdin.readline())
    tls = connection.pop("tls")
    gevent.spawn(_end_with_parent)
    work(Listener(**master), Connection(**connection, tls=tls and Tls(**tls)))


def _end_with_parent() -> None:
    gevent.socket.wait_read(sys.stdin.fileno())
    os._exit(0)


if __name__ == "__main__":
    _work_for_parent()
