"""Keeps one deployment of each version running for as long as any gateway uses it."""

import threading
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from zoo_workers.cluster.blueprint import Blueprint

TICK_SECONDS = 2.0
# Counted in ticks, not by the clock, so that no lease runs out while the registry itself stalls.
LEASE_TICKS = 15

_PREDECESSOR = "the registry before this one"


class Status(NamedTuple):
    """One Ray Serve application. `placed`: a replica has a node, though it may still be loading."""

    name: str
    replicas: int = 0
    placed: bool = False
    # Why it will never have a replica.
    failure: str | None = None


class Applications(Protocol):
    def create(self, blueprint: Blueprint) -> Status: ...

    def delete(self, name: str) -> None: ...

    def survey(self) -> Mapping[str, Status]:
        """Those of zooserve's that are not being deleted, by their blueprint's key."""


@dataclass
class _Lease:
    keys: Set[str]
    ticks_left: int = LEASE_TICKS


class Registry:
    """Safe to call from several threads.

    It stores nothing that it cannot learn again: Ray Serve knows what runs, and the gateways keep
    saying what they use.
    """

    def __init__(self, applications: Applications) -> None:
        self._applications = applications
        self._running: dict[str, Status] = {}
        self._leases: dict[str, _Lease] = {}
        self._lock = threading.Lock()

    def take_over(self) -> None:
        """Keep what already runs for one lease, in which its gateways will claim it."""
        with self._lock:
            self._running = dict(self._applications.survey())
            self._leases[_PREDECESSOR] = _Lease(set(self._running))

    def acquire(self, gateway: str, blueprint: Blueprint) -> Status:
        """Add to the gateway's lease. Only the first to need a version deploys it."""
        with self._lock:
            held = self._leases[gateway].keys if gateway in self._leases else set()
            self._leases[gateway] = _Lease(held | {blueprint.key})
            if blueprint.key not in self._running:
                self._running[blueprint.key] = self._applications.create(blueprint)
            return self._running[blueprint.key]

    def report(self, gateway: str, keys: Set[str]) -> dict[str, Status]:
        """Renew the gateway's lease, on these alone, and return those of them that run."""
        with self._lock:
            self._leases[gateway] = _Lease(keys)
            self._delete_unused()
            return {key: status for key, status in self._running.items() if key in keys}

    def tick(self) -> None:
        """See what has become of the deployments, and let the leases of silent gateways run out."""
        with self._lock:
            found = self._applications.survey()
            self._running = {key: found[key] for key in self._running if key in found}
            for lease in self._leases.values():
                lease.ticks_left -= 1
            self._leases = {name: it for name, it in self._leases.items() if it.ticks_left}
            self._delete_unused()

    def _delete_unused(self) -> None:
        used = {key for lease in self._leases.values() for key in lease.keys}
        for key in self._running.keys() - used:
            self._applications.delete(self._running[key].name)
            del self._running[key]
