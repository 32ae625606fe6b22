"""Real `zooserve` processes for tests, always on loopback."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from zooserve import Client

ZOOSERVE = str(Path(sys.executable).with_name("zooserve"))
PATIENCE = 300


def zooserve(*arguments, env=None, program=ZOOSERVE):
    """Run a command to its end."""
    return subprocess.run(
        [program, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=PATIENCE,
        check=False,
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, what="the condition"):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def running(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if is_alive(process)]


class Server:
    """`zooserve ARGUMENTS`, stopped on exit. `address` and `url` are known once it is ready."""

    def __init__(self, *arguments, env=None, program=ZOOSERVE, cwd=None):
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115
        self.process = subprocess.Popen(
            [program, *map(str, arguments)],
            stdout=self._log,
            stderr=subprocess.STDOUT,
            env=os.environ | {"ZOOSERVE_HOST": "127.0.0.1"} | (env or {}),
            cwd=cwd,
        )
        self.http = httpx.Client(timeout=PATIENCE, trust_env=False)

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def wait_for(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, f"the server ended:\n{self.output}"
            return match

        return eventually(found, pattern)

    def wait_until_ready(self):
        self.wait_for(r"Cache: ")
        self.address = self.wait_for(r"gRPC on ([^\s,]+)")[1]
        rest = re.search(r"REST on (\S+)", self.output)
        self.url = self.http.base_url = rest[1] if rest else ""
        return self

    def client(self):
        return Client(self.address, timeout=PATIENCE)

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self):
        """Ask it to stop, and return its exit code."""
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.http.close()
        self._log.close()


def serve(zoo, *options, **settings):
    """`zooserve serve` on free ports; with no `zoo`, on the default one."""
    where = ("--zoo", zoo) if zoo else ()
    return Server("serve", *where, "--port", 0, "--http-port", 0, *options, **settings)
