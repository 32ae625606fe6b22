"""What a load test should do, and what it must show. Light enough for the command line."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Objectives:
    """Limits for each model: latencies in milliseconds, and the share of calls that may fail."""

    p50: float | None = None
    p95: float | None = 250.0
    p99: float | None = 500.0
    errors: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`users` each keep one call in flight, for each model; no `models` means all of them."""

    address: str
    models: tuple[str, ...] = ()
    users: int = 2
    seconds: float = 10.0
    objectives: Objectives = Objectives()
