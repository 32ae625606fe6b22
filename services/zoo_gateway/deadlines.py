"""How long the caller of the call in hand will still wait.

Work is dropped by cancellation when a deadline passes; this is for deciding not to begin it.
"""

from collections.abc import Callable
from contextvars import ContextVar

# Each protocol sets it in the call's own task. Few calls ever ask, so it holds the question.
current_deadline: ContextVar[Callable[[], float | None]] = ContextVar(
    "deadline", default=lambda: None
)
# Whether the caller would rather wait for a place in a full queue than be refused.
is_patient: ContextVar[bool] = ContextVar("patient", default=False)


def seconds_left() -> float | None:
    return current_deadline.get()()
