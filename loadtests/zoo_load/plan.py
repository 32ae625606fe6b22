"""What a load test should do, and what it must show. Light enough for the command line."""

from dataclasses import dataclass, field
from typing import Literal

Api = Literal["zooserve", "tf-serving", "open-inference"]

CLOSED_LOOP_USERS = 2
FIXED_RATE_USERS = 64
FIRST_SEARCH_RATE = 100.0


@dataclass(frozen=True, kw_only=True)
class Objectives:
    """Limits for each model: latencies in milliseconds, and shares of its calls."""

    p50: float | None = None
    p95: float | None = 250.0
    p99: float | None = 500.0
    errors: float = 0.0
    accuracy: float | None = None


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`users` and `rate` are for each model or, if there are `weights`, for the whole mix.

    Workers are sent this, so it holds no secret.
    """

    address: str
    # Where to call over REST. Without it, calls go over gRPC.
    rest_address: str | None = None
    api: Api = "zooserve"
    # With none, all that are safe to call.
    models: tuple[str, ...] = ()
    weights: dict[str, float] = field(default_factory=dict)
    # A file or folder of inputs, by model.
    data: dict[str, str] = field(default_factory=dict)
    users: int = CLOSED_LOOP_USERS
    # Calls per second. Without it, each user calls again as soon as it has an answer.
    rate: float | None = None
    search: bool = False
    seconds: float = 10.0
    repeat: float = 0.0
    objectives: Objectives = Objectives()

    @property
    def summary(self) -> str:
        load = f"{self.users} users"
        if self.search:
            load = f"a search for the highest rate, with {load}"
        elif self.rate:
            load = f"{self.rate:,g} calls/s from {load}"
        whom = "for the mix" if self.weights else "for each model"
        return f"{load} {whom}, over {'REST' if self.rest_address else 'gRPC'}"


@dataclass(frozen=True, kw_only=True)
class Listener:
    host: str = "127.0.0.1"
    port: int


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Who generates the load: this process, several local ones, or those that join a master."""

    count: int = 1
    master: Listener | None = None


MASTER = Listener(port=5557)
WEB = Listener(port=8089)
