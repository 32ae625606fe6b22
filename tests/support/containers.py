"""Runs a container's command as a local process. Only its paths, hosts and ports are changed."""

import re
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path

import psutil

from tests.support.images import DATA_FOLDERS, outside_settings, reroot
from tests.support.servers import PATIENCE, eventually, free_port

LOOPBACK = "127.0.0.1"

_ENDPOINT = re.compile(r"(?:([a-z][a-z0-9-]*):)?\b(6379|8089|8500|8501|9090|52365)\b")


class Machine(ExitStack):
    """The volumes and the network of some containers, which it stops in reverse on exit."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        # For each host name, the local port that stands for each of its own.
        self.hosts = {}

    def volume(self, name):
        folder = self.folder / "volumes" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def new_ports():
    return defaultdict(free_port)


class Container:
    def __init__(self, machine, image, command, env, mounts, ports, ip=LOOPBACK):
        """`mounts` gives the local folder, or the file of settings, for each path."""
        self._machine, self._image, self._command = machine, image, command
        self.ports, self.ip = ports, ip
        self._root = Path(tempfile.mkdtemp(dir=machine.folder))
        for target, source in mounts.items():
            path = self._root / target.lstrip("/")
            path.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                path.symlink_to(source)
            else:
                path.write_text(self._localise(source.read_text()))
        self._home = self._root / "var/lib/zooserve"
        self._home.mkdir(parents=True, exist_ok=True)
        self._env = outside_settings() | {"HOME": str(self._home)}
        self._env |= {name: self._localise(value) for name, value in (image.env | env).items()}

    def start(self):
        with (self._root / "log").open("w") as log:
            self.process = subprocess.Popen(
                **self._invocation(self._command), stdout=log, stderr=subprocess.STDOUT
            )
        self._machine.callback(self.stop)
        return self

    def finish(self):
        assert self.process.wait(PATIENCE) == 0, self.output
        return self

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def execute(self, *command):
        return subprocess.run(
            **self._invocation(command), capture_output=True, text=True, timeout=PATIENCE
        )

    def wait_until(self, check):
        def passes():
            time.sleep(0.5)  # a check may start a process
            assert self.process.poll() is None, f"it ended:\n{self.output}"
            return check()

        eventually(passes, " ".join(self._command))

    def address(self, port):
        return f"{self.ip}:{self.ports[port]}"

    def replicas(self):
        """The processes of Ray Serve's replicas on this node."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if "ServeReplica" in "".join(process.cmdline()):
                    found.append(process)
        return found

    @property
    def output(self):
        return (self._root / "log").read_text()

    def _invocation(self, command):
        words = [
            self.ip
            if flag == "--host" and self._machine.hosts.get(word) is self.ports
            else self._localise(word)
            for flag, word in pairwise([None, *command])
        ]
        return {"args": words, "env": self._env, "cwd": self._home}

    def _localise(self, text):
        def endpoint(match):
            host, port = match[1], int(match[2])
            if host:
                return f"{LOOPBACK}:{self._machine.hosts[host][port]}"
            return str(self.ports[port])

        text = _ENDPOINT.sub(endpoint, text).replace("0.0.0.0", self.ip)
        return reroot(self._image.locate(text), DATA_FOLDERS, self._root)
