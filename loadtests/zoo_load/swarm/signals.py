"""Stopping on Ctrl-C or SIGTERM."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import gevent


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise `KeyboardInterrupt` here, and not in whichever greenlet runs: some swallow it."""
    handlers = [
        gevent.signal_handler(number, gevent.kill, gevent.getcurrent(), KeyboardInterrupt)
        for number in (signal.SIGINT, signal.SIGTERM)
    ]
    try:
        yield
    finally:
        for handler in handlers:
            handler.cancel()
