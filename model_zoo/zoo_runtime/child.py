"""An object that lives in a child process, which ends when its parent does, however that ends.

This keeps TensorFlow's memory, start-up time and crashes out of the gateway.
"""

import os
import pkgutil
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Self, TextIO

from zooserve.errors import Internal, Unavailable, ZooserveError, as_full_disk

_EXIT_SECONDS = 30


class ChildDied(Unavailable):
    """The process ended before it answered."""


class ChildHung(ChildDied):
    """The process did not answer in time, and was killed."""


class Child:
    """Hosts `module:name`, or what calling it returns, and takes up to `lanes` calls at once.

    The child starts at once and constructs its object in the background; the first call waits for
    that. If the object has a `close` method, the child calls it before it exits.
    """

    def __init__(
        self,
        target: str,
        *args: Any,
        lanes: int = 1,
        env: Mapping[str, str] | None = None,
        stderr: TextIO | None = None,
    ) -> None:
        ours, theirs = zip(*(socket.socketpair() for _ in range(lanes)), strict=True)
        descriptors = [end.fileno() for end in theirs]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *map(str, descriptors)],
            stdin=subprocess.PIPE,  # never written: its closing tells the child to exit
            pass_fds=descriptors,
            env=env,
            stderr=stderr,
            start_new_session=True,  # Ctrl-C is for the parent, which stops things in order
        )
        for end in theirs:
            end.close()
        connections = [Connection(end.detach()) for end in ours]
        with suppress(OSError):  # if it has died already, the first call says so
            connections[0].send((target, args))
        self._lanes: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        for connection in connections:
            self._lanes.put(connection)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, *args: Any, timeout: float | None = None) -> Any:
        """Raises what the method or the constructor raised, or `ChildDied`."""
        lane = self._lanes.get()
        try:
            lane.send((method, args))
            if timeout and not lane.poll(timeout):
                self._process.kill()
                self._process.wait()
                raise ChildHung(f"the worker process did not answer within {timeout:g} s")
            result = lane.recv()
        except (EOFError, OSError) as error:
            code = self._process.wait()
            raise ChildDied(f"the worker process ended with exit code {code}") from error
        finally:
            self._lanes.put(lane)
        if isinstance(result, ZooserveError):
            raise result
        return result

    def wait_until_ready(self) -> None:
        """Raises what the constructor raised, or `ChildDied`."""
        self.call("__sizeof__")  # any method will do

    def close(self) -> None:
        try:
            self._process.communicate(timeout=_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def call_in_child(module: str, function: str, *args: Any) -> Any:
    with Child(module) as child:
        return child.call(function, *args)


def _attempt(function: Any, *args: Any) -> Any:
    try:
        return function(*args)
    except ZooserveError as error:
        return error
    except Exception as error:  # another library's exception may not survive pickling
        return as_full_disk(error) or Internal(f"{type(error).__name__}: {error}")


def _construct(target: str, args: tuple[Any, ...]) -> Any:
    hosted = pkgutil.resolve_name(target)
    return hosted(*args) if callable(hosted) else hosted


def _answer(hosted: Any, lane: Connection) -> None:
    with suppress(EOFError, OSError):
        while True:
            method, args = lane.recv()
            failed = isinstance(hosted, ZooserveError)
            lane.send(hosted if failed else _attempt(getattr(hosted, method), *args))


def _follow_parent(released: threading.Event) -> None:
    """Ends the process even if its object never finishes constructing or closing."""
    os.read(sys.stdin.fileno(), 1)
    released.set()
    time.sleep(_EXIT_SECONDS)
    os._exit(1)


def _host(lanes: list[Connection]) -> None:
    released = threading.Event()
    threading.Thread(target=_follow_parent, args=(released,), daemon=True).start()
    hosted = _attempt(_construct, *lanes[0].recv())
    for lane in lanes:
        threading.Thread(target=_answer, args=(hosted, lane), daemon=True).start()
    released.wait()
    _attempt(getattr(hosted, "close", tuple))
    os._exit(0)  # without waiting for calls whose caller is gone


if __name__ == "__main__":
    _host([Connection(int(descriptor)) for descriptor in sys.argv[1:]])
