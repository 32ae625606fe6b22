"""Where one call's time went, for a caller who asks. Other calls pay one lookup for it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

CACHE, PREPROCESS, QUEUE, ENGINE = STAGES = "cache", "preprocess", "queue", "engine"

# Seconds by stage. A stage that the call did not pass through is absent.
Trace = defaultdict[str, float]

current_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def traced() -> Iterator[Trace]:
    """Collects the stages of the predictions that are awaited inside it."""
    trace: Trace = defaultdict(float)
    token = current_trace.set(trace)
    try:
        yield trace
    finally:
        current_trace.reset(token)
